"""The steps that make a rig of a character, and give it the character's looks."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.requests import Files
from gaitwright.core.requests.bodies import Embodied, MakePhysical, Physique
from gaitwright.core.rig import Rig
from gaitwright.core.skin import Skin, deformed, shares

from ..bones import Bones
from ..character import build_rig, character_of, replace_body
from ..handles import Handle
from ..link import ask
from ..tasks import Busy, Steps
from . import origin, reading

_WEIGHT_STEPS = 500  # vertices of equal weight are given theirs in one call
_UNEVEN = (
    "Its armature is scaled unevenly, so its bones cannot follow the rig. "
    "Apply the scale, and press Make Physical again."
)
_BESIDE = 2.2  # leg lengths to the character's right


def make_rig(
    character: Handle, scene: Handle, physique: Physique, roles: dict[str, str]
) -> Steps[Any]:
    made, kept, meshes = yield from _embody(character, scene, physique, roles)
    obj = build_rig(Rig.from_files(made.rig), made.looks)
    origin.remember(obj, character.get(), kept)
    obj.matrix_world = _beside(character.get(), kept, made.looks.figure.leg_length)
    rig = Handle(obj)
    yield from _wear_own_skin(rig, character, meshes, made)
    return rig.get()


def update_body(rig: Handle, scene: Handle, mass: float, strength: float) -> Steps[Any]:
    character, old = origin.linked(rig.get())
    physique, source = Physique(mass, strength, old.height), Handle(character)
    files = character_of(rig.get()).rig.files
    made, kept, _ = yield from _embody(source, scene, physique, old.roles, files)
    replace_body(rig.get(), Rig.from_files(made.rig), made.looks.figure)
    origin.remember(rig.get(), source.get(), kept)
    return rig.get()


def _embody(
    character: Handle,
    scene: Handle,
    physique: Physique,
    roles: dict[str, str],
    replaces: Files | None = None,
) -> Steps[tuple[Embodied, origin.Origin, list[tuple[Handle, Skin]]]]:
    armature = character.get()
    skeleton = reading.rest_skeleton(armature, scene.get())
    to_metres = reading.to_metres(armature, scene.get())
    meshes = [Handle(obj) for obj in reading.meshes_of(armature, scene.get())]
    skins = []
    for mesh in meshes:
        skins.append((yield from reading.read_skin(mesh, character, scene, skeleton.names)))
    name = f"{_name(character.get(), meshes)} rig"
    request = MakePhysical(name, skeleton, reading.joined(skins), roles, physique, replaces)
    made: Embodied = yield from ask(request, "Building the body")

    bones = reading.ordered_bones(character.get())
    if tuple(bone.name for bone in bones) != skeleton.names[: len(bones)]:
        raise RigError(f"The bones of {character.get().name} were changed meanwhile. Try again.")
    sizes = np.linalg.svd(to_metres[:3, :3], compute_uv=False)
    if sizes[0] > 1.001 * sizes[-1]:
        made.notes.append(_UNEVEN)
    kept = origin.origin_for(bones, made, to_metres)
    return made, kept, list(zip(meshes, skins, strict=True))


def _name(armature: Any, meshes: list[Handle]) -> str:
    """Importers leave the armature with Blender's default name, and name the mesh."""
    unnamed = armature.name.partition(".")[0] == "Armature" and meshes
    return meshes[0].get().name if unnamed else armature.name


def _beside(character: Any, kept: origin.Origin, leg_length: float) -> Any:
    """Upright, at the size that the character shows at, and facing the same way."""
    placed = np.array(character.matrix_world) @ np.linalg.inv(kept.binding.to_rig)
    size = np.cbrt(np.linalg.det(placed))
    yaw = math.atan2(-placed[0, 1], placed[1, 1])
    turned = Matrix.Translation(placed[:3, 3]) @ Matrix.Rotation(yaw, 4, "Z")
    return turned @ Matrix.Scale(size, 4) @ Matrix.Translation((0, -_BESIDE * leg_length, 0))


def _wear_own_skin(
    rig: Handle, character: Handle, meshes: list[tuple[Handle, Skin]], made: Embodied
) -> Steps[None]:
    """Copies of the character's meshes replace the rigid pieces that the rig came with."""
    bones, worn, start = character_of(rig.get()).bones, [], 0
    pieces = [Handle(child) for child in rig.get().children]
    to_rest = origin.matrices(bones.rest_pos, bones.rest_quat) @ made.binding.to_bodies
    try:
        for source, skin in meshes:
            bodies = made.vertex_bodies[start : start + len(skin.vertices)]
            start += len(skin.vertices)
            yield Busy("Skinning the rig")
            weights = shares(bodies, skin.weights, len(to_rest))
            posed = deformed(skin.vertices, weights, to_rest)
            yield Busy("Skinning the rig")
            worn.append(Handle(_copy(source.get(), character.get(), rig.get(), posed)))
            yield from _bind(worn[-1], bones, weights.T)
    except BaseException:
        _remove(worn)
        raise
    if worn:
        _remove(pieces, materials=True)


def _copy(source: Any, character: Any, rig: Any, vertices: Array) -> Any:
    mesh = reading.rest_mesh(source, character)
    if len(mesh.vertices) != len(vertices):
        bpy.data.meshes.remove(mesh)
        raise RigError(f"{source.name} was changed meanwhile. Press Make Physical again.")
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    if source.matrix_world.is_negative:
        mesh.flip_normals()
    mesh.update()
    skin = bpy.data.objects.new(f"{source.name} on rig", mesh)
    mesh.name, skin.parent = skin.name, rig
    skin.vertex_groups.clear()
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    rig.users_collection[0].objects.link(skin)
    return skin


def _bind(skin: Handle, bones: Bones, weights: Array) -> Steps[None]:
    for body, name in enumerate(bones.names):
        skin.get().vertex_groups.new(name=name)
        steps = np.rint(weights[body] * _WEIGHT_STEPS).astype(int)
        moved = np.flatnonzero(steps)
        for step in np.unique(steps[moved]):
            equal = moved[steps[moved] == step].tolist()
            skin.get().vertex_groups[name].add(equal, step / _WEIGHT_STEPS, "REPLACE")
            yield Busy("Skinning the rig", body / len(weights))


def _remove(handles: list[Handle], *, materials: bool = False) -> None:
    objects = [obj for handle in handles if (obj := handle.find())]
    paints = [each for obj in objects for each in obj.data.materials if materials]
    bpy.data.batch_remove([*objects, *(obj.data for obj in objects), *paints])
