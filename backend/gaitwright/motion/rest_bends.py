"""Elbows and knees that are built slightly bent.

Rotations copied onto such a skeleton add to that bend, and the limb never gets as straight as the
performer's was. That is the skeleton's habit and no part of the style.
"""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.matching.body import dot, unit
from gaitwright.core.parts import ARM, LEG, SIDES

SLIGHT = np.radians([3, 20])  # a greater bend is a pose, such as the A-pose of a game character


def unbent(pos: dict[str, Array], rest: dict[str, Array]) -> dict[str, Array]:
    """The positions with the slight bends of a standing rest pose taken out."""
    pos = dict(pos)
    legs: dict[str, Array] = {}
    for side in SIDES:
        arm, leg = ([f"{side}_{part}" for part in limb] for limb in (ARM, LEG))
        if arm[0] in pos:
            pos |= _opened(pos, rest, arm, upper_share=0.0)
        legs |= _opened(pos, rest, leg, upper_share=0.5)
        if (toe := f"{side}_toe") in pos and leg[2] in legs:
            legs[toe] = pos[toe] + legs[leg[2]] - pos[leg[2]]
    # Feet that start to skate show that the legs were posed on this very skeleton.
    return pos | legs if legs and _skating(pos | legs) < 1.25 * _skating(pos) else pos


def _bend(pos: dict[str, Array], limb: list[str]) -> Array:
    upper, lower = pos[limb[1]] - pos[limb[0]], pos[limb[2]] - pos[limb[1]]
    return np.arccos(np.clip(dot(unit(upper), unit(lower)), -1, 1))


def _opened(
    pos: dict[str, Array], rest: dict[str, Array], limb: list[str], upper_share: float
) -> dict[str, Array]:
    """New middle and end joints, never opened past straight; nothing if there is no slight bend."""
    built = float(_bend(rest, limb))
    if not SLIGHT[0] < built < SLIGHT[1]:
        return {}
    start, middle, end = (pos[role] for role in limb)
    opening = unit(np.cross(middle - start, end - middle)) * min(built, _bend(pos, limb).min())
    upper, lower = (
        quaternions.rotate(quaternions.from_rotation_vector(opening * share), segment)
        for share, segment in ((upper_share, middle - start), (upper_share - 1, end - middle))
    )
    return {limb[1]: start + upper, limb[2]: start + upper + lower}


def _skating(pos: dict[str, Array]) -> float:
    """How far the ankles move in a frame while they are at their stillest."""
    steps = [np.linalg.norm(np.diff(pos[f"{side}_foot"], axis=0), axis=-1) for side in SIDES]
    return float(np.mean(np.percentile(steps, [10, 20, 30], axis=1)))
