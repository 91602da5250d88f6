"""From any clip to a clean motion of one rig."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import flight, goals, signals
from gaitwright.motion.anatomy import Anatomy
from gaitwright.motion.contacts import Contacts, find_contacts, with_travel
from gaitwright.motion.cycles import close, facing_forward
from gaitwright.motion.easing import ease_motion
from gaitwright.motion.ik import Solver
from gaitwright.motion.likeness import measure_likeness
from gaitwright.motion.performance import read_performance
from gaitwright.motion.progress import OnProgress, stages
from gaitwright.motion.quality import MotionReport, inspect
from gaitwright.motion.repeats import repeats
from gaitwright.motion.settle import filtered, settle
from gaitwright.rigging.model import rig_figure

FILTER_FRAMES = 1.2  # sigma of the Gaussian filter


@dataclass(frozen=True, eq=False)
class Retargeted:
    motion: Motion
    report: MotionReport
    source_seconds: Array  # (T,) the moment of the clip that each frame shows


def retarget(
    clip: Clip,
    rig: Rig,
    *,
    bones: dict[str, str] | None = None,
    ease: bool = False,
    on_progress: OnProgress | None = None,
) -> Retargeted:
    """`bones` corrects the bone map, and `ease` slows and softens what overloads a motor.

    `on_progress` gets a share from 0 to 1, and cancels by raising. A clip whose end runs on into
    its start becomes a loop.
    """
    stage = stages(on_progress, read=0.1, track=0.4, settle=0.4, ease=8.0 * ease, report=0.1)
    stage["read"](0.0)
    solver = Solver(Anatomy(rig_figure(rig)), rig)
    performance = read_performance(clip, bones)
    if cycle := repeats(clip, performance.bones):
        performance = read_performance(cycle.clip, performance.bones)
    stage["read"](0.5)

    performance = with_travel(performance)
    contacts = find_contacts(performance)
    frames = flight.playback_frames(performance, contacts.flying, solver.anatomy.leg)
    kept = slice(None)
    if cycle:
        frames, kept = cycle.middle(frames, performance.start)
    nearest = np.rint(frames).astype(int)
    contacts = Contacts(contacts.planted[nearest], contacts.dragged[nearest])
    timed = flight.resampled(performance, frames)
    stage["read"](0.7)
    planned = goals.plan(timed, contacts, solver.anatomy)
    stage["read"](1.0)

    rough = solver.track(planned, stage["track"])
    rough = filtered(rough, FILTER_FRAMES)
    if cycle:
        frames, dragged = frames[kept][:-1], contacts.dragged[kept][:-1]
        motion = facing_forward(close(rough[kept], dragged, solver))
    else:
        dragged = contacts.dragged
        motion = settle(rough, dragged, solver, stage["settle"])

    def judge(motion: Motion, frames: Array, on_progress: OnProgress | None = None) -> MotionReport:
        likeness = measure_likeness(motion, flight.resampled(performance, frames), solver)
        return inspect(motion, rig, likeness=likeness, on_progress=on_progress)

    if ease:
        faults = judge(motion, frames).faults()

        def no_worse(eased: Motion, shown: Array) -> bool:
            return set(judge(eased, signals.sample(frames, shown)).faults()) <= set(faults)

        motion, shown = ease_motion(motion, dragged, rig, solver, no_worse, stage["ease"])
        frames = signals.sample(frames, shown)

    report = judge(motion, frames, stage["report"])
    seconds = performance.start + frames / FPS
    if cycle:
        seconds = (seconds - seconds[0]) * cycle.seconds * FPS / cycle.period
    stage["report"](1.0)
    return Retargeted(motion, report, seconds)
