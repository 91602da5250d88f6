"""Fit a changed motion's legs between its hips and its feet, and make it clean again."""

from dataclasses import replace

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.motion import footsteps, signals
from gaitwright.motion.anatomy import UP, Anatomy
from gaitwright.motion.footsteps import Feet
from gaitwright.motion.goals import overreach, own_goals
from gaitwright.motion.ik import Solver
from gaitwright.motion.legs import place_feet
from gaitwright.motion.progress import OnProgress
from gaitwright.motion.settle import one_cycle_back, settle


def unrolled(motion: Motion) -> Motion:
    """A loop between two more of itself, so that filters see across its seam."""
    if not motion.loop and len(motion) > 2:
        return motion
    return replace(replace(motion, loop=True).tiled(3), loop=False)


def _rolled_up(whole: Motion, frames: int) -> Motion:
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
    placed = replace(placed, joint_pos=legs_on(placed, feet, anatomy))
    dragged = feet.dragged[frames : 2 * frames] if len(whole) > frames else feet.dragged
    return settle(_rolled_up(placed, frames), dragged, solver, on_progress)


def legs_on(whole: Motion, feet: Feet, anatomy: Anatomy) -> Array:
    turns = quaternions.multiply(feet.rotations(), anatomy.foot_rest)
    pose = whole.root_pos, whole.root_quat, whole.joint_pos
    return place_feet(anatomy.figure, *pose, feet.pos, turns)
