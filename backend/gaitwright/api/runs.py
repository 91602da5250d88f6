"""Judge and play runs."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gaitwright.core.errors import RunError
from gaitwright.core.ground import Ground, ground_kinds
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig

__all__ = ["MAX_ROLLOUT_SECONDS", "check_command", "evaluate", "rollout", "rollout_filmstrip"]


MAX_ROLLOUT_SECONDS = 3600
_FILMED_SECONDS = 1.6


def evaluate(folder: Path, ground: str | Sequence[str] | None = None) -> dict[str, Any]:
    """Every figure of a finished gait, with `finished` and a `verdict` in plain words.

    It is also examined on the kinds of `ground` that are named, or else that it was trained for.
    """
    kinds = None if ground is None else ground_kinds(ground)
    from gaitwright.evaluate.grounds import trained_ground
    from gaitwright.evaluate.validation import validate
    from gaitwright.task.run import Run

    run = Run.open(folder)
    kinds = trained_ground(run) if kinds is None else kinds
    return validate(run.rig, run.controller(), run.motions, ground=kinds)


def rollout(
    folder: Path, command: Sequence[float] | None, seconds: float, ground: str | Ground = "level"
) -> Motion:
    """The learned gait from standing, at (forward, sideways, turn) or else the clip's own speed.

    The `ground` is level, uneven, sloped, or a shape of `core.ground`.
    """
    if not 1 / FPS <= seconds <= MAX_ROLLOUT_SECONDS:
        raise RunError(f"Cannot play {seconds:g} s. Give {1 / FPS} to {MAX_ROLLOUT_SECONDS} s.")
    from gaitwright.evaluate.player import Player
    from gaitwright.task.run import Run

    run = Run.open(folder)
    controller = run.controller()
    if command is not None:
        check_command(command, controller.command_range.tolist())
    velocity = controller.own_command if command is None else command
    return Player(run.rig, controller, _shape(ground)).hold(velocity, seconds).motion()


def rollout_filmstrip(folder: Path, motion: Motion, ground: str | Ground = "level") -> bytes:
    """A PNG of the end of a `rollout` on its ground, from the side."""
    from gaitwright.export.pictures import filmstrip

    label, start = ground if isinstance(ground, str) else "", motion.seconds - _FILMED_SECONDS
    rig, buffer = Rig.load(folder / "rig"), io.BytesIO()
    strip = filmstrip(rig, {label: motion}, start=max(start, 0), view="side", ground=_shape(ground))
    strip.save(buffer, "PNG")
    return buffer.getvalue()


def _shape(ground: str | Ground) -> Ground | None:
    from gaitwright.evaluate.grounds import shape_of

    if not isinstance(ground, str):
        return ground
    if ground not in ("level", "uneven", "sloped"):
        raise RunError(f"Cannot play on the ground {ground!r}. Choose level, uneven or sloped.")
    return shape_of(ground)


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
