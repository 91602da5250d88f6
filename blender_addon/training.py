"""The steps of a training and its report. A training goes on without Blender."""

from __future__ import annotations

import webbrowser
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from gaitwright.core import requests
from gaitwright.core.client import Client, Job
from gaitwright.core.errors import OutputError
from gaitwright.core.files import write_file
from gaitwright.core.home import data_folder

from . import link, tasks
from .character import character_of, is_rig, stored_character
from .handles import Handle
from .learner import Learner
from .sampling import own_action, sample_motion
from .tasks import Steps, Waiting

SECTION = "train"
VIEW_RATE = 30  # times a second


@dataclass
class Watched:
    backend: Client
    job: Job
    learner: Learner
    stopping: bool = False


watched: Watched | None = None


def reference_of(rig: Any) -> Any:
    """The rig's action; or, if that is a baked one, the action that it was learned from."""
    action = own_action(rig)
    return action and (action.gaitwright.learned_from or action)


def train(
    rig: Handle, scene: Handle, action: Handle, minutes: float, seed: int
) -> Steps[requests.Trained]:
    motion = yield from sample_motion(rig, scene, action)
    request = requests.Train(character_of(rig.get()).rig.files, [motion], minutes, seed)
    job = link.client().submit(request, action.get().name)
    return (yield from _watch(rig, job, action))


def attach(rig: Handle, run: str) -> Steps[requests.Trained]:
    state = rig.get().gaitwright
    reference = Handle(state.reference) if state.run == run and state.reference else None
    job = link.client().attach(run)
    _note(rig.get(), run, reference, None)
    return (yield from _watch(rig, job, reference))


def resume() -> None:
    """Go on watching a training that was running when the file was saved."""
    for obj in bpy.data.objects:
        if is_rig(obj) and obj.gaitwright.training and not tasks.running(SECTION):
            tasks.start(SECTION, "Training", attach(Handle(obj), obj.gaitwright.run))


def stop() -> None:
    if watched:
        watched.stopping = True
        watched.backend.cancel(watched.job)
    elif task := tasks.running(SECTION):
        task.abandon()


def open_report(run: str) -> Steps[Path]:
    # The backend answers only to a plain name, so after its answer `run` is safe in a path.
    page = yield from link.ask(requests.FetchReport(run), "Fetching the report")
    path = data_folder() / "reports" / f"{run}.html"
    write_file(path, page, overwrite=True)
    if not webbrowser.open(path.as_uri()):
        raise OutputError(f"No web browser could be started. Open {path} in one yourself.")
    return path


def _watch(rig: Handle, job: Job, reference: Handle | None) -> Steps[requests.Trained]:
    global watched
    backend, learner = link.client(), Learner(rig, stored_character(rig.get()).bones)
    watched = Watched(backend, job, learner)
    try:
        while not job.ending:
            while job.frames:
                learner.feed(job.frames.popleft())
            if learner.hungry and rig.find():
                backend.watch(job)
            learner.show()
            # Only a run that has begun takes the place of the rig's last; undo may take it back.
            if job.progress and job.progress.score is not None:
                _note(rig.find(), job.id, reference, None)
            yield Waiting(*link.standing(backend, job, "Getting ready"), pause=1 / VIEW_RATE)
            backend.poll()
    finally:
        watched = None
        learner.remove()
    if obj := rig.find():
        obj.gaitwright.training = False
    trained = job.result()
    _note(rig.find(), job.id, reference, trained)
    return trained


def _note(obj: Any, run: str, reference: Handle | None, trained: requests.Trained | None) -> None:
    if obj is None:
        return
    state = obj.gaitwright
    if trained or state.run != run or not state.training:
        state.run, state.training = run, trained is None
        state.reference = reference and reference.find()
        state.verdict, state.folder = (trained.verdict, trained.folder) if trained else ("", "")
