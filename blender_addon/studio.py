"""Everything that the panel does, for scripts too. Each function that takes time gives a `Task`.

rig = studio.add_rig("mascot").wait()
studio.retarget(rig, "swagger").wait()
studio.train(rig, minutes=5).wait()
studio.bake(rig, seconds=10).wait()
studio.export(rig, Path("swagger.fbx")).wait()
"""

from functools import partial
from pathlib import Path
from typing import Any

import bpy

from gaitwright.core import requests
from gaitwright.core.errors import ClipError, MotionError, RunError
from gaitwright.core.files import write_file
from gaitwright.core.matching import parse_preset, preset_text
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.core.styles import bundled_styles

from . import errands, link, references, tasks, training
from .character import build_rig
from .handles import Handle
from .keying import frame_rate
from .sampling import own_action
from .tasks import Steps, Task

NO_ACTION = "The rig has no action yet. Retarget a style, a file or an action first."
NO_RUN = "The rig has not learned a gait yet. Train it first."


def add_rig(name_or_folder: str | Path = "mascot") -> Task:
    """Gives the armature object."""

    def steps() -> Steps[Any]:
        rig = Rig.load(name_or_folder)
        looks = yield from link.ask(requests.DescribeRig(rig.files), "Building the rig")
        return build_rig(rig, looks)

    return tasks.start("rig", "Add Rig", steps())


def retarget(rig: Any, source: Any, *, action: Any = None, ease: bool = False) -> Task:
    """Gives a new action. `source` is a style's name, a file, or an armature object."""
    steps = references.retarget(Handle(rig), _scene(), _source(source, action), ease)
    return tasks.start("motion", "Retarget", steps)


def match_bones(source: Any, *, action: Any = None, preset: Path | None = None) -> Task:
    """Fills `scene.gaitwright.bone_map`. Changes to it hold when this skeleton is retargeted."""
    bones = parse_preset(references.read_file(preset)) if preset else None
    steps = references.match_bones(_scene(), _source(source, action), bones)
    return tasks.start("motion", "Match Bones", steps)


def save_bone_map(path: Path, *, overwrite: bool = False) -> None:
    bones = {part.name: part.bone for part in bpy.context.scene.gaitwright.bone_map}
    write_file(path, preset_text(bones).encode(), overwrite=overwrite)


def check(rig: Any) -> Task:
    """Measures the rig's action as it is now, into `action.gaitwright`."""
    return tasks.start("motion", "Check", references.check(Handle(rig), _scene(), _action(rig)))


def trim(rig: Any, first: float, last: float) -> Task:
    """Between two frames of the scene. Like each clip tool, it gives a new action."""
    begin, end = _action(rig).get().frame_range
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


def train(rig: Any, minutes: float = 5.0, *, seed: int = 0) -> Task:
    """Learns the rig's action, as it plays. Gives a `requests.Trained`."""
    if (reference := training.reference_of(rig)) is None:
        raise MotionError(NO_ACTION)
    steps = training.train(Handle(rig), _scene(), Handle(reference), minutes, seed)
    return tasks.start(training.SECTION, "Training", steps)


def stop_training() -> None:
    """The task goes on until the best policy is saved."""
    training.stop()


def list_runs() -> Task:
    """Gives the names of this user's trainings, running or ended, newest first."""
    steps = link.ask(requests.ListRuns(), "Looking for runs")
    return tasks.start("runs", "Find Runs", steps, undoable=False)


def attach(rig: Any, run: str) -> Task:
    """Makes one of `list_runs` the rig's own, and watches it if it still trains."""
    return tasks.start(training.SECTION, "Training", training.attach(Handle(rig), run))


def open_report(rig: Any) -> Task:
    """Shows the report of the rig's run in the web browser. Gives the path of the page."""
    _require_run(rig)
    steps = training.open_report(rig.gaitwright.run)
    return tasks.start("report", "Open Report", steps, undoable=False)


def bake(
    rig: Any, seconds: float = 10.0, command: tuple[float, float, float] | None = None
) -> Task:
    """Gives a new action. `command` is (forward, leftward, turn); None is the clip's own speed."""
    _require_run(rig)
    return tasks.start("bake", "Bake", training.bake(Handle(rig), _scene(), command, seconds))


def export(rig: Any, path: Path, *, overwrite: bool = False) -> Task:
    """The rig with its action, as .fbx, .glb or .bvh. Gives the path."""
    steps = errands.export_action(Handle(rig), _scene(), Path(path), overwrite=overwrite)
    return tasks.start("export", "Export", steps, undoable=False)


def _scene() -> Handle:
    return Handle(bpy.context.scene)


def _action(rig: Any) -> Handle:
    if own_action(rig) is None:
        raise MotionError(NO_ACTION)
    return Handle(own_action(rig))


def _require_run(rig: Any) -> None:
    if not rig.gaitwright.run:
        raise RunError(NO_RUN)


def _edit(rig: Any, title: str, request: references.Edit, suffix: str) -> Task:
    steps = references.edit(Handle(rig), _scene(), _action(rig), request, suffix)
    return tasks.start("motion", title, steps)


def _source(source: Any, action: Any) -> references.Source:
    if isinstance(source, str) and source in bundled_styles():
        return references.style_path(source)
    if isinstance(source, str | Path):
        return Path(source)
    if getattr(source, "type", None) != "ARMATURE":
        raise ClipError("That is no source of motion. Choose a style, a file or an armature.")
    return references.Animated(Handle(source), action and Handle(action))
