"""Find the most typical stride of a take, and close it into a loop."""

from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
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
    start, end = _most_typical(motion, figure, strides)
    dragged = drags(motion, figure.soles(*figure.play(motion)), figure.scale)[start:end]
    loop = close(motion[start : end + 1], dragged, Solver(Anatomy(figure), rig))
    left = loop.contacts[:, 0]
    touchdown = int(np.argmax(left & ~np.roll(left, 1)))
    return facing_forward(replace(loop.tiled(2)[touchdown : touchdown + len(loop)], loop=True))


def close(cycle: Motion, dragged: Array, solver: Solver) -> Motion:
    """A clean loop from a motion whose last frame is nearly its first again."""
    frames = len(cycle) - 1
    ramp = np.linspace(0, 1, frames + 1)[:, None]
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
            quaternions.from_euler(angles - ramp * mismatch),
            cycle.joint_pos - ramp * (cycle.joint_pos[-1] - cycle.joint_pos[0]),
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


def _most_typical(motion: Motion, figure: Figure, strides: Array) -> tuple[int, int]:
    start, end = strides.T
    heading, seconds = motion.heading, (end - start) / FPS
    summed = np.concatenate([[0], np.cumsum(heading)])
    facing = (summed[end] - summed[start]) / (end - start)
    travel = motion.root_pos[end] - motion.root_pos[start]
    velocity = quaternions.rotate(quaternions.from_yaw(-facing), travel)[:, :2] / seconds[:, None]
    speed, turn = np.linalg.norm(velocity, axis=1), np.abs(heading[end] - heading[start])

    usable = speed >= 0.6 * np.quantile(speed, 0.8)
    if (straight := usable & (turn <= STRAIGHT_TURN)).any():
        usable = straight

    # A stride's character, whichever event it starts at: each channel's values in order of size.
    pose = np.column_stack([motion.joint_pos, quaternions.to_euler(motion.root_quat)[:, :2]])
    phases = start[:, None] + (end - start)[:, None] * np.arange(_PHASES) // _PHASES
    shapes = np.sort(pose[phases], axis=1).reshape(len(strides), -1)
    pace = np.column_stack([velocity / figure.leg_length, seconds])

    def spread(values: Array) -> Array:
        return np.sqrt(np.mean((values - np.median(values[usable], axis=0)) ** 2, axis=1))

    seam = np.sqrt(np.mean((pose[end] - pose[start]) ** 2, axis=1))
    cost = spread(shapes) + 0.3 * spread(pace) + 0.5 * seam + 0.1 * turn
    best = np.argmin(np.where(usable, cost, np.inf))
    return int(start[best]), int(end[best])
