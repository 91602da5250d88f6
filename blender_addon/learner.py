"""The learning character: a passing copy of the rig that walks on the spot beside it."""

import time
from typing import Any

import numpy as np
from mathutils import Matrix

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion, concatenate

from . import scratch
from .bones import Bones
from .character import bone_indices
from .handles import Handle
from .keying import motion_at

_BESIDE = 2.0  # leg lengths to the rig's right
_RESERVE = FPS  # frames in hand, against the uneven pace at which they come
_FOLLOW_SECONDS = 0.6  # how loosely the spot follows the walker; its sway must still show
_LEAP = 0.25  # leg lengths in one frame: it was stood up again


class Learner:
    def __init__(self, rig: Handle, bones: Bones) -> None:
        self.bones = bones
        # The point and the direction of the walker's floor that are now at the spot.
        self.floor, self.heading = np.zeros(3), 0.0
        self._rig = rig
        self._made: list[Handle] = []
        self._frames: Motion | None = None
        self._cursor, self._fallen = 0.0, False
        self._shown_at = time.monotonic()

    @property
    def hungry(self) -> bool:
        return self._frames is None or len(self._frames) - self._cursor < _RESERVE

    def find(self) -> Any:
        """The armature object, while there is one."""
        return self._made[0].find() if self._made else None

    def feed(self, motion: Motion) -> None:
        self.bones.figure.check(motion)
        played = int(self._cursor)
        self._frames = concatenate([self._frames[played:], motion]) if self._frames else motion
        self._cursor -= played

    def show(self) -> None:
        """Pose it as of now."""
        now = time.monotonic()
        seconds, self._shown_at = min(now - self._shown_at, 0.25), now
        if self._frames is None or (obj := self._armature()) is None:
            return
        # Running low slows it down a little, which shows less than a halt.
        left = len(self._frames) - 1 - self._cursor
        self._cursor += min(seconds * FPS * min(1.0, 0.5 + left / (_RESERVE / 2)), left)
        pose = self._pose(self._frames)
        self._follow(pose, seconds)
        pose = pose.moved(0.0, -self.floor).moved(-self.heading, np.zeros(3))
        self._apply(obj, pose.root_pos[0], pose.root_quat[0], pose.joint_pos[0])

    def remove(self) -> None:
        scratch.remove(self._made)

    def _follow(self, pose: Motion, seconds: float) -> None:
        ahead = (pose.root_pos[0] - self.floor) * [1.0, 1.0, 0.0]
        turned = (pose.heading[0] - self.heading + np.pi) % (2 * np.pi) - np.pi
        upright = quaternions.to_matrix(pose.root_quat[0])[2, 2] > 0.8
        far = np.linalg.norm(ahead) > 2 * self.bones.figure.leg_length
        share = 1.0 if far or (upright and self._fallen) else seconds / _FOLLOW_SECONDS
        self.floor = self.floor + share * ahead
        self.heading += share * turned * upright
        self._fallen = not upright

    def _pose(self, frames: Motion) -> Motion:
        pair = frames.root_pos[int(self._cursor) :][:2]
        leaps = np.linalg.norm(pair[-1] - pair[0]) > _LEAP * self.bones.figure.leg_length
        return motion_at(frames, np.array([int(self._cursor) if leaps else self._cursor]))

    def _apply(self, obj: Any, root_pos: Array, root_quat: Array, joint_pos: Array) -> None:
        figure, posed = self.bones.figure, obj.pose.bones
        indices = np.array(bone_indices(obj, self.bones))
        location, turn = self.bones.root_channels(root_pos, root_quat)
        turns = np.tile(quaternions.IDENTITY, (len(posed), 1))
        turns[indices[0]] = turn
        turns[indices[figure.joint_bodies]] = self.bones.hinge_rotations(joint_pos)
        posed.foreach_set("rotation_quaternion", turns.astype(np.float32).ravel())
        posed[int(indices[0])].location = location

    def _armature(self) -> Any:
        rig = self._rig.find()
        if rig is None or not rig.users_collection or rig.mode == "EDIT":
            self.remove()
        elif not self._made or not all(handle.find() for handle in self._made):
            self.remove()
            self._copy(rig)
        return self.find()

    def _copy(self, rig: Any) -> None:
        twin = self._copy_object(rig, "Learner bones")
        twin.hide_viewport = True  # the skin still follows it
        for bone in twin.pose.bones:
            bone.rotation_mode = "QUATERNION"
            for constraint in list(bone.constraints):
                bone.constraints.remove(constraint)
        aside = (0.0, -_BESIDE * self.bones.figure.leg_length, 0.0)
        twin.matrix_basis = rig.matrix_basis @ Matrix.Translation(aside)
        for child in rig.children:
            if child.type == "MESH":
                skin = self._copy_object(child, "Learner")
                offset = child.matrix_parent_inverse.copy()
                skin.parent, skin.show_name = twin, len(self._made) == 2
                skin.parent_type, skin.parent_bone = child.parent_type, child.parent_bone
                skin.matrix_parent_inverse = offset
                for modifier in skin.modifiers:
                    if modifier.type == "ARMATURE":
                        modifier.object = twin

    def _copy_object(self, original: Any, name: str) -> Any:
        obj = original.copy()
        self._made.append(scratch.mark(obj))
        obj.name, obj.hide_select, obj.hide_render = name, True, True
        obj.animation_data_clear()
        self._rig.get().users_collection[0].objects.link(obj)
        return obj
