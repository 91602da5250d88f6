"""A standing pose for any biped: knees soft, weight over flat soles, arms hanging clear."""

from collections.abc import Callable

import mujoco
import numpy as np
from scipy.optimize import least_squares

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, LEG, SIDES
from gaitwright.rigging.model import shells, sole

KNEE_BEND, ELBOW_BEND = 0.4, 0.3  # radians from straight
# Over the ankles the motors rest; over the middle of the soles a push has most room.
_TOWARD_SOLE_CENTRE = 0.5
_OFF_THE_STOPS = 0.05  # radians
_OUTWARD = np.array([1.0, -1.0])  # along Y, for each of `SIDES`
_FORWARD = np.array([1.0, 0.0, 0.0])

Misfit = Callable[[Array, Array], list[Array]]


def relaxed(figure: Figure) -> Array:
    """Every joint as near to zero as its range allows."""
    return np.clip(0.0, *_bounds(figure))


def hang_arms(figure: Figure, pose: Array, spread: float) -> Array:
    """`pose` with the arms down, `spread` radians away from the body, and the elbows soft."""
    for side, outward in zip(SIDES, _OUTWARD, strict=True):
        if f"{side}_upper_arm" in figure.parts:
            pose = _hang_arm(figure, pose, side, outward * spread)
    return pose


def _hang_arm(figure: Figure, pose: Array, side: str, spread: float) -> Array:
    arm = [figure.parts[f"{side}_{part}"] for part in ARM if f"{side}_{part}" in figure.parts]
    down = np.array([0.0, np.sin(spread), -np.cos(spread)])
    aims = np.array([down, np.cos(ELBOW_BEND) * down + np.sin(ELBOW_BEND) * _FORWARD])
    last = arm[:2][-1]
    # The spine of a one-armed figure is in its only arm's chain.
    trunk = figure.chain(figure.parts.get("chest", figure.parts["pelvis"]))
    joints = [joint for joint in figure.chain(last) if joint not in trunk]

    def misfit(pos: Array, quat: Array) -> list[Array]:
        points = figure.pivots(pos, quat)[:, arm]
        if len(arm) < len(ARM):
            centre = pos[:, last] + quaternions.rotate(quat[:, last], figure.mass_centres[last])
            points = np.concatenate([points, centre[:, None]], axis=1)
        bones = np.diff(points, axis=1)
        bones /= np.maximum(np.linalg.norm(bones, axis=-1, keepdims=True), 1e-9)
        return [bones - aims[: bones.shape[1]]]

    return _solve(figure, pose, joints, misfit, stay=0.2)


def set_legs(
    model: mujoco.MjModel, figure: Figure, pose: Array, widen: float, lean: float = 0.0
) -> Array:
    """`pose` with flat feet `widen` metres outside the hips, and the weight `lean` metres ahead."""
    pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, relaxed(figure))
    flat = np.array([_flat(model, foot + 1, quat[foot]) for foot in figure.feet])
    centres = np.array(
        [sole(model, foot + 1, turn).mean(0) for foot, turn in zip(figure.feet, flat, strict=True)]
    )
    legs = [[figure.parts[f"{side}_{part}"] for part in LEG] for side in SIDES]
    size = figure.leg_length

    def misfit(pos: Array, quat: Array) -> list[Array]:
        hips, knees, ankles = np.moveaxis(figure.pivots(pos, quat)[:, legs], 2, 0)
        soles = pos[:, figure.feet] + quaternions.rotate(quat[:, figure.feet], centres)
        tilt = quaternions.multiply(quat[:, figure.feet], quaternions.inverse(flat))
        support = (ankles + _TOWARD_SOLE_CENTRE * (soles - ankles)).mean(axis=1)
        return [
            quaternions.to_rotation_vector(tilt) * [30, 30, 3],
            30 * (soles[:, 0] - soles[:, 1])[:, ::2] / size,
            10 * ((figure.centre_of_mass(pos, quat) - support)[:, 0] - lean) / size,
            3 * ((ankles - hips)[..., 1] - _OUTWARD * widen) / size,
            _bend(hips, knees, ankles) - knee_way * KNEE_BEND,
        ]

    knee_way = _knee_ways(figure, pos, quat, legs)
    joints = [joint for side in SIDES for joint in figure.limb_joints(side, LEG)]
    return _solve(figure, pose, joints, misfit, stay=0.02)


def _bend(hips: Array, knees: Array, ankles: Array) -> Array:
    """Seen from the side; positive as a person's knee bends."""
    thigh, shin = knees - hips, ankles - knees
    return np.arctan2(thigh[..., 0], -thigh[..., 2]) - np.arctan2(shin[..., 0], -shin[..., 2])


def _knee_ways(figure: Figure, pos: Array, quat: Array, legs: list[list[int]]) -> Array:
    """(2,) 1 for a knee that bends as a person's, and -1 for one that bends only as a bird's."""
    knees = [figure.chain(leg[1])[-1] for leg in legs]
    turning = quaternions.rotate(quat[figure.joint_bodies[knees]], figure.joint_axes[knees])[:, 1]
    travel = (figure.joint_range[knees] - relaxed(figure)[knees, None]) * np.sign(turning)[:, None]
    reach = _bend(*np.moveaxis(figure.pivots(pos, quat)[legs], 1, 0))[:, None] + travel
    return np.where(reach.max(axis=1) > -0.5 * reach.min(axis=1), 1.0, -1.0)


def _flat(model: mujoco.MjModel, foot: int, at_rest: Array) -> Array:
    """The rotation of a foot that stands flat: as at rest, with a box-shaped shell squared up."""
    geoms = shells(model, foot)
    if len(geoms) > 1 or model.geom_type[geoms[0]] != mujoco.mjtGeom.mjGEOM_BOX:
        return at_rest
    box = model.geom_quat[geoms[0]]
    axes = quaternions.to_matrix(quaternions.multiply(at_rest, box))
    up = np.abs(axes[2]).argmax()
    forward = np.where(np.arange(3) == up, -1.0, np.abs(axes[0])).argmax()
    x, z = (np.eye(3)[axis] * np.sign(axes[row, axis]) for row, axis in ((0, forward), (2, up)))
    squared = quaternions.from_matrix(np.array([x, np.cross(z, x), z]))
    return quaternions.multiply(squared, quaternions.inverse(box))


def _bounds(figure: Figure) -> tuple[Array, Array]:
    """The joints' ranges, widened by a hair since the solver wants room."""
    low, high = figure.joint_range.T
    return low, np.maximum(high, low + 1e-9)


def _solve(figure: Figure, pose: Array, joints: list[int], misfit: Misfit, stay: float) -> Array:
    """Move `joints` to make `misfit` of the posed bodies least, and a little toward zero."""
    low, high = (bound[joints] for bound in _bounds(figure))
    inset = np.minimum(_OFF_THE_STOPS, (high - low) / 4)
    low, high = low + inset, high - inset

    def residuals(angles: Array) -> Array:
        poses = np.tile(pose, (len(angles), 1))
        poses[:, joints] = angles
        terms = misfit(*figure.poses(np.zeros(3), quaternions.IDENTITY, poses))
        return np.column_stack([*(each.reshape(len(angles), -1) for each in terms), stay * angles])

    def slopes(angles: Array, step: float = 1e-6) -> Array:
        near = residuals(np.vstack([angles, angles + step * np.eye(len(joints))]))
        return (near[1:] - near[0]).T / step

    start = np.clip(pose[joints], low, high)
    # Scaled by its own size, a start at zero would take tiny first steps and stop there.
    found = least_squares(
        lambda moved: residuals(moved[None] - 1 + start)[0],
        np.ones(len(joints)),
        lambda moved: slopes(moved - 1 + start),
        bounds=(low - start + 1, high - start + 1),
        max_nfev=60,
    )
    solved = pose.copy()
    solved[joints] = found.x - 1 + start
    return solved
