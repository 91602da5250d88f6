"""Finding arms and legs: by their names, and as mirrored pairs of two long, rigid segments."""

from __future__ import annotations

import math
from itertools import combinations, pairwise, product

import numpy as np

from gaitwright.core.matching.body import TINY, Body, Limb, Pair, dot, unit
from gaitwright.core.matching.names import Name, candidates

MAX_CANDIDATES = 5  # named bones tried for each part
MAX_JOINTS = 12  # joints tried along each chain
MAX_BRANCHES = 12  # chains compared at each fork
MAX_PAIRS = 8
MAX_STRETCH = 0.25
MAX_RATIO = 2.5  # between the two segments of a limb
MAX_UNLIKENESS = 0.45  # of the two sides: the sum of the log ratios of their segments


def _ratio(a: float, b: float) -> float:
    return max(a, b, TINY) / max(min(a, b), TINY)


def _strain(body: Body, limb: Limb, max_stretch: float = MAX_STRETCH) -> float:
    """0 for two equal, rigid segments; infinite for what cannot be a limb."""
    (upper, upper_stretch), (lower, lower_stretch) = body.span(*limb[:2]), body.span(*limb[1:])
    ratio, stretch = _ratio(upper, lower), max(upper_stretch, lower_stretch)
    if min(upper, lower) <= TINY or ratio > MAX_RATIO or stretch > max_stretch:
        return np.inf
    return float(4 * np.log(ratio) ** 2 + 20 * min(stretch, MAX_STRETCH))


def _breaks(body: Body, limb: Limb) -> int:
    """How many of its segments the hierarchy does not show."""
    return sum(upper not in body.lineage(lower) for upper, lower in pairwise(limb))


def allowed_stretch(body: Body, limb: Limb) -> float:
    """Cartoon limbs stretch. Where no hierarchy joins the bones, stretch means a stray control."""
    return 2 * MAX_STRETCH if _breaks(body, limb) else np.inf


def _unlikeness(body: Body, pair: Pair) -> float:
    segments = zip(pairwise(pair[0]), pairwise(pair[1]), strict=True)
    return sum(math.log(_ratio(body.distance(*a), body.distance(*b))) for a, b in segments)


def are_mirrored(body: Body, pair: Pair) -> bool:
    """A performer's two sides differ a little; bones that only names connect must not."""
    loose = any(_breaks(body, limb) for limb in pair)
    return (
        _unlikeness(body, pair) < (0.03 if loose else MAX_UNLIKENESS)
        and body.distance(pair[0][0], pair[1][0]) < 4 * body.length(*pair)
        and not {*pair[0]} & {*pair[1]}
    )


def coincide(body: Body, a: Limb, b: Limb) -> bool:
    """Whether two limbs are copies of one, as in a rig with control bones."""
    return all(body.distance(*bones) < 0.05 * body.length(a) for bones in zip(a, b, strict=True))


def named_limbs(
    body: Body, names: list[Name], side: str, parts: tuple[str, ...], chosen: dict[str, int]
) -> list[Limb]:
    """The limb that the user and the names give, if its shape allows. Two limbs mean a tie."""
    options = [
        [(chosen[role], 0.0)]
        if (role := f"{side}_{part}") in chosen
        else list(candidates(names, part, side).items())[:MAX_CANDIDATES]
        for part in parts
    ]
    scored = []
    for (a, doubt_a), (b, doubt_b), (c, doubt_c) in product(*options):
        if b in body.lineage(a) or c in body.lineage(b) or a == c:
            continue
        breaks = _breaks(body, (a, b, c))
        cost = (
            doubt_a
            + doubt_b
            + doubt_c
            + 0.5 * breaks
            + 0.25 * _strain(body, (a, b, c), allowed_stretch(body, (a, b, c)))
        )
        if np.isfinite(cost):
            # Of two characters in a file, the one that the user has begun to match.
            away = min((body.distance(a, bone) for bone in chosen.values()), default=0)
            scored.append((cost + 0.01 * away / body.length((a, b, c)), (a, b, c)))
    if not scored:
        return []
    least, best = min(scored)
    rivals = [
        limb
        for cost, limb in scored
        if cost < least + 0.45
        and all(
            body.distance(*two) > 0.3 * body.length(best) for two in zip(limb, best, strict=True)
        )
    ]
    return [best, *rivals[:1]]


def shaped_pairs(body: Body) -> list[Pair]:
    """Mirrored pairs of limbs, the longest first, with none inside or on top of another."""
    branches = []
    for children in _forks(body):
        longest = sorted(children, key=lambda bone: -body.reach[bone])[:MAX_BRANCHES]
        for a, b in combinations(longest, 2):
            if body.reach[b] > TINY and _ratio(body.reach[a], body.reach[b]) < 1.4:
                branches.append((a, b))
    branches.sort(key=lambda two: -body.reach[two[1]])
    options: dict[int, list[tuple[float, Limb]]] = {}
    scored = []
    for two in branches[: 8 * MAX_PAIRS]:
        for bone in two:
            if bone not in options:
                options[bone] = _limbs_along(body, bone)
        ways = [
            (cost_a + cost_b + _mismatch(body, (a, b)), (a, b))
            for (cost_a, a), (cost_b, b) in product(*(options[bone] for bone in two))
            if are_mirrored(body, (a, b))
        ]
        if ways and min(ways)[0] < 12:
            scored.append(min(ways))
    pairs: list[Pair] = []
    for _, pair in sorted(scored):
        taken = [limb for other in pairs for limb in other]
        if not any(coincide(body, new, old) or new[0] in old for new in pair for old in taken):
            pairs.append(pair)
    # Fingers pair up too, and so do the trunks of two characters.
    inside = [body.below(pair[0][2], pair[1][2]) for pair in pairs]
    pairs = [pair for pair in pairs if not any(pair[0][1] in bones for bones in inside)]
    return sorted(pairs, key=lambda pair: -body.length(*pair))[:MAX_PAIRS]


def _forks(body: Body) -> list[list[int]]:
    """Groups of siblings. Parentless bones are one: exporters drop the bones that joined them."""
    roots = [bone for bone, parent in enumerate(body.parents) if parent < 0]
    return [group for group in (roots, *body.children) if len(group) > 1]


def _limbs_along(body: Body, start: int) -> list[tuple[float, Limb]]:
    """The likeliest few limbs on the longest chain from `start`, with their costs."""
    chain, total = body.chain(start), body.reach[start]
    # Of bones that start at one joint, the last has all of its rotation.
    joints = [a for a, b in pairwise(chain) if body.link[b] > 0.01 * total]
    joints = [*joints, chain[-1]][:MAX_JOINTS]
    scored = []
    for i, j, k in combinations(range(len(joints)), 3):
        limb = joints[i], joints[j], joints[k]
        lead, tail = total - body.reach[limb[0]], body.reach[limb[2]]
        length = total - lead - tail
        if length < 0.4 * total or not np.isfinite(cost := _strain(body, limb)):
            continue
        cost += 10 * (max(0, lead / length - 0.35) + max(0, tail / length - 0.4))
        cost += 2 * (1 - length / total)
        for first, last in ((i, j), (j, k)):
            for skipped in joints[first + 1 : last]:
                cost += _skip_cost(body, joints[first], skipped, joints[last])
        scored.append((cost, limb))
    return sorted(scored)[:6]


def _skip_cost(body: Body, start: int, skipped: int, end: int) -> float:
    """A twist bone lies on its segment and has no branches; a real joint does not."""
    along = unit(body.pos[:, end] - body.pos[:, start])
    offset = body.pos[:, skipped] - body.pos[:, start]
    aside = np.linalg.norm(offset - along * dot(offset, along)[:, None], axis=-1)
    branches = sum(body.reach[child] > 0 for child in body.children[skipped])
    return float(0.5 + 40 * aside.mean() / body.distance(start, end) + 2 * (branches > 1))


def _mismatch(body: Body, pair: Pair) -> float:
    """The sides are alike, and start apart; collar bones start close together."""
    apart = body.distance(pair[0][0], pair[1][0]) / body.length(*pair)
    return 10 * _unlikeness(body, pair) + 30 * max(0, 0.15 - apart)
