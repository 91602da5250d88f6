"""What the backend can be asked to do. A request carries content, never a path."""

from typing import Any, ClassVar

from msgspec import Struct

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.core.figure import Figure, Mesh
from gaitwright.core.matching import BoneMap
from gaitwright.core.messages import JobId
from gaitwright.core.motion import Motion

Files = dict[str, bytes]


class Looks(Struct):
    figure: Figure
    meshes: list[Mesh]


class Problem(Struct):
    frame: int  # of the motion
    text: str


class Reviewed(Struct):
    """A motion with its figures of cleanness."""

    motion: Motion
    foot_heights: Array  # (T, 2)
    clean: bool
    lines: list[str]
    problems: list[Problem]


class Survey(Struct):
    """A source's bones, and how they match by themselves."""

    names: tuple[str, ...]
    bone_map: BoneMap


class Corrections(Struct):
    """A user's choices of bones. They hold only for the skeleton that they were made on."""

    names: tuple[str, ...]
    bones: dict[str, str]


class Retargeted(Struct):
    survey: Survey
    reviewed: Reviewed | None  # None if the bones could not be matched, and `problem` says why
    problem: str = ""


class Trained(Struct):
    verdict: str
    interrupted: bool
    seconds: float
    samples: int
    folder: str  # on the backend's machine


class FileClip(Struct, tag=True):
    name: str
    files: Files


class SampledClip(Struct, tag=True):
    clip: Clip


class Request(Struct, tag=True):
    returns: ClassVar[Any]


class DescribeRig(Request):
    returns = Looks
    rig: Files


class SurveyClip(Request):
    returns = Survey
    source: FileClip


class MakeStyle(Request):
    returns = Reviewed
    rig: Files
    name: str
    style: bytes


class Retarget(Request):
    returns = Retargeted
    rig: Files
    source: FileClip | SampledClip
    corrections: Corrections | None = None
    ease: bool = False


class MotionRequest(Request):
    returns = Reviewed
    rig: Files
    motion: Motion


class Review(MotionRequest):
    pass


class Trim(MotionRequest):
    start: float  # seconds
    end: float


class Mirror(MotionRequest):
    pass


class Retime(MotionRequest):
    speed: float


class BestCycle(MotionRequest):
    pass


class Train(Request):
    returns = Trained
    rig: Files
    motions: list[Motion]
    minutes: float
    seed: int = 0


class Rollout(Request):
    returns = Motion
    run: JobId
    command: tuple[float, float, float] | None  # None: the clip's own speed
    seconds: float


class FetchReport(Request):
    """The content of a run's report, an HTML page."""

    returns = bytes
    run: JobId


class ListRuns(Request):
    """The ids of this client's trainings, newest first."""

    returns = list[str]


AnyRequest = (
    DescribeRig
    | SurveyClip
    | MakeStyle
    | Retarget
    | Review
    | Trim
    | Mirror
    | Retime
    | BestCycle
    | Train
    | Rollout
    | FetchReport
    | ListRuns
)
