"""Leg inverse kinematics for many poses at once."""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.parts import LEG, SIDES

MAX_ITERATIONS = 30
# Leg lengths of position error that count as much as a radian of orientation error.
ORIENTATION_WEIGHT = 0.02
# A straight knee cannot tell which way shortens the leg, so it always keeps a little bend.
LEAST_KNEE_BEND = 0.05
_STARTING_KNEE_BEND = 0.2
_MAX_STEP = 0.5
_SETTLED_STEP = 3e-4


def place_feet(
    figure: Figure,
    root_pos: Array,
    root_quat: Array,
    joint_pos: Array,
    foot_pos: Array,
    foot_quat: Array,
) -> Array:
    """`joint_pos` (..., J) with the legs changed so that the feet meet their targets.

    `foot_pos` (..., 2, 3) and `foot_quat` (..., 2, 4) are world poses of the left and right foot
    bodies. Position comes first, and orientation as far as the leg allows. Joints stay within
    their limits, and a leg that cannot reach points at its target. Leading shapes broadcast.
    """
    shape = np.broadcast_shapes(
        root_pos.shape[:-1],
        root_quat.shape[:-1],
        joint_pos.shape[:-1],
        foot_pos.shape[:-2],
        foot_quat.shape[:-2],
    )

    def rows(array: Array, axes: int) -> Array:
        tail = array.shape[-axes:]
        return np.broadcast_to(array, (*shape, *tail)).astype(float).reshape(-1, *tail)

    angles, foot_pos, foot_quat = rows(joint_pos, 1), rows(foot_pos, 2), rows(foot_quat, 2)
    pos, quat = figure.poses(rows(root_pos, 1), rows(root_quat, 1), angles)
    for index, side in enumerate(SIDES):
        leg = _Leg(figure, side)
        to_base = quaternions.inverse(quat[:, leg.base])
        angles[:, leg.joints] = leg.solve(
            angles[:, leg.joints],
            quaternions.rotate(to_base, foot_pos[:, index] - pos[:, leg.base]),
            quaternions.multiply(to_base, foot_quat[:, index]),
        )
    return angles.reshape(*shape, angles.shape[-1])


class _Leg:
    """One leg as a chain of hinges, in the frame of the body that it hangs from."""

    def __init__(self, figure: Figure, side: str) -> None:
        self.joints = figure.limb_joints(side, LEG)
        bodies = figure.joint_bodies[self.joints]
        self.base = figure.parents[bodies[0]]
        self.weight = ORIENTATION_WEIGHT * figure.leg_length
        self.low, self.high = figure.joint_range[self.joints].T

        # With all angles at zero, the chain is a product of turns about these fixed lines.
        pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, np.zeros_like(figure.stance))
        to_base = quaternions.inverse(quat[self.base])
        pos = quaternions.rotate(to_base, pos - pos[self.base])
        quat = quaternions.multiply(to_base, quat)
        self.axes = quaternions.rotate(quat[bodies], figure.joint_axes[self.joints])
        anchors = pos[bodies] + quaternions.rotate(quat[bodies], figure.joint_anchors[self.joints])
        foot = figure.parts[f"{side}_foot"]
        self.links = np.diff([np.zeros(3), *anchors, pos[foot]], axis=0)
        self.foot_quat = quat[foot]

        self.start_low, self.start_high = self.low.copy(), self.high.copy()
        knee = self.joints.index(figure.chain(figure.parts[f"{side}_shin"])[-1])
        self._keep_bent(knee, anchors[knee] - pos[figure.parts[f"{side}_thigh"]])

    def _keep_bent(self, knee: int, thigh: Array) -> None:
        """Hold the knee to the side of straight on which it has more room."""
        axis, shin = self.axes[knee], self.links[knee + 1 :].sum(axis=0)
        straight = angle_about(axis, shin, thigh)
        low, high = self.low[knee], self.high[knee]
        if high - straight >= straight - low:
            bends = straight + np.array([LEAST_KNEE_BEND, _STARTING_KNEE_BEND])
            self.low[knee], self.start_low[knee] = np.clip(bends, low, high)
        else:
            bends = straight - np.array([LEAST_KNEE_BEND, _STARTING_KNEE_BEND])
            self.high[knee], self.start_high[knee] = np.clip(bends, low, high)

    def solve(self, angles: Array, target_pos: Array, target_quat: Array) -> Array:
        angles = np.clip(angles, self.start_low, self.start_high)
        target_turn = quaternions.multiply(target_quat, quaternions.inverse(self.foot_quat))
        moving = np.arange(len(angles))
        for _ in range(MAX_ITERATIONS):
            before = angles[moving]
            step = self._step(before, target_pos[moving], target_turn[moving])
            angles[moving] = np.clip(before + step, self.low, self.high)
            moving = moving[np.abs(angles[moving] - before).max(axis=1) > _SETTLED_STEP]
            if not len(moving):
                break
        return angles

    def _step(self, angles: Array, target_pos: Array, target_turn: Array) -> Array:
        """One damped Gauss-Newton step for each row of (N, joints) angles."""
        hinges = quaternions.from_rotation_vector(angles[..., None] * self.axes)
        for joint in range(1, len(self.joints)):
            hinges[:, joint] = quaternions.multiply(hinges[:, joint - 1], hinges[:, joint])
        axes = quaternions.rotate(hinges, self.axes)
        levers = np.cumsum(quaternions.rotate(hinges, self.links[1:])[:, ::-1], axis=1)[:, ::-1]
        sweeps = np.cross(axes, levers)
        miss = target_pos - self.links[0] - levers[:, 0]
        twist = quaternions.to_rotation_vector(
            quaternions.multiply(target_turn, quaternions.inverse(hinges[:, -1]))
        )
        jacobian = np.concatenate([sweeps, self.weight * axes], axis=-1)  # (N, joints, 6)
        pull = (jacobian @ np.concatenate([miss, self.weight * twist], axis=-1)[..., None])[..., 0]
        free = ~(((angles <= self.low) & (pull < 0)) | ((angles >= self.high) & (pull > 0)))
        jacobian *= free[..., None]
        # Gauss-Newton drops a curvature of about miss times lever. Putting it back as damping
        # settles a stretched leg, and leaves the ankle free to turn the foot.
        damping = 0.5 * np.linalg.norm(miss, axis=-1)[:, None] * np.linalg.norm(sweeps, axis=-1)
        damping += 0.02 * self.weight**2
        hessian = jacobian @ jacobian.swapaxes(1, 2) + damping[..., None] * np.eye(len(self.joints))
        step = np.linalg.solve(hessian, (pull * free)[..., None])[..., 0]
        return step / np.maximum(1.0, np.abs(step).max(axis=1, keepdims=True) / _MAX_STEP)


def angle_about(axis: Array, start: Array, end: Array) -> float:
    """The turn about a unit axis that brings the vector `start` nearest to the direction `end`."""
    along = (axis @ start) * (axis @ end)
    return float(np.arctan2(axis @ np.cross(start, end), start @ end - along))
