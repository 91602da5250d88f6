"""Directing a learned gait."""

from collections.abc import Iterable
from typing import Any

from gaitwright.core.errors import GaitwrightError
from gaitwright.core.requests.directing import Command

from .. import courses, directing, tasks
from ..handles import Handle
from ..tasks import Task
from .base import require_run, this_scene

__all__ = ["bake", "bake_game_set"]

LOOP_IS_STEADY = "A loop needs one steady speed, with no keys, curve, target or shove."


def bake(
    rig: Any,
    seconds: float | None = None,
    command: Command | None = None,
    *,
    keyed: bool = False,
    follow: Any = None,
    frames: tuple[int, int] | None = None,
    loop: bool = False,
    shoves: Iterable[tuple[float, tuple[float, float]]] = (),
    in_place: bool = False,
    tolerance: float = 0.0,
) -> Task:
    """Gives a new action, whose `gaitwright.bake_notes` say what went otherwise than asked.

    Where: at `command` (forward, leftward, turn), or as the scene's command is `keyed`, or to
    `follow` a curve or walk to an empty; else ahead at the clip's own speed.
    How long: `seconds`, or `frames` (first, last), or one `loop`; else until it arrives, or 10 s.
    Each of `shoves` is a frame and m/s along the rig's X and Y. A `tolerance` in radians leaves
    out keys.
    """
    require_run(rig)
    shoves = tuple(shoves)
    if (command is not None) + keyed + (follow is not None) > 1:
        raise GaitwrightError("Give only one of a command, keyed, and something to follow.")
    if (seconds is not None) + (frames is not None) + loop > 1:
        raise GaitwrightError("Give only one of seconds, frames and loop.")
    if loop and (keyed or follow is not None or shoves):
        raise GaitwrightError(LOOP_IS_STEADY)
    if follow is not None and not courses.is_followable(follow):
        raise GaitwrightError(courses.NOT_FOLLOWABLE)
    if frames and frames[1] < frames[0]:
        raise GaitwrightError("The last frame comes before the first. Swap them.")
    shot = directing.Shot(seconds, command, keyed, follow and Handle(follow), frames, loop, shoves)
    steps = directing.bake(Handle(rig), this_scene(), shot, in_place=in_place, tolerance=tolerance)
    return tasks.start("bake", "Bake", steps)


def bake_game_set(rig: Any, *, in_place: bool = False, tolerance: float = 0.0) -> Task:
    """Gives new actions by name: idle, start, walk, turn_left, turn_right, back and stop.

    All are loops but start and stop, which lead from the idle's first pose to the walk's and back.
    """
    require_run(rig)
    steps = directing.bake_game_set(
        Handle(rig), this_scene(), in_place=in_place, tolerance=tolerance
    )
    return tasks.start("bake", "Bake Game Set", steps)
