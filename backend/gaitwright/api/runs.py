"""Judge and play runs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gaitwright.core.errors import RunError
from gaitwright.core.motion import FPS, Motion

__all__ = ["MAX_ROLLOUT_SECONDS", "check_command", "evaluate", "rollout"]


MAX_ROLLOUT_SECONDS = 3600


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
