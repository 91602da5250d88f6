"""Ease a motion where it asks too much of the motors."""

from dataclasses import replace

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP
from gaitwright.motion.edit import warped
from gaitwright.motion.ik import Solver
from gaitwright.motion.legs import place_feet
from gaitwright.motion.progress import OnProgress, stages
from gaitwright.motion.quality import motor_load
from gaitwright.motion.settle import blend, filtered, settle

ROUNDS = 10
_SLOWER = 0.07  # of the tempo, each round
_SHORTER_FLIGHT = 0.12
_CALMER = 0.08  # of the way to the stance, each round


def ease_motion(
    motion: Motion, dragged: Array, rig: Rig, solver: Solver, on_progress: OnProgress
) -> tuple[Motion, Array]:
    """The eased motion, and the fractional frame of `motion` that each of its frames shows.

    Round by round, the stretches around an overload get smoother, slower and nearer to the
    stance, and their jumps lower. The round with the least overload is returned.
    """
    frames = np.arange(len(motion), dtype=float)
    load = _load(motion, dragged, rig)
    best, least = (motion, frames), _excess(load)
    for report in stages(on_progress, **{str(each): 1.0 for each in range(ROUNDS)}).values():
        if least == 0:
            break
        share = _around(motion, load.max(axis=1) > 1)
        motion = _calmed(motion, share, solver)
        flying = ~(motion.contacts | dragged).any(axis=1)
        rate = 1 + share * np.where(flying, _SHORTER_FLIGHT, -_SLOWER)
        motion, dragged, shown = warped(motion, dragged, rate)
        frames = np.interp(shown, np.arange(len(frames)), frames)
        motion = settle(motion, dragged, solver, report)
        load = _load(motion, dragged, rig)
        if _excess(load) < least:
            best, least = (motion, frames), _excess(load)
    return best


def _excess(load: Array) -> float:
    return float(np.maximum(load - 1, 0).sum() / len(load))


def _load(motion: Motion, dragged: Array, rig: Rig) -> Array:
    if not motion.loop:
        return motor_load(motion, rig, dragged)
    return np.split(motor_load(motion.tiled(3), rig, np.tile(dragged, (3, 1))), 3)[1]


def _around(motion: Motion, overloaded: Array) -> Array:
    """(T,) from 0 to 1. A loop is eased evenly, so that it keeps its rhythm."""
    if motion.loop:
        return np.ones(len(motion))
    return signals.gaussian(signals.dilate(overloaded, 25), 10)


def _calmed(motion: Motion, share: Array, solver: Solver) -> Motion:
    """Smoother, and less deep in the crouches that overload a motor even at rest."""
    figure = solver.anatomy.figure
    motion = blend(motion, filtered(motion, 1.5), share)
    step = _CALMER * share
    calm = replace(
        motion, joint_pos=motion.joint_pos + step[:, None] * (figure.stance - motion.joint_pos)
    )
    # The feet stay where they were: the body rises by what the legs have straightened.
    (before, quat), (after, _) = figure.play(motion), figure.play(calm)
    reach = before[:, figure.feet, 2].min(axis=1) - after[:, figure.feet, 2].min(axis=1)
    root_pos = motion.root_pos + signals.gaussian(reach, 5)[:, None] * UP
    joint_pos = place_feet(
        figure,
        root_pos,
        motion.root_quat,
        calm.joint_pos,
        before[:, figure.feet],
        quat[:, figure.feet],
    )
    return replace(motion, root_pos=root_pos, joint_pos=joint_pos)
