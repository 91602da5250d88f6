"""From a footstep plan to a balanced cycle of the whole body."""

from dataclasses import dataclass, replace

import numpy as np
from pink.exceptions import NoSolutionFound

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import Motion
from gaitwright.motion.anatomy import UP
from gaitwright.motion.carriage import carry
from gaitwright.motion.footfalls import ankle_positions
from gaitwright.motion.gait import Gait
from gaitwright.motion.generator import headroom_of
from gaitwright.motion.legs import place_feet
from gaitwright.motion.walker.pendulum import centre_shift, rise_and_fall
from gaitwright.motion.walker.plan import Plan
from gaitwright.motion.walker.whole_body import WholeBody

# Metres, for legs of the standard length.
_CROUCH = 0.006  # leaves the legs room for the corrections
_PRESSURE_TOLERANCE = 0.006
_FOOT_TOLERANCE = 0.0005
# Of the rise and fall that straight legs would give.
_BOUNCE = 0.4
_MOST_PASSES = 8
_LEAST_LOAD = 0.2  # body weights


@dataclass(frozen=True, eq=False)
class Cycle:
    motion: Motion
    feet_placed: bool
    balanced: bool


def solve_cycle(figure: Figure, body: WholeBody, plan: Plan, manner: Gait) -> Cycle:
    """Move the centre of mass until the zero-moment point of all the bodies is as planned."""
    motion = carriage = _first_guess(figure, plan, manner)
    heights = None
    for done in range(_MOST_PASSES + 1):
        pos, quat = figure.play(motion)
        ankles = ankle_positions(figure, plan, quat[:, figure.feet])
        pressure, load = body.pressure(motion, plan)
        error = plan.pressure - pressure
        placed = _longest(pos[:, figure.feet] - ankles) < _FOOT_TOLERANCE * figure.scale
        balanced = _longest(error) < _PRESSURE_TOLERANCE * figure.scale and load.min() > _LEAST_LOAD
        if (placed and balanced) or done == _MOST_PASSES:
            break
        centres = figure.centre_of_mass(pos, quat)
        if heights is None:
            heights = centres[:, 2].mean() + rise_and_fall(plan, centres[:, 2])
        centres += centre_shift(plan, error * load[:, None], heights.mean())
        centres[:, 2] = heights
        try:
            motion = body.stepped(motion, carriage, centres, ankles, plan.foot_quat)
        except NoSolutionFound:
            # Goals far out of reach make the passes diverge.
            return Cycle(motion, feet_placed=False, balanced=False)
    return Cycle(_closed(motion, plan), bool(placed), bool(balanced))


def _first_guess(figure: Figure, plan: Plan, manner: Gait) -> Motion:
    """The root sways like a point mass, as high as the legs allow."""
    root_quat, angles = carry(figure, manner, plan.phase)
    root_quat = quaternions.multiply(quaternions.from_yaw(plan.heading), root_quat)
    pos, quat = figure.poses(figure.stance_height * UP, root_quat, angles)
    centres = figure.centre_of_mass(pos, quat)
    sway = centre_shift(plan, plan.pressure - plan.travel[:, :2], centres[:, 2].mean())
    pos += (plan.travel + sway - centres * (1 - UP))[:, None]
    ankles = ankle_positions(figure, plan, plan.foot_quat)
    headroom = headroom_of(figure, pos, ankles)
    bounce = _BOUNCE * rise_and_fall(plan, headroom)
    rise = bounce + (headroom - bounce).min() - _CROUCH * figure.scale
    root_pos = pos[:, 0] + rise[:, None] * UP
    angles = place_feet(figure, root_pos, root_quat, angles, ankles, plan.foot_quat)
    return Motion(figure.joint_names, root_pos, root_quat, angles, plan.contacts, loop=True)


def _closed(motion: Motion, plan: Plan) -> Motion:
    """A loop only estimates its step across the seam: spread that small error over the cycle."""
    (turn, offset), share = plan.cycle_travel, plan.phase / (2 * np.pi)
    twist = quaternions.from_yaw(share * (turn - motion.cycle_travel()[0]))
    motion = replace(motion, root_quat=quaternions.multiply(twist, motion.root_quat))
    drift = share[:, None] * (offset - motion.cycle_travel()[1])
    return replace(motion, root_pos=motion.root_pos + drift)


def _longest(vectors: Array) -> float:
    return float(np.linalg.norm(vectors, axis=-1).max())
