"""A rig in the scene: an armature that carries its whole physical description, and a skin."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import bpy
import msgspec
import numpy as np
from mathutils import Color, Matrix

from gaitwright.core import quaternions, wire
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.figure import Figure, Mesh
from gaitwright.core.requests import Files, Looks
from gaitwright.core.rig import Rig

from .bones import Bones
from .scratch import is_scratch

# Of everything that the add-on keeps in a .blend file.
FORMAT_VERSION = 1
_STORE = "gaitwright"
_RANGE = "Joint range"
# Any influence at all stops a bone that is turned by hand. Keys must play as they are: physics
# overshoots a stop a little, and the balance strip is there to show a key that goes too far.
_HANDS_ONLY = 1e-4


class _Stored(msgspec.Struct):
    files: Files
    figure: Figure
    # Bones point through their bodies' mass, and must stay put when that is changed.
    laid_out_for: Figure | None = None


@dataclass(frozen=True, eq=False)
class Character:
    rig: Rig
    figure: Figure
    bones: Bones
    laid_out_for: Figure


_by_digest: dict[str, Character] = {}


def is_rig(obj: Any) -> bool:
    return obj is not None and obj.type == "ARMATURE" and _STORE in obj.data and not is_scratch(obj)


def active_rig(context: Any) -> Any:
    """The selected rig, else the scene's first, else None."""
    active = context.view_layer.objects.active
    near = (active, active.parent) if active else ()
    return next(filter(is_rig, near), None) or next(filter(is_rig, context.scene.objects), None)


def stored_character(obj: Any) -> Character:
    store = obj.data[_STORE]
    if store["format_version"] > FORMAT_VERSION:
        raise RigError(f"{obj.name} is from a newer Gaitwright. Update the add-on.")
    if store["digest"] not in _by_digest:
        try:
            stored = wire.decode(store["content"], _Stored)
        except msgspec.DecodeError as error:
            raise RigError(f"The data of {obj.name} is damaged. Add the rig again.") from error
        rig = Rig.from_files(stored.files, obj.name)
        first = stored.laid_out_for or stored.figure
        bones = replace(Bones.of(first), figure=stored.figure)
        _by_digest[store["digest"]] = Character(rig, stored.figure, bones, first)
    return _by_digest[store["digest"]]


def character_of(obj: Any) -> Character:
    """Refuses an armature whose bones no longer are those of its physical body."""
    if not is_rig(obj):
        raise RigError("That is not a Gaitwright rig. Add one with Add Rig.")
    character = stored_character(obj)
    for name, rest in zip(character.bones.names, character.bones.rest_matrices(), strict=True):
        bone = obj.data.bones.get(name)
        if bone is None or np.abs(np.array(bone.matrix_local) - rest).max() > 2e-3:
            raise RigError(
                f"The bone {name} of {obj.name} was renamed, deleted or moved in Edit Mode, "
                "so it no longer fits the physical body. Undo that, or add the rig again."
            )
    return character


def pose_matrices(obj: Any) -> Array:
    """(N, 4, 4) of all pose bones, in the armature's space."""
    flat = np.empty(16 * len(obj.pose.bones), dtype=np.float32)
    obj.pose.bones.foreach_get("matrix", flat)
    return flat.reshape(-1, 4, 4).transpose(0, 2, 1)


def bone_indices(obj: Any, bones: Bones) -> list[int]:
    return [obj.pose.bones.find(name) for name in bones.names]


def build_rig(rig: Rig, looks: Looks) -> Any:
    """A new armature object at the 3D cursor, standing, selected and active."""
    figure, bones, context = looks.figure, Bones.of(looks.figure), bpy.context
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    obj = bpy.data.objects.new(rig.name, bpy.data.armatures.new(rig.name))
    _store(obj, rig, figure)
    obj.data.display_type = "STICK"
    obj.location = context.scene.cursor.location
    shown = context.view_layer.active_layer_collection.is_visible
    collection = context.collection if shown else context.scene.collection
    collection.objects.link(obj)
    for other in list(context.view_layer.objects.selected):
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    _add_bones(obj, bones)
    limit_bones(obj, bones)

    # Only now, since each change of mode would deform it.
    skin = bpy.data.objects.new(f"{rig.name} skin", _skin_mesh(rig.name, looks.meshes, bones))
    skin.parent = obj
    skin.modifiers.new("Armature", "ARMATURE").object = obj
    _bind(skin, looks.meshes, bones)
    collection.objects.link(skin)
    return obj


def replace_body(obj: Any, rig: Rig, figure: Figure) -> None:
    """Give an armature other masses, shells, motors, ranges or stance, on the same joints.

    Its bones, pose, actions and skin stay as they are.
    """
    old = stored_character(obj)
    same = ("body_pos", "body_quat", "joint_axes", "joint_anchors")
    if (figure.body_names, figure.joint_names) != (
        old.figure.body_names,
        old.figure.joint_names,
    ) or not all(
        np.allclose(getattr(figure, name)[1:], getattr(old.figure, name)[1:], atol=1e-4)
        for name in same
    ):
        raise RigError(f"That body has other joints than {obj.name}. Add it as a new rig.")
    _store(obj, rig, figure, old.laid_out_for)
    limit_bones(obj, stored_character(obj).bones)


def _store(obj: Any, rig: Rig, figure: Figure, laid_out_for: Figure | None = None) -> None:
    content = wire.encode(_Stored(rig.files, figure, laid_out_for))
    obj.data[_STORE] = {
        "format_version": FORMAT_VERSION,
        "digest": hashlib.sha256(content).hexdigest(),
        "content": content,
    }


def limit_bones(obj: Any, bones: Bones) -> None:
    """Keep posing, by hand or by IK, on each joint's axis and within its range."""
    figure = bones.figure
    for name in bones.names[1:]:
        bone = obj.pose.bones[name]
        bone.lock_ik_x = bone.lock_ik_y = bone.lock_ik_z = True
    for joint, body in enumerate(figure.joint_bodies):
        bone, axis = obj.pose.bones[bones.names[body]], "xyz"[bones.channels[joint]]
        low, high = sorted(figure.joint_range[joint] * bones.signs[joint])
        setattr(bone, f"lock_ik_{axis}", False)
        setattr(bone, f"use_ik_limit_{axis}", True)
        setattr(bone, f"ik_min_{axis}", low)
        setattr(bone, f"ik_max_{axis}", high)
        limit = bone.constraints.get(_RANGE) or bone.constraints.new("LIMIT_ROTATION")
        limit.name, limit.owner_space, limit.use_transform_limit = _RANGE, "LOCAL", True
        limit.influence = _HANDS_ONLY
        # Only the first angle of an order can pass a quarter turn.
        limit.euler_order = "XYZ" if axis == "x" else "YXZ"
        setattr(limit, f"use_limit_{axis}", True)
        setattr(limit, f"min_{axis}", low)
        setattr(limit, f"max_{axis}", high)


def _add_bones(obj: Any, bones: Bones) -> None:
    figure = bones.figure
    bpy.ops.object.mode_set(mode="EDIT")
    made: list[Any] = []
    for body, rest in enumerate(bones.rest_matrices()):
        bone = obj.data.edit_bones.new(bones.names[body])
        bone.tail = (0.0, bones.lengths[body], 0.0)
        bone.matrix = Matrix(rest.tolist())
        bone.parent = made[figure.parents[body]] if body else None
        made.append(bone)
    bpy.ops.object.mode_set(mode="OBJECT")

    posed = [obj.pose.bones[name] for name in bones.names]
    standing = figure.standing()
    posed[0].location = bones.root_channels(standing.root_pos[0], standing.root_quat[0])[0]
    for bone in posed[1:]:
        bone.rotation_mode = "XYZ"
        bone.lock_location = bone.lock_rotation = bone.lock_scale = (True, True, True)
    for joint, body in enumerate(figure.joint_bodies):
        channel = int(bones.channels[joint])
        posed[body].lock_rotation[channel] = False
        posed[body].rotation_euler[channel] = figure.stance[joint] * bones.signs[joint]


def _skin_mesh(name: str, pieces: list[Mesh], bones: Bones) -> Any:
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    vertices = [
        bones.rest_pos[piece.body] + quaternions.rotate(bones.rest_quat[piece.body], piece.vertices)
        for piece in pieces
    ]
    faces = np.concatenate([piece.faces + starts[i] for i, piece in enumerate(pieces)])
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(int(starts[-1]))
    mesh.vertices.foreach_set("co", np.concatenate(vertices).astype(np.float32).ravel())
    mesh.loops.add(faces.size)
    mesh.loops.foreach_set("vertex_index", faces.astype(np.int32).ravel())
    mesh.polygons.add(len(faces))
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))

    colours, slots = np.unique([piece.rgba for piece in pieces], axis=0, return_inverse=True)
    for colour in colours:
        mesh.materials.append(_material(name, colour))
    per_face = np.repeat(slots.ravel(), [len(piece.faces) for piece in pieces])
    mesh.polygons.foreach_set("material_index", per_face.astype(np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    return mesh


def _bind(skin: Any, pieces: list[Mesh], bones: Bones) -> None:
    groups = [skin.vertex_groups.new(name=name) for name in bones.names]
    start = 0
    for piece in pieces:
        groups[piece.body].add(range(start, start + len(piece.vertices)), 1.0, "REPLACE")
        start += len(piece.vertices)


def _material(name: str, rgba: Array) -> Any:
    linear = (*Color(rgba[:3]).from_srgb_to_scene_linear(), rgba[3])
    material = bpy.data.materials.new(name)
    material.diffuse_color = linear
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    for node in material.node_tree.nodes:
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = linear
    return material
