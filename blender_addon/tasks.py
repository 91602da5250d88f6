"""Long work as generators that a timer steps, so that Blender never waits and needs no thread.

A generator yields `Busy` between small pieces of its own work, and `Waiting` while another process
works. The user may do anything between two steps: across a yield, hold a `Handle`, never the data.
"""

from __future__ import annotations

import time
import traceback
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

import bpy

from gaitwright.core.errors import GaitwrightError

SLICE_SECONDS = 0.004
_REDRAW_SECONDS, _QUIET_REDRAW_SECONDS = 0.1, 1.0  # with news, and with none


@dataclass(frozen=True)
class Busy:
    text: str
    fraction: float = 0.0


@dataclass(frozen=True)
class Waiting(Busy):
    pause: float = 0.005  # until the next step


def own_tick(text: str) -> Waiting:
    """Yield it before a step that cannot be split, and takes most of a tick."""
    return Waiting(text, pause=0.0)


T = TypeVar("T")
Steps = Generator[Busy, None, T]


class Task:
    """One job of the user's. Without a window no timer runs: call `wait`, or `pump` in a loop."""

    def __init__(self, title: str, steps: Steps[Any], *, undoable: bool = True) -> None:
        self.title, self._undoable = title, undoable
        self.section = ""
        self.status: Busy = Busy(title)
        self.running = True
        self.result: Any = None
        self.error = ""
        self._steps = steps

    def wait(self) -> Any:
        """Block until the task ends. Returns its result, or raises its error."""
        while self.running:
            time.sleep(pump() or 0.0)
        if self.error:
            raise GaitwrightError(self.error)
        return self.result

    def abandon(self) -> None:
        self.running = False
        self._steps.close()

    def advance(self, deadline: float | None = None) -> None:
        """At least one step, and more until `deadline`, a reading of `time.perf_counter`."""
        deadline = deadline or time.perf_counter() + SLICE_SECONDS
        try:
            self.status = next(self._steps)
            while not isinstance(self.status, Waiting) and time.perf_counter() < deadline:
                self.status = next(self._steps)
            return
        except StopIteration as end:
            self.result = end.value
            if self._undoable and not bpy.app.background and bpy.ops.ed.undo_push.poll():
                bpy.ops.ed.undo_push(message=self.title)
        except GaitwrightError as error:
            self.error = str(error)
        except Exception as error:
            # Blender would drop the timer, and with it every other task.
            traceback.print_exc()
            self.error = f"The add-on met a fault of its own ({error!r}). Please report it."
        self.running = False


# The latest task of each section of the panel.
latest: dict[str, Task] = {}
_redrawn_at, _drawn = 0.0, [Busy("")]
_pumping = False


def running(section: str) -> Task | None:
    task = latest.get(section)
    return task if task and task.running else None


def start(section: str, title: str, steps: Steps[Any], *, undoable: bool = True) -> Task:
    if other := running(section):
        raise GaitwrightError(f"{other.title} is still running. Wait for it, or stop it.")
    latest[section] = Task(title, steps, undoable=undoable)
    latest[section].section = section
    if not _pumping:  # else the tick that is under way sees to it
        if bpy.app.timers.is_registered(pump):
            bpy.app.timers.unregister(pump)
        bpy.app.timers.register(pump)
    return latest[section]


def pump() -> float | None:
    """One tick of the timer. Returns the seconds until the next, or None if nothing runs."""
    global _redrawn_at, _drawn, _pumping
    active = [task for task in latest.values() if task.running]
    began, _pumping = time.perf_counter(), True
    try:
        # All share one slice, and each may use what those before it left over.
        for turn, task in enumerate(active, 1):
            if task.running:
                task.advance(began + SLICE_SECONDS * turn / len(active))
    finally:
        _pumping = False
    states = [task.status for task in latest.values() if task.running]
    news = [Busy(state.text, state.fraction) for state in states]
    due = _redrawn_at + (_QUIET_REDRAW_SECONDS if news == _drawn else _REDRAW_SECONDS)
    if not all(task.running for task in active) or time.monotonic() > due:
        _redrawn_at, _drawn = time.monotonic(), news
        _redraw_sidebars()
    return min((getattr(state, "pause", 0.0) for state in states), default=None)


def abandon_all() -> None:
    for task in latest.values():
        task.abandon()
    latest.clear()
    if bpy.app.timers.is_registered(pump):
        bpy.app.timers.unregister(pump)


def _redraw_sidebars() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
