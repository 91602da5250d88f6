"""Passing copies of a rig that walk on the spot beside it. They share its meshes."""

from typing import Any
from weakref import WeakSet

import blf
import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion

from . import scratch
from .bones import Bones
from .building import material
from .character import bone_indices
from .handles import Handle

VIEW_RATE = 36  # times a second, which leaves the timer room to keep 30
_APART = 1.7  # leg lengths
_GHOST_COLOUR = (0.55, 0.8, 1.0, 0.35)


def channels(bones: Bones, motion: Motion) -> Array:
    """(T, 3 + 4B) the root bone's location, and then each bone's quaternion."""
    location, turn = bones.root_channels(motion.root_pos, motion.root_quat)
    turns = np.tile(quaternions.IDENTITY, (len(motion), len(bones.names), 1))
    turns[:, 0] = quaternions.continuous(turn)
    turns[:, bones.figure.joint_bodies] = bones.hinge_rotations(motion.joint_pos)
    return np.hstack([location, turns.reshape(len(motion), -1)])


def between(rows: Array, at: float) -> Array:
    """A fractional row. Blender scales a bone's quaternion to unit length by itself."""
    before, after = rows[int(at)], rows[min(int(at) + 1, len(rows) - 1)]
    return before + at % 1 * (after - before)


class Puppet:
    """It makes its objects again whenever they have been swept away."""

    def __init__(self, rig: Handle, bones: Bones, name: str, *, ghost: bool = False) -> None:
        self.name = name
        self._rig, self._bones, self._ghost = rig, bones, ghost
        self._made: list[Handle] = []
        _puppets.add(self)

    def find(self) -> Any:
        """The armature object, while there is one."""
        return self._made[0].find() if self._made else None

    def pose(self, pose: Motion, place: int) -> None:
        """As the first frame, so many places to the rig's left."""
        self.show(channels(self._bones, pose[:1])[0], place)

    def show(self, row: Array, place: int) -> None:
        """The same for a row of `channels`, which cost far less when made for many frames."""
        if bpy.app.is_job_running("RENDER") or (obj := self._armature()) is None:
            return
        bones, posed = self._bones, obj.pose.bones
        if -1 in (indices := bone_indices(obj, bones)):  # a bone was renamed
            return
        turns = np.zeros((len(posed), 4), np.float32)
        turns[:, 0], turns[indices] = 1.0, row[3:].reshape(-1, 4)
        posed.foreach_set("rotation_quaternion", turns.ravel())
        posed[indices[0]].location = row[:3]
        aside = Matrix.Translation((0.0, place * _APART * bones.figure.leg_length, 0.0))
        obj.matrix_basis = self._rig.get().matrix_basis @ aside

    def remove(self) -> None:
        scratch.remove(self._made)

    def _armature(self) -> Any:
        rig = self._rig.find()
        if rig is None or not rig.users_collection or rig.mode == "EDIT":
            self.remove()
        elif not self._made or not all(handle.find() for handle in self._made):
            self.remove()
            self._copy(rig)
        return self.find()

    def _copy(self, rig: Any) -> None:
        meshes = [child for child in rig.children if child.type == "MESH"]
        twin = self._copy_object(rig, f"{self.name} bones" if meshes else self.name)
        twin.hide_viewport = bool(meshes)  # a skin still follows it
        twin.constraints.clear()
        for bone in twin.pose.bones:
            bone.rotation_mode = "QUATERNION"
            for constraint in list(bone.constraints):
                bone.constraints.remove(constraint)
        mist = self._mist() if self._ghost else None
        for child in meshes:
            skin = self._copy_object(child, self.name)
            offset = child.matrix_parent_inverse.copy()
            skin.parent = twin
            skin.parent_type, skin.parent_bone = child.parent_type, child.parent_bone
            skin.matrix_parent_inverse = offset
            for modifier in skin.modifiers:
                if modifier.type == "ARMATURE":
                    modifier.object = twin
            if mist:
                skin.color = _GHOST_COLOUR
                skin.display_type = "TEXTURED" if skin.material_slots else "WIRE"
                for slot in skin.material_slots:
                    slot.link = "OBJECT"  # or the rig's own mesh would change
                    slot.material = mist

    def _copy_object(self, original: Any, name: str) -> Any:
        obj = original.copy()
        self._made.append(scratch.mark(obj))
        obj.name, obj.hide_select, obj.hide_render = name, True, True
        obj.animation_data_clear()
        self._rig.get().users_collection[0].objects.link(obj)
        return obj

    def _mist(self) -> Any:
        mist = material(".Gaitwright ghost", _GHOST_COLOUR)
        self._made.append(scratch.mark(mist))
        mist.use_backface_culling = True
        return mist


_puppets: WeakSet[Puppet] = WeakSet()


def draw_names() -> None:
    """Under each one's feet. Blender's own names are black on grey."""
    context = bpy.context
    if not context.space_data.overlay.show_overlays:
        return
    scale = context.preferences.system.ui_scale
    blf.size(0, 12 * scale)
    blf.color(0, 1.0, 1.0, 1.0, 1.0)
    for puppet in _puppets:
        if (obj := puppet.find()) and context.scene in obj.users_scene:
            spot = obj.evaluated_get(context.evaluated_depsgraph_get()).matrix_world.translation
            if at := location_3d_to_region_2d(context.region, context.region_data, spot):
                blf.position(0, at.x - blf.dimensions(0, puppet.name)[0] / 2, at.y - 30 * scale, 0)
                blf.draw(0, puppet.name)
