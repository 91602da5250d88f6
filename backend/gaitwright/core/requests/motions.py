"""Requests that make, check and edit reference motions."""

from msgspec import Struct

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.core.matching import BoneMap
from gaitwright.core.motion import Motion
from gaitwright.core.requests.base import Files, Request

__all__ = [
    "BestCycle",
    "Corrections",
    "FileClip",
    "Ingredient",
    "MakeStyle",
    "Mirror",
    "MotionRequest",
    "Plant",
    "Problem",
    "Restyle",
    "Retarget",
    "Retargeted",
    "Retime",
    "Review",
    "Reviewed",
    "SampledClip",
    "Survey",
    "SurveyClip",
    "Trim",
]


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
    note: str = ""  # what could not be done as asked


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


class FileClip(Struct, tag=True):
    name: str
    files: Files


class SampledClip(Struct, tag=True):
    clip: Clip


class Ingredient(Struct, frozen=True):
    name: str
    is_style: bool
    content: bytes  # of a style file, or else of a motion file
    weight: float = 1.0


class SurveyClip(Request):
    returns = Survey
    source: FileClip


class MakeStyle(Request):
    returns = Reviewed
    rig: Files
    name: str
    style: bytes


class Restyle(Request):
    """One clip, or the mix of several, changed by the sliders of `core.sliders`."""

    returns = Reviewed
    rig: Files
    clips: list[Ingredient]
    sliders: dict[str, float]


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


class Plant(MotionRequest):
    """Keyed animation made fit to train on: with its travel, and with pinned feet."""


class Trim(MotionRequest):
    start: float  # seconds
    end: float


class Mirror(MotionRequest):
    pass


class Retime(MotionRequest):
    speed: float


class BestCycle(MotionRequest):
    pass
