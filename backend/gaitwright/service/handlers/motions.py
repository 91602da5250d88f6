"""Making, checking and editing reference motions."""

import functools
from typing import Any

import numpy as np

from gaitwright import api
from gaitwright.core import footwork, requests
from gaitwright.core.clip import Clip
from gaitwright.core.errors import ClipError
from gaitwright.core.matching import propose
from gaitwright.core.motion import Motion
from gaitwright.core.requests.handover import ReadJointLog
from gaitwright.core.rig import Rig
from gaitwright.motion.authoring import author
from gaitwright.motion.generator import generate
from gaitwright.motion.joint_log import log_motion
from gaitwright.motion.planting import plant
from gaitwright.motion.quality import MotionReport, inspect
from gaitwright.motion.readers import parse_clip
from gaitwright.motion.retarget import retarget
from gaitwright.motion.styles import parse_style
from gaitwright.rigging.model import rig_figure
from gaitwright.service.handlers.base import checked, handle, rig_of
from gaitwright.service.worker import Work


@handle.register
def _survey_clip(request: requests.SurveyClip, _: Work) -> requests.Survey:
    return _survey(clip_of(request.source))


@handle.register
def _make_style(request: requests.MakeStyle, work: Work) -> requests.Reviewed:
    rig = rig_of(request.rig)
    return _review(generate(parse_style(request.style, request.name), rig), rig, work)


@handle.register
def _restyle(request: requests.Restyle, work: Work) -> requests.Reviewed:
    rig, step = rig_of(request.rig), functools.partial(work.step, "Restyling")
    made = author(request.clips, request.sliders, rig, step)
    reviewed = _reviewed(made.motion, rig, made.report)
    if made.share < 1:
        reviewed.note = f"This body can go only {made.share:.0%} as far as the sliders ask."
    return reviewed


@handle.register
def _retarget(request: requests.Retarget, work: Work) -> requests.Retargeted:
    rig, clip, corrections = rig_of(request.rig), clip_of(request.source), request.corrections
    survey = _survey(clip)
    bones = corrections.bones if corrections and corrections.names == survey.names else None
    if problem := (propose(clip, bones) if bones else survey.bone_map).problem:
        return requests.Retargeted(survey, None, problem)
    step = functools.partial(work.step, "Retargeting")
    made = retarget(clip, rig, bones=bones, ease=request.ease, on_progress=step)
    return requests.Retargeted(survey, _reviewed(made.motion, rig, made.report))


@handle.register
def _read_joint_log(request: ReadJointLog, work: Work) -> requests.Reviewed:
    rig = rig_of(request.rig)
    motion, notes = log_motion(request.name, request.content, rig)
    reviewed = _review(motion, rig, work)
    reviewed.lines[1:1] = notes
    return reviewed


@handle.register
def _edit(request: requests.MotionRequest, _: Work) -> requests.Reviewed:
    rig = rig_of(request.rig)
    motion, report = api.edit(checked(request.motion, rig), rig, **_edits(request))
    return _reviewed(motion, rig, report)


@handle.register
def _check(request: requests.Review, work: Work) -> requests.Reviewed:
    rig = rig_of(request.rig)
    return _review(checked(request.motion, rig), rig, work)


@handle.register
def _plant(request: requests.Plant, work: Work) -> requests.Reviewed:
    rig, step = rig_of(request.rig), functools.partial(work.step, "Planting the feet")
    motion, report = plant(checked(request.motion, rig), rig, step)
    return _reviewed(motion, rig, report)


def clip_of(source: requests.FileClip | requests.SampledClip) -> Clip:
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


def _edits(request: requests.MotionRequest) -> dict[str, Any]:
    """The arguments of `api.edit`."""
    match request:
        case requests.Trim():
            return {"trim": (request.start, request.end)}
        case requests.Mirror():
            return {"mirror": True}
        case requests.Retime():
            return {"speed": request.speed}
        case requests.BestCycle():
            return {"cycle": True}
    return {}


def _review(motion: Motion, rig: Rig, work: Work) -> requests.Reviewed:
    step = functools.partial(work.step, "Checking the motion")
    return _reviewed(motion, rig, inspect(motion, rig, on_progress=step))


def _reviewed(motion: Motion, rig: Rig, report: MotionReport) -> requests.Reviewed:
    figure = rig_figure(rig)
    heights = footwork.foot_heights(figure.soles(*figure.play(motion)))
    problems = [requests.Problem(problem.first, problem.text) for problem in report.problems]
    return requests.Reviewed(motion, heights, report.clean, report.lines(), problems)
