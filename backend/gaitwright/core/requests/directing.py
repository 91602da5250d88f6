"""Requests that play a learned gait. The character starts at the origin, facing +X."""

from typing import Annotated

from msgspec import Meta, Struct

from gaitwright.core.acting import PLAIN, Acting
from gaitwright.core.arrays import Array
from gaitwright.core.messages import JobId
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.played import Played
from gaitwright.core.repertoire import Repertoire
from gaitwright.core.requests.base import Request
from gaitwright.core.scenery import Scenery

__all__ = ["Rollout"]

Command = tuple[float, float, float]  # m/s forward, m/s leftward, rad/s to the left
FOOTFALL_MARKERS = ("left_footfall", "right_footfall")
MAX_SECONDS = 3600
MAX_POSES = 500_000


class Rollout(Request):
    returns = Motion
    run: JobId
    command: Command | None  # None: the clip's own speed
    seconds: float
    acting: Acting = PLAIN


class Course(Struct, tag=True):
    """Where to go. Values over time are at `FPS`, and the last one holds."""


class Steady(Course):
    command: Command | None  # None: the clip's own speed


class Keyed(Course):
    commands: Array  # (T, 3)


class Curve(Course):
    points: Array  # (N, 2)
    closed: bool
    speeds: Array  # (T,), or empty for the clip's own


class Target(Course):
    pose: tuple[float, float, float]  # x, y, heading
    speeds: Array  # as for a curve


AnyCourse = Steady | Keyed | Curve | Target


class Shove(Struct):
    seconds: Annotated[float, Meta(ge=0, le=MAX_SECONDS)]
    velocity: tuple[float, float]  # along X and Y


class Delivery(Struct):
    frame_rate: Annotated[float, Meta(gt=0, le=100_000)]
    in_place: bool = False


class Baked(Struct):
    """One pose for each frame at the delivery's rate. A loop ends on its first pose again."""

    poses: Motion
    footfalls: list[list[int]]  # the frames of the left foot's, and of the right's
    fall: int | None = None
    notes: list[str] = []  # what went otherwise than asked


class Bake(Request):
    returns = Baked
    run: JobId
    course: AnyCourse
    seconds: float | None  # None: until it is at the end of its curve, or at its target
    shoves: list[Shove]
    delivery: Delivery
    ground: Scenery | None = None  # None: a level floor
    acting: Acting = PLAIN


class BakeLoop(Request):
    returns = Baked
    run: JobId
    command: Command | None
    delivery: Delivery
    acting: Acting = PLAIN  # only how it begins counts


class BakeGameSet(Request):
    returns = dict[str, Baked]
    run: JobId
    delivery: Delivery


class BakePlayed(Request):
    """What `Drive` gave, as a bake."""

    returns = Baked
    played: Played
    delivery: Delivery


class Drive(Request):
    """A few frames more. The backend keeps nothing between two of these."""

    returns = Played
    run: JobId
    moment: Array  # one of `Played.moments`, or empty for standing
    command: Command
    shove: tuple[float, float]
    frames: Annotated[int, Meta(ge=1, le=10 * FPS)]
    style: str | None = None
    move: str | None = None  # that is triggered on the first frame


class Abilities(Struct):
    command_range: Array  # (3, 2)
    own_command: Command
    repertoire: Repertoire


class DescribeGait(Request):
    """It also loads the run, so that the next request for it starts at once."""

    returns = Abilities
    run: JobId
