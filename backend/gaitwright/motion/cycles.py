"""Find the most typical stride of a take, and close it into a loop."""

from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import TOUCH_HEIGHT, foot_heights
from gaitwright.core.motion import FPS, Motion, concatenate
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.anatomy import Anatomy
from gaitwright.motion.footsteps import drags
from gaitwright.motion.ik import Solver
from gaitwright.motion.settle import at_origin, blend, filtered, one_cycle_back, settle

STRIDE_SECONDS = (0.3, 5.0)
STRAIGHT_TURN = 0.25  # radians a stride; less than this is taken out
STRAIGHT_CRAB = 0.15  # radians between where it faces and where it goes; the same
_PHASES = 16
_SEAM_FRAMES = 4
_CURVE_COST = 0.1  # radians of untypical pose that are better than a curved stride
_LEVEL = np.array([1.0, 1.0, 0.0])


def best_cycle(motion: Motion, figure: Figure, *, rig: Rig | None = None) -> Motion:
    """One stride from a left touchdown, as a loop that starts at the origin and faces +X.

    Give the `rig` to have its shells kept apart while the loop is closed.
    """
    figure.check(motion)
    if motion.loop:
        return motion
    strides = _strides(motion.contacts)
    if not len(strides):
        raise MotionError(
            "This motion has no whole stride, in which each foot lifts and lands once. "
            "Use a longer part of the clip, or a clip of a walk or run."
        )
    soles = figure.soles(*figure.play(motion))
    start, end = _most_typical(motion, figure, strides, foot_heights(soles))
    dragged = drags(motion, soles, figure.scale)[start:end]
    loop = close(motion[start : end + 1], dragged, Solver(Anatomy(figure), rig))
    left = loop.contacts[:, 0]
    touchdown = int(np.argmax(left & ~np.roll(left, 1)))
    return facing_forward(replace(loop.tiled(2)[touchdown : touchdown + len(loop)], loop=True))


def stride_frames(motion: Motion) -> int:
    """The median length of its strides; a second if it has none."""
    strides = _strides(np.tile(motion.contacts, (3 if motion.loop else 1, 1)))
    return round(np.median(np.diff(strides))) if len(strides) else min(FPS, len(motion))


def close(cycle: Motion, dragged: Array, solver: Solver) -> Motion:
    """A clean loop from a motion whose last frame is nearly its first again."""
    frames = len(cycle) - 1
    ramp = np.linspace(0, 1, frames + 1)[:, None]
    # Both ends give way by half, so that no pose strays far from the take.
    bend = cycle.joint_pos[-1] - cycle.joint_pos[0]
    angles = np.column_stack([quaternions.to_euler(cycle.root_quat)[:, :2], cycle.heading])
    mismatch = angles[-1] - angles[0]
    turn = mismatch[2] if abs(mismatch[2]) > STRAIGHT_TURN else 0.0
    mismatch[2] -= turn
    unbend = quaternions.from_yaw(-mismatch[2] * ramp[1:, 0])
    steps = quaternions.rotate(unbend, np.diff(cycle.root_pos, axis=0))
    steps[:, 2] -= steps[:, 2].mean()
    if not turn:
        facing = np.mean(angles[:, 2] - ramp[:, 0] * mismatch[2])
        steps = quaternions.rotate(quaternions.from_yaw(-_crab(steps.sum(axis=0), facing)), steps)
    root_pos = np.cumsum([cycle.root_pos[0], *steps], axis=0)
    parts = [
        Motion(
            cycle.joint_names,
            root_pos,
            quaternions.from_euler(angles - (ramp - 0.5 * _LEVEL) * mismatch),
            cycle.joint_pos - (ramp - 0.5) * bend,
            cycle.contacts,
        )[:frames]
    ]
    offset = (root_pos[-1] - quaternions.rotate(quaternions.from_yaw(turn), root_pos[0])) * _LEVEL
    for _ in range(2):
        parts.append(parts[-1].moved(turn, offset))
    cycles = concatenate(parts)
    # The poses now meet at the seam, but the speeds do not: filter there, and nowhere else.
    from_seam = signals.frames_to(np.arange(len(cycles)) % frames == 0)
    share = 1 - signals.smoothstep(from_seam / (2 * _SEAM_FRAMES))
    cycles = blend(cycles, filtered(cycles, _SEAM_FRAMES / 2), share)
    loop = settle(one_cycle_back(cycles[frames : 2 * frames], turn, offset), dragged, solver)
    # Pinning the feet again leaves small kinks, which would come back with every stride.
    return settle(filtered(loop, 0.9), dragged, solver)


def _crab(travel: Array, facing: float) -> float:
    """By how much a stride just misses going straight forward, backward or sideways."""
    off = (np.arctan2(travel[1], travel[0]) - facing + np.pi / 4) % (np.pi / 2) - np.pi / 4
    return float(off) if abs(off) < STRAIGHT_CRAB else 0.0


def facing_forward(loop: Motion) -> Motion:
    """A loop that starts over the origin and on average faces +X, less what it turns."""
    turned = loop.cycle_travel()[0] * np.arange(len(loop)) / len(loop)
    return at_origin(loop).moved(-np.mean(loop.heading - turned), np.zeros(3))


def _strides(contacts: Array) -> Array:
    """(N, 2) frames from one lift or landing to the same again, with one step of each foot."""
    changes = np.diff(contacts.astype(int), axis=0, prepend=contacts[:1])
    landings = np.cumsum(changes == 1, axis=0)
    pairs = []
    for foot in range(2):
        for change in (1, -1):
            events = np.flatnonzero(changes[:, foot] == change)
            pairs.append(np.column_stack([events[:-1], events[1:]]))
    strides = np.concatenate(pairs)
    start, end = strides.T
    shortest, longest = np.array(STRIDE_SECONDS) * FPS
    whole = (landings[end] - landings[start] == 1).all(axis=1)
    whole &= (contacts[start] == contacts[end]).all(axis=1)
    return strides[whole & (end - start >= shortest) & (end - start <= longest)]


def _most_typical(motion: Motion, figure: Figure, strides: Array, lifts: Array) -> tuple[int, int]:
    start, end = strides.T
    heading, seconds = motion.heading, (end - start) / FPS
    summed = np.concatenate([[0], np.cumsum(heading)])
    facing = (summed[end] - summed[start]) / (end - start)
    travel = motion.root_pos[end] - motion.root_pos[start]
    velocity = quaternions.rotate(quaternions.from_yaw(-facing), travel)[:, :2] / seconds[:, None]
    speed, turn = np.linalg.norm(velocity, axis=1), np.abs(heading[end] - heading[start])

    travelling = speed >= np.quantile(speed, 0.9) / 3
    usable = speed >= 0.6 * np.quantile(speed, 0.8)

    # A stride's character, whichever event it starts at: each channel's values in order of size.
    pose = np.column_stack([motion.joint_pos, quaternions.to_euler(motion.root_quat)[:, :2]])
    phases = start[:, None] + (end - start)[:, None] * np.arange(_PHASES) // _PHASES
    shapes = np.sort(pose[phases], axis=1)
    swings = shapes - shapes.mean(axis=1, keepdims=True)
    swung = np.cumsum(lifts > TOUCH_HEIGHT * figure.scale, axis=0) / FPS
    limp = np.diff(swung[end] - swung[start])
    pace = np.column_stack([speed / figure.leg_length, seconds, 2 * limp])

    def spread(values: Array, among: Array) -> Array:
        rows = values.reshape(len(strides), -1)
        return np.sqrt(np.mean((rows - np.median(rows[among], axis=0)) ** 2, axis=1))

    cost = 0.3 * spread(shapes, travelling) + spread(swings, travelling)
    cost += 0.6 * spread(pace, travelling) + 5 * _looping_error(pose, start, end)
    cost += 0.1 * turn + _CURVE_COST * (turn > STRAIGHT_TURN)
    best = np.argmin(np.where(usable, cost, np.inf))
    return int(start[best]), int(end[best])


def _looping_error(pose: Array, start: Array, end: Array) -> Array:
    """(N,) radians by which each stride, closed and repeated, strays from the take around it."""
    phases = np.arange(-_PHASES // 2, 3 * _PHASES // 2)

    def at(steps: Array) -> Array:
        frames = start[:, None] + (end - start)[:, None] * steps // _PHASES
        return pose[frames.clip(0, len(pose) - 1)]

    ramp = (phases % _PHASES / _PHASES - 0.5)[:, None] * (pose[end] - pose[start])[:, None]
    return np.abs(at(phases % _PHASES) - ramp - at(phases)).mean(axis=(1, 2))
