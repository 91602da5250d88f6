"""Making and editing reference motions."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from gaitwright.core import requests, sliders
from gaitwright.core.errors import ClipError, MotionError
from gaitwright.core.files import write_file
from gaitwright.core.matching import parse_preset, preset_text
from gaitwright.core.motion import FPS
from gaitwright.core.styles import bundled_styles

from .. import control_keys, controls, references, styling, tasks
from ..character import character_of
from ..handles import Handle
from ..keying import frame_rate
from ..playback import frame_span, has_animation
from ..tasks import Steps, Task
from .base import NO_ACTION, action_of, this_scene

__all__ = [
    "add_controls",
    "add_to_mix",
    "best_cycle",
    "check",
    "match_bones",
    "mirror",
    "mix",
    "new_cycle",
    "plant_feet",
    "remove_controls",
    "remove_from_mix",
    "restyle",
    "retarget",
    "retime",
    "save_bone_map",
    "take_over",
    "trim",
    "weigh_mix",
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
    begin, end = frame_span(rig, bpy.context.scene, action_of(rig).get())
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


def plant_feet(rig: Any) -> Task:
    """What Train would learn: a cycle keyed on the spot travels, and its feet stay put."""
    return _edit(rig, "Plant Feet", requests.Plant, "planted")


def restyle(rig: Any, **values: float) -> Task:
    """Sets some of `core.sliders.SLIDERS`. Gives the action, in place of the last one made."""
    sliders.complete(values)
    return styling.change(_animated(rig).get(), this_scene(), values, {})


def mix(rig: Any, clips: Sequence[tuple[Any, float]]) -> Task:
    """A new looping action from (source, weight) pairs. A source may be an action of the rig."""
    parts = [(_ingredient(rig, source), _weight(weight)) for source, weight in clips]
    return tasks.start(styling.SECTION, "Mix", styling.mix_anew(Handle(rig), this_scene(), parts))


def add_to_mix(rig: Any, source: Any, weight: float = 1.0) -> Task:
    """Blends one more source into what the rig plays."""
    steps = styling.add_clip(
        _animated(rig), this_scene(), _ingredient(rig, source), _weight(weight)
    )
    return tasks.start(styling.SECTION, "Mix", steps)


def remove_from_mix(rig: Any, index: int) -> Task:
    steps = styling.remove_clip(_animated(rig), this_scene(), index)
    return tasks.start(styling.SECTION, "Mix", steps)


def weigh_mix(rig: Any, weights: Sequence[float]) -> Task:
    """In the order of `action.gaitwright.sliders.clips`."""
    by_place = dict(enumerate(map(_weight, weights)))
    return styling.change(_animated(rig).get(), this_scene(), {}, by_place)


def add_controls(rig: Any) -> None:
    """IK controls for the feet, hips, chest, hands and head, as bones of the rig."""
    controls.add_controls(rig)


def remove_controls(rig: Any) -> None:
    controls.remove_controls(rig)


def new_cycle(rig: Any, frames: int = 24) -> Task:
    """Gives a repeating action in which the controls, added if need be, stand still."""
    if frames < 2:
        raise MotionError(f"A cycle cannot last {frames} frames. Choose 2 or more.")
    controls.add_controls(rig)
    steps = control_keys.new_cycle(Handle(rig), this_scene(), frames)
    return tasks.start("controls", "New Cycle", steps, undoable=False)


def take_over(rig: Any, step: int = 2) -> Task:
    """Gives an action in which the controls do what the rig now does, keyed every `step` frames."""
    if step < 1:
        raise MotionError(f"Keys cannot be {step} frames apart. Choose 1 or more.")
    controls.add_controls(_animated(rig).get())
    steps = control_keys.take_over(Handle(rig), this_scene(), step)
    return tasks.start("controls", "Take Over", steps)


def _animated(rig: Any) -> Handle:
    character_of(rig)
    if not has_animation(rig):
        raise MotionError(NO_ACTION)
    return Handle(rig)


def _weight(weight: float) -> float:
    if not 0 <= weight < math.inf:
        raise MotionError(f"A clip cannot weigh {weight:g}. Choose 0 or more.")
    return weight


def _ingredient(rig: Any, source: Any) -> Steps[requests.Ingredient]:
    if isinstance(source, bpy.types.Action):
        return styling.snapshot(Handle(rig), this_scene(), Handle(source))
    return references.ingredient(Handle(rig), this_scene(), _source(source, None))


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
