"""What the shape and movement of a body say about its limbs and trunk."""

from __future__ import annotations

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.matching.body import Body, Limb, Pair, dot, unit
from gaitwright.core.matching.names import Name, candidates


def upward(body: Body, legs: Pair) -> Array:
    """(S, 3) direction from the ankles to the hips."""
    return unit(body.middle(legs, 0) - body.middle(legs, 2))


def across(body: Body, pair: Pair) -> Array:
    """(S, 3) direction from the second limb to the first."""
    return unit(body.pos[:, pair[0][0]] - body.pos[:, pair[1][0]])


def legginess(body: Body, pair: Pair, other: Pair) -> float:
    """Positive if `pair` are the legs and `other` the arms; beyond 1 there is little doubt."""

    def signs(own: Pair, far: Pair) -> float:
        away = unit(body.middle(own, 0) - body.middle(far, 0))
        limbs = (body.middle(own, 2) - body.middle(own, 0)) / body.length(*own)
        fork = body.fork(own[0][0], own[1][0])
        return (
            float(np.median(dot(limbs, away)))  # legs lead away from the trunk, arms seldom do
            + 2 * np.log(body.length(*own))
            - body.distance(own[0][0], own[1][0]) / body.length(*own)
            + 0.5 * (fork in body.lineage(far[0][0]))
        )

    return signs(pair, other) - signs(other, pair)


def on_all_fours(body: Body, legs: Pair, arms: Pair) -> bool:
    """Whether the trunk lies level and the second pair of limbs reaches the ground too."""
    up, size = upward(body, legs), body.length(*legs)
    standing = np.median(dot(body.middle(legs, 0) - body.middle(legs, 2), up)) > 0.5 * size
    trunk = np.median(dot(unit(body.middle(arms, 0) - body.middle(legs, 0)), up))
    hands = np.median(dot(body.middle(arms, 2) - body.middle(legs, 2), up))
    return bool(standing and abs(trunk) < 0.6 and abs(hands) < 0.3 * size)


def leftness(body: Body, legs: Pair, toes: list[int | None]) -> tuple[float, float]:
    """What the toes and what the knees say: 1 if the first leg is the left, -1 if not, 0 nothing.

    Toes point forward and knees bend forward, whichever way the character faces or walks.
    """
    forward = np.cross(across(body, legs), upward(body, legs))
    by_toes = by_knees = 0.0
    for (hip, knee, ankle), toe in zip(legs, toes, strict=True):
        bend = body.pos[:, knee] - (body.pos[:, hip] + body.pos[:, ankle]) / 2
        by_knees += np.median(dot(bend, forward)) / body.length(*legs) / 2
        if toe is not None:
            by_toes += np.median(dot(unit(body.pos[:, toe] - body.pos[:, ankle]), forward)) / 2
    # A pose with the legs not side by side, such as a zero pose along one axis, says nothing.
    thighs = [unit(body.pos[:, leg[1]] - body.pos[:, leg[0]]) for leg in legs]
    if np.median(dot(*thighs)) < 0 or np.median(np.linalg.norm(forward, axis=-1)) < 0.7:
        return 0.0, 0.0
    return np.sign(by_toes) * (abs(by_toes) > 0.2), np.sign(by_knees) * (abs(by_knees) > 0.01)


def find_toe(body: Body, names: list[Name], leg: Limb) -> int | None:
    ankle, size = leg[2], body.length(leg)
    named = [*candidates(names, "toe", names[ankle].side)] if names[ankle].side else []
    own = body.below(ankle)
    for bone in sorted(named, key=lambda bone: bone not in own) + body.chain(ankle):
        distance, stretch = body.span(ankle, bone)
        if 0.06 * size < distance < 0.8 * size and stretch < 0.25:
            return bone
    return None


def find_carrier(body: Body, names: list[Name], pair: Pair, part: str, size: float) -> int | None:
    """The pelvis of a pair of legs, or the chest of a pair of arms.

    Mostly that is the bone where the pair forks. Control rigs and their exports hang limbs
    elsewhere, so a bone must above all be near the limbs and carry them along.
    """
    starts = [limb[0] for limb in pair]
    middle = body.middle(pair, 0)
    distance = np.median(np.linalg.norm(body.pos - middle[:, None], axis=-1), axis=0) / size
    wobble = sum(body.wobble(body.pos[:, start]) for start in starts) / size
    cost = distance + 10 * wobble + np.array([0.5 * (n.helper or bool(n.side)) for n in names])
    fork = body.fork(*starts)
    if fork is not None and "neck" in names[fork].doubt:  # 3ds Max hangs the arms on the neck
        fork = body.parents[fork]
    if fork is not None and fork >= 0 and distance[fork] < 0.7:
        cost[fork] -= 0.5
        for bone in set(candidates(names, part)) & set(body.lineage(fork)[:2]):
            cost[bone] -= 0.6 * (part == "pelvis")  # and the legs on the spine
    cost[[*body.below(*starts)]] = np.inf
    best = int(np.argmin(cost))
    return best if np.isfinite(cost[best]) and distance[best] < 1.2 else None


def spine_top(body: Body, start: int, limbs: set[int], up: Array) -> list[int]:
    """The chain that rises highest from `start` outside the limbs, without `start`."""
    height = np.median(dot(body.pos - body.pos[:, start, None], up[:, None]), axis=0)
    free = sorted(body.below(start) - limbs - {start})
    top = max(free, key=lambda bone: height[bone], default=None)
    if top is None or height[top] <= 0:
        return []
    line = body.lineage(top)
    return line[: line.index(start)][::-1]


def find_head(body: Body, chain: list[int]) -> int | None:
    """The head on a chain that rises from the chest."""
    for bone in chain[1:]:
        if len(body.children[bone]) > 1:  # eyes, jaw, hair
            return bone
    turning = [bone for bone in chain if body.turns(bone)]
    if turning:
        return turning[-1]
    return chain[-2] if len(chain) > 2 else chain[-1] if chain else None
