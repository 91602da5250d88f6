"""Making a character physical, and giving it the rig's motion."""

from typing import Any

import bpy

from gaitwright.core.errors import MotionError, RigError
from gaitwright.core.matching import propose
from gaitwright.core.requests import Survey
from gaitwright.core.requests.bodies import Physique

from .. import bone_map, tasks
from ..handles import Handle
from ..physical import making, origin, reading, transfer
from ..playback import has_animation
from ..sampling import NO_ANIMATION
from ..tasks import Task
from .base import this_scene

__all__ = ["make_physical", "match_character", "put_on_character", "update_body"]

NO_CHARACTER = "Select a character first: its armature, or one of its meshes."


def make_physical(
    character: Any,
    *,
    mass: float = 0.0,
    strength: float = 1.0,
    height: float = 0.0,
    bones: dict[str, str] | None = None,
) -> Task:
    """Gives a new rig beside the character, which is its armature or one of its meshes.

    A `mass` (kg) or `height` (m) of 0 is taken from the mesh. `bones` names the bone for a role.
    """
    physique = Physique(float(mass), float(strength), float(height))
    steps = making.make_rig(Handle(_armature(character)), this_scene(), physique, bones or {})
    return tasks.start("physical", "Make Physical", steps)


def match_character(character: Any) -> dict[str, str]:
    """Gives the bone for each role, and shows them in `scene.gaitwright.physical.bone_map`."""
    scene = bpy.context.scene
    skeleton = reading.rest_skeleton(_armature(character), scene)
    survey = Survey(skeleton.names, propose(skeleton))
    bone_map.show(scene.gaitwright.physical, survey)
    return survey.bone_map.bones


def update_body(rig: Any, *, mass: float = 0.0, strength: float = 1.0) -> Task:
    """Weighs the rig's character again. The rig keeps its bones, skin, actions and costume."""
    origin.linked(rig)
    steps = making.update_body(Handle(rig), this_scene(), float(mass), float(strength))
    return tasks.start("physical", "Update Body", steps)


def put_on_character(rig: Any, *, at_rig: bool = False, tolerance: float = 0.0) -> Task:
    """Gives a new action of `rig.gaitwright.character` that does what the rig does.

    The character starts from where it stands, or with `at_rig` goes exactly where the rig goes.
    A `tolerance` in radians leaves out keys.
    """
    origin.linked(rig)
    if not 0 <= tolerance < 1:
        raise MotionError("The tolerance is an angle in radians, from 0 to under 1.")
    if not has_animation(rig):
        raise MotionError(NO_ANIMATION)
    steps = transfer.put_on_character(Handle(rig), this_scene(), at_rig, tolerance)
    return tasks.start("character", "Put on Character", steps)


def _armature(character: Any) -> Any:
    if (armature := reading.armature_of(character)) is None:
        raise RigError(NO_CHARACTER)
    bpy.context.view_layer.update()  # a script may just have moved or scaled it
    return armature
