"""Each request, done with the functions that the command line calls too."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from gaitwright import api
from gaitwright.core import footwork, messages, requests
from gaitwright.core.clip import Clip
from gaitwright.core.errors import ClipError
from gaitwright.core.matching import propose
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import edit
from gaitwright.motion.cycles import best_cycle
from gaitwright.motion.generator import generate
from gaitwright.motion.quality import MotionReport, inspect
from gaitwright.motion.readers import parse_clip
from gaitwright.motion.retarget import retarget
from gaitwright.motion.styles import parse_style
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure
from gaitwright.service import runs

if TYPE_CHECKING:
    from gaitwright.learn.trainer import Progress
    from gaitwright.service.worker import Work

PREVIEW_FRAMES = FPS


def handle(request: requests.AnyRequest, work: Work) -> object:
    match request:
        case requests.DescribeRig():
            rig = _rig(request.rig)
            return requests.Looks(rig_figure(rig), rig_meshes(rig))
        case requests.SurveyClip():
            return _survey(_clip(request.source))
        case requests.MakeStyle():
            rig = _rig(request.rig)
            return _review(generate(parse_style(request.style, request.name), rig), rig, work)
        case requests.Retarget():
            return _retarget(request, work)
        case requests.Train():
            return _train(request, work)
        case requests.Rollout():
            folder = runs.find_run(work.runs, request.run)
            return api.rollout(folder, request.command, request.seconds)
        case requests.FetchReport():
            return runs.read_report(work.runs, request.run)
        case requests.ListRuns():
            return runs.list_runs(work.runs)
        case _:
            rig = _rig(request.rig)
            return _review(_edit(request, rig), rig, work)


def _rig(files: requests.Files) -> Rig:
    return _same_rig(tuple(files.items()))


@functools.lru_cache(maxsize=2)
def _same_rig(files: tuple[tuple[str, bytes], ...]) -> Rig:
    """Compiled models are cached by the rig's identity."""
    return Rig.from_files(dict(files))


def _motion(motion: Motion, rig: Rig) -> Motion:
    """Held to the same checks as a motion file."""
    motion = Motion.from_bytes(motion.to_bytes())
    rig_figure(rig).check(motion)
    return motion


def _clip(source: requests.FileClip | requests.SampledClip) -> Clip:
    if isinstance(source, requests.FileClip):
        return parse_clip(source.name, source.files)
    clip, skeleton = source.clip, source.clip.skeleton
    bones, frames = len(skeleton.names), clip.pos.shape[:1]
    arrays = (skeleton.parents, skeleton.rest_pos, skeleton.rest_quat, clip.pos, clip.quat)
    shapes = ((bones,), (bones, 3), (bones, 4), (*frames, bones, 3), (*frames, bones, 4))
    fits = all(a.shape == s and np.isfinite(a).all() for a, s in zip(arrays, shapes, strict=True))
    if not fits or not 0 < clip.fps < np.inf or (skeleton.parents >= np.arange(bones)).any():
        raise ClipError(
            f"The poses of {clip.name} are not all finite numbers, or do not fit its skeleton. "
            "Look for broken keys or constraints."
        )
    return Clip(clip.name, skeleton, clip.fps, clip.pos.astype(float), clip.quat.astype(float))


def _survey(clip: Clip) -> requests.Survey:
    return requests.Survey(clip.skeleton.names, propose(clip))


def _retarget(request: requests.Retarget, work: Work) -> requests.Retargeted:
    rig, clip, corrections = _rig(request.rig), _clip(request.source), request.corrections
    survey = _survey(clip)
    bones = corrections.bones if corrections and corrections.names == survey.names else None
    if problem := (propose(clip, bones) if bones else survey.bone_map).problem:
        return requests.Retargeted(survey, None, problem)
    step = functools.partial(work.step, "Retargeting")
    made = retarget(clip, rig, bones=bones, ease=request.ease, on_progress=step)
    return requests.Retargeted(survey, _reviewed(made.motion, rig, made.report))


def _edit(request: requests.MotionRequest, rig: Rig) -> Motion:
    motion = _motion(request.motion, rig)
    match request:
        case requests.Trim():
            return edit.trim(motion, request.start, request.end)
        case requests.Mirror():
            return edit.mirror(motion, rig)
        case requests.Retime():
            return edit.retime(motion, rig, request.speed)
        case requests.BestCycle():
            return best_cycle(motion, rig_figure(rig), rig=rig)
    return motion


def _review(motion: Motion, rig: Rig, work: Work) -> requests.Reviewed:
    step = functools.partial(work.step, "Checking the motion")
    return _reviewed(motion, rig, inspect(motion, rig, on_progress=step))


def _reviewed(motion: Motion, rig: Rig, report: MotionReport) -> requests.Reviewed:
    figure = rig_figure(rig)
    heights = footwork.foot_heights(figure.soles(*figure.play(motion)))
    problems = [requests.Problem(problem.first, problem.text) for problem in report.problems]
    return requests.Reviewed(motion, heights, report.clean, report.lines(), problems)


def _train(request: requests.Train, work: Work) -> requests.Trained:
    rig, folder = _rig(request.rig), work.runs / work.job
    motions = [_motion(motion, rig) for motion in request.motions]
    work.step("Getting ready", 0.0)
    from gaitwright.evaluate.live import LiveCharacter  # loads torch, as only trainings should

    character: LiveCharacter | None = None

    def report(progress: Progress) -> None:
        nonlocal character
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
            character = character or LiveCharacter(rig, progress.controller)
            frames = character.advance(progress.controller.own_command, PREVIEW_FRAMES)
            work.tell(messages.Frames(work.job, frames))

    outcome = api.train(
        motions,
        rig,
        folder,
        minutes=request.minutes,
        seed=request.seed,
        started=work.started,
        on_progress=report,
        should_stop=work.cancelled.is_set,
    )
    trained = requests.Trained(
        outcome.verdict, outcome.interrupted, outcome.seconds, outcome.samples, str(folder)
    )
    runs.store_outcome(folder, trained)
    return trained
