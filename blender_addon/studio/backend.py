"""Setting up the backend."""

from gaitwright.core.errors import BackendError
from gaitwright.core.requests.about import About

from .. import link, setting_up
from ..tasks import Steps, Task

__all__ = ["backend_trouble", "check_backend", "pair_backend", "restart_backend", "set_up_backend"]


def set_up_backend(torch: str = "auto") -> Task:
    """Build a new environment for the backend, with the "cpu" or "cuda" build of torch."""
    if reason := link.offline_reason():
        raise BackendError(reason)
    return setting_up.start("Set Up Backend", setting_up.set_up(torch))


def check_backend() -> Task:
    """Start or reach the backend. Gives what it says of itself, such as its `version`."""
    return setting_up.start("Test Connection", setting_up.connect())


def pair_backend(connection: str) -> Task:
    """Use the backend whose `gaitwright invite` made this string. Gives what it says of itself."""

    def steps() -> Steps[About]:
        yield from link.pair(connection)
        return (yield from setting_up.connect())

    return setting_up.start("Pair", steps())


def restart_backend() -> Task:
    """End this computer's backend and start it again. A training stops and keeps its best."""
    if link.is_remote():
        raise BackendError("The backend is on another computer. Restart it there.")
    return setting_up.start("Restart Backend", setting_up.restart())


def backend_trouble() -> str:
    """Empty unless the backend is missing, or is of another version than the add-on."""
    return setting_up.trouble()[0]
