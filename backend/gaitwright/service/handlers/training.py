"""Training, and looking at runs. Each handler that needs torch loads it, as only they should."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitwright import api
from gaitwright.core import messages, requests
from gaitwright.core.errors import RunError
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.service import runs
from gaitwright.service.handlers.base import checked, handle, rig_of
from gaitwright.service.worker import Work

if TYPE_CHECKING:
    from gaitwright.evaluate.pupil import Pupil
    from gaitwright.learn.trainer import Progress

_PREVIEW_SECONDS = (1.0, 4.0)  # the least and the most at a time
_ON_BOTH, _STILL, _BREATHING = 10, 0.003, 0.3  # frames, metres and radians
_STRIDE_FILE = "stride.npz"


class _Broadcast:
    """A training's news, and its learner for whoever watches."""

    def __init__(self, work: Work, rig: Rig, folder: Path) -> None:
        self._work, self._rig, self._stride = work, rig, folder / _STRIDE_FILE
        self._pupil: Pupil | None = None
        self._told_at: float | None = None

    def __call__(self, progress: Progress) -> None:
        from gaitwright.evaluate.pupil import Pupil

        work, now = self._work, time.monotonic()
        if self._told_at is None:
            progress.stride.save(self._stride)
        between, self._told_at = now - (self._told_at or now), now
        work.tell(
            messages.Progress(
                work.job,
                progress.status,
                fraction=progress.seconds / (progress.seconds + progress.seconds_left),
                seconds_left=progress.seconds_left,
                score=progress.score,
                samples_per_second=progress.samples_per_second,
            )
        )
        if work.watched.is_set():
            work.watched.clear()
            self._pupil = self._pupil or Pupil(self._rig, progress.controller)
            # On a slow machine the news is rare, and the frames must last until the next.
            seconds = min(max(1.25 * between, _PREVIEW_SECONDS[0]), _PREVIEW_SECONDS[1])
            work.tell(messages.Frames(work.job, self._pupil.walk(seconds)))


@handle.register
def _train(request: requests.Train, work: Work) -> requests.Trained:
    rig, folder = rig_of(request.rig), work.runs / work.job
    earlier = runs.find_run(work.runs, request.start_from) if request.start_from else None
    motions = [_opened(checked(motion, rig)) for motion in request.motions]
    work.step("Getting ready", 0.0)
    from gaitwright.learn.intent import intended, on_ground
    from gaitwright.learn.recipe import Recipe
    from gaitwright.task.run import Run

    recipe = on_ground(intended(Recipe(), request.purpose, request.stylishness), request.ground)
    names, moves, step = list(request.names), list(request.moves), request.step
    if earlier and not motions:
        run = Run.open(earlier)
        motions, names = [checked(motion, rig) for motion in run.motions], run.names
        feats = run.controller().repertoire.feats
        moves = [move.name for move in feats if move.name in names]
        step = next((move.rise for move in feats if move.rise and move.name not in names), 0.0)
    if names and not len(names) == len(set(names)) == len(motions):
        raise RunError("Each clip of a repertoire needs a name of its own. Rename one.")
    outcome = api.train(
        dict(zip(names, motions, strict=True)) if names else motions,
        rig,
        folder,
        minutes=request.minutes,
        seed=request.seed,
        recipe=replace(recipe, moves=tuple(moves), step=step),
        start_from=earlier,
        started=work.started,
        on_progress=_Broadcast(work, rig, folder),
        on_note=lambda note: work.tell(messages.Progress(work.job, note, 0.0)),
        should_stop=work.cancelled.is_set,
    )
    trained = requests.Trained(
        outcome.verdict,
        outcome.interrupted,
        outcome.seconds,
        outcome.samples,
        str(folder),
        outcome.ready,
        request.purpose,
        request.stylishness,
        request.ground,
        Run.open(folder).controller().repertoire,
    )
    runs.store_outcome(folder, trained)
    return trained


def _opened(motion: Motion) -> Motion:
    """An action that ends as it began is taken for a loop. At rest on both feet, it is none."""
    down = motion.contacts[:_ON_BOTH].all() and motion.contacts[-_ON_BOTH:].all()
    places = motion.root_pos[:, :2]
    resting = all(np.ptp(end, axis=0).max() < _STILL for end in (places[:4], places[-4:]))
    stands = np.ptp(motion.joint_pos, axis=0).max() < _BREATHING
    return replace(motion, loop=False) if down and resting and not stands else motion


@handle.register
def _appraise(request: requests.Appraise, work: Work) -> requests.Appraisal:
    from gaitwright.evaluate.appraisal import appraise
    from gaitwright.task.run import Run

    run = Run.open(runs.find_run(work.runs, request.run))
    return appraise(run.rig, run.controller(), run.motions)


@handle.register
def _fetch_stride(request: requests.FetchStride, work: Work) -> Motion:
    return Motion.load(runs.find_run(work.runs, request.run) / _STRIDE_FILE)


@handle.register
def _fetch_clip(request: requests.FetchClip, work: Work) -> Motion:
    from gaitwright.task.run import Run

    return Run.open(runs.find_run(work.runs, request.run)).motions[0]


@handle.register
def _fetch_report(request: requests.FetchReport, work: Work) -> bytes:
    return runs.read_report(work.runs, request.run)


@handle.register
def _list_runs(request: requests.ListRuns, work: Work) -> list[str]:
    return runs.list_runs(work.runs)
