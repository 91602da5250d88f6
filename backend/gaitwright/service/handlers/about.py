"""Saying what this backend is."""

import multiprocessing
import platform

from gaitwright import __version__
from gaitwright.core.requests.about import About, Introduce
from gaitwright.service.handlers.base import handle
from gaitwright.service.worker import Work


@handle.register
def _introduce(_request: Introduce, _: Work) -> About:
    server = multiprocessing.parent_process()
    return About(__version__, platform.node(), (server and server.pid) or 0)
