"""Requests that train, and that look at runs."""

from msgspec import Struct

from gaitwright.core.messages import JobId
from gaitwright.core.motion import Motion
from gaitwright.core.requests.base import Files, Request

__all__ = ["FetchReport", "ListRuns", "Train", "Trained"]


class Trained(Struct):
    verdict: str
    interrupted: bool
    seconds: float
    samples: int
    folder: str  # on the backend's machine


class Train(Request):
    returns = Trained
    rig: Files
    motions: list[Motion]
    minutes: float
    seed: int = 0


class FetchReport(Request):
    """The content of a run's report, an HTML page."""

    returns = bytes
    run: JobId


class ListRuns(Request):
    """The ids of this client's trainings, newest first."""

    returns = list[str]
