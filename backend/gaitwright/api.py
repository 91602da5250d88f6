"""What Gaitwright does. The command line and the Blender add-on call these same functions.

Each imports what it needs when called: torch alone takes over a second to load.
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitwright.core.errors import ClipError, MotionError, RunError
from gaitwright.core.files import refuse_filled
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig, bundled_rigs
from gaitwright.core.robot_files import gather_robot
from gaitwright.core.styles import bundled_styles

if TYPE_CHECKING:
    from gaitwright.learn.learner import Lesson
    from gaitwright.learn.recipe import Recipe
    from gaitwright.learn.trainer import Outcome, Progress
    from gaitwright.motion.quality import MotionReport
    from gaitwright.rigging.importing import Imported

MAX_TRAINING_MINUTES = 7 * 24 * 60
MAX_ROLLOUT_SECONDS = 3600
MAX_SEED = 2**31 - 1

# On many cores, idle OpenMP threads would spin against MuJoCo's. torch reads this as it loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def import_rig(file: str | Path, folder: Path | None = None) -> Imported:
    """The `rig` of a URDF or MJCF robot, and its `repairs`. Saves it in a new or empty `folder`."""
    if folder is not None:
        refuse_filled(folder)
    files = gather_robot(Path(file))
    from gaitwright.rigging.importing import import_robot

    imported = import_robot(files)
    if folder is not None:
        imported.rig.save(folder)
    return imported


def reference(clip: str | Path, rig: Rig) -> Motion:
    """A style's name or file, a mocap file or a motion file, as a motion of the rig."""
    motion = _ready_made(clip, rig)
    return retarget(clip, rig)[0] if motion is None else motion


def retarget(
    clip: str | Path,
    rig: Rig,
    *,
    bones: dict[str, str] | None = None,
    ease: bool = False,
    on_progress: Callable[[float], None] | None = None,
) -> tuple[Motion, MotionReport]:
    """`reference`, with the figures of a clean motion. `bones` corrects a mocap file's bone map."""
    motion = _ready_made(clip, rig)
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


def _ready_made(clip: str | Path, rig: Rig) -> Motion | None:
    """The motion of a style or a motion file; None for mocap."""
    path = Path(clip)
    if (isinstance(clip, str) and clip in bundled_styles()) or path.suffix.lower() == ".toml":
        from gaitwright.motion.styles import style_motion

        return style_motion(clip, rig)
    if not path.exists():
        raise ClipError(
            f"There is no file {clip}. Give a mocap file, a motion file or a bundled style: "
            f"{', '.join(bundled_styles())}."
        )
    if path.suffix.lower() != ".npz":
        return None
    from gaitwright.rigging.model import rig_figure

    motion = Motion.load(path)
    rig_figure(rig).check(motion)
    return motion


def train(
    motions: list[Motion],
    rig: Rig,
    folder: Path,
    *,
    minutes: float | None = None,
    seed: int = 0,
    recipe: str | Path | Recipe = "default",
    start_from: Path | None = None,
    started: float | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Outcome:
    """Learn the motions' gait into a new or empty run folder. Stopping keeps the best policy.

    It ends when the gait is finished, or after the minutes. They count from `started`, a reading of
    `time.monotonic`, or else from this call. `recipe` is a name, a file or a value.
    """
    started = time.monotonic() if started is None else started
    if not motions:
        raise RunError("There is nothing to learn. Give at least one clip.")
    _check_training(minutes, seed)
    refuse_filled(folder)
    from gaitwright.learn.presets import find_recipe
    from gaitwright.learn.trainer import Training

    settings = find_recipe(recipe) if isinstance(recipe, str | Path) else recipe
    return Training(
        motions,
        rig,
        folder,
        replace(settings, minutes=minutes or settings.minutes),
        seed=seed,
        start_from=start_from,
        started=started,
        on_progress=on_progress,
        should_stop=should_stop,
    ).run()


def train_base(
    rig: Rig, minutes: float, seed: int, on_lesson: Callable[[Lesson, float], None]
) -> bytes:
    """The content of a base policy's file, from which any style of the rig can be trained."""
    _check_training(minutes, seed)
    from gaitwright.learn import base

    return base.train_base(rig, minutes, seed, on_lesson)


def _check_training(minutes: float | None, seed: int) -> None:
    if minutes is not None and not 0 < minutes <= MAX_TRAINING_MINUTES:
        raise RunError(f"Cannot train for {minutes:g} minutes. Give more than 0, up to a week.")
    if not 0 <= seed <= MAX_SEED:
        raise RunError(f"The seed {seed} is out of range. Give 0 to {MAX_SEED}.")


def evaluate(folder: Path) -> dict[str, Any]:
    """Every figure of a finished gait, with `finished` and a `verdict` in plain words."""
    from gaitwright.evaluate.validation import validate
    from gaitwright.task.run import Run

    run = Run.open(folder)
    return validate(run.rig, run.controller(), run.motions)


def rollout(folder: Path, command: Sequence[float] | None, seconds: float) -> Motion:
    """The learned gait from standing, at (forward, sideways, turn) or else the clip's own speed."""
    if not 1 / FPS <= seconds <= MAX_ROLLOUT_SECONDS:
        raise RunError(f"Cannot play {seconds:g} s. Give {1 / FPS} to {MAX_ROLLOUT_SECONDS} s.")
    from gaitwright.evaluate.live import LiveCharacter
    from gaitwright.task.run import Run

    run = Run.open(folder)
    controller = run.controller()
    if command is not None:
        check_command(command, controller.command_range.tolist())
    character = LiveCharacter(run.rig, controller)
    velocity = controller.own_command if command is None else command
    return character.advance(velocity, round(seconds * FPS))


def export(
    source: Path,
    format: str,
    *,
    rig: Rig | None = None,
    command: Sequence[float] | None = None,
    seconds: float = 10.0,
) -> bytes:
    """A motion file, or a rollout of a run, as the content of a file in another format.

    A motion file needs its `rig`, unless that is a bundled one.
    """
    from gaitwright.export.formats import export_motion
    from gaitwright.rigging.model import rig_figure

    if source.is_dir():
        motion = rollout(source, command, seconds)
        return export_motion(motion, Rig.load(source / "rig"), format)
    motion = Motion.load(source)
    for candidate in [rig] if rig else map(Rig.load, bundled_rigs()):
        if rig or rig_figure(candidate).joint_names == motion.joint_names:
            return export_motion(motion, candidate, format)
    raise MotionError(f"{source} is not a motion of a bundled rig. Name its rig with --rig.")


def check_command(command: Sequence[float], ranges: list[list[float]]) -> None:
    if len(command) != len(ranges) or not all(
        low <= value <= high or math.isclose(value, low if value < 0 else high, rel_tol=1e-6)
        for value, (low, high) in zip(command, ranges, strict=True)
    ):
        forward, sideways, turn = (f"{low:g} to {high:g}" for low, high in ranges)
        raise RunError(
            f"The run has not learned the command {', '.join(f'{v:g}' for v in command)}. Give "
            f"{forward} m/s forward, {sideways} m/s sideways and {turn} rad/s of turn."
        )
