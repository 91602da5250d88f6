"""The steps that make a rig's armature and skin. They work on a `scratch.Draft`."""

from typing import Any

import bpy
import numpy as np
from mathutils import Color, Matrix

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Mesh
from gaitwright.core.requests import Looks
from gaitwright.core.rig import Rig

from .bones import Bones
from .character import Packed, limit_bones, pack, store
from .scratch import Draft, whole
from .tasks import Busy, Steps, own_tick

_DOING = "Building the rig"
_BUSY = Busy(_DOING)
_AT_A_TIME = 20_000  # vertices, or corners of faces


def build_rig(rig: Rig, looks: Looks) -> Steps[Any]:
    """A new armature object at the 3D cursor, standing, selected and active."""
    packed = yield from pack(rig, looks.figure)

    def build(draft: Draft) -> Steps[Any]:
        skin = yield from rigid_skin(draft, rig.name, looks.meshes, packed.character.bones)
        return (yield from armature(draft, packed, [skin]))

    return (yield from whole(build))


def armature(draft: Draft, packed: Packed, skins: list[Any]) -> Steps[Any]:
    """It puts itself and the skins into the scene."""
    yield own_tick(_DOING)
    name, bones, context = packed.character.rig.name, packed.character.bones, bpy.context
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    obj = draft(bpy.data.objects.new(name, draft(bpy.data.armatures.new(name))))
    obj.data.display_type = "STICK"
    obj.location = context.scene.cursor.location
    shown = context.view_layer.active_layer_collection.is_visible
    (context.collection if shown else context.scene.collection).objects.link(obj)
    for other in list(context.view_layer.objects.selected):
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    _add_bones(obj, bones)

    yield own_tick(_DOING)
    _stand(obj, bones)
    limit_bones(obj, bones)
    store(obj, packed)
    for skin in skins:  # only now, since each change of mode would deform them
        skin.parent = obj
        skin.modifiers.new("Armature", "ARMATURE").object = obj
        for collection in obj.users_collection:
            collection.objects.link(skin)
    return obj


def rigid_skin(draft: Draft, name: str, pieces: list[Mesh], bones: Bones) -> Steps[Any]:
    """One mesh object, in which each piece follows its body."""
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)]).tolist()
    turns, vertices, faces = quaternions.to_matrix(bones.rest_quat), [], []
    for piece, start in zip(pieces, starts, strict=False):
        placed = piece.vertices @ turns[piece.body].T + bones.rest_pos[piece.body]
        vertices.append(placed.astype(np.float32))
        yield _BUSY
        a, b, c = piece.faces.T
        faces.append(piece.faces[(a != b) & (b != c) & (c != a)].astype(np.int32) + start)
        yield _BUSY
    mesh = draft(bpy.data.meshes.new(name))
    yield from _shape(mesh, np.concatenate(vertices), np.concatenate(faces))

    colours, slots = np.unique([piece.rgba for piece in pieces], axis=0, return_inverse=True)
    for colour in colours:
        yield _BUSY
        mesh.materials.append(draft(material(name, _linear(colour))))
    per_face = np.repeat(slots.ravel().astype(np.int32), [len(each) for each in faces])
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", per_face)

    skin = draft(bpy.data.objects.new(f"{name} skin", mesh))
    for bone in bones.names:
        skin.vertex_groups.new(name=bone)
    for piece, start, end in zip(pieces, starts, starts[1:], strict=False):
        for first in range(start, end, _AT_A_TIME // 2):
            yield _BUSY
            some = range(first, min(first + _AT_A_TIME // 2, end))
            skin.vertex_groups[piece.body].add(some, 1.0, "REPLACE")
    return skin


def material(name: str, linear: tuple[float, ...]) -> Any:
    made = bpy.data.materials.new(name)
    made.diffuse_color = linear
    if bpy.app.version < (5, 0):
        made.use_nodes = True
    for node in made.node_tree.nodes:
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = linear
            node.inputs["Alpha"].default_value = linear[3]
    return made


def _linear(rgba: Array) -> tuple[float, ...]:
    return (*Color(rgba[:3]).from_srgb_to_scene_linear(), rgba[3])


def _shape(mesh: Any, vertices: Array, faces: Array) -> Steps[None]:
    """Smooth triangles. Written as attributes, the arrays are copied whole and not by the item."""
    edges, corner_edges = yield from _edges(faces, len(vertices))
    yield own_tick(_DOING)  # in one step, since Blender must never meet half a mesh
    mesh.vertices.add(len(vertices))
    mesh.edges.add(len(edges))
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    for name, field, values in (
        ("position", "vector", vertices),
        (".edge_verts", "value", edges),
        (".corner_vert", "value", faces),
        (".corner_edge", "value", corner_edges),
    ):
        mesh.attributes[name].data.foreach_set(field, values.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
    mesh.shade_smooth()
    mesh.update()


def _edges(faces: Array, vertices: int) -> Steps[tuple[Array, Array]]:
    """(E, 2) edges, and the one that leaves each corner. Blender would find them in one go."""
    yield _BUSY
    ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    low, high = np.minimum(*ends), np.maximum(*ends)
    edges, corner_edges = np.empty((faces.size, 2), np.int32), np.empty(faces.size, np.int32)
    found, span = 0, _AT_A_TIME * vertices // max(faces.size, 1) + 1
    for first in range(0, vertices, span):
        yield _BUSY
        corners = np.flatnonzero((low >= first) & (low < first + span))
        keys = low[corners].astype(np.int64) * vertices + high[corners]
        keys, numbers = np.unique(keys, return_inverse=True)
        edges[found : found + len(keys)] = np.column_stack(np.divmod(keys, vertices))
        corner_edges[corners] = found + numbers
        found += len(keys)
    return edges[:found], corner_edges


def _add_bones(obj: Any, bones: Bones) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    made: list[Any] = []
    for body, rest in enumerate(bones.rest_matrices()):
        bone = obj.data.edit_bones.new(bones.names[body])
        bone.tail = (0.0, bones.lengths[body], 0.0)
        bone.matrix = Matrix(rest.tolist())
        bone.parent = made[bones.figure.parents[body]] if body else None
        made.append(bone)
    bpy.ops.object.mode_set(mode="OBJECT")


def _stand(obj: Any, bones: Bones) -> None:
    figure, posed = bones.figure, [obj.pose.bones[name] for name in bones.names]
    standing = figure.standing()
    posed[0].location = bones.root_channels(standing.root_pos[0], standing.root_quat[0])[0]
    for bone in posed[1:]:
        bone.rotation_mode = "XYZ"
        bone.lock_location = bone.lock_rotation = bone.lock_scale = (True, True, True)
    for joint, body in enumerate(figure.joint_bodies):
        channel = int(bones.channels[joint])
        posed[body].lock_rotation[channel] = False
        posed[body].rotation_euler[channel] = figure.stance[joint] * bones.signs[joint]
