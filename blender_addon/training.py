"""The steps of a training and its report. A training goes on without Blender."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from gaitwright.core import messages, requests
from gaitwright.core.client import Job
from gaitwright.core.errors import GaitwrightError, RigError, RunError
from gaitwright.core.motion import Motion

from . import lineup, link, repertoires, snapshots, takes, tasks
from .character import character_of, stored_character
from .handles import Handle
from .learner import Learner
from .pages import show_page
from .playback import hides_strips, own_action, playing_actions
from .puppets import VIEW_RATE
from .takes import Origin
from .tasks import Busy, Steps, Task, Waiting

SECTION = "train"  # of the first training; any others that run meanwhile get a number

Trained = requests.Trained | None  # None if it was stopped before it began


@dataclass(eq=False)
class Session:
    """One rig's training, from the click on."""

    rig: Handle
    learner: Learner
    origin: Origin
    task: Task | None = None
    job: Job | None = None
    begun: bool = False  # it has a run, which can take the place of the rig's last
    stopping: bool = False

    @property
    def running(self) -> bool:
        return self.task is not None and self.task.running


# The backend trains one at a time: this is the one whose turn it is.
watched: Session | None = None
_sessions: dict[int, Session] = {}  # each rig's latest


def running() -> list[Session]:
    return [session for session in _sessions.values() if session.running]


def latest(rig: Any) -> Session | None:
    return _sessions.get(rig.session_uid)


def session_of(rig: Any) -> Session | None:
    """The rig's running training. A duplicate shares that of its original."""
    runs = {take.run for take in rig.gaitwright.takes}
    own = latest(rig)
    return next((s for s in running() if s is own or (s.job and s.job.id in runs)), None)


def reference_of(rig: Any) -> Any:
    """The one action that would be trained. None if it takes several layers, or only controls."""
    actions = [own_action(rig)] if hides_strips(rig) else playing_actions(rig)
    return learned_from(rig) or (actions[0] if len(actions) == 1 else None)


def learned_from(rig: Any) -> Any:
    """The action that is trained in place of the rig's own, if that is a bake."""
    return (action := own_action(rig)) and action.gaitwright.learned_from


def baked_layers(rig: Any) -> Any:
    """The take whose clip is trained in place of its bake, where no one action stands for it."""
    return None if learned_from(rig) else takes.baked(rig)


def require_idle(rig: Any) -> None:
    if session_of(rig):
        raise RunError(f"The training of {rig.name} is still running. Wait for it, or stop it.")


def train(rig: Any, request: requests.Train, origin: Origin, *clips: Steps[Motion]) -> Task:
    """`request` lacks its rig and motions. With no `clips`, it goes on with those of its start."""

    def steps(session: Session) -> Steps[Trained]:
        try:
            motions = []
            for clip in clips:
                motions.append((yield from clip))
            character = character_of(session.rig.get())
            yield Waiting("Getting ready", pause=0.0)  # packing a dense rig needs a tick of its own
            request.rig, request.motions = character.rig.files, motions
            reference = origin.reference and origin.reference.find()
            session.job = link.client().submit(request, (reference or character.rig).name)
            yield Waiting("Getting ready", pause=0.0)
            return (yield from _watch(session, session.job))
        finally:
            snapshots.discard(origin.layers)

    return _start(rig, origin, steps)


def attach(rig: Any, run: str, *, choose: bool = True) -> Task:
    takes.adopt(rig)
    session = next((s for s in running() if s.job and s.job.id == run), None)
    if session is None:
        require_idle(rig)
        stored_character(rig)
        job = link.client().attach(run)
    if (take := takes.find(rig, run)) is None:
        take = takes.add(rig, run, Origin())
        take.training = take.begun = True
    if choose:
        takes.choose(rig, run)
    if session and session.task:
        return session.task
    task = _start(rig, takes.origin_of(take), lambda each: _watch(each, job), undoable=choose)
    _sessions[rig.session_uid].job, _sessions[rig.session_uid].begun = job, take.begun
    return task


def resume() -> None:
    """Catch up with a file as it was saved, or as undo left it."""
    for rig in takes.rigs():
        takes.adopt(rig)
        if run := unwatched(rig):
            with contextlib.suppress(RigError):  # the panel says what is wrong with it
                attach(rig, run, choose=False)
    lineup.start()


def unwatched(rig: Any) -> str:
    """The run of a take that was still training when last seen."""
    unended = (take.run for take in rig.gaitwright.takes if take.training)
    return "" if session_of(rig) else next(unended, "")


def forget() -> None:
    _sessions.clear()


def stop(session: Session) -> None:
    if session.job:
        session.stopping = True
        link.holder(session.job).cancel(session.job)
    elif session.task:
        session.task.abandon()
        snapshots.discard(session.origin.layers)


def open_report(run: str) -> Steps[Path]:
    # The backend answers only to a plain name, so after its answer `run` is safe in a path.
    page = yield from link.ask(requests.FetchReport(run), "Fetching the report")
    return show_page(run, page)


def _start(
    rig: Any, origin: Origin, steps: Callable[[Session], Steps[Trained]], *, undoable: bool = True
) -> Task:
    session = Session(Handle(rig), Learner(Handle(rig), stored_character(rig).bones), origin)
    sections = itertools.chain([SECTION], (f"{SECTION} {n}" for n in itertools.count(2)))
    section = next(each for each in sections if not tasks.running(each))
    session.task = tasks.start(section, "Training", steps(session), undoable=undoable)
    _sessions[rig.session_uid] = session
    return session.task


def _watch(session: Session, job: Job) -> Steps[Trained]:
    global watched
    backend, stride = link.holder(job), None
    try:
        while not job.ending:
            learning = job.progress is not None and job.progress.score is not None
            session.begun |= learning
            watched = session if learning or watched is None else watched
            _note(session, job.id)
            status = link.standing(backend, job, "Getting ready")
            if session.rig.find() and bpy.context.scene.gaitwright.show_learner:
                if learning:
                    stride = stride or backend.submit(requests.FetchStride(job.id))
                for _ in _stream(session.learner, job, stride):
                    yield Busy(*status)
            else:
                session.learner.remove()
            yield Waiting(*status, pause=1 / VIEW_RATE)
            backend.poll()
    finally:
        watched = None if watched is session else watched
        session.learner.remove()
    yield from link.bring_home(backend, job)
    return _conclude(session, job)


def _stream(learner: Learner, job: Job, stride: Job | None) -> Iterator[None]:
    if stride and isinstance(stride.ending, messages.Done) and not learner.haunted:
        learner.haunt(stride.result())
        yield
    while job.frames:
        learner.feed(job.frames.popleft())
        yield
    if learner.hungry:
        link.holder(job).watch(job)
    yield from learner.show()


def _note(session: Session, run: str) -> None:
    """Undo may take the take back at any time, but not its training."""
    if (rig := session.rig.find()) is None:
        return
    if (take := takes.find(rig, run)) is None:
        takes.adopt(rig)
        take = takes.add(rig, run, session.origin)
        take.training = True
    if session.begun and not take.begun:
        take.begun = True
        takes.choose(rig, run)


def _conclude(session: Session, job: Job) -> Trained:
    trained, failure = None, None
    try:
        trained = job.result()
    except GaitwrightError as error:
        failure = error
    session.begun |= trained is not None
    _note(session, job.id)
    for rig, take in takes.copies(job.id):
        take.training = False
        if trained:
            take.verdict, take.folder, take.ready = trained.verdict, trained.folder, trained.ready
            take.purpose, take.stylishness = trained.purpose.upper(), trained.stylishness
            take.seconds, take.ground = trained.seconds, set(trained.ground)
        elif not session.begun:
            takes.remove(rig, job.id)
        elif not take.verdict:
            take.verdict = "Cut short. Its last checkpoint is kept."
        if rig.gaitwright.run == job.id:
            takes.mirror(rig.gaitwright)
    if failure and not isinstance(job.ending, messages.Cancelled):
        raise failure
    if trained and trained.repertoire:
        repertoires.remember(job.id, trained.repertoire)
    if trained:
        takes.appraise(job.id)
        lineup.start()
    return trained
