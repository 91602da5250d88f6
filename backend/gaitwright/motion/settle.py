"""The last step of retargeting and of every edit: filter, then make the result clean again."""

from collections.abc import Callable
from dataclasses import replace
from math import radians

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion
from gaitwright.motion import footsteps, signals
from gaitwright.motion.flight import ballistic_shift
from gaitwright.motion.goals import own_goals
from gaitwright.motion.ik import Solver
from gaitwright.motion.progress import OnProgress

_RUN_UP = 15  # frames
_FILTER_NOISE = footsteps.Noise(radians(1.5), radians(5), (radians(-3), radians(3)))


def filtered(motion: Motion, sigma: float) -> Motion:
    if motion.loop:
        return across_seam(motion, lambda cycles: filtered(cycles, sigma))
    return replace(
        motion,
        root_pos=signals.gaussian(motion.root_pos, sigma, keep_trend=True),
        root_quat=signals.gaussian_rotations(motion.root_quat, sigma),
        joint_pos=signals.gaussian(motion.joint_pos, sigma, keep_trend=True),
    )


def at_origin(motion: Motion) -> Motion:
    """Shifted to start over the origin."""
    return motion.moved(0.0, -motion.root_pos[0] * np.array([1.0, 1.0, 0.0]))


def blend(motion: Motion, other: Motion, share: Array) -> Motion:
    """Each frame moved toward that of a nearby `other` by its `share`."""

    def mix(own: Array, others: Array) -> Array:
        return own + share[:, None] * (others - own)

    sign = np.sign((motion.root_quat * other.root_quat).sum(axis=1, keepdims=True))
    return replace(
        motion,
        root_pos=mix(motion.root_pos, other.root_pos),
        root_quat=quaternions.normalise(mix(motion.root_quat, sign * other.root_quat)),
        joint_pos=mix(motion.joint_pos, other.joint_pos),
    )


def one_cycle_back(cycle: Motion, turn: float, offset: Array) -> Motion:
    """The second cycle of a tiled loop, as a loop in the place of the first."""
    return replace(cycle.moved(0.0, -offset).moved(-turn, np.zeros(3)), loop=True)


def across_seam(loop: Motion, change: Callable[[Motion], Motion]) -> Motion:
    """Change the middle of three cycles, which has its own end before it and its start after."""
    thrice = change(replace(loop.tiled(3), loop=False))
    return one_cycle_back(thrice[len(loop) : 2 * len(loop)], *loop.cycle_travel())


def settle(
    motion: Motion, dragged: Array, solver: Solver, on_progress: OnProgress | None = None
) -> Motion:
    """The nearest motion with pinned feet and true flight that breaks no limit."""
    anatomy, figure, frames = solver.anatomy, solver.anatomy.figure, len(motion)
    near = motion
    if motion.loop:
        near, dragged = replace(motion.tiled(3), loop=False), np.tile(dragged, (3, 1))
    flying = ~np.any(near.contacts | dragged, axis=1)
    if flying.any():
        shift = ballistic_shift(figure.centre_of_mass(*figure.play(near)), flying)
        near = replace(near, root_pos=near.root_pos + shift)
    goals = own_goals(near, dragged, anatomy)
    goals = replace(goals, feet=footsteps.pin(footsteps.hold_still(goals.feet, _FILTER_NOISE)))
    if not motion.loop:
        return solver.correct(near, goals, on_progress)
    # Footsteps need the whole cycles on either side, but the solver only a run-up.
    margin = min(_RUN_UP, frames)
    middle = slice(frames - margin, 2 * frames + margin)
    cycle = solver.correct(near[middle], goals[middle], on_progress)[margin : margin + frames]
    return one_cycle_back(cycle, *motion.cycle_travel())
