"""Directing a learned gait."""

from collections.abc import Iterable
from typing import Any

from gaitwright.core.errors import GaitwrightError
from gaitwright.core.requests.directing import Command

from .. import acting, courses, directing, driving, repertoires, scenery, tasks
from ..handles import Handle
from ..tasks import Task
from .base import require_run, this_scene

__all__ = [
    "add_move",
    "add_path",
    "add_target",
    "bake",
    "bake_game_set",
    "describe_gait",
    "drive",
    "end_drive",
    "play_move",
    "shove",
    "steer",
    "switch_style",
]

LOOP_IS_STEADY = "A loop needs one steady speed, with no keys, curve, target, shove or tempo."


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
    style: str | None = None,
    blend: tuple[str, float] | None = None,
    moves: Iterable[tuple[float, str]] = (),
    timeline: bool = False,
    tempo: tuple[float, float] | None = None,
    in_place: bool = False,
    tolerance: float = 0.0,
) -> Task:
    """Gives a new action, whose `gaitwright.bake_notes` say what went otherwise than asked.

    Where: at `command` (forward, leftward, turn), or as the scene's command is `keyed`, or to
    `follow` a curve or walk to an empty; else ahead at the clip's own speed.
    How long: `seconds`, or `frames` (first, last), or one `loop`; else until it arrives, or 10 s.
    Each of `shoves` is a frame and m/s along the rig's X and Y. A `tolerance` in radians leaves
    out keys. It walks on the mesh object `ground`, or else on the rig's level floor.
    Of a repertoire: a `style`, a `blend` (other style, 0..1) and `moves` (frame, name); or those
    that are keyed and marked on the `timeline`. A `tempo` is beats a minute and a beat's frame.
    """
    require_run(rig)
    shoves, moves = tuple(shoves), tuple(moves)
    if timeline and (style or blend or moves):
        raise GaitwrightError("Give styles and moves, or take them from the timeline, not both.")
    if (command is not None) + keyed + (follow is not None) > 1:
        raise GaitwrightError("Give only one of a command, keyed, and something to follow.")
    if (seconds is not None) + (frames is not None) + loop > 1:
        raise GaitwrightError("Give only one of seconds, frames and loop.")
    if loop and (keyed or follow is not None or shoves or moves or tempo):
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
    shot = directing.Shot(
        seconds,
        command,
        keyed,
        follow,
        frames,
        loop,
        shoves,
        ground,
        style,
        blend,
        moves,
        tempo,
        timeline,
    )
    steps = directing.bake(Handle(rig), this_scene(), shot, in_place=in_place, tolerance=tolerance)
    return tasks.start("bake", "Bake", steps)


def bake_game_set(rig: Any, *, in_place: bool = False, tolerance: float = 0.0) -> Task:
    """Gives new actions by name: idle, start, walk, turn_left, turn_right, back and stop.

    All are loops but start and stop, which lead from the idle's first pose to the walk's and back.
    A repertoire adds a loop of each other style, and each move from the idle's first pose to it.
    """
    require_run(rig)
    steps = directing.bake_game_set(
        Handle(rig), this_scene(), in_place=in_place, tolerance=tolerance
    )
    return tasks.start("bake", "Bake Game Set", steps)


def describe_gait(rig: Any) -> Task:
    """Gives the `command_range`, `own_command` and `repertoire`. The next bake is quicker."""
    require_run(rig)
    steps = repertoires.describe(rig.gaitwright.run, "Loading the gait")
    return tasks.start("gait", "Loading the gait", steps, undoable=False)


def add_move(name: str, frame: int) -> Any:
    """A new marker in the scene, at which a bake from the `timeline` begins that move."""
    return this_scene().get().timeline_markers.new(acting.MOVE_MARKER + name, frame=frame)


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


def switch_style(name: str) -> None:
    """Of the character that is being driven."""
    _driven().switch(name)


def play_move(name: str) -> None:
    """The character that is being driven stops, plays the move and goes on."""
    _driven().trigger(name)


def end_drive(*, keep: bool = False) -> None:
    session = _driven()
    session.ended, session.keep = True, keep


def _driven() -> driving.Drive:
    if session := driving.current():
        return session
    raise GaitwrightError(driving.NOT_DRIVING)
