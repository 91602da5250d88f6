"""The user's mesh objects as a rig's shells: reading one, and letting it ride on its bone."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Color, Matrix

from gaitwright.core import quaternions
from gaitwright.core.costume import MAX_TRIANGLES, Shell
from gaitwright.core.errors import RigError

from .character import bone_indices, character_of, pose_matrices
from .handles import Handle


@dataclass(frozen=True)
class Mount:
    """Where an object sat on a bone when it was read."""

    mesh: Handle
    shell: str
    bone: str
    on_bone: Matrix


def is_skin(obj: Any, rig: Any) -> bool:
    return any(each.type == "ARMATURE" and each.object == rig for each in obj.modifiers)


def shell_object(rig: Any, shell: str) -> Any:
    """None if it is gone. A copy of the object is not the shell."""
    marked = [obj for obj in rig.children if obj.gaitwright.costume_shell == shell]
    return min(marked, key=lambda obj: (obj.name != shell, obj.name), default=None)


def has_changed(obj: Any) -> bool:
    """Whether it was moved or reshaped since it was read, as far as a glance tells."""
    return obj.mode != "EDIT" and obj.gaitwright.costume_shape != _shape(obj)


def read_shell(rig: Any, obj: Any, body: int, mass: float, solid: bool) -> tuple[Shell, Matrix]:
    """The object as it is seen, on the bone as that is posed; and its matrix on the bone."""
    _check(rig, obj)
    depsgraph, bones = bpy.context.evaluated_depsgraph_get(), character_of(rig).bones
    mesh = obj.evaluated_get(depsgraph).data
    if (triangles := len(mesh.loops) - 2 * len(mesh.polygons)) > MAX_TRIANGLES:
        raise RigError(
            f"{obj.name} has {triangles:,} triangles, and a shell at most {MAX_TRIANGLES:,}. "
            "Give it a Decimate modifier."
        )
    vertices = np.empty((len(mesh.vertices), 3), dtype=np.float32)
    faces = np.empty((len(mesh.loop_triangles), 3), dtype=np.int32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    mesh.loop_triangles.foreach_get("vertices", faces.ravel())

    placed = np.array(rig.matrix_world.inverted_safe() @ obj.matrix_world)
    pos, quat = bones.body_poses(pose_matrices(rig)[bone_indices(rig, bones)])
    offsets = vertices @ placed[:3, :3].T + placed[:3, 3] - pos[body]
    shell = Shell(
        bones.figure.body_names[body],
        quaternions.rotate(quaternions.inverse(quat[body]), offsets),
        faces[:, ::-1] if np.linalg.det(placed) < 0 else faces,
        mass,
        solid,
        _colour(obj.active_material),
    )
    bone = rig.pose.bones[bones.names[body]]
    tail = rig.matrix_world @ bone.matrix @ Matrix.Translation((0, bone.length, 0))
    return shell, tail.inverted_safe() @ obj.matrix_world


def mount(rig: Any, place: Mount) -> None:
    """As Blender's own parenting to a bone does: the object's own channels stay."""
    if obj := place.mesh.find():
        obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", place.bone
        obj.matrix_parent_inverse = place.on_bone @ obj.matrix_basis.inverted_safe()
        obj.gaitwright.costume_shell, obj.gaitwright.costume_shape = place.shell, _shape(obj)


def release(rig: Any, shell: str) -> None:
    """The object stays where it is."""
    if obj := shell_object(rig, shell):
        world = obj.matrix_world.copy()
        obj.parent, obj.parent_type, obj.matrix_world = None, "OBJECT", world
        obj.gaitwright.costume_shell = obj.gaitwright.costume_shape = ""


def _check(rig: Any, obj: Any) -> None:
    if getattr(obj, "type", None) != "MESH":
        raise RigError("A shell is made from a mesh object. Choose one.")
    if "EDIT" in (obj.mode, rig.mode):
        raise RigError("A shell cannot be attached in Edit Mode. Leave it first.")
    if obj.library:
        raise RigError(f"{obj.name} is linked from another file. Make it local first.")
    if is_skin(obj, rig):
        raise RigError(
            f"{obj.name} is bent by the rig, and a shell is rigid. "
            "Attach a copy of it without the Armature modifier."
        )
    if rig in obj.children_recursive:
        raise RigError(f"{obj.name} carries the rig. Clear the rig's parent first.")


def _shape(obj: Any) -> str:
    local = obj.matrix_parent_inverse @ obj.matrix_basis
    numbers = np.concatenate([np.ravel(local), np.ravel(obj.bound_box), [len(obj.data.vertices)]])
    return hashlib.sha256((numbers.round(4) + 0.0).tobytes() + obj.parent_bone.encode()).hexdigest()


def _colour(material: Any) -> tuple[float, float, float, float]:
    linear = material.diffuse_color if material else (0.6, 0.6, 0.6)
    for node in material.node_tree.nodes if material and material.node_tree else ():
        if node.type == "BSDF_PRINCIPLED" and not node.inputs["Base Color"].is_linked:
            linear = node.inputs["Base Color"].default_value
    red, green, blue = np.clip(Color(linear[:3]).from_scene_linear_to_srgb(), 0, 1).tolist()
    return red, green, blue, 1.0
