"""From clips, their weights and the style sliders to one clean motion."""

import functools
from dataclasses import dataclass

import numpy as np

from gaitwright.core import sliders
from gaitwright.core.errors import MotionError
from gaitwright.core.motion import Motion
from gaitwright.core.requests import Ingredient
from gaitwright.core.rig import Rig
from gaitwright.motion.anatomy import Anatomy
from gaitwright.motion.gait import Gait
from gaitwright.motion.generator import generate
from gaitwright.motion.ik import Solver
from gaitwright.motion.mixing import Cycle, cycle_of, mix
from gaitwright.motion.progress import OnProgress
from gaitwright.motion.quality import MotionReport, inspect
from gaitwright.motion.restyling import restyled, restyled_gait
from gaitwright.motion.styles import parse_style
from gaitwright.rigging.model import rig_figure

_SHARES = (1.0, 0.75, 0.5, 0.25)  # of the sliders' changes, tried in turn


@dataclass(frozen=True, eq=False)
class Authored:
    motion: Motion
    report: MotionReport
    share: float  # of the sliders' changes that the rig could take


def author(
    clips: list[Ingredient], values: sliders.Values, rig: Rig, on_progress: OnProgress | None = None
) -> Authored:
    """A lone gait is generated anew. Any other result is as clean as its clips' mix is."""
    values = sliders.complete(values)
    base, before = _base(tuple(clips), rig)
    style = parse_style(clips[0].content) if len(clips) == 1 and clips[0].is_style else None
    for share in _SHARES if values != sliders.AT_REST else ():
        eased = {
            name: rest + share * (values[name] - rest) for name, rest in sliders.AT_REST.items()
        }
        if isinstance(style, Gait):
            gait = restyled_gait(style, eased, rig_figure(rig))
            try:
                motion = generate(gait, rig)
            except MotionError:
                continue
        else:
            motion = restyled(base, eased, _solver(rig), on_progress)
        report = inspect(motion, rig, on_progress=on_progress)
        if set(report.faults()) <= set(before.faults()):
            return Authored(motion, report, share)
    return Authored(base, before, float(values == sliders.AT_REST))


# While a slider is dragged, the same clips come again and again.
@functools.lru_cache(maxsize=2)
def _base(clips: tuple[Ingredient, ...], rig: Rig) -> tuple[Motion, MotionReport]:
    if not 1 <= len(clips) <= sliders.MOST_CLIPS:
        raise MotionError(f"Cannot mix {len(clips)} clips. Give from 1 to {sliders.MOST_CLIPS}.")
    if len(clips) == 1:
        motion = _motion(clips[0].name, clips[0].is_style, clips[0].content, rig)
        return motion, inspect(motion, rig)
    weights = np.array([clip.weight for clip in clips])
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise MotionError("A mix needs weights of 0 or more, and one above 0. Raise a weight.")
    cycles = [_cycle(clip.name, clip.is_style, clip.content, rig) for clip in clips]
    motion = mix(cycles, weights / weights.sum(), _solver(rig))
    return motion, inspect(motion, rig)


@functools.lru_cache(maxsize=sliders.MOST_CLIPS)
def _cycle(name: str, is_style: bool, content: bytes, rig: Rig) -> Cycle:
    motion = _motion(name, is_style, content, rig)
    try:
        return cycle_of(motion, rig)
    except MotionError as error:
        raise MotionError(f"Cannot mix in {name}. {error}") from error


def _motion(name: str, is_style: bool, content: bytes, rig: Rig) -> Motion:
    if is_style:
        return generate(parse_style(content, name), rig)
    motion = Motion.from_bytes(content, name)
    rig_figure(rig).check(motion)
    return motion


@functools.lru_cache(maxsize=2)
def _solver(rig: Rig) -> Solver:
    return Solver(Anatomy(rig_figure(rig)), rig)
