"""The nearest motion that a floor and gravity could produce, by trajectory optimisation.

The root and the legs move; everything else is kept. Each wish is a residual over its tolerance,
which spans three frames at most, so a Gauss-Newton step is one sparse system.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY, mass_centres
from gaitwright.motion import signals
from gaitwright.rigging.model import rig_figure, rig_model

_STEPS = 40
_SETTLED = 0.002  # of the cost, gained by a step
_NUDGE = 1e-6
_SHARES = 0.5 ** np.arange(8)  # of a step, tried side by side
# What is left unused is the controller's, to correct with.
_GRIP = 0.4
_OF_SOLE = 0.6
_OF_TOP_SPEED = 0.92
_OF_TORQUE = 0.85
_FROM_STOP = 0.06  # radians
_MOST_LOAD = 3.0  # body weights
_LOAD_RISE = 1.3  # body weights a frame, from a flight


@dataclass(frozen=True, eq=False)
class FootPlan:
    """Where the feet belong: exactly while they are down, and roughly in the air."""

    pos: Array  # (T, 2, 3) of the foot bodies
    quat: Array  # (T, 2, 4)
    least: Array  # (T, 3) x, y and z that no corner of a sole in the air goes under
    most: Array  # (T, 3) or over


class _Poses(NamedTuple):
    """Leading axes are (..., T)."""

    free: Array  # root position, roll, pitch, yaw and the legs' joints
    centres: Array
    quat: Array
    inertias: Array  # in the world's axes, per kilogram of the whole
    feet: Array
    soles: Array
    anchors: Array  # of the legs' joints
    axes: Array


def feasible(rough: Motion, plan: FootPlan, rig: Rig, leeway: float = 1.0) -> Motion:
    """`rough` with ballistic flights, the floor's push within its soles, and joints in limits.

    A loop must go straight ahead. Anything else starts and ends at rest, as `rough` does. These
    are wishes that can conflict, so the result needs inspecting. `leeway` is the radians by
    which a leg's joints readily depart from `rough`.
    """
    problem = _Problem(rough, plan, rig, leeway)
    free = problem.start
    for _ in range(_STEPS):
        residuals, jacobian = problem.linearised(free)
        step = spsolve((jacobian.T @ jacobian).tocsc(), -jacobian.T @ residuals)
        tries = free + _SHARES[:, None, None] * step.reshape(free.shape)
        costs = (problem.residuals(*problem.neighbours(tries)) ** 2).sum(axis=(1, 2))
        free = tries[costs.argmin()]
        if costs.min() > (1 - _SETTLED * _SHARES[costs.argmin()]) * (residuals**2).sum():
            break
    joint_pos = rough.joint_pos.copy()
    joint_pos[:, problem.legs] = free[:, 6:]
    return replace(
        rough,
        root_pos=free[:, :3],
        root_quat=quaternions.from_euler(free[:, 3:6]),
        joint_pos=np.clip(joint_pos, *problem.figure.joint_range.T),
    )


class _Problem:
    def __init__(self, rough: Motion, plan: FootPlan, rig: Rig, leeway: float) -> None:
        self.figure = figure = rig_figure(rig)
        self.rough, self.plan, self.leeway = rough, plan, leeway
        legs = [figure.limb_joints(side, LEG) for side in SIDES]
        self.legs, self.side = [*legs[0], *legs[1]], np.repeat([0, 1], [len(leg) for leg in legs])
        turns = np.unwrap(quaternions.to_euler(rough.root_quat), axis=0)
        self.start = np.column_stack([rough.root_pos, turns, rough.joint_pos[:, self.legs]])

        model, self.mass = rig_model(rig), figure.masses.sum()
        axes = quaternions.to_matrix(model.body_iquat[1:])
        self.inertias = (axes * model.body_inertia[1:, None]) @ axes.swapaxes(1, 2) / self.mass

        # Each frame with one more at either end: the next cycle's, or the same again.
        frames = np.arange(-1, len(rough) + 1)
        self.padded = frames % len(rough) if rough.loop else frames.clip(0, len(rough) - 1)
        self.travel = np.zeros((len(frames), self.start.shape[1]))
        self.held = np.zeros((len(rough), 1))
        if rough.loop:
            self.travel[[0, -1], :3] = np.outer([-1, 1], rough.cycle_travel()[1])
        else:
            self.held[[0, 1, -2, -1]] = 1

        self.down = rough.contacts[..., None]
        self.flying = np.all(~self.down, axis=1)
        self.most_load = np.minimum(_MOST_LOAD, _LOAD_RISE * self._frames_to(self.flying))
        soles = plan.pos[:, :, None] + quaternions.rotate(
            plan.quat[:, :, None], figure.sole_corners
        )
        bearing = np.where((self.down | self.flying[..., None])[..., None], soles, np.nan)
        low, high = np.nanmin(bearing, axis=(1, 2)), np.nanmax(bearing, axis=(1, 2))
        self.support, self.room = (low + high) / 2, (high - low)[:, :2] / 2
        self.soles = soles.mean(axis=2)
        # A foot that strays just above the floor would land skidding.
        freedom = np.minimum(self._frames_to(rough.contacts) / 3, 1)[..., None] ** 2
        self.foot_slack = 1e-4 + freedom * [0.03, 0.004, 0.02]

    def _frames_to(self, mask: Array) -> Array:
        return signals.frames_to(np.tile(mask, (3, 1)))[len(mask) : -len(mask)]

    def neighbours(self, free: Array) -> list[_Poses]:
        """The poses before, at and after each frame."""
        figure, free = self.figure, free[..., self.padded, :] + self.travel
        angles = np.tile(self.rough.joint_pos[self.padded], (*free.shape[:-2], 1, 1))
        angles[..., self.legs] = free[..., 6:]
        pos, quat = figure.poses(free[..., :3], quaternions.from_euler(free[..., 3:6]), angles)
        turned, bodies = quaternions.to_matrix(quat), figure.joint_bodies[self.legs]
        poses = _Poses(
            free,
            mass_centres(figure, pos, quat),
            quat,
            turned @ self.inertias @ turned.swapaxes(-1, -2),
            pos[..., figure.feet, :],
            figure.soles(pos, quat),
            figure.pivots(pos, quat)[..., bodies, :],
            quaternions.rotate(quat[..., bodies, :], figure.joint_axes[self.legs]),
        )
        return [_Poses(*(each[:, i : i + len(self.rough)] for each in poses)) for i in range(3)]

    def linearised(self, free: Array) -> tuple[Array, sparse.csr_array]:
        frames, width = free.shape
        nudged = self.neighbours(free + _NUDGE * np.eye(width)[:, None])
        still = self.neighbours(free[None])
        residuals = self.residuals(*still)[0]
        rows = np.arange(residuals.size).reshape(residuals.shape)
        jacobian = sparse.csr_array((residuals.size, free.size))
        for i in range(3):
            poses = [*still[:i], nudged[i], *still[i + 1 :]]
            slopes = (self.residuals(*poses) - residuals) / _NUDGE
            joint, frame, wish = np.nonzero(slopes)
            places = rows[frame, wish], self.padded[i : i + frames][frame] * width + joint
            jacobian += sparse.csr_array((slopes[joint, frame, wish], places), jacobian.shape)
        return residuals.ravel(), jacobian

    def residuals(self, before: _Poses, now: _Poses, after: _Poses) -> Array:
        wishes = [
            *self._floor(before, now, after),
            *self._feet(now),
            *self._joints(before.free, now.free, after.free),
        ]
        shape = max(len(each) for each in wishes), len(self.rough)
        rows = (each.reshape(*each.shape[:2], -1) for each in wishes)
        return np.concatenate([np.broadcast_to(r, (*shape, r.shape[2])) for r in rows], axis=2)

    def _floor(self, before: _Poses, now: _Poses, after: _Poses) -> list[Array]:
        """The floor's push, in body weights, and its moment about the middle of the support."""
        figure, flying, down = self.figure, self.flying, ~self.flying
        shares, up = figure.masses / self.mass, np.array([0.0, 0.0, 1.0])
        forces = (before.centres - 2 * now.centres + after.centres) * FPS**2 / GRAVITY + up
        force = shares @ forces
        moment = shares @ np.cross(now.centres - self.support[:, None], forces)
        moment += (_spin(now, after) - _spin(before, now)) * FPS / GRAVITY
        load, lever = force[..., 2:], moment[..., [1, 0]] * [-1, 1] / self.room

        # Near enough for a leg that bears weight: its own mass only lightens the load.
        share = self.down / self.down.sum(axis=1, keepdims=True).clip(1)
        arms = self.soles[:, self.side] - now.anchors
        turning = np.cross(arms, force[..., None, :]) + (moment * (1 - up))[..., None, :]
        torques = (now.axes * turning * share[:, self.side]).sum(axis=-1) * self.mass * GRAVITY
        return [
            flying * force / 0.005,
            flying * moment / (0.002 * figure.scale),
            down * (force - up) / 0.5,
            down * lever / 0.3,
            down * _over(np.abs(lever), _OF_SOLE * load) / 0.02,
            down * _over(np.abs(force[..., :2]), _GRIP * load) / 0.02,
            down * _over(np.abs(moment[..., 2:]), 0.03 * figure.scale * load) / 0.01,
            down * _over(load, self.most_load) / 0.05,
            _over(np.abs(torques) / figure.torque_limits[self.legs], _OF_TORQUE) / 0.02,
        ]

    def _feet(self, now: _Poses) -> list[Array]:
        plan, scale, aloft = self.plan, self.figure.scale, ~self.down[..., None]
        turns = quaternions.multiply(
            now.quat[..., self.figure.feet, :], quaternions.inverse(plan.quat)
        )
        return [
            (now.feet - plan.pos) / (scale * self.foot_slack),
            # Not every ankle rolls.
            2 * turns[..., 1:] / np.where(self.down, [0.02, 0.001, 0.005], 0.05),
            aloft * _over(plan.least[:, None, None], now.soles) / (0.001 * scale),
            aloft * _over(now.soles, plan.most[:, None, None]) / (0.001 * scale),
        ]

    def _joints(self, before: Array, now: Array, after: Array) -> list[Array]:
        figure, legs = self.figure, len(self.legs)
        low, high = figure.joint_range[self.legs].T
        stance = figure.stance[self.legs]
        low, high = np.minimum(low + _FROM_STOP, stance), np.maximum(high - _FROM_STOP, stance)
        speeds = np.abs(after - now)[..., 6:] * FPS / figure.speed_limits[self.legs]
        slack = np.array([*figure.scale * np.array([0.2, 0.2, 0.025]), 0.03, 0.07, 0.03])
        slack = np.where(self.held, 1e-4, np.append(slack, np.full(legs, self.leeway)))
        # Radians a second squared.
        sudden = np.repeat([25.0, 90.0], [3, legs]) / figure.scale
        return [
            (now - self.start) / slack,
            (before - 2 * now + after)[..., 3:] * FPS**2 / sudden,
            (_over(now[..., 6:], high) + _over(low, now[..., 6:])) / 0.003,
            _over(speeds, _OF_TOP_SPEED) / 0.004,
        ]


def _spin(first: _Poses, second: _Poses) -> Array:
    """(..., T, 3) the angular momentum of all bodies about their own centres, per kilogram."""
    rates = 2 * FPS * quaternions.multiply(second.quat, quaternions.inverse(first.quat))[..., 1:]
    return np.einsum("...bij,...bj->...i", first.inertias, rates)


def _over(values: Array, limit: Array | float) -> Array:
    return np.maximum(values - limit, 0)
