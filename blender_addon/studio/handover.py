"""Writing files for a robot, or for another trainer."""

from pathlib import Path
from typing import Any

from gaitwright.core import requests
from gaitwright.core.errors import MotionError, OutputError
from gaitwright.core.files import refuse_existing
from gaitwright.core.handover import TARGETS, writing
from gaitwright.core.requests import handover

from .. import tasks
from ..character import character_of
from ..handles import Handle
from ..link import ask
from ..playback import has_animation
from ..sampling import sample_motion
from ..tasks import Busy, Steps, Task, Waiting
from .base import NO_ACTION, require_run, this_scene

__all__ = ["export_for"]


def export_for(
    rig: Any,
    format: str,
    path: Path,
    *,
    learned_seconds: float | None = None,
    overwrite: bool = False,
    keep_side_files: bool = False,
) -> Task:
    """A motion, the rig or the chosen take's policy in one of `handover.TARGETS`. Gives the path.

    The motion is what the rig plays, or else `learned_seconds` of its learned gait. `overwrite`
    covers a rig's meshes too, unless `keep_side_files`.
    """
    if format not in TARGETS:
        raise OutputError(f"There is no format {format!r}. Choose one of {', '.join(TARGETS)}.")
    path, holds, files = Path(path), TARGETS[format].holds, character_of(rig).rig.files
    if holds == "policy" or (holds == "motion" and learned_seconds is not None):
        require_run(rig)
    elif holds == "motion" and not has_animation(rig):
        raise MotionError(NO_ACTION)
    if not overwrite:
        refuse_existing(path)
    subject, scene, run = Handle(rig), this_scene(), rig.gaitwright.run

    def contents() -> Steps[requests.Files]:
        if holds == "rig":
            return (yield from ask(handover.ExportRig(files, format, path.name), "Exporting"))
        if holds == "policy":
            return {path.name: (yield from ask(handover.ExportPolicy(run), "Exporting"))}
        if learned_seconds is None:
            motion = yield from sample_motion(subject, scene, None)
        else:
            motion = yield from ask(requests.Rollout(run, None, learned_seconds), "Walking")
        yield Waiting("Exporting", pause=0.0)  # packing the request needs a tick of its own
        request = handover.ExportMotion(files, motion, format)
        return {path.name: (yield from ask(request, "Exporting"))}

    def steps() -> Steps[Path]:
        made, others = (yield from contents()), overwrite and not keep_side_files
        for done, _ in enumerate(writing(path, made, overwrite=overwrite, overwrite_others=others)):
            yield Busy("Writing", done / len(made))
        return path

    return tasks.start("handover", "Export", steps(), undoable=False)
