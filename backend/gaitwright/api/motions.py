"""Put clips onto a rig, and edit the motions."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gaitwright.core.errors import ClipError
from gaitwright.core.handover import LOG_SUFFIXES, read_log
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.core.styles import bundled_styles

if TYPE_CHECKING:
    from gaitwright.motion.quality import MotionReport


__all__ = ["edit", "reference", "retarget"]


def reference(clip: str | Path, rig: Rig) -> Motion:
    """A style's name or file, mocap, a joint log or a motion file, as a motion of the rig."""
    motion = _ready_made(clip, rig)
    return retarget(clip, rig)[0] if motion is None else motion


def retarget(
    clip: str | Path,
    rig: Rig,
    *,
    bones: dict[str, str] | None = None,
    ease: bool = False,
    rate: float | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> tuple[Motion, MotionReport]:
    """`reference`, with the figures of a clean motion.

    `bones` corrects a mocap file's bone map. `rate` is that of a joint log with no time column.
    """
    motion = _ready_made(clip, rig, rate)
    from gaitwright.motion import quality, readers
    from gaitwright.motion import retarget as retargeting

    if motion is not None:
        return motion, quality.inspect(motion, rig)
    source = readers.read_clip(Path(clip))
    result = retargeting.retarget(source, rig, bones=bones, ease=ease, on_progress=on_progress)
    return result.motion, result.report


def edit(
    motion: Motion,
    rig: Rig,
    *,
    trim: Sequence[float] | None = None,
    cycle: bool = False,
    mirror: bool = False,
    speed: float | None = None,
    exaggerate: float | None = None,
) -> tuple[Motion, MotionReport]:
    """In this order: trim to (start, end) s, keep the best cycle, mirror, retime, exaggerate."""
    from gaitwright.motion import cycles, quality
    from gaitwright.motion import edit as tools
    from gaitwright.rigging.model import rig_figure

    if trim is not None:
        motion = tools.trim(motion, *trim)
    if cycle:
        motion = cycles.best_cycle(motion, rig_figure(rig), rig=rig)
    if mirror:
        motion = tools.mirror(motion, rig)
    if speed is not None:
        motion = tools.retime(motion, rig, speed)
    if exaggerate is not None:
        motion = tools.exaggerate(motion, rig, exaggerate)
    return motion, quality.inspect(motion, rig)


def _ready_made(clip: str | Path, rig: Rig, rate: float | None = None) -> Motion | None:
    """The motion of a style, a joint log or a motion file; None for mocap."""
    path = Path(clip)
    if (isinstance(clip, str) and clip in bundled_styles()) or path.suffix.lower() == ".toml":
        from gaitwright.motion.styles import style_motion

        return style_motion(clip, rig)
    if not path.exists():
        raise ClipError(
            f"There is no file {clip}. Give a mocap file, a joint log, a motion file or a bundled "
            f"style: {', '.join(bundled_styles())}."
        )
    if path.suffix.lower() in LOG_SUFFIXES:
        from gaitwright.motion.joint_log import log_motion

        motion, notes = log_motion(path.name, read_log(path), rig, rate)
        for note in notes:
            logging.getLogger("gaitwright").warning("%s: %s", path.name, note)
        return motion
    if path.suffix.lower() != ".npz":
        return None
    from gaitwright.rigging.model import rig_figure

    motion = Motion.load(path)
    rig_figure(rig).check(motion)
    return motion
