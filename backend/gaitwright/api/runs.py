"""Judge and play runs."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gaitwright.core.acting import PLAIN, Acting
from gaitwright.core.errors import RunError
from gaitwright.core.ground import Ground, Ledge, ground_kinds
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
    folder: Path,
    command: Sequence[float] | None,
    seconds: float,
    ground: str | Ground = "level",
    *,
    acting: Acting = PLAIN,
    on_note: Callable[[str], None] = lambda _: None,
) -> Motion:
    """The learned gait from standing, at (forward, sideways, turn) or else the clip's own speed.

    The `ground` is level, uneven, sloped, step, or a shape of `core.ground`. `acting` times its
    styles and moves, and `on_note` is told what went otherwise than asked.
    """
    if not 1 / FPS <= seconds <= MAX_ROLLOUT_SECONDS:
        raise RunError(f"Cannot play {seconds:g} s. Give {1 / FPS} to {MAX_ROLLOUT_SECONDS} s.")
    from gaitwright.core.requests.directing import Steady
    from gaitwright.evaluate.baking import perform
    from gaitwright.evaluate.player import Player
    from gaitwright.task.run import Run

    run = Run.open(folder)
    controller = run.controller()
    if command is not None:
        check_command(command, controller.command_range.tolist())
    course = Steady(None if command is None else (command[0], command[1], command[2]))
    player = Player(run.rig, controller, _shape(ground, folder))
    played, notes = perform(player, course, seconds, [], lambda *_: None, acting)
    for note in notes:
        on_note(note)
    return played.motion()


def rollout_filmstrip(folder: Path, motion: Motion, ground: str | Ground = "level") -> bytes:
    """A PNG of the end of a `rollout` on its ground, from the side."""
    from gaitwright.export.pictures import filmstrip

    label, start = ground if isinstance(ground, str) else "", motion.seconds - _FILMED_SECONDS
    rig, buffer = Rig.load(folder / "rig"), io.BytesIO()
    strip = filmstrip(
        rig, {label: motion}, start=max(start, 0), view="side", ground=_shape(ground, folder)
    )
    strip.save(buffer, "PNG")
    return buffer.getvalue()


def _shape(ground: str | Ground, folder: Path) -> Ground | None:
    from gaitwright.evaluate.grounds import shape_of
    from gaitwright.task.run import Run

    if not isinstance(ground, str):
        return ground
    if ground == "step":
        for move in Run.open(folder).controller().repertoire.feats:
            if move.rise:
                return Ledge(move.rise, move.edge)
        raise RunError("The run has not learned to jump onto a step. Train it with --step.")
    if ground not in ("level", "uneven", "sloped"):
        raise RunError(
            f"Cannot play on the ground {ground!r}. Choose level, uneven, sloped or step."
        )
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
