"""How a generated gait carries the trunk, arms and head.

Joints are found by their place and axis, so that any rig moves with what it has.
"""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, SIDES
from gaitwright.motion.footfalls import LEFT_RIGHT
from gaitwright.motion.gait import Gait
from gaitwright.motion.legs import angle_about

_ROLL, _PITCH, _YAW = range(3)
_DOWN = np.array([0.0, 0.0, -1.0])
# The hips' part in the turn of a trunk that is one piece with them.
_HIPS_IN_TRUNK = 0.4
# Radians of the cycle by which each link trails the one that carries it.
_FOLLOW_THROUGH = 0.3


def carry(figure: Figure, gait: Gait, phase: Array) -> tuple[Array, Array]:
    """The root's quaternions (T, 4) and joint angles (T, J), with the legs still standing."""
    on_left = np.sin(phase - _FOLLOW_THROUGH)
    left_ahead = np.cos(phase)
    spared = 1.0 if gait.asymmetry >= 0 else -1.0
    lurch = gait.lurch * spared_load(gait, phase)
    hips = _turns(gait.hip_sway * on_left, gait.lean / 2, -gait.hip_twist * left_ahead)
    chest = _turns(
        -gait.shoulder_roll * on_left + 0.7 * spared * lurch,
        gait.lean + lurch,
        gait.shoulder_twist * left_ahead,
    )
    nod = gait.head_bob * np.sin(2 * (phase - _FOLLOW_THROUGH))
    head = _turns(0.0, nod - gait.chin_up + lurch, gait.head_turn * on_left)

    angles = np.tile(figure.stance, (len(phase), 1))
    pelvis = figure.parts["pelvis"]
    to_pelvis = set(figure.chain(pelvis))
    to_chest = set(figure.chain(figure.parts.get("chest", pelvis)))
    neck = set(figure.chain(figure.parts.get("head", 0))) - to_chest - to_pelvis
    axes = _pose(figure, figure.stance)[2]
    for axis in range(3):
        if waist := _joint_for(axes, to_chest ^ to_pelvis, axis):
            joint, sign = waist
            # Where the root is the chest, the waist turns the hips instead.
            sign *= 1 if joint in to_chest else -1
            angles[:, joint] += sign * (chest - hips)[:, axis]
        else:
            if axis != _PITCH:
                chest[:, axis] += _HIPS_IN_TRUNK * hips[:, axis]
            hips[:, axis] = chest[:, axis]
        _turn(angles, axes, neck, axis, (head - chest)[:, axis])
    for side, outward in zip(SIDES, LEFT_RIGHT, strict=True):
        _swing_arm(figure, gait, phase, angles, side, outward)

    angles = np.clip(angles, *figure.joint_range.T)
    standing, posed = (_pose(figure, each)[1][..., pelvis, :] for each in (figure.stance, angles))
    undo_waist = quaternions.multiply(standing, quaternions.inverse(posed))
    return quaternions.multiply(quaternions.from_euler(hips), undo_waist), angles


def spared_load(gait: Gait, phase: Array) -> Array:
    """(T,) a smooth pulse from 0 to 1 while the spared leg carries the weight."""
    side = 1.0 if gait.asymmetry >= 0 else -1.0
    return ((1 - side * np.sin(phase)) / 2) ** 2


def _swing_arm(
    figure: Figure, gait: Gait, phase: Array, angles: Array, side: str, outward: float
) -> None:
    joints = figure.limb_joints(side, ARM)
    upper_arm, forearm, hand = (figure.parts.get(f"{side}_{part}") for part in ARM)
    if not joints:
        return
    if forearm is None:
        shoulder, below = joints, []
    else:
        # The elbow moves the forearm's body, or one just below it if a twist comes first.
        shoulder = [joint for joint in joints if figure.joint_bodies[joint] < forearm]
        below = [joint for joint in joints if joint not in shoulder]

    def direction(pose: Array, start: int, end: int | None) -> Array:
        pos, quat, _ = _pose(figure, pose)
        if end is None:
            return quaternions.rotate(quat[start], figure.mass_centres[start])
        return pos[end] - pos[start]

    # Swings are measured from an arm that hangs straight down, however the rig stands.
    hanging = figure.stance.copy()
    for group, axis, start, end in (
        (shoulder, _ROLL, upper_arm, forearm),
        (shoulder, _PITCH, upper_arm, forearm),
        (below, _PITCH, forearm, hand),
    ):
        axes = _pose(figure, hanging)[2]
        if start is not None and (found := _joint_for(axes, set(group), axis)):
            hanging[found[0]] += angle_about(axes[found[0]], direction(hanging, start, end), _DOWN)
    angles[:, joints] = hanging[joints]

    vigour = 1 + 0.6 * gait.asymmetry * outward
    ahead, trailing = (
        -outward * vigour * np.cos(phase - lag) for lag in (_FOLLOW_THROUGH, 2 * _FOLLOW_THROUGH)
    )
    axes = _pose(figure, hanging)[2]
    for group, axis, degrees in (
        (shoulder, _PITCH, -gait.arm_raise - gait.arm_swing * ahead),
        (shoulder, _ROLL, outward * gait.arm_spread),
        (shoulder, _YAW, -outward * gait.arm_cross),
        (below, _PITCH, -gait.elbow_bend - gait.elbow_swing * trailing),
    ):
        _turn(angles, axes, set(group), axis, np.radians(degrees))


def _pose(figure: Figure, angles: Array) -> tuple[Array, Array, Array]:
    """Body positions, body quaternions and joint axes in the root's frame."""
    pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, angles)
    return pos, quat, quaternions.rotate(quat[..., figure.joint_bodies, :], figure.joint_axes)


def _joint_for(axes: Array, joints: set[int], axis: int) -> tuple[int, float] | None:
    """The first of `joints` that turns about a body axis within 45 degrees, and its sense."""
    for joint in sorted(joints):
        if axes[joint, axis] ** 2 > 0.5:
            return joint, float(np.sign(axes[joint, axis]))
    return None


def _turn(angles: Array, axes: Array, joints: set[int], axis: int, amount: Array) -> None:
    if found := _joint_for(axes, joints, axis):
        angles[:, found[0]] += found[1] * amount


def _turns(roll: Array | float, pitch: Array | float, yaw: Array | float) -> Array:
    return np.radians(np.stack(np.broadcast_arrays(roll, pitch, yaw), axis=-1))
