"""Stand keyed animation on the floor: find its footsteps, give it its travel, and pin its feet."""

from dataclasses import replace

import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion import footsteps, signals
from gaitwright.motion.anatomy import FORWARD, UP, Anatomy
from gaitwright.motion.cycles import STRIDE_SECONDS
from gaitwright.motion.footsteps import Feet
from gaitwright.motion.goals import FOOT_NOISE
from gaitwright.motion.ik import Solver
from gaitwright.motion.pressure import shift_to_balance
from gaitwright.motion.progress import OnProgress
from gaitwright.motion.quality import MotionReport, inspect
from gaitwright.motion.refitting import feet_of, legs_on, lifted, stand_on, unrolled
from gaitwright.motion.settle import filtered, settle
from gaitwright.rigging.model import rig_figure

# Metres and seconds, for legs of the standard length.
_NEAR_FLOOR = 0.008
_LEAP = 0.06  # both feet higher than this are meant to be in the air
_SLOWEST_BELT = 0.05
_STILL = 0.15
_HANDOVER = 5  # frames on both feet that a walk needs to pass its weight on
_SOFTNESS = 0.6  # of a foot's speed is taken away as it lifts and lands
_LONGEST_SEAM = 4  # frames: one at 12 a second
_FOOT_FAULTS = {"sinking", "foot_slip", "floating"}


def plant(
    motion: Motion, rig: Rig, on_progress: OnProgress | None = None
) -> tuple[Motion, MotionReport]:
    """The nearest clean motion. One that is clean already comes back as it is."""
    figure = rig_figure(rig)
    motion = closed(motion, figure)
    report = inspect(motion, rig, on_progress=on_progress)
    if report.clean:
        return motion, report
    solver, whole = Solver(Anatomy(figure), rig), unrolled(motion)
    if _FOOT_FAULTS.isdisjoint(report.faults()):
        dragged = footsteps.drags(motion, figure.soles(*figure.play(motion)), figure.scale)
        planted = settle(motion, dragged, solver, on_progress)
    else:
        planted = _find_footing(whole, motion, solver, on_progress)
    return planted, inspect(planted, rig, on_progress=on_progress)


def closed(motion: Motion, figure: Figure) -> Motion:
    """One cycle whose legs end at or just before their first pose, as a loop."""
    landings = (np.diff(motion.contacts.astype(int), axis=0) == 1).sum(axis=0)
    lone = landings.max() <= 1 and not motion.contacts.all(axis=0).any()
    if motion.loop or not lone or not STRIDE_SECONDS[0] <= motion.seconds <= STRIDE_SECONDS[1]:
        return motion
    legs = motion.joint_pos[:, [j for side in SIDES for j in figure.limb_joints(side, LEG)]]
    step = np.median(np.linalg.norm(np.diff(legs, axis=0), axis=1))
    gap = np.linalg.norm(legs[-1] - legs[0])
    if gap >= _LONGEST_SEAM * step:
        return motion
    angles = np.unwrap(quaternions.to_euler(motion.root_quat), axis=0)
    poses = np.column_stack([motion.root_pos, angles, motion.joint_pos])
    lacking = np.arange(1, round(gap / step) + 1)[:, None]
    poses = np.concatenate([poses, poses[-1] + lacking * (poses[-1] - poses[-2])])
    # What the two ends still differ by is spread over the cycle; its travel stays.
    poses[:, 2:] -= np.linspace(-0.5, 0.5, len(poses))[:, None] * (poses[-1] - poses[0])[2:]
    contacts = motion.contacts[np.arange(len(poses) - 1).clip(max=len(motion) - 1)]
    root_pos, angles, joint_pos = np.split(poses[:-1], [3, 6], axis=1)
    root_quat = quaternions.from_euler(angles)
    return Motion(motion.joint_names, root_pos, root_quat, joint_pos, contacts, loop=True)


def _find_footing(
    whole: Motion, motion: Motion, solver: Solver, on_progress: OnProgress | None
) -> Motion:
    anatomy, figure, frames = solver.anatomy, solver.anatomy.figure, len(motion)
    feet = feet_of(whole, anatomy)
    soles = feet.soles()
    heights = footwork.foot_heights(soles)
    lowest = heights.min(axis=1)
    level = np.quantile(lowest, 0.1)
    flying = _flights((lowest - level) / figure.scale, whole.root_pos[:, 2])
    floor = signals.bridge(lowest, ~flying, bend=0)
    heights -= floor[:, None]

    # Of two feet on the floor, the one that goes backward is the one that pushes.
    corner = soles[..., 2].argmin(axis=2)[..., None, None]
    slides = np.take_along_axis(np.gradient(soles, axis=0), corner, axis=2)[:, :, 0]
    slides *= FPS * (1 - UP)
    facing = quaternions.rotate(quaternions.from_yaw(whole.heading), FORWARD)
    ahead = (slides * facing[:, None]).sum(axis=-1)
    bearing = (heights + 0.01 * ahead).argmin(axis=1)[:, None] == np.arange(2)
    velocity = _missing_travel(whole, frames, slides[bearing], ~flying, figure)
    pace = np.linalg.norm(velocity + np.gradient(whole.root_pos, axis=0) * FPS * (1 - UP), axis=1)
    still = np.maximum(_STILL * figure.scale, 0.8 * signals.gaussian(pace, FPS / 5))
    slow = np.linalg.norm(slides + velocity[:, None], axis=-1) < still[:, None]
    near = heights < _NEAR_FLOOR * figure.scale
    planted = _steady((bearing | (near & slow)) & ~flying[:, None])

    travel = (np.cumsum(velocity, axis=0) - velocity[0]) / FPS
    # Feet that float bring the body down. Feet that sink bend the knees, as in a crouch.
    drop = np.maximum(signals.gaussian(floor, FPS / 5), 0) + min(level + _LEAP * figure.scale, 0)
    moved = replace(whole, root_pos=whole.root_pos + travel - drop[:, None] * UP)
    feet = replace(feet, pos=feet.pos + travel[:, None], planted=planted)
    feet = lifted(replace(feet, dragged=feet.dragged & ~planted), heights)
    feet = footsteps.hold_still(_bearing_weight(feet) if velocity.any() else feet, FOOT_NOISE)
    if velocity.any() and len(whole) > frames and not flying.any():
        moved = _balanced(moved, footsteps.widen(feet, whole.heading), frames, anatomy)
    stood = stand_on(moved, feet, frames, solver, on_progress)
    # Keys leave corners, which no motor can follow.
    dragged = footsteps.drags(stood, figure.soles(*figure.play(stood)), figure.scale)
    return settle(filtered(stood, 0.9), dragged, solver, on_progress)


def _flights(clearance: Array, hips: Array) -> Array:
    """(T,) where both feet are meant to be in the air: high up, or under hips that fall freely."""
    fall = -np.gradient(np.gradient(hips)) * FPS**2
    flying = signals.lasting(clearance > _NEAR_FLOOR, 2)
    for start, end in footwork.spans(flying):
        leaps = end - start > 2 and clearance[start:end].max() > _LEAP
        flying[start:end] = leaps or fall[start:end].mean() > GRAVITY / 3
    return flying


def _missing_travel(
    whole: Motion, frames: int, slides: Array, known: Array, figure: Figure
) -> Array:
    """(T, 3) the velocity that a walk on the spot lacks; zero for one that goes its own way."""
    belt = signals.bridge(slides, known, bend=0)
    if len(whole) > frames:
        belt[:] = belt[frames : 2 * frames].mean(axis=0)
    else:
        belt = signals.gaussian(belt, FPS / 2)
    speed = np.linalg.norm(belt, axis=1).mean()
    own = np.linalg.norm(np.ptp(whole.root_pos[:, :2], axis=0)) / whole.seconds
    return -belt * (speed > max(_SLOWEST_BELT * figure.scale, 2 * own))


def _steady(planted: Array) -> Array:
    """Without flickers."""
    return np.stack([~signals.lasting(~signals.lasting(foot, 3), 4) for foot in planted.T], axis=1)


def _bearing_weight(feet: Feet) -> Feet:
    """Steps that a body can take: with time on both feet, soft landings, and flat soles.

    A foot that was keyed to leave as the other lands waits, and then makes the same step quicker.
    """
    pos, angles, planted = feet.pos.copy(), feet.angles.copy(), feet.planted.copy()
    for foot in range(2):
        shown = np.arange(len(planted), dtype=float)
        for start, end in footwork.spans(~feet.planted[:, foot]):
            if start > 0 and end < len(planted):
                other = feet.planted[max(start - _HANDOVER, 0) : start, 1 - foot]
                walks = feet.planted[start : start + 2, 1 - foot].any()
                wait = walks * min(_HANDOVER - other.sum(), (end - start) // 3)
                share = (
                    np.arange(1 - wait, end - start - wait + 1) / (end - start - wait + 1)
                ).clip(0)
                share -= _SOFTNESS * np.sin(2 * np.pi * share) / (2 * np.pi)
                shown[start:end] = start - 1 + share * (end - start + 1)
                planted[start : start + wait, foot] = True
        pos[:, foot] = signals.sample(pos[:, foot], shown)
        angles[:, foot] = signals.sample(angles[:, foot], shown)
    heights = footwork.foot_heights(replace(feet, pos=pos, angles=angles).soles())
    # An ankle cannot hold the whole weight on the heel or the toes.
    alone = planted & ~planted[:, ::-1]
    for foot in range(2):
        known = alone[:, foot] | ~signals.dilate(planted[:, foot], 2)
        angles[:, foot, 2] -= signals.bridge(angles[:, foot, 2] * alone[:, foot], known)
    return lifted(replace(feet, pos=pos, angles=angles, planted=planted), heights)


def _balanced(whole: Motion, feet: Feet, frames: int, anatomy: Anatomy) -> Motion:
    """An `unrolled` walk with its weight carried over the feet, which keys seldom get right."""
    figure, own = anatomy.figure, slice(frames, 2 * frames)
    stride = whole.root_pos[2 * frames] - whole.root_pos[frames]
    travel = np.arange(len(whole))[:, None] / frames * stride
    load = signals.gaussian(feet.planted.astype(float), 2.0) + 1e-6
    pressure = np.einsum("tf,tfx->tx", load, feet.soles().mean(axis=2)) / load.sum(axis=1)[:, None]
    for _ in range(3):
        legs = legs_on(whole, feet, anatomy)
        pos, quat = figure.poses(whole.root_pos - travel, whole.root_quat, legs)
        shift = shift_to_balance(figure, pos[own], quat[own], (pressure - travel)[own, :2], FPS)
        whole = replace(whole, root_pos=whole.root_pos + np.tile(shift, (3, 1)))
    return whole
