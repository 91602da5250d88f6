"""How a figure's bodies become bones, and the way between bone poses and motions. NumPy only.

There is one bone a body, with its head on the hinge and one of its own axes along it, so that a
joint is a single Euler channel.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure

_LONGEST_NAME = 63  # bytes, in Blender
_SHORTEST = 0.04  # of a bone, for legs of standard length


@dataclass(frozen=True, eq=False)
class Bones:
    figure: Figure
    names: tuple[str, ...]
    heads: Array  # (B, 3) in the body's frame
    frames: Array  # (B, 4) the bone's axes in the body's frame
    lengths: Array  # (B,)
    channels: Array  # (J,) the bone's axis that each hinge turns about: 0 or 1
    signs: Array  # (J,) of that channel against the joint's angle
    rest_pos: Array  # (B, 3) of the bodies, with all joints at 0 and the soles on the floor
    rest_quat: Array  # (B, 4)

    @staticmethod
    def of(figure: Figure) -> Bones:
        bodies, joints = len(figure.body_names), len(figure.joint_names)
        pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, np.zeros(joints))
        pos[:, 2] -= figure.soles(pos, quat)[..., 2].min()
        heads, axes = np.zeros((bodies, 3)), np.tile([0.0, 1.0, 0.0], (bodies, 1))
        heads[figure.joint_bodies] = figure.joint_anchors
        axes[figure.joint_bodies] = figure.joint_axes
        reach = _reach(figure, heads)
        frames = np.array([_frame(*each) for each in zip(reach, axes, strict=True)])
        turning = np.einsum("bij,bi->bj", frames, axes)[figure.joint_bodies]
        channels = np.abs(turning).argmax(axis=1)
        lengths = np.maximum((reach * frames[..., 1]).sum(axis=1), _SHORTEST * figure.scale)
        signs = np.sign(turning[np.arange(joints), channels])
        names = tuple(
            name if 0 < len(name.encode()) <= _LONGEST_NAME else f"body {body}"
            for body, name in enumerate(figure.body_names)
        )
        turns = quaternions.from_matrix(frames)
        return Bones(figure, names, heads, turns, lengths, channels, signs, pos, quat)

    def rest_matrices(self) -> Array:
        """(B, 4, 4) in the armature's space."""
        matrices = np.tile(np.eye(4), (len(self.heads), 1, 1))
        matrices[:, :3, :3] = quaternions.to_matrix(
            quaternions.multiply(self.rest_quat, self.frames)
        )
        matrices[:, :3, 3] = self.rest_pos + quaternions.rotate(self.rest_quat, self.heads)
        return matrices

    def root_channels(self, root_pos: Array, root_quat: Array) -> tuple[Array, Array]:
        """The root bone's location (..., 3) and rotation (..., 4)."""
        back = quaternions.inverse(self.frames[0])
        turned = quaternions.multiply(back, quaternions.multiply(root_quat, self.frames[0]))
        return quaternions.rotate(back, root_pos - self.rest_pos[0]), turned

    def hinge_rotations(self, joint_pos: Array) -> Array:
        """(..., J, 4) the rotation of each hinge's bone."""
        vectors = (joint_pos * self.signs)[..., None] * np.eye(3)[self.channels]
        return quaternions.from_rotation_vector(vectors)

    def body_poses(self, matrices: Array) -> tuple[Array, Array]:
        """As `Figure.poses`, from the (..., B, 4, 4) matrices of the posed bones."""
        pos, quat = split(matrices)
        quat = quaternions.multiply(quat, quaternions.inverse(self.frames))
        return pos - quaternions.rotate(quat, self.heads), quat

    def joint_angles(self, quat: Array) -> Array:
        """(..., J) from the bodies' rotations. A turn off a hinge's axis is lost."""
        figure, moved = self.figure, self.figure.joint_bodies
        unbent = quaternions.multiply(quat[..., figure.parents[moved], :], figure.body_quat[moved])
        hinge = quaternions.multiply(quaternions.inverse(unbent), quat[..., moved, :])
        angles = 2 * np.arctan2((hinge[..., 1:] * figure.joint_axes).sum(axis=-1), hinge[..., 0])
        middle = figure.joint_range.mean(axis=1)
        return middle + (angles - middle + np.pi) % (2 * np.pi) - np.pi


def split(matrices: Array) -> tuple[Array, Array]:
    """Positions and quaternions of (..., 4, 4) matrices that may scale or mirror."""
    axes = matrices[..., :3, :3].astype(float)
    axes /= np.maximum(np.linalg.norm(axes, axis=-2, keepdims=True), 1e-12)
    axes[..., 0] *= np.where(np.linalg.det(axes) < 0, -1.0, 1.0)[..., None]
    return matrices[..., :3, 3].astype(float), quaternions.from_matrix(axes)


def _reach(figure: Figure, heads: Array) -> Array:
    """(B, 3) where each bone points, in its body's frame: at its child or through its mass."""
    reach = 2 * (figure.mass_centres - heads)
    children = np.bincount(figure.parents[1:], minlength=len(heads))
    for body in range(len(heads) - 1, 0, -1):
        parent, turn = figure.parents[body], figure.body_quat[body]
        if children[parent] == 1:
            step = figure.body_pos[body] + quaternions.rotate(turn, heads[body]) - heads[parent]
            # The bones of one ball joint all point down its limb, and are short.
            nested = np.linalg.norm(step) < 0.01 * figure.scale
            reach[parent] = 0.3 * quaternions.rotate(turn, reach[body]) if nested else step
    reach[0] = [0.0, 0.0, 0.3 * figure.leg_length]
    reach[np.linalg.norm(reach, axis=1) < 1e-6] = [0.0, 0.0, 1e-3]
    return reach


def _frame(reach: Array, axis: Array) -> Array:
    """(3, 3) columns X, Y, Z: Y as near to `reach` as the hinge on X or on Y allows."""
    along = reach @ axis
    across = reach - along * axis
    if abs(along) > np.linalg.norm(across):
        y = axis * np.sign(along)
        x = quaternions.normalise(quaternions.cross(y, np.eye(3)[np.abs(y).argmin()]))
    else:
        x, y = axis, quaternions.normalise(across)
    return np.array([x, y, quaternions.cross(x, y)]).T
