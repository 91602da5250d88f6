"""The torque that a motion asks of each motor: inverse dynamics with the planted feet."""

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP
from gaitwright.motion.shells import pose_rows
from gaitwright.rigging.model import rig_figure, rig_model

_SMOOTHING = 1.0  # frames; second differences magnify what no motor would follow
_ON_FLOOR = 0.01  # metres above a sole's lowest corner, for legs of the standard length


def torque_demand(
    motion: Motion, rig: Rig, bearing: Array | None = None, rate: float = FPS
) -> Array:
    """(T, J) in N m. `bearing` (T, 2) says which feet carry weight; the contacts by default.

    What the soles cannot supply, such as a centre of pressure outside them, is left out.
    `rate` is the frames a second at which the motion plays.
    """
    figure = rig_figure(rig)
    forces = _free_forces(motion, rig_model(rig), rate)
    push, pressure = forces[:, :3], _pressure(motion, forces)
    pos, quat = figure.play(motion)
    bearing = (motion.contacts if bearing is None else bearing) & (push[:, 2:] > 0)
    points, shares = _pushes(pressure, figure.soles(pos, quat), bearing, figure.scale)
    torques = forces[:, 6:]
    for foot, body in enumerate(figure.feet):
        chain = figure.chain(body)
        axes, anchors = _hinges(figure, chain, pos, quat)
        force = (shares[:, foot, None] * push)[:, None]
        levers = points[:, foot, None] - anchors
        torques[:, chain] -= (axes * np.cross(levers, force)).sum(axis=-1)
    return torques


def off_balance(motion: Motion, rig: Rig, bearing: Array) -> Array:
    """(T, 3) from the middle of the bearing soles to the centre of pressure, times the load.

    A load of 1 is the rig's weight.
    """
    figure = rig_figure(rig)
    forces = _free_forces(motion, rig_model(rig))
    pressure, centres = _pressure(motion, forces), figure.soles(*figure.play(motion)).mean(axis=2)
    off = pressure - (_shares(pressure, centres, bearing)[..., None] * centres).sum(axis=1)
    load = np.maximum(forces[:, 2], 0) / (figure.masses.sum() * GRAVITY) * np.any(bearing, axis=1)
    return off * (1 - UP) * load[:, None]


def _pressure(motion: Motion, forces: Array) -> Array:
    """(T, 3) where the floor would have to push."""
    push = forces[:, :3]
    moment = quaternions.rotate(motion.root_quat, forces[:, 3:6]) + np.cross(motion.root_pos, push)
    return np.cross(UP, moment) / np.maximum(push[:, 2:], 1e-6)


def _free_forces(motion: Motion, model: mujoco.MjModel, rate: float = FPS) -> Array:
    """(T, 6 + J) generalised forces that would move the rig so in mid-air."""
    velocities = accelerations = np.zeros((len(motion), model.nv))
    if len(motion) > 2:
        quat = motion.root_quat
        turns = quaternions.multiply(quaternions.inverse(quat[:-1]), quat[1:])
        steps = rate * np.column_stack(
            [
                np.diff(motion.root_pos, axis=0),
                quaternions.to_rotation_vector(turns),
                np.diff(motion.joint_pos, axis=0),
            ]
        )
        ends = ((1, 1), (0, 0))
        velocities = np.pad((steps[1:] + steps[:-1]) / 2, ends, "edge")
        accelerations = np.pad(np.diff(steps, axis=0) * rate, ends, "edge")
        accelerations = signals.gaussian(accelerations, _SMOOTHING * rate / FPS)
    poses = pose_rows(motion)
    data, forces = mujoco.MjData(model), np.empty_like(velocities)
    for frame, row in enumerate(forces):
        data.qpos, data.qvel, data.qacc = poses[frame], velocities[frame], accelerations[frame]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, row)
    return forces + model.dof_armature * accelerations + model.dof_damping * velocities


def _shares(pressure: Array, centres: Array, bearing: Array) -> Array:
    """(T, 2) each foot's part of the load, by the lever rule."""
    between = centres[:, 1] - centres[:, 0]
    right = ((pressure - centres[:, 0]) * between).sum(axis=1) / (between**2).sum(axis=1).clip(1e-9)
    right = right.clip(0, 1)
    return np.where(np.all(bearing, axis=1)[:, None], np.column_stack([1 - right, right]), bearing)


def _pushes(pressure: Array, soles: Array, bearing: Array, scale: float) -> tuple[Array, Array]:
    """Where (T, 2, 3) each sole pushes, and its share (T, 2) of the load."""
    reach = (soles[..., 2] - soles[..., 2].min(axis=-1, keepdims=True)) < _ON_FLOOR * scale
    centres = (soles * reach[..., None]).sum(axis=2) / reach.sum(axis=2, keepdims=True)
    shares = _shares(pressure, centres, bearing)

    # Both feet lean the same way to make up the rest, as far as their soles on the floor go.
    rest = pressure - (shares[..., None] * centres).sum(axis=1)
    points = centres.copy()
    for corner in (1, 3):
        axis = quaternions.normalise(soles[:, :, 0] - soles[:, :, corner])
        extent = np.einsum("tfcx,tfx->tfc", soles - centres[:, :, None], axis) * reach
        lean = np.einsum("tx,tfx->tf", rest, axis).clip(extent.min(axis=2), extent.max(axis=2))
        points += lean[..., None] * axis
    return points, shares


def _hinges(figure: Figure, joints: list[int], pos: Array, quat: Array) -> tuple[Array, Array]:
    """World axes and anchors (T, joints, 3)."""
    bodies = figure.joint_bodies[joints]
    anchors = pos[:, bodies] + quaternions.rotate(quat[:, bodies], figure.joint_anchors[joints])
    return quaternions.rotate(quat[:, bodies], figure.joint_axes[joints]), anchors
