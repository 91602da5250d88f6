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

from .. import building
from ..bones import Bones
from ..character import character_of, pack, replace_body
from ..handles import Handle
from ..link import ask
from ..scratch import Draft, whole
from ..tasks import Busy, Steps, own_tick
from . import colours, origin, reading

_WEIGHT_STEPS = 500  # vertices of equal weight are given theirs in one call
_VERTICES_A_STEP = 2000
_UNEVEN = (
    "Its armature is scaled unevenly, so its bones cannot follow the rig. "
    "Apply the scale, and press Make Physical again."
)
_BESIDE = 2.2  # leg lengths to the character's right


def make_rig(
    character: Handle, scene: Handle, physique: Physique, roles: dict[str, str]
) -> Steps[Any]:
    made, kept, meshes = yield from _embody(character, scene, physique, roles)
    packed = yield from pack(Rig.from_files(made.rig), made.looks.figure)
    name, bones = packed.character.rig.name, packed.character.bones

    def build(draft: Draft) -> Steps[Any]:
        skins = yield from _own_skins(draft, character, meshes, made, bones)
        skins = skins or [(yield from building.rigid_skin(draft, name, made.looks.meshes, bones))]
        obj = yield from building.armature(draft, packed, skins)
        origin.remember(obj, character.get(), kept)
        obj.matrix_world = _beside(character.get(), kept, bones.figure.leg_length)
        return obj

    return (yield from whole(build))


def update_body(rig: Handle, scene: Handle, mass: float, strength: float) -> Steps[Any]:
    character, old = origin.linked(rig.get())
    physique, source = Physique(mass, strength, old.height), Handle(character)
    files = character_of(rig.get()).rig.files
    made, kept, _ = yield from _embody(source, scene, physique, old.roles, files)
    yield from replace_body(rig, Rig.from_files(made.rig), made.looks.figure)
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
    textures, skins = (yield from colours.read_textures(meshes)), []
    for mesh in meshes:
        skin = yield from reading.read_skin(mesh, character, scene, skeleton.names, textures)
        skins.append(skin)
    yield own_tick("Building the body")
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
    yield own_tick("Building the body")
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


def _own_skins(
    draft: Draft, character: Handle, meshes: list[tuple[Handle, Skin]], made: Embodied, bones: Bones
) -> Steps[list[Any]]:
    """Copies of the character's meshes, in the rig's rest pose and bound to its bones."""
    skins, start, doing = [], 0, "Skinning the rig"
    to_rest = origin.matrices(bones.rest_pos, bones.rest_quat) @ made.binding.to_bodies
    for source, skin in meshes:
        bodies = made.vertex_bodies[start : start + len(skin.vertices)]
        start += len(skin.vertices)
        posed = np.empty(skin.vertices.shape, np.float32)
        steps = np.empty((len(to_rest), len(posed)), np.int16)
        for first in range(0, len(posed), _VERTICES_A_STEP):
            yield Busy(doing)
            some = slice(first, first + _VERTICES_A_STEP)
            weights = shares(bodies[some], skin.weights[some], len(to_rest))
            posed[some] = deformed(skin.vertices[some], weights, to_rest)
            steps[:, some] = np.rint(weights.T * _WEIGHT_STEPS)
        yield own_tick(doing)
        skins.append(_copy(draft, source.get(), character.get(), posed))
        for body, name in enumerate(bones.names):
            skins[-1].vertex_groups.new(name=name)
            moved = np.flatnonzero(steps[body])
            for step in np.unique(own := steps[body, moved]).tolist():
                yield Busy(doing, body / len(steps))
                equal = moved[own == step].tolist()
                skins[-1].vertex_groups[body].add(equal, step / _WEIGHT_STEPS, "REPLACE")
    return skins


def _copy(draft: Draft, source: Any, character: Any, vertices: Array) -> Any:
    mesh = draft(reading.rest_mesh(source, character))
    if len(mesh.vertices) != len(vertices):
        raise RigError(f"{source.name} was changed meanwhile. Press Make Physical again.")
    mesh.attributes["position"].data.foreach_set("vector", vertices.ravel())
    if source.matrix_world.is_negative:
        mesh.flip_normals()
    mesh.update()
    skin = draft(bpy.data.objects.new(f"{source.name} on rig", mesh))
    mesh.name = skin.name
    skin.vertex_groups.clear()
    return skin
