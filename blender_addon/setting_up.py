"""Whether there is a backend that fits this add-on, and making one."""

import contextlib
import functools
import os
import platform
import signal
import time
from pathlib import Path
from typing import Any

import bpy

from gaitwright import __version__
from gaitwright.core import launch
from gaitwright.core.client import Client
from gaitwright.core.errors import BackendError
from gaitwright.core.installing import steps
from gaitwright.core.requests.about import About

from . import link
from .tasks import Steps, Task, Waiting

_TICK_SECONDS = 0.1
_END_SECONDS = 5.0


class LastingTask(Task):
    """It has its own timer, since it has nothing to do with the open file and must outlast it."""

    def __init__(self, title: str, work: Steps[Any]) -> None:
        super().__init__(title, work, undoable=False)
        self._timer = self.tick  # Blender knows a timer by its identity
        bpy.app.timers.register(self._timer, persistent=True)

    def tick(self) -> float | None:
        if self.running:
            self.advance()
        _find.cache_clear()
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                for region in area.regions:
                    if area.type == "PREFERENCES" or (area.type, region.type) == ("VIEW_3D", "UI"):
                        region.tag_redraw()
        return _TICK_SECONDS if self.running else None

    def wait(self) -> Any:
        while pause := self.tick():
            time.sleep(pause)
        return super().wait()

    def abandon(self) -> None:
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)
        super().abandon()


latest: LastingTask | None = None


def start(title: str, work: Steps[Any]) -> Task:
    global latest
    if latest and latest.running:
        raise BackendError(f"{latest.title} is still running. Wait for it, or stop it.")
    latest = LastingTask(title, work)
    return latest


def own_backend() -> launch.Record | None:
    """The one that the add-on has set up, if that is the one in use."""
    return None if link.is_remote() else _look()[1]


def trouble() -> tuple[str, str]:
    """What is wrong with the backend, and its cure: "set up", "update", "restart" or none."""
    if steps.wheel_version(_bundled("wheels", "gaitwright")) != __version__:
        return "The add-on was updated. Restart Blender.", ""
    running = link.about.version if link.about else __version__
    differs = f"The backend is version {_short(running)}, and the add-on {_short(__version__)}."
    fits = launch.same_version(running, __version__)
    if link.is_remote():
        return ("", "") if fits else (f"{differs} Install the same on its computer.", "")
    missing, own = _look()
    if missing and link.preferred_command():
        return missing, ""
    if missing and not link.about:
        return "Gaitwright needs its backend, which does the physics and the learning.", "set up"
    if own and own.build != __version__:
        return "The backend was set up by another version of the add-on.", "update"
    if fits:
        return "", ""
    if not own:
        return differs, "" if link.preferred_command() else "update"
    if link.about and link.about.process:
        return "The backend from before the update is still running.", "restart"
    return "An old backend is still running. Close Blender for five minutes, so that it ends.", ""


def set_up(torch: str) -> Steps[launch.Record | None]:
    work = steps.set_up(_bundled("wheels", "gaitwright"), _bundled("installer", "pip"), torch)
    with contextlib.closing(work):
        for state in work:
            yield Waiting(*state)
    about = yield from _running()
    if not link.is_remote():
        link.about = about
    if about is None:
        steps.remove_replaced()
    return launch.registered()


def restart() -> Steps[About]:
    if about := (yield from _running()):
        if not about.process or about.machine != platform.node():
            raise BackendError(
                "This backend cannot be ended from here. Close Blender for five minutes, "
                "and it ends by itself."
            )
        link.close()
        os.kill(about.process, signal.SIGTERM)
        deadline = time.monotonic() + _END_SECONDS
        while (yield from _running()) and time.monotonic() < deadline:
            yield Waiting("Ending the backend")
    steps.remove_replaced()
    return (yield from connect())


def connect() -> Steps[About]:
    link.about = yield from link.introduce(link.client(), "Asking the backend")
    return link.about


def _running() -> Steps[About | None]:
    """The backend at this computer's port, without starting one."""
    with contextlib.closing(Client(port=link.preferences().port)) as probe:
        try:
            return (yield from link.introduce(probe, "Asking the backend"))
        except BackendError:
            return None


def _short(version: str) -> str:
    return version.replace(".post", " build ")


@functools.cache
def _bundled(folder: str, name: str) -> Path:
    found = max((Path(__file__).parent / folder).glob(f"{name}-*.whl"), default=None)
    if found is None:
        raise BackendError(f"The add-on lacks its {name} wheel. Install its zip again.")
    return found


def _look() -> tuple[str, launch.Record | None]:
    """Panels ask at each redraw, and the disk is asked once a second."""
    return _find(link.preferred_command(), int(time.monotonic()))


@functools.lru_cache(maxsize=1)
def _find(command: str, _second: int) -> tuple[str, launch.Record | None]:
    """Why there is no backend, if so; and the add-on's own, if that is the one."""
    try:
        launch.find_backend(command)
    except BackendError as error:
        return str(error), None
    record = launch.registered()
    return "", record if record and record.build and not command else None
