"""Playing a learned gait."""

from gaitwright import api
from gaitwright.core import requests
from gaitwright.core.motion import Motion
from gaitwright.service import runs
from gaitwright.service.handlers.base import handle
from gaitwright.service.worker import Work


@handle.register
def _rollout(request: requests.Rollout, work: Work) -> Motion:
    return api.rollout(runs.find_run(work.runs, request.run), request.command, request.seconds)
