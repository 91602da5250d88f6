"""Stand keyed animation on the floor: find its footsteps, give it its travel, and pin its feet."""

from dataclasses import replace

import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import footsteps, signals
from gaitwright.motion.anatomy import FORWARD, UP, Anatomy
from gaitwright.motion.cycles import STRIDE_SECONDS
from gaitwright.motion.footsteps import Feet
from gaitwright.motion.goals import FOOT_NOISE, overreach, own_goals
from gaitwright.motion.ik import Solver
from gaitwright.motion.legs import place_feet
from gaitwright.motion.pressure import shift_to_balance
from gaitwright.motion.progress import OnProgress
from gaitwright.motion.quality import MotionReport, inspect
from gaitwright.motion.settle import filtered, one_cycle_back, settle
from gaitwright.rigging.model import rig_figure

# Metres and seconds, for legs of the standard length.
_NEAR_FLOOR = 0.02
_LEAP = 0.06  # both feet higher than this are meant to be in the air
_SLOWEST_BELT = 0.05
_STILL = 0.15
_HANDOVER = 5  # frames on both feet that a walk needs to pass its weight on
_LONGEST_SEAM = 4  # frames: one at 12 a second
_FOOT_FAULTS = {"sinking", "foot_slip", "floating"}


def plant(
    motion: Motion, rig: Rig, on_progress: OnProgress | None = None
) -> tuple[Motion, MotionReport]:
    """The nearest clean motion. One that is clean already comes back as it is."""
    figure = rig_figure(rig)
    motion = _closed(motion)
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


def unrolled(motion: Motion) -> Motion:
    """A loop between two more of itself, so that filters see across its seam."""
    if not motion.loop and len(motion) > 2:
        return motion
    return replace(replace(motion, loop=True).tiled(3), loop=False)


def rolled_up(whole: Motion, frames: int) -> Motion:
    """The inverse of `unrolled`, for a motion of so many `frames` that was changed meanwhile."""
    if len(whole) == frames:
        return whole
    first, second = frames, 2 * frames
    turn = whole.heading[second] - whole.heading[first]
    turned = quaternions.rotate(quaternions.from_yaw(turn), whole.root_pos[first])
    return one_cycle_back(whole[first:second], turn, (whole.root_pos[second] - turned) * (1 - UP))


def feet_of(whole: Motion, anatomy: Anatomy) -> Feet:
    figure = anatomy.figure
    dragged = footsteps.drags(whole, figure.soles(*figure.play(whole)), figure.scale)
    return own_goals(whole, dragged, anatomy).feet


def lifted(feet: Feet, heights: Array) -> Feet:
    """With each sole's lowest point at its (T, 2) height."""
    rise = heights - footwork.foot_heights(feet.soles())
    return replace(feet, pos=feet.pos + rise[..., None] * UP)


def stand_on(
    whole: Motion,
    feet: Feet,
    frames: int,
    solver: Solver,
    on_progress: OnProgress | None = None,
) -> Motion:
    """A clean motion of `frames` from the `unrolled` one, with its legs on these feet, pinned."""
    anatomy, figure = solver.anatomy, solver.anatomy.figure
    feet = footsteps.widen(feet, signals.gaussian(whole.heading, FPS / 2, keep_trend=True))
    pos, quat = figure.play(whole)
    pelvis = figure.parts["pelvis"]
    upright = figure.play(figure.standing())[1][0, pelvis]
    turned = quaternions.multiply(quat[:, pelvis], quaternions.inverse(upright))
    hips = anatomy.measure(pos, quat)[:, anatomy.names.index("hips")]
    root_pos = whole.root_pos - overreach(hips, turned, feet, anatomy)[:, None] * UP
    placed = replace(whole, root_pos=root_pos, contacts=feet.planted)
    placed = replace(placed, joint_pos=_legs_on(placed, feet, anatomy))
    dragged = feet.dragged[frames : 2 * frames] if len(whole) > frames else feet.dragged
    return settle(rolled_up(placed, frames), dragged, solver, on_progress)


def _legs_on(whole: Motion, feet: Feet, anatomy: Anatomy) -> Array:
    turns = quaternions.multiply(feet.rotations(), anatomy.foot_rest)
    pose = whole.root_pos, whole.root_quat, whole.joint_pos
    return place_feet(anatomy.figure, *pose, feet.pos, turns)


def _closed(motion: Motion) -> Motion:
    """A single cycle whose last key is the one before its first, as a loop."""
    if motion.loop or not STRIDE_SECONDS[0] <= motion.seconds <= STRIDE_SECONDS[1]:
        return motion
    steps = np.linalg.norm(np.diff(motion.joint_pos, axis=0), axis=1)
    gap = np.linalg.norm(motion.joint_pos[-1] - motion.joint_pos[0])
    landings = (np.diff(motion.contacts.astype(int), axis=0) == 1).sum(axis=0)
    drift = np.linalg.norm(motion.root_pos[-1] - motion.root_pos[0])
    if not 0 < gap < _LONGEST_SEAM * np.median(steps) or landings.max() > 1 or drift > _LEAP:
        return motion
    count = max(round(gap / np.median(steps)), 1)
    share = np.arange(1, count)[:, None] / count

    def bridged(values: Array) -> Array:
        return np.concatenate([values, values[-1] + share * (values[0] - values[-1])])

    return Motion(
        motion.joint_names,
        bridged(motion.root_pos),
        quaternions.normalise(bridged(quaternions.continuous(motion.root_quat))),
        bridged(motion.joint_pos),
        bridged(motion.contacts.astype(float)) > 0.5,
        loop=True,
    )


def _find_footing(
    whole: Motion, motion: Motion, solver: Solver, on_progress: OnProgress | None
) -> Motion:
    anatomy, figure, frames = solver.anatomy, solver.anatomy.figure, len(motion)
    feet = feet_of(whole, anatomy)
    soles = feet.soles()
    heights = footwork.foot_heights(soles)
    lowest = heights.min(axis=1)
    level = np.quantile(lowest, 0.1)
    flying = signals.lasting(lowest > level + _LEAP * figure.scale, 3)
    # The whole arc belongs to a leap, down to where the feet come near the floor.
    for start, end in footwork.spans(lowest > level + _NEAR_FLOOR * figure.scale / 2):
        flying[start:end] = flying[start:end].any()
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
    planted = _steady((bearing | (near & slow)) & ~flying[:, None], flying)

    travel = (np.cumsum(velocity, axis=0) - velocity[0]) / FPS
    # Feet that float bring the body down. Feet that sink bend the knees, as in a crouch.
    drop = np.maximum(signals.gaussian(floor, FPS / 5), 0) + min(level + _LEAP * figure.scale, 0)
    moved = replace(whole, root_pos=whole.root_pos + travel - drop[:, None] * UP, contacts=planted)
    feet = replace(feet, pos=feet.pos + travel[:, None], planted=planted)
    feet = lifted(replace(feet, dragged=feet.dragged & ~planted), heights)
    feet = footsteps.hold_still(feet, FOOT_NOISE)
    if velocity.any() and len(whole) > frames and not flying.any():
        moved = _balanced(moved, footsteps.widen(feet, whole.heading), frames, anatomy)
    stood = stand_on(moved, feet, frames, solver, on_progress)
    # Keys leave corners, which no motor can follow.
    dragged = footsteps.drags(stood, figure.soles(*figure.play(stood)), figure.scale)
    return settle(filtered(stood, 0.9), dragged, solver, on_progress)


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


def _steady(planted: Array, flying: Array) -> Array:
    """Without flickers, and with time on both feet wherever the weight passes between them."""
    planted = np.stack([signals.lasting(foot, 3) for foot in planted.T], axis=1)
    planted = np.stack([~signals.lasting(~foot, 4) for foot in planted.T], axis=1)
    for foot in range(2):
        for start, end in footwork.spans(~planted[:, foot]):
            if start and not flying[start:end].any():
                together = planted[max(start - _HANDOVER, 0) : start, 1 - foot].sum()
                planted[start : start + min(_HANDOVER - together, (end - start) // 3), foot] = True
    return planted


def _balanced(whole: Motion, feet: Feet, frames: int, anatomy: Anatomy) -> Motion:
    """An `unrolled` walk with its weight carried over the feet, which keys seldom get right."""
    figure, own = anatomy.figure, slice(frames, 2 * frames)
    stride = whole.root_pos[2 * frames] - whole.root_pos[frames]
    travel = np.arange(len(whole))[:, None] / frames * stride
    load = signals.gaussian(feet.planted.astype(float), 2.0) + 1e-6
    pressure = np.einsum("tf,tfx->tx", load, feet.soles().mean(axis=2)) / load.sum(axis=1)[:, None]
    for _ in range(3):
        legs = _legs_on(whole, feet, anatomy)
        pos, quat = figure.poses(whole.root_pos - travel, whole.root_quat, legs)
        shift = shift_to_balance(figure, pos[own], quat[own], (pressure - travel)[own, :2], FPS)
        whole = replace(whole, root_pos=whole.root_pos + np.tile(shift, (3, 1)))
    return whole
