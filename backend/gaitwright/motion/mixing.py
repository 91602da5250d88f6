"""Blend gait cycles into one, with their footfalls brought into step."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import foot_heights
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP
from gaitwright.motion.cycles import best_cycle, facing_forward
from gaitwright.motion.footsteps import drags, hold_still
from gaitwright.motion.goals import FOOT_NOISE
from gaitwright.motion.ik import Solver
from gaitwright.motion.refitting import feet_of, lifted, stand_on, unrolled
from gaitwright.rigging.model import rig_figure


@dataclass(frozen=True, eq=False)
class Cycle:
    """One stride from the left touchdown, seen from a frame that travels evenly along."""

    poses: Array  # (T, 8 + J) root position, roll, pitch and yaw, both feet's heights, joints
    stride: Array  # (3,) of the frame in one cycle
    # Shares of the cycle at which the right foot lifts and lands and the left lifts. In a run the
    # first is below 0 and the last comes before the second. None if the clip only stands.
    events: Array | None


def cycle_of(motion: Motion, rig: Rig) -> Cycle:
    """Of any clip: its most typical stride, or its mean pose if it takes no step."""
    figure = rig_figure(rig)
    if motion.contacts.all(axis=0).any():
        return Cycle(
            _poses(motion, figure, motion.heading).mean(0, keepdims=True), np.zeros(3), None
        )
    if motion.loop and _landings(motion).sum(axis=0).tolist() != [1, 1]:
        motion = replace(motion.tiled(2), loop=False)
    loop = best_cycle(motion, figure, rig=rig)
    frames, touchdown = len(loop), int(_landings(loop)[:, 0].argmax())
    loop = facing_forward(replace(loop.tiled(2)[touchdown : touchdown + frames], loop=True))

    turn, _ = loop.cycle_travel()
    course = turn * np.arange(frames) / frames
    steps = np.diff(loop.tiled(2).root_pos[: frames + 1], axis=0) * (1 - UP)
    steps = quaternions.rotate(quaternions.from_yaw(-course), steps)
    surge = np.cumsum(steps - steps.mean(axis=0), axis=0) - (steps - steps.mean(axis=0))
    poses = _poses(loop, figure, course)
    poses[:, :2] = (surge - surge.mean(axis=0))[:, :2]
    landing, (left, right) = _landings(loop)[:, 1].argmax() / frames, loop.contacts.mean(axis=0)
    return Cycle(poses, steps.sum(axis=0), np.array([landing + right - 1, landing, left]))


def mix(cycles: list[Cycle], weights: Array, solver: Solver) -> Motion:
    """A clean loop that goes straight on. The `weights` add up to 1."""
    figure = solver.anatomy.figure
    stepping = weights * [cycle.events is not None for cycle in cycles]
    frames, events = FPS, None
    if stepping.any():
        stepping /= stepping.sum()
        frames = round(stepping @ [len(cycle.poses) for cycle in cycles])
        events = stepping @ [np.zeros(3) if c.events is None else c.events for c in cycles]
    phase = np.arange(frames) / frames
    poses = np.tensordot(weights, [_in_step(cycle, phase, events) for cycle in cycles], axes=1)
    contacts = np.ones((frames, 2), dtype=bool)
    if events is not None:
        lift, landing, left_lift = events
        contacts = np.column_stack([phase < left_lift, (phase - landing) % 1 < 1 + lift - landing])
    root_pos = poses[:, :3] + phase[:, None] * (weights @ [cycle.stride for cycle in cycles])
    root_quat = quaternions.from_euler(poses[:, 3:6])
    whole = unrolled(Motion(figure.joint_names, root_pos, root_quat, poses[:, 8:], contacts, True))
    feet = lifted(feet_of(whole, solver.anatomy), np.tile(poses[:, 6:8], (3, 1)))
    # Whether a foot drags shows only now that it is at its height.
    feet = replace(feet, dragged=drags(whole, feet.soles(), figure.scale))
    return facing_forward(stand_on(whole, hold_still(feet, FOOT_NOISE), frames, solver))


def _landings(loop: Motion) -> Array:
    return loop.contacts & ~np.roll(loop.contacts, 1, axis=0)


def _poses(motion: Motion, figure: Figure, course: Array) -> Array:
    """As `Cycle.poses`, over the origin."""
    angles = quaternions.to_euler(motion.root_quat)
    angles[:, 2] = motion.heading - course
    heights = foot_heights(figure.soles(*figure.play(motion)))
    return np.column_stack([motion.root_pos * UP, angles, heights, motion.joint_pos])


def _in_step(cycle: Cycle, phase: Array, events: Array | None) -> Array:
    """Its poses at each phase of a cycle whose feet lift and land at `events`."""
    frames = len(cycle.poses)
    if cycle.events is None or events is None:
        return np.repeat(cycle.poses, len(phase), axis=0)
    knots = np.column_stack([[0, *events], [0, *cycle.events]])
    # A walk and a run lift their feet in another order, and share only the landings.
    in_turn = (np.diff([*knots, [1, 1]], axis=0) > 0).all()
    knots = knots if in_turn else knots[[0, 2]]
    shown = PchipInterpolator(*np.concatenate([knots + lap for lap in (-1, 0, 1)]).T)(phase)
    return signals.sample(np.tile(cycle.poses, (3, 1)), (1 + shown) * frames)
