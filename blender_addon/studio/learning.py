"""Training, and its runs."""

from typing import Any

from gaitwright.core import requests
from gaitwright.core.errors import MotionError

from .. import link, tasks, training
from ..handles import Handle
from ..tasks import Task
from .base import NO_ACTION, require_run, this_scene

__all__ = ["attach", "list_runs", "open_report", "stop_training", "train"]


def train(rig: Any, minutes: float = 5.0, *, seed: int = 0) -> Task:
    """Learns the rig's action, as it plays. Gives a `requests.Trained`."""
    if (reference := training.reference_of(rig)) is None:
        raise MotionError(NO_ACTION)
    steps = training.train(Handle(rig), this_scene(), Handle(reference), minutes, seed)
    return tasks.start(training.SECTION, "Training", steps)


def stop_training() -> None:
    """The task goes on until the best policy is saved."""
    training.stop()


def list_runs() -> Task:
    """Gives the names of this user's trainings, running or ended, newest first."""
    steps = link.ask(requests.ListRuns(), "Looking for runs")
    return tasks.start("runs", "Find Runs", steps, undoable=False)


def attach(rig: Any, run: str) -> Task:
    """Makes one of `list_runs` the rig's own, and watches it if it still trains."""
    return tasks.start(training.SECTION, "Training", training.attach(Handle(rig), run))


def open_report(rig: Any) -> Task:
    """Shows the report of the rig's run in the web browser. Gives the path of the page."""
    require_run(rig)
    steps = training.open_report(rig.gaitwright.run)
    return tasks.start("report", "Open Report", steps, undoable=False)
