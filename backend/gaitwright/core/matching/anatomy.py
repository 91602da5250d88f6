"""What the shape and movement of a body say about its limbs."""

from __future__ import annotations

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.matching.body import Body, Pair, dot, unit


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
            + np.clip(np.log(body.length(*own) / body.length(*far)), -0.25, 0.25)  # cartoons vary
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


def could_stand(body: Body, legs: Pair) -> bool:
    """Whether the limbs hang side by side under the body, unlike arms, wings, fins or fingers."""
    size, up, hips = body.length(*legs), upward(body, legs), body.middle(legs, 0)
    fork = body.fork(legs[0][0], legs[1][0])
    if not _side_by_side(body, legs) or body.distance(legs[0][0], legs[1][0]) > 1.2 * size:
        return False
    if fork is None:
        return True
    # Between hanging arms the spine runs down. A root on the floor is no spine.
    spine = [bone for bone in body.lineage(fork) if body.link[bone] > 0]
    depths = [np.median(dot(hips - body.pos[:, bone], up)) / size for bone in spine]
    return bool(body.reach[fork] < 7 * size and not any(0.3 < depth < 0.85 for depth in depths))


def _side_by_side(body: Body, legs: Pair) -> bool:
    first, second = (unit(body.pos[:, leg[2]] - body.pos[:, leg[0]]) for leg in legs)
    askew = np.abs(dot(across(body, legs), upward(body, legs)))
    return bool(np.median(dot(first, second)) > 0.2 and np.median(askew) < 0.7)


def leftness(body: Body, legs: Pair, toes: list[int | None], arms: Pair | None) -> Array:
    """What toes, knees and elbows each say: 1 if the first leg is the left, -1 if not, or 0.

    Toes and knees point forward and elbows back, whichever way the character faces or walks.
    """
    if not _side_by_side(body, legs):  # a zero pose along one axis
        return np.zeros(3)
    forward = np.cross(across(body, legs), upward(body, legs))

    def bend(pair: Pair) -> float:
        out = body.middle(pair, 1) - (body.middle(pair, 0) + body.middle(pair, 2)) / 2
        return float(np.median(dot(out, forward))) / body.length(*pair)

    by_toes = sum(
        np.median(dot(unit(body.pos[:, toe] - body.pos[:, leg[2]]), forward)) / 2
        for leg, toe in zip(legs, toes, strict=True)
        if toe is not None
    )
    signs = np.array([by_toes, bend(legs), -bend(arms) if arms else 0.0])
    return np.sign(signs) * (np.abs(signs) > [0.2, 0.01, 0.03])
