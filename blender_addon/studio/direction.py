"""Directing a learned gait."""

from collections.abc import Iterable
from typing import Any

from gaitwright.core.errors import GaitwrightError
from gaitwright.core.requests.directing import Command, DescribeGait

from .. import courses, directing, driving, link, scenery, tasks
from ..handles import Handle
from ..tasks import Task
from .base import require_run, this_scene

__all__ = [
    "add_path",
    "add_target",
    "bake",
    "bake_game_set",
    "describe_gait",
    "drive",
    "end_drive",
    "shove",
    "steer",
]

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
    ground: Any = None,
    in_place: bool = False,
    tolerance: float = 0.0,
) -> Task:
    """Gives a new action, whose `gaitwright.bake_notes` say what went otherwise than asked.

    Where: at `command` (forward, leftward, turn), or as the scene's command is `keyed`, or to
    `follow` a curve or walk to an empty; else ahead at the clip's own speed.
    How long: `seconds`, or `frames` (first, last), or one `loop`; else until it arrives, or 10 s.
    Each of `shoves` is a frame and m/s along the rig's X and Y. A `tolerance` in radians leaves
    out keys. It walks on the mesh object `ground`, or else on the rig's level floor.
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
    if ground is not None and not scenery.can_be_ground(rig, ground):
        raise GaitwrightError(scenery.NOT_GROUND)
    if ground is not None and (loop or in_place):
        raise GaitwrightError(scenery.STAYS_LEVEL)
    follow, ground = (each and Handle(each) for each in (follow, ground))
    shot = directing.Shot(seconds, command, keyed, follow, frames, loop, shoves, ground)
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


def describe_gait(rig: Any) -> Task:
    """Gives the `command_range` and `own_command` that it has learned. The next bake is quicker."""
    require_run(rig)
    steps = link.ask(DescribeGait(rig.gaitwright.run), "Loading the gait")
    return tasks.start("gait", "Loading the gait", steps, undoable=False)


def add_path(rig: Any) -> Any:
    """A new curve that leaves from the rig's feet, with bends that a walk can take."""
    return courses.new_path(rig)


def add_target(rig: Any) -> Any:
    """A new empty ahead of the rig, whose arrow is the way to face."""
    return courses.new_target(rig)


def drive(rig: Any, *, in_place: bool = False, tolerance: float = 0.0) -> Task:
    """Plays live, by `steer` and `shove`, until `end_drive`. Gives the action if it is kept."""
    require_run(rig)
    keyer = directing.Keyer(Handle(rig), this_scene(), in_place=in_place, tolerance=tolerance)
    return driving.start(keyer)


def steer(
    forward: float = 0.0, leftward: float = 0.0, turn: float = 0.0, *, hurry: bool = False
) -> None:
    """Each from -1 to 1, as on a gamepad. Forward is at the clip's speed, or in a `hurry`."""
    _driven().steer((forward, leftward, turn), hurry=hurry)


def shove(x: float, y: float) -> None:
    """Add m/s along the rig's X and Y to the character that is being driven."""
    _driven().shove((x, y))


def end_drive(*, keep: bool = False) -> None:
    session = _driven()
    session.ended, session.keep = True, keep


def _driven() -> driving.Drive:
    if session := driving.current():
        return session
    raise GaitwrightError(driving.NOT_DRIVING)
