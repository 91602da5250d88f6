"""Ease a motion where it asks too much of the motors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion import footsteps, signals
from gaitwright.motion.anatomy import FORWARD, UP
from gaitwright.motion.edit import warped
from gaitwright.motion.goals import overreach, own_goals
from gaitwright.motion.ik import Solver
from gaitwright.motion.progress import OnProgress, stages
from gaitwright.motion.quality import motor_load
from gaitwright.motion.settle import across_seam, blend, filtered, settle
from gaitwright.motion.torque import off_balance

ROUNDS = 14
_DOUBLE_SUPPORT = 10  # frames
# What one round takes off.
_TEMPO = 0.03
_FLIGHT_TIME = 0.12
_STRIDE = 0.035
_FOOT_ROLL = 0.4
_CROUCH = 0.05


def ease_motion(
    motion: Motion,
    dragged: Array,
    rig: Rig,
    solver: Solver,
    acceptable: Callable[[Motion, Array], bool],
    on_progress: OnProgress,
) -> tuple[Motion, Array]:
    """The eased motion, and the fractional frame of `motion` that each of its frames shows.

    Round by round, the stretches around an overload get smoother, slower and better balanced,
    with shorter steps, flatter feet and lower jumps. Of the rounds whose motion and frames are
    `acceptable`, the one with the least overload wins.
    """
    frames = np.arange(len(motion), dtype=float)
    load = _load(motion, dragged, rig)
    best, least = (motion, frames), _excess(load)
    for report in stages(on_progress, **{str(each): 1.0 for each in range(ROUNDS)}).values():
        if least == 0:
            break
        # A loop is eased evenly, so that it keeps its rhythm.
        overloaded = np.any(load > 1, axis=1) | motion.loop
        share = signals.gaussian(signals.dilate(overloaded, 40), 12)
        flying = ~np.any(motion.contacts | dragged, axis=1)
        rate = 1 + share * np.where(flying, _FLIGHT_TIME, -_TEMPO)
        motion, dragged, shown = warped(motion, dragged, rate)
        frames, share = (np.interp(shown, np.arange(len(rate)), each) for each in (frames, share))
        motion = _unhurried(motion, dragged, share)
        stage = stages(report, calm=1, settle=1)
        motion = _calmed(motion, dragged, share, rig, solver, stage["calm"])
        motion = settle(
            blend(motion, filtered(motion, 1.2), share), dragged, solver, stage["settle"]
        )
        load = _load(motion, dragged, rig)
        if _excess(load) < least and acceptable(motion, frames):
            best, least = (motion, frames), _excess(load)
    return best


def _excess(load: Array) -> float:
    return float(np.maximum(load - 1, 0).sum() / len(load))


def _load(motion: Motion, dragged: Array, rig: Rig) -> Array:
    if not motion.loop:
        return motor_load(motion, rig, dragged)
    return np.split(motor_load(motion.tiled(3), rig, np.tile(dragged, (3, 1))), 3)[1]


def _unhurried(motion: Motion, dragged: Array, share: Array) -> Motion:
    """Where a walk changes feet in a moment, the rear foot stays down one frame longer."""
    cycles = 3 if motion.loop else 1
    planted = np.tile(motion.contacts, (cycles, 1))
    long_enough = signals.lasting(np.all(planted, axis=1), _DOUBLE_SUPPORT)
    stays = planted[:-1] & planted[1:, ::-1] & ~long_enough[:-1, None]
    stays = np.split(np.pad(stays, ((1, 0), (0, 0))), cycles)[cycles // 2]
    return replace(motion, contacts=motion.contacts | (stays & ~dragged & (share > 0.5)[:, None]))


def _calmed(
    motion: Motion, dragged: Array, share: Array, rig: Rig, solver: Solver, on_progress: OnProgress
) -> Motion:
    if motion.loop:
        thrice = np.tile(dragged, (3, 1)), np.tile(share, 3)
        return across_seam(
            motion, lambda cycles: _calmed(cycles, *thrice, rig, solver, on_progress)
        )
    anatomy = solver.anatomy
    goals = own_goals(motion, dragged, anatomy)
    hips, feet = goals.vectors["hips"], goals.feet

    # Moving the body against the centre of pressure's error brings it back under the soles.
    time_constant = FPS * np.sqrt(anatomy.figure.stance_height / GRAVITY)
    # The weight should be off a foot before it lifts, and come onto it only after it lands.
    steady = ~signals.dilate(~feet.planted, 3)
    bearing = np.where(steady.any(axis=1, keepdims=True), steady, feet.planted)
    error = off_balance(motion, rig, bearing)
    shift = -share[:, None] * signals.pendulum(error, time_constant)
    crouch = np.maximum(anatomy.standing["hips"][2] - hips[:, 2], 0)
    shift += (_CROUCH * share * signals.gaussian(crouch, 3))[:, None] * UP

    facing = quaternions.rotate(quaternions.from_yaw(signals.gaussian(motion.heading, 22)), FORWARD)
    shorter = _STRIDE * share[:, None, None] * facing[:, :, None] * facing[:, None]
    steps = np.diff(hips, axis=0, prepend=hips[:1]) * (1 - UP)
    # A shorter flight also covers less ground.
    cut_short = (
        steps
        * (share * ~np.any(feet.grounded, axis=1) * (1 - (1 - _TEMPO) / (1 + _FLIGHT_TIME)))[
            :, None
        ]
    )
    lost = np.cumsum(steps[:, None] @ shorter + cut_short[:, None], axis=0)
    angles = feet.angles.copy()
    angles[..., 2] *= 1 - _FOOT_ROLL * share[:, None]
    feet = replace(feet, pos=feet.pos - lost - (feet.pos - hips[:, None]) @ shorter, angles=angles)
    feet = footsteps.pin(feet)
    shift -= lost[:, 0]
    forward, up = goals.vectors["pelvis_forward"], goals.vectors["pelvis_up"]
    pelvis = quaternions.from_matrix(np.stack([forward, np.cross(up, forward), up], axis=-1))
    shift -= overreach(hips + shift, pelvis, feet, anatomy)[:, None] * UP

    near = replace(motion, root_pos=motion.root_pos + shift)
    goals = replace(goals, vectors=goals.vectors | {"hips": hips + shift}, feet=feet)
    return solver.correct(near, goals, on_progress)
