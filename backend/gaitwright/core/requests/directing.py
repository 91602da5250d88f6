"""Requests that play a learned gait."""

from gaitwright.core.messages import JobId
from gaitwright.core.motion import Motion
from gaitwright.core.requests.base import Request

__all__ = ["Rollout"]


class Rollout(Request):
    returns = Motion
    run: JobId
    command: tuple[float, float, float] | None  # None: the clip's own speed
    seconds: float
