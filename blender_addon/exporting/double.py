"""A plain copy of the character for the exporters: no controls, no constraints, no scale."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array

from ..bones import split
from ..keying import fill
from .poses import Body, Poses

# Keyed before the first frame: FBX stores the current pose, and engines take it for the bind pose.
REST_FRAME = -1
_UNMOVED = 1e-4


class Double:
    """It takes over the skins. `space` leads from the body's space to the file's."""

    def __init__(self, name: str, body: Body, skins: list[Any], space: Array) -> None:
        self.body, self.skins, self._space = body, skins, space
        self._unit = float(np.cbrt(np.linalg.det(space)))
        self._unscale = np.diag([1 / self._unit] * 3 + [1.0])
        self._rest = space @ body.rest @ self._unscale
        self.slides = False  # whether any bone but the top one moves against its parent
        self.obj = bpy.data.objects.new(name, bpy.data.armatures.new(name))
        bpy.context.scene.collection.objects.link(self.obj)
        bpy.context.view_layer.objects.active = self.obj
        self._add_bones()
        for skin, matrix in [(skin, space @ body.home @ skin.matrix_world) for skin in skins]:
            _set_in_stone(skin, Matrix(matrix.tolist()), body.carriers.get(skin.name))
        for skin in skins:
            skin.parent, skin.parent_type = self.obj, "OBJECT"
            skin.matrix_parent_inverse = skin.matrix_basis = Matrix()
            if skin.vertex_groups:
                skin.modifiers.new("Armature", "ARMATURE").object = self.obj

    def play(self, name: str, poses: Poses) -> None:
        """Key every frame, from frame 0."""
        scene = bpy.context.scene
        scene.name = name  # exporters name the take after the scene
        scene.frame_start, scene.frame_end = 0, len(poses.matrices) - 1
        wanted = np.concatenate([self._rest[None], self._space @ poses.matrices @ self._unscale])
        reached, channels = np.empty_like(wanted), {}
        self.slides = False
        for bone, parent in enumerate(self.body.parents):
            # From where the parent has really got to, since keys cannot hold its shear.
            seat = self._rest[bone]
            if parent >= 0:
                seat = reached[:, parent] @ np.linalg.inv(self._rest[parent]) @ seat
            local = np.linalg.pinv(seat) @ wanted[:, bone]
            place, turn = split(local)
            axes = quaternions.to_matrix(turn)
            size = (axes * local[:, :3, :3]).sum(axis=1)
            local[:, :3, :3] = axes * size[:, None]
            reached[:, bone] = seat @ local
            self.slides |= bool(bone and np.abs(place).max() > _UNMOVED * self._unit)
            path = self.obj.pose.bones[self.body.names[bone]].path_from_id()
            channels[f"{path}.location"] = place
            channels[f"{path}.rotation_quaternion"] = quaternions.continuous(turn)
            channels[f"{path}.scale"] = size
        _key(self.obj, name, channels)
        for skin in self.skins:
            if (values := poses.shapes.get(skin.name)) is not None:
                keys, values = skin.data.shape_keys, np.vstack([0 * values[:1], values])
                paths = [f"{block.path_from_id()}.value" for block in keys.key_blocks]
                _key(keys, f"{name} shapes", dict(zip(paths, values.T[..., None], strict=True)))
        scene.frame_set(REST_FRAME)

    def _add_bones(self) -> None:
        bpy.ops.object.mode_set(mode="EDIT")
        made: list[Any] = []
        for index, name in enumerate(self.body.names):
            bone = self.obj.data.edit_bones.new(name)
            # A bone's axes are stored as its two ends, which a short one would blur.
            length = max(self.body.lengths[index], 0.02 * self.body.hip_height)
            bone.tail = (0.0, length * self._unit, 0.0)
            bone.matrix = Matrix(self._rest[index].tolist())
            bone.parent = made[parent] if (parent := self.body.parents[index]) >= 0 else None
            bone.use_deform = self.body.deforms[index]
            made.append(bone)
        bpy.ops.object.mode_set(mode="OBJECT")
        self._rest = np.array([self.obj.data.bones[name].matrix_local for name in self.body.names])


def _set_in_stone(skin: Any, matrix: Matrix, bone: str | None) -> None:
    """Its own mesh, in the file's space, with weights in place of a parent bone."""
    skinned = [each for each in skin.modifiers if each.type == "ARMATURE"]
    for modifier in skinned:
        skin.modifiers.remove(modifier)
    if skin.data.shape_keys or not skin.modifiers:  # applying modifiers would lose shape keys
        mesh = skin.data.copy()
    else:
        graph = bpy.context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(
            skin.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
        )
    mesh.transform(matrix, shape_keys=True)
    if matrix.is_negative:
        mesh.flip_normals()
    if mesh.shape_keys:
        mesh.shape_keys.animation_data_clear()
    skin.data = mesh
    skin.modifiers.clear()
    skin.constraints.clear()
    skin.animation_data_clear()
    if not skinned and skin.parent_type != "ARMATURE":
        skin.vertex_groups.clear()
        if bone:
            skin.vertex_groups.new(name=bone).add(range(len(mesh.vertices)), 1.0, "REPLACE")


def _key(block: Any, name: str, channels: dict[str, Array]) -> None:
    """Each channel is (1 + T, N), with its value at rest first."""
    animation = block.animation_data_create()
    if animation.action:
        bpy.data.actions.remove(animation.action)
    action = animation.action = bpy.data.actions.new(name)
    for path, values in channels.items():
        frames = REST_FRAME + np.arange(len(values))
        for index, column in enumerate(values.T):
            if bpy.app.version >= (4, 4):
                curve = action.fcurve_ensure_for_datablock(block, path, index=index)
            else:
                curve = action.fcurves.new(path, index=index)
            fill(curve, frames, column)
