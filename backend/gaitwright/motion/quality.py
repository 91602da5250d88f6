"""The figures of a clean motion, and the frames that need a look."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core import footwork
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion.footsteps import drags
from gaitwright.motion.progress import OnProgress, counted
from gaitwright.motion.shells import Shells, pose_rows
from gaitwright.motion.torque import torque_demand
from gaitwright.rigging.model import rig_figure

# For legs of the standard length, in metres and seconds.
MOST_SINKING = 0.002
MOST_SLIP = 0.02
MOST_OVERLAP = 0.002
FLOATING_HEIGHT = 0.005
MOST_FLOATING = 0.02  # of the frames
MOST_UNLIKENESS = 10.0  # degrees
_ROUNDING = 1e-6
_SKID = 5  # times the limit of the mean slip marks a single frame
_FAR_OFF = 3  # times the limit of the mean likeness marks a single frame


@dataclass(frozen=True, eq=False)
class Likeness:
    bones: list[str]
    angles: Array  # (T, bones) degrees between source and rig
    forced: float  # of their mean, what no pose of this rig could avoid; 0 if not worked out


@dataclass(frozen=True)
class Measure:
    label: str
    value: float
    limit: float | None  # None for a figure that is only reported
    unit: str
    ok: bool

    def line(self) -> str:
        text = f"{self.label}: {self.value:.1f} {self.unit}"
        if self.limit is None:
            return text
        return f"{text} ({'limit' if self.ok else 'OVER the limit of'} {self.limit:.3g})"


@dataclass(frozen=True)
class Problem:
    kind: str  # the key of its figure, or "drag"
    first: int  # frames of the motion, from 0
    last: int
    text: str


@dataclass(frozen=True)
class MotionReport:
    frames: int
    clean: bool
    figures: dict[str, Measure]
    problems: list[Problem]  # in order of time
    drags: list[Problem]  # style, not faults

    def faults(self) -> list[str]:
        """The keys of the figures that are over their limit."""
        return [key for key, figure in self.figures.items() if not figure.ok]

    def lines(self) -> list[str]:
        failed = [self.figures[key].label.lower() for key in self.faults()]
        verdict = f"Not clean: {', '.join(failed)}." if failed else "A clean motion."
        lines = [verdict, *(figure.line() for figure in self.figures.values())]
        if self.drags:
            lines.append(f"Steps that drag a foot, kept as style: {len(self.drags)}")
        return lines


def inspect(
    motion: Motion,
    rig: Rig,
    *,
    likeness: Likeness | None = None,
    on_progress: OnProgress | None = None,
) -> MotionReport:
    """Only retargeting knows the `likeness` to a source. A loop's seam is checked too."""
    figure, frames = rig_figure(rig), len(motion)
    figure.check(motion)
    # A loop is judged between two more of itself, and a single frame as a held pose.
    padded = replace(motion, loop=True).tiled(3) if motion.loop or frames == 1 else motion
    sheet = _Sheet(slice(frames, 2 * frames) if len(padded) > frames else slice(0, frames))
    pos, quat = figure.play(padded)
    soles = figure.soles(pos, quat)
    dragged = drags(padded, soles, figure.scale)

    _joints(sheet, padded, figure)
    _feet(sheet, soles, dragged, figure.scale)
    _floating(sheet, soles, figure.centre_of_mass(pos, quat), figure.scale)
    _overlap(sheet, padded, rig, on_progress)
    if likeness:
        _likeness(sheet, likeness)
    _torque(sheet, padded, rig, dragged)

    problems, sheet.problems = sorted(sheet.problems, key=lambda problem: problem.first), []
    sheet.mark("drag", dragged.astype(float), 0, lambda foot, _: f"The {SIDES[foot]} foot drags")
    clean = all(measure.ok for measure in sheet.figures.values())
    return MotionReport(frames, clean, sheet.figures, problems, sheet.problems)


class _Sheet:
    """Collects figures and problems for the frames in `own`."""

    def __init__(self, own: slice) -> None:
        self.own = own
        self.figures: dict[str, Measure] = {}
        self.problems: list[Problem] = []

    def add(self, key: str, label: str, value: float, limit: float | None, unit: str) -> None:
        ok = limit is None or value <= limit
        self.figures[key] = Measure(label, float(value), limit, unit, bool(ok))

    def mark(
        self, kind: str, values: Array, limit: float, describe: Callable[[int, float], str]
    ) -> None:
        """One problem for each stretch in which a column of `values` is over `limit`."""
        values = values[self.own]
        for start, end in footwork.spans(np.any(values > limit, axis=1)).tolist():
            worst = values[start:end].max(axis=0)
            text = describe(int(worst.argmax()), float(worst.max()))
            self.problems.append(Problem(kind, start, end - 1, text))


def _joints(sheet: _Sheet, motion: Motion, figure: Figure) -> None:
    names, (low, high) = figure.joint_names, figure.joint_range.T
    beyond = np.maximum(low - motion.joint_pos, motion.joint_pos - high)
    beyond = np.degrees(np.where(beyond > _ROUNDING, beyond, 0))
    sheet.add("joint_range", "Joints past their range", beyond[sheet.own].max(), 0, "degrees")
    sheet.mark("joint_range", beyond, 0, lambda j, x: f"{names[j]} is {x:.1f} degrees too far")
    speeds = np.abs(np.diff(motion.joint_pos, axis=0, prepend=motion.joint_pos[:1])) * FPS
    use = 100 * speeds / figure.speed_limits
    sheet.add("joint_speed", "Fastest joint", use[sheet.own].max(), 100, "% of its top speed")
    sheet.mark("joint_speed", use, 100, lambda j, x: f"{names[j]} needs {x:.0f}% of its top speed")


def _feet(sheet: _Sheet, soles: Array, dragged: Array, scale: float) -> None:
    limit = 1000 * MOST_SINKING * scale
    sheet.add("sinking", "Sinking", 1000 * footwork.sinking(soles[sheet.own]), limit, "mm")
    depths = -1000 * footwork.foot_heights(soles)
    sheet.mark("sinking", depths, limit, lambda f, x: f"The {SIDES[f]} foot sinks {x:.0f} mm")

    speeds = 100 * footwork.slip_speeds(soles, scale, dragged)
    speeds = np.concatenate([np.full((1, 2), np.nan), speeds])
    counted = speeds[sheet.own][np.isfinite(speeds[sheet.own])]
    limit = 100 * MOST_SLIP * scale
    sheet.add("foot_slip", "Foot slip", counted.mean() if len(counted) else 0, limit, "cm/s")
    sheet.mark(
        "foot_slip",
        np.nan_to_num(speeds),
        limit * (_SKID if sheet.figures["foot_slip"].ok else 1),
        lambda foot, speed: f"The {SIDES[foot]} foot slips at {speed:.0f} cm/s",
    )


def _floating(sheet: _Sheet, soles: Array, centre_of_mass: Array, scale: float) -> None:
    """Frames in the air count unless the body is falling freely."""
    floating = footwork.foot_heights(soles).min(axis=1) > FLOATING_HEIGHT * scale
    for start, end in footwork.spans(floating):
        heights = centre_of_mass[max(start - 1, 0) : end + 1, 2]
        if len(heights) > 2:
            fall = -2 * np.polyfit(np.arange(len(heights)) / FPS, heights, 2)[0]
            floating[start:end] = abs(fall / GRAVITY - 1) > 0.3
    share = 100 * floating[sheet.own].mean()
    sheet.add("floating", "Floating", share, 100 * MOST_FLOATING, "% of frames")
    sheet.mark("floating", floating[:, None], 0, lambda *_: "Both feet hang above the floor")


def _overlap(sheet: _Sheet, motion: Motion, rig: Rig, on_progress: OnProgress | None) -> None:
    shells, figure = Shells(rig), rig_figure(rig)
    names = figure.body_names
    depths, pairs = np.zeros((len(motion), 1)), {}
    poses = pose_rows(motion)
    for frame in counted(len(poses), on_progress):
        if (gaps := shells.gaps(poses[frame])) is not None and len(gaps.widths):
            depths[frame] = depth = -1000 * float(gaps.widths.min())
            pairs[depth] = " and ".join(names[body] for body in gaps.bodies[gaps.widths.argmin()])
    limit = 1000 * MOST_OVERLAP * figure.scale
    sheet.add("shell_overlap", "Shell overlap", depths.max(), limit, "mm")
    sheet.mark("shell_overlap", depths, limit, lambda _, x: f"{pairs[x]} overlap by {x:.0f} mm")


def _likeness(sheet: _Sheet, likeness: Likeness) -> None:
    bones, own = likeness.bones, sheet.own
    angles = np.pad(likeness.angles, ((own.start, 0), (0, 0)))
    mean = likeness.angles.mean() - likeness.forced
    sheet.add("likeness", "Limbs off the source", mean, MOST_UNLIKENESS, "degrees")
    if likeness.forced:
        sheet.add(
            "forced", "More that joint ranges and shells force", likeness.forced, None, "degrees"
        )
    sheet.mark(
        "likeness",
        angles,
        _FAR_OFF * MOST_UNLIKENESS,
        lambda bone, x: f"The {bones[bone].replace('_', ' ')} is {x:.0f} degrees off the source",
    )


def _torque(sheet: _Sheet, motion: Motion, rig: Rig, dragged: Array) -> None:
    figure = rig_figure(rig)
    use = 100 * motor_load(motion, rig, dragged)
    over = 100 * np.any(use[sheet.own] > 100, axis=1).mean()
    sheet.add("torque_peak", "Peak torque", use[sheet.own].max(), None, "% of a motor's limit")
    sheet.add("torque", "Too much for a motor", over, None, "% of frames")
    names = figure.joint_names
    sheet.mark("torque", use, 100, lambda j, x: f"{names[j]} needs {x:.0f}% of its motor's torque")


def motor_load(motion: Motion, rig: Rig, dragged: Array) -> Array:
    """(T, J) torque as a share of each motor's limit. A dragged foot bears weight only alone."""
    bearing = motion.contacts | (dragged & ~motion.contacts.any(axis=1, keepdims=True))
    return np.abs(torque_demand(motion, rig, bearing)) / rig_figure(rig).torque_limits
