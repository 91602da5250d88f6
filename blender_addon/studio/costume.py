"""Costume and stance. A task that changes the costume gives the faults of the stance, in words."""

import hashlib
from pathlib import Path
from typing import Any

from gaitwright.core.costume import Costume, on_both_sides
from gaitwright.core.errors import RigError
from gaitwright.core.requests.costume import Stances

from .. import shell_objects, tasks, wardrobe
from ..character import character_of
from ..handles import Handle
from ..pages import show_page
from ..tasks import Task

__all__ = [
    "analyse_stance",
    "attach_shell",
    "change_bone",
    "costume_of",
    "dress",
    "open_stance_page",
    "use_stance",
]

NO_ANALYSIS = "This body's stance has not been analysed yet. Analyse it first."


def costume_of(rig: Any) -> Costume:
    character_of(rig)
    return Costume() | wardrobe.known(rig).costume


def dress(rig: Any, costume: Costume) -> Task:
    """In place of what it wears; `Costume()` undresses it. A shell that goes leaves its object."""
    stand = costume.stance != costume_of(rig).stance
    return tasks.start("costume", "Costume", wardrobe.dress(Handle(rig), costume, stand=stand))


def attach_shell(rig: Any, mesh: Any, bone: str, mass: float, *, solid: bool = True) -> Task:
    """The mesh object becomes the bone's child, where it is. Attached again, it is read anew."""
    costume = costume_of(rig)
    shell, on_bone = shell_objects.read_shell(rig, mesh, _body(rig, bone), mass, solid)
    name = mesh.gaitwright.costume_shell
    if name not in costume.shells or shell_objects.shell_object(rig, name) != mesh:
        name = mesh.name
        while name in costume.shells:
            name += "+"
    mount = shell_objects.Mount(Handle(mesh), name, bone, on_bone)
    steps = wardrobe.dress(Handle(rig), costume | Costume({name: shell}), mount)
    return tasks.start("costume", "Attach Shell", steps)


def change_bone(
    rig: Any,
    bone: str,
    *,
    mass: float | None = None,
    limits: tuple[float, float] | None = None,
    strength: float | None = None,
    both_sides: bool = False,
) -> Task:
    """Its part's mass without shells (kg), its joint's range (radians) and its motor's (N m)."""
    figure, body, change = character_of(rig).figure, _body(rig, bone), Costume()
    joint = dict(zip(figure.joint_bodies, figure.joint_names, strict=True)).get(body)
    if joint is None and (limits is not None or strength is not None):
        raise RigError(f"{bone} has no joint of its own. Change only its mass.")
    if mass is not None:
        change.masses[figure.body_names[body]] = mass
    if joint and limits is not None:
        change.ranges[joint] = limits
    if joint and strength is not None:
        change.strengths[joint] = strength
    return dress(rig, costume_of(rig) | (on_both_sides(change, figure) if both_sides else change))


def analyse_stance(rig: Any) -> Task:
    """Gives the `analysis`, and its `page`."""
    return tasks.start("stance", "Analyse Stance", wardrobe.analyse(Handle(rig)), undoable=False)


def use_stance(rig: Any, name: str | None = None) -> Task:
    """One that `analyse_stance` tried, by default the chosen. It becomes part of the costume."""
    analysis = _stances(rig).analysis
    tried = {each.name: each for each in analysis.candidates}
    if name is not None and name not in tried:
        raise RigError(f"No stance {name!r} was tried. Give one of: {', '.join(tried)}.")
    angles = tried[name or analysis.chosen.name].angles
    return dress(rig, costume_of(rig) | Costume(stance=angles))


def open_stance_page(rig: Any) -> Path:
    """Shows the plots of `analyse_stance` in the web browser, and returns the page's path."""
    page = _stances(rig).page
    return show_page(f"stance-{hashlib.sha256(page).hexdigest()[:12]}", page)


def _stances(rig: Any) -> Stances:
    character_of(rig)
    if (stances := wardrobe.known(rig).stances) is None:
        raise RigError(NO_ANALYSIS)
    return stances


def _body(rig: Any, bone: str) -> int:
    names = character_of(rig).bones.names
    if bone not in names:
        raise RigError(f"{rig.name} has no physical bone {bone!r}. Choose one of its own.")
    return names.index(bone)
