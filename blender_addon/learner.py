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
        self.floor = np.zeros(3)  # the point of the walker's floor that is now at the spot
        self._rig = rig
        self._made: list[Handle] = []
        self._frames: Motion | None = None
        self._cursor = 0.0
        self._shown_at = time.monotonic()

    @property
    def hungry(self) -> bool:
        return self._frames is None or len(self._frames) - self._cursor < _RESERVE

    def find(self) -> Any:
        """The armature object, while there is one."""
        return self._made[0].find() if self._made else None

    def feed(self, motion: Motion) -> None:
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
        pose, leg = self._pose(self._frames), self.bones.figure.leg_length
        ahead = (pose.root_pos[0] - self.floor) * [1.0, 1.0, 0.0]
        far = np.linalg.norm(ahead) > 2 * leg
        self.floor = self.floor + ahead * (1.0 if far else seconds / _FOLLOW_SECONDS)
        self._apply(obj, pose.root_pos[0] - self.floor, pose.root_quat[0], pose.joint_pos[0])

    def remove(self) -> None:
        scratch.remove(self._made)

    def _pose(self, frames: Motion) -> Motion:
        pair = frames.root_pos[int(self._cursor) :][:2]
        leaps = np.linalg.norm(pair[-1] - pair[0]) > _LEAP * self.bones.figure.leg_length
        return motion_at(frames, np.array([int(self._cursor) if leaps else self._cursor]))

    def _apply(self, obj: Any, root_pos: Array, root_quat: Array, joint_pos: Array) -> None:
        figure, posed = self.bones.figure, obj.pose.bones
        indices = np.array(bone_indices(obj, figure))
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
        twin = self._copy_object(rig, "Learner")
        twin.hide_viewport = True  # its bones; the skin still follows them
        for bone in twin.pose.bones:
            bone.rotation_mode = "QUATERNION"
            for constraint in list(bone.constraints):
                bone.constraints.remove(constraint)
        aside = (0.0, -_BESIDE * self.bones.figure.leg_length, 0.0)
        twin.matrix_basis = rig.matrix_basis @ Matrix.Translation(aside)
        for child in rig.children:
            if child.type == "MESH":
                skin = self._copy_object(child, "Learner skin")
                offset = child.matrix_parent_inverse.copy()
                skin.parent = twin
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
