"""Making and editing reference motions."""

from functools import partial
from pathlib import Path
from typing import Any

import bpy

from gaitwright.core import requests
from gaitwright.core.errors import ClipError
from gaitwright.core.files import write_file
from gaitwright.core.matching import parse_preset, preset_text
from gaitwright.core.motion import FPS
from gaitwright.core.styles import bundled_styles

from .. import references, tasks
from ..handles import Handle
from ..keying import frame_rate
from ..tasks import Task
from .base import action_of, this_scene

__all__ = [
    "best_cycle",
    "check",
    "match_bones",
    "mirror",
    "retarget",
    "retime",
    "save_bone_map",
    "trim",
]


def retarget(rig: Any, source: Any, *, action: Any = None, ease: bool = False) -> Task:
    """Gives a new action. `source` is a style's name, a file, or an armature object."""
    steps = references.retarget(Handle(rig), this_scene(), _source(source, action), ease)
    return tasks.start("motion", "Retarget", steps)


def match_bones(source: Any, *, action: Any = None, preset: Path | None = None) -> Task:
    """Fills `scene.gaitwright.bone_map`. Changes to it hold when this skeleton is retargeted."""
    bones = parse_preset(references.read_file(preset)) if preset else None
    steps = references.match_bones(this_scene(), _source(source, action), bones)
    return tasks.start("motion", "Match Bones", steps)


def save_bone_map(path: Path, *, overwrite: bool = False) -> None:
    bones = {part.name: part.bone for part in bpy.context.scene.gaitwright.bone_map}
    write_file(path, preset_text(bones).encode(), overwrite=overwrite)


def check(rig: Any) -> Task:
    """Measures the rig's action as it is now, into `action.gaitwright`."""
    return tasks.start(
        "motion", "Check", references.check(Handle(rig), this_scene(), action_of(rig))
    )


def trim(rig: Any, first: float, last: float) -> Task:
    """Between two frames of the scene. Like each clip tool, it gives a new action."""
    begin, end = action_of(rig).get().frame_range
    start, stop = ((f - begin) / frame_rate(bpy.context.scene) for f in (first, min(last, end)))

    def request(files: requests.Files, motion: Any) -> requests.Trim:
        return requests.Trim(files, motion, max(start, 0.0), min(stop + 1 / FPS, motion.seconds))

    return _edit(rig, "Trim", request, "trimmed")


def mirror(rig: Any) -> Task:
    return _edit(rig, "Mirror", requests.Mirror, "mirrored")


def retime(rig: Any, speed: float) -> Task:
    return _edit(rig, "Retime", partial(requests.Retime, speed=speed), f"x{speed:.3g}")


def best_cycle(rig: Any) -> Task:
    return _edit(rig, "Best Cycle", requests.BestCycle, "cycle")


def _edit(rig: Any, title: str, request: references.Edit, suffix: str) -> Task:
    steps = references.edit(Handle(rig), this_scene(), action_of(rig), request, suffix)
    return tasks.start("motion", title, steps)


def _source(source: Any, action: Any) -> references.Source:
    if isinstance(source, str) and source in bundled_styles():
        return references.style_path(source)
    if isinstance(source, str | Path):
        return Path(source)
    if getattr(source, "type", None) != "ARMATURE":
        raise ClipError("That is no source of motion. Choose a style, a file or an armature.")
    return references.Animated(Handle(source), action and Handle(action))
