"""Requests that train, and that look at runs."""

from typing import Literal, get_args

from msgspec import Struct

from gaitwright.core.errors import RunError
from gaitwright.core.ground import Kinds
from gaitwright.core.messages import JobId
from gaitwright.core.motion import Motion
from gaitwright.core.repertoire import Repertoire
from gaitwright.core.requests.base import Files, Request

__all__ = [
    "Appraisal",
    "Appraise",
    "Change",
    "FetchClip",
    "FetchReport",
    "FetchStride",
    "ListRuns",
    "Purpose",
    "Train",
    "Trained",
    "check_intent",
]

Purpose = Literal["robot", "screen"]
Cause = Literal["torque", "speed", "shell", "range", "balance", "practice"]


def check_intent(purpose: str, stylishness: float) -> None:
    if purpose not in get_args(Purpose):
        raise RunError(f"Cannot train for {purpose!r}. Choose robot or screen.")
    if not -1 <= stylishness <= 1:
        raise RunError(f"The stylishness {stylishness:g} is out of range. Give -1 (safer) to 1.")


class Trained(Struct):
    verdict: str
    interrupted: bool
    seconds: float
    samples: int
    folder: str  # on the backend's machine
    ready: bool = False  # it passed the whole check of its purpose
    purpose: Purpose = "robot"
    stylishness: float = 0.0
    ground: Kinds = ()
    repertoire: Repertoire | None = None


class Train(Request):
    returns = Trained
    rig: Files
    motions: list[Motion]  # with none, those of the run that it starts from
    minutes: float
    seed: int = 0
    purpose: Purpose = "robot"
    stylishness: float = 0.0  # from -1, safer, to 1
    start_from: JobId | None = None
    ground: Kinds = ()  # that it learns besides a level floor
    names: tuple[str, ...] = ()  # of the motions, which become the styles and moves of a repertoire
    moves: tuple[str, ...] = ()  # those that are one-off moves, whatever they look like
    step: float = 0.0  # metres, onto which it also learns its first jump


class Change(Struct):
    """What physics made of one body part, in plain words."""

    part: str
    what: str
    cause: Cause
    why: str
    remedy: str


class Appraisal(Struct):
    changes: list[Change]  # the largest first
    kept: list[str]  # the parts that move as in the clip
    style_error: float | None  # degrees; None if it fell or only stands
    clip: Motion  # a loop of a few strides
    learned: Motion  # a loop of as many, in step with that; or else its fall


class Appraise(Request):
    """Plays a run's gait beside its clip."""

    returns = Appraisal
    run: JobId


class FetchStride(Request):
    """The stride that a training follows, from its first progress on."""

    returns = Motion
    run: JobId


class FetchClip(Request):
    """The first motion that a run was given."""

    returns = Motion
    run: JobId


class FetchReport(Request):
    """The content of a run's report, an HTML page."""

    returns = bytes
    run: JobId


class ListRuns(Request):
    """The ids of this client's trainings, newest first."""

    returns = list[str]
