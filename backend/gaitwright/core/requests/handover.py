"""Requests for what comes from a robot, and for what goes to one or to another trainer."""

from gaitwright.core.messages import JobId
from gaitwright.core.motion import Motion
from gaitwright.core.requests.base import Files, Request
from gaitwright.core.requests.motions import Reviewed


class ReadJointLog(Request):
    returns = Reviewed
    rig: Files
    name: str
    content: bytes


class ExportMotion(Request):
    returns = bytes
    rig: Files
    motion: Motion
    format: str


class ExportRig(Request):
    returns = Files  # by path from the file's folder
    rig: Files
    format: str
    name: str  # of the file


class ExportPolicy(Request):
    returns = bytes
    run: JobId
