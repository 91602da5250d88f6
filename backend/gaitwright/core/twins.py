"""Which joint of one limb answers to which of the other, also on a lopsided figure."""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.figure import Figure
from gaitwright.core.parts import SIDES


def limb_twins(figure: Figure, limb: tuple[str, ...]) -> dict[int, tuple[int, float]]:
    """Each joint's twin, and the sign with which that mirrors it. One with none is its own."""
    _, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, figure.stance)
    axes = quaternions.rotate(quat[figure.joint_bodies], figure.joint_axes)
    sides = [figure.limb_joints(side, limb) for side in SIDES]
    twins = {joint: (joint, 1.0) for joints in sides for joint in joints}
    for left, right in zip(*sides, strict=False):
        sign = float(np.copysign(1.0, axes[left] * [-1, 1, -1] @ axes[right]))
        twins[left], twins[right] = (right, sign), (left, sign)
    return twins
