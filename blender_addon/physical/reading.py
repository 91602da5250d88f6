"""A character in its rest pose, as arrays. Nothing of it is changed, not even for a moment."""

from dataclasses import fields
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Skeleton
from gaitwright.core.errors import RigError
from gaitwright.core.skin import INFLUENCES, MAX_BONES, MAX_VERTICES, Skin

from .. import scratch
from ..bones import split
from ..character import is_rig
from ..handles import Handle
from ..sampling import tails_tell
from ..tasks import Busy, Steps, own_tick
from .colours import Textures, column, triangle_colours

_VERTICES_A_STEP = 300


def armature_of(obj: Any) -> Any:
    """The armature of the character that `obj` is a part of, or None. A rig is no character."""
    if obj is None:
        return None
    near = [obj, *(each.object for each in obj.modifiers if each.type == "ARMATURE")]
    ancestor = obj
    while ancestor := ancestor.parent:
        near.append(ancestor)
    near += obj.children_recursive if obj.type == "EMPTY" else ()
    found = next((each for each in near if each and each.type == "ARMATURE"), None)
    return None if found is None or is_rig(found) or scratch.is_scratch(found) else found


def to_metres(armature: Any, scene: Any) -> Array:
    """(4, 4) from the armature's space to the skeleton's: the same axes, at the size that shows."""
    placed = np.array(armature.matrix_world)[:3, :3]
    left, sizes, right = np.linalg.svd(placed)
    if not sizes[-1] > 1e-6 * sizes[0]:
        raise RigError(f"{armature.name} is scaled to nothing along an axis. Give it a size.")
    turn = left @ right * [np.sign(np.linalg.det(placed)), 1, 1]
    matrix = np.eye(4)
    matrix[:3, :3] = scene.unit_settings.scale_length * turn.T @ placed
    return matrix


def ordered_bones(armature: Any) -> list[Any]:
    """Parents first."""
    if armature.mode == "EDIT":
        raise RigError(f"{armature.name} is in Edit Mode. Leave Edit Mode first.")
    if not 0 < len(armature.data.bones) <= MAX_BONES:
        raise RigError(f"{armature.name} must have 1 to {MAX_BONES:,} bones. Choose another.")
    return sorted(armature.data.bones, key=lambda bone: len(bone.parent_recursive))


def rest_skeleton(armature: Any, scene: Any) -> Skeleton:
    """`ordered_bones`, and after them the tails that may mark a wrist or a toe."""
    bones = ordered_bones(armature)
    index = {bone.name: number for number, bone in enumerate(bones)}
    parents = [index[bone.parent.name] if bone.parent else -1 for bone in bones]
    tips = (
        sorted(set(index.values()) - set(parents)) if tails_tell(list(armature.pose.bones)) else []
    )
    names = [f"{bones[tip].name}_end" + "_" * (f"{bones[tip].name}_end" in index) for tip in tips]
    rest = [bone.matrix_local for bone in bones]
    rest += [rest[tip] @ Matrix.Translation((0, bones[tip].length, 0)) for tip in tips]
    posed = split(to_metres(armature, scene) @ np.array(rest))
    return Skeleton((*index, *names), np.array([*parents, *tips]), *posed)


def meshes_of(armature: Any, scene: Any) -> list[Any]:
    """Those that it deforms or carries on a bone. Hidden ones are spares, unless all are hidden."""
    own = [
        obj
        for obj in scene.objects
        if obj.type == "MESH"
        and not scratch.is_scratch(obj)
        and (_is_skinned(obj, armature) or carrying_bone(obj, armature))
    ]
    return [obj for obj in own if obj.visible_get()] or own


def _is_skinned(obj: Any, armature: Any) -> bool:
    by_parent = obj.parent == armature and obj.parent_type == "ARMATURE"
    return by_parent or any(m.type == "ARMATURE" and m.object == armature for m in obj.modifiers)


def carrying_bone(obj: Any, armature: Any) -> Any:
    while obj.parent and obj.parent != armature:
        obj = obj.parent
    on_bone = obj.parent and obj.parent_type == "BONE"
    return armature.pose.bones.get(obj.parent_bone) if on_bone else None


def rest_mesh(obj: Any, armature: Any) -> Any:
    """A new mesh: the object with its shape keys and modifiers, but not deformed by bones."""
    stage, twin = bpy.data.scenes.new(".Gaitwright"), obj.copy()
    try:
        twin.animation_data_clear()
        twin.parent, twin.hide_viewport = None, False
        twin.matrix_world = obj.matrix_world
        for modifier in list(twin.modifiers):
            if modifier.type == "ARMATURE" and modifier.object == armature:
                twin.modifiers.remove(modifier)
        stage.collection.objects.link(twin)
        stage.frame_set(stage.frame_current)
        graph = stage.view_layers[0].depsgraph
        return bpy.data.meshes.new_from_object(
            twin.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
        )
    finally:
        bpy.data.batch_remove([twin, stage])


def read_skin(
    obj: Handle, armature: Handle, scene: Handle, names: tuple[str, ...], textures: Textures
) -> Steps[Skin]:
    """One mesh, in the space of the skeleton whose bones have these `names`."""
    made: list[Handle] = []

    def holder() -> Any:
        if not made or not made[0].find():
            scratch.remove(made)
            mesh = rest_mesh(obj.get(), armature.get())
            made[:] = map(scratch.mark, (bpy.data.objects.new(".Gaitwright", mesh), mesh))
        return made[0].get()

    try:
        yield own_tick("Reading the skin")
        count = len(holder().data.vertices)
        if count > MAX_VERTICES:
            raise RigError(
                f"{obj.get().name} has more than {MAX_VERTICES:,} vertices. "
                "Lower its subdivision in the viewport, or hide it."
            )
        yield own_tick("Reading the skin")
        vertices, faces = _triangles(holder().data, _placed(obj.get(), armature.get(), scene.get()))
        colours = yield from triangle_colours(lambda: holder().data, textures)
        index = {name: number for number, name in enumerate(names)}
        deforming = {bone.name for bone in armature.get().data.bones if bone.use_deform}
        of_groups = {
            group.index: index[group.name]
            for group in holder().vertex_groups
            if group.name in deforming and group.name in index
        }
        bones = np.zeros((count, INFLUENCES), np.int16)
        weights = np.zeros((count, INFLUENCES), np.float32)
        if not _is_skinned(obj.get(), armature.get()):
            bones[:, 0], weights[:, 0] = index[carrying_bone(obj.get(), armature.get()).name], 1.0
            count = 0
        for start in range(0, count, _VERTICES_A_STEP):
            yield Busy("Reading the skin", start / count)
            points = holder().data.vertices
            for vertex in range(start, min(start + _VERTICES_A_STEP, count, len(points))):
                pulls = [(g.weight, g.group) for g in points[vertex].groups if g.group in of_groups]
                for slot, (weight, group) in enumerate(sorted(pulls, reverse=True)[:INFLUENCES]):
                    bones[vertex, slot], weights[vertex, slot] = of_groups[group], weight
        return Skin(vertices, faces, colours, bones, weights)
    finally:
        scratch.remove(made)


def _placed(obj: Any, armature: Any, scene: Any) -> Array:
    """(4, 4) from the object's space to the skeleton's, in the rest pose."""
    placed = armature.matrix_world.inverted() @ obj.matrix_world
    if bone := carrying_bone(obj, armature):
        placed = bone.bone.matrix_local @ bone.matrix.inverted_safe() @ placed
    return to_metres(armature, scene) @ np.array(placed)


def _triangles(mesh: Any, placed: Array) -> tuple[Array, Array]:
    vertices = column(mesh.vertices, "co", np.float32, 3) @ placed[:3, :3].T + placed[:3, 3]
    faces = column(mesh.loop_triangles, "vertices", np.int32, 3)
    return vertices.astype(np.float32), faces if np.linalg.det(placed) > 0 else faces[:, ::-1]


def joined(skins: list[Skin]) -> Skin:
    starts = np.cumsum([0, *(len(skin.vertices) for skin in skins)], dtype=np.int32)
    parts = {each.name: [getattr(skin, each.name) for skin in skins] for each in fields(Skin)}
    parts["faces"] = [skin.faces + start for skin, start in zip(skins, starts, strict=False)]
    return Skin(*(np.concatenate(each) for each in parts.values())) if skins else Skin.none()
