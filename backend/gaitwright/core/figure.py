"""A rig's body as plain arrays, for kinematics with no physics engine at hand."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.motion import Motion
from gaitwright.core.parts import SIDES

# The limits of a clean motion and a finished gait are stated for legs of this length.
STANDARD_LEG_LENGTH = 0.55


@dataclass(frozen=True, eq=False)
class Mesh:
    """One visible piece of a body, in that body's frame."""

    body: int
    vertices: Array  # (V, 3)
    faces: Array  # (F, 3) int, counter-clockwise from outside
    rgba: Array  # (4,) sRGB and alpha, 0..1


@dataclass(frozen=True, eq=False)
class Figure:
    """B bodies, parents before children, and J hinges. Body 0 is the free root."""

    body_names: tuple[str, ...]
    parents: Array  # (B,) int, -1 for the root
    body_pos: Array  # (B, 3) in the parent's frame, at joint angle 0
    body_quat: Array  # (B, 4)
    masses: Array  # (B,)
    mass_centres: Array  # (B, 3) in the body's frame
    joint_names: tuple[str, ...]
    joint_bodies: Array  # (J,) int, the body that each hinge moves
    joint_axes: Array  # (J, 3) in that body's frame
    joint_anchors: Array  # (J, 3) in that body's frame
    joint_range: Array  # (J, 2)
    speed_limits: Array  # (J,) rad/s, inf for none
    torque_limits: Array  # (J,) N m, inf for none
    parts: dict[str, int]  # role -> body
    sole_corners: Array  # (2, 4, 3) in each foot's frame; counter-clockwise from the front left
    stance: Array  # (J,) standing pose
    stance_height: float  # of the root
    leg_length: float  # hip to knee to ankle to floor

    @property
    def feet(self) -> list[int]:
        return [self.parts[f"{side}_foot"] for side in SIDES]

    @property
    def scale(self) -> float:
        return self.leg_length / STANDARD_LEG_LENGTH

    def chain(self, body: int) -> list[int]:
        """The joints between the root and `body`, from the root down."""
        joints: list[int] = []
        while body > 0:
            joints[:0] = np.flatnonzero(self.joint_bodies == body).tolist()
            body = self.parents[body]
        return joints

    def limb_joints(self, side: str, limb: tuple[str, ...]) -> list[int]:
        """The joints of one `parts.LEG` or `parts.ARM`, less a spine that both sides share."""
        chains = {
            each: {
                joint for part in limb for joint in self.chain(self.parts.get(f"{each}_{part}", 0))
            }
            for each in SIDES
        }
        return sorted(chains.pop(side).difference(*chains.values()))

    def poses(self, root_pos: Array, root_quat: Array, joint_pos: Array) -> tuple[Array, Array]:
        """World positions (..., B, 3) and quaternions (..., B, 4) of all bodies."""
        hinges = quaternions.from_rotation_vector(joint_pos[..., None] * self.joint_axes)
        local_quat = np.tile(self.body_quat, (*joint_pos.shape[:-1], 1, 1))
        local_pos = np.tile(self.body_pos, (*joint_pos.shape[:-1], 1, 1))
        rest = self.body_quat[self.joint_bodies]
        local_quat[..., self.joint_bodies, :] = quaternions.multiply(rest, hinges)
        local_pos[..., self.joint_bodies, :] += quaternions.rotate(
            rest, self.joint_anchors - quaternions.rotate(hinges, self.joint_anchors)
        )
        pos, quat = np.empty_like(local_pos), np.empty_like(local_quat)
        pos[..., 0, :], quat[..., 0, :] = root_pos, root_quat
        for bodies in self._generations():
            above = quat[..., self.parents[bodies], :]
            offset = quaternions.rotate(above, local_pos[..., bodies, :])
            pos[..., bodies, :] = pos[..., self.parents[bodies], :] + offset
            quat[..., bodies, :] = quaternions.multiply(above, local_quat[..., bodies, :])
        return pos, quat

    def play(self, motion: Motion) -> tuple[Array, Array]:
        """`poses` for every frame of a motion of this rig."""
        self.check(motion)
        return self.poses(motion.root_pos, motion.root_quat, motion.joint_pos)

    def check(self, motion: Motion) -> None:
        if tuple(motion.joint_names) != tuple(self.joint_names):
            raise MotionError(
                "This motion was made for a rig with other joints. "
                "Retarget its source onto this rig."
            )

    def soles(self, pos: Array, quat: Array) -> Array:
        """(..., 2, 4, 3) world corners of both soles, from the result of `poses`."""
        corners = quaternions.rotate(quat[..., self.feet, None, :], self.sole_corners)
        return pos[..., self.feet, None, :] + corners

    def pivots(self, pos: Array, quat: Array) -> Array:
        """(..., B, 3) where each body hinges, from the result of `poses`."""
        anchors = np.zeros_like(self.body_pos)
        anchors[self.joint_bodies] = self.joint_anchors
        return pos + quaternions.rotate(quat, anchors)

    def centre_of_mass(self, pos: Array, quat: Array) -> Array:
        """(..., 3), from the result of `poses`."""
        return self.masses @ (pos + quaternions.rotate(quat, self.mass_centres)) / self.masses.sum()

    def standing(self, frames: int = 1) -> Motion:
        return Motion(
            self.joint_names,
            np.tile([0.0, 0.0, self.stance_height], (frames, 1)),
            np.tile(quaternions.IDENTITY, (frames, 1)),
            np.tile(self.stance, (frames, 1)),
            np.ones((frames, 2), dtype=bool),
            loop=True,
        )

    def _generations(self) -> list[Array]:
        """Bodies by their depth below the root, so that each depth is posed in one go."""
        depth = np.zeros(len(self.parents), dtype=int)
        for body in range(1, len(depth)):
            depth[body] = depth[self.parents[body]] + 1
        return [np.flatnonzero(depth == level) for level in range(1, depth.max() + 1)]
