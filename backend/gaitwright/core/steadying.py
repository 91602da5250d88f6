"""The smallest change that makes a pose stand: damped least squares, with conditions as penalties.

A change is counted in radians of the joints and the root, and in leg lengths of the root's shift.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gaitwright.core import clipping, convex, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.balance import SUPPORT_HEIGHT, balance, convex_hull, margin
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.shells import Shells
from gaitwright.core.slices import at_once

MARGIN = 0.02  # metres, for legs of the standard length
_MET = 2e-4  # leg lengths or radians by which a condition may be missed
_WEIGHTS = (10.0, 100.0, 1000.0)
_STEPS = 25
_NUDGE = 1e-6
_ROUNDS = 5  # of finding shells that the change has run together


class Pose(NamedTuple):
    root_pos: Array
    root_quat: Array
    joint_pos: Array


def steady(figure: Figure, shells: Shells | None, pose: Pose, room: float | None = None) -> Pose:
    """A pose near `pose` whose centre of mass is `room` metres inside its support, if that fits.

    The feet on the floor stay. Where no pose stands on them as they are, they are put down flat.
    """
    room = MARGIN * figure.scale if room is None else room
    pos, quat = figure.poses(*pose)
    soles = figure.soles(pos, quat)
    heights, tolerance = soles[..., 2].min(axis=1), SUPPORT_HEIGHT * figure.scale
    planted = heights < max(heights.min(), 0.0) + tolerance
    within = np.array_equal(pose.joint_pos, pose.joint_pos.clip(*figure.joint_range.T))
    if within and heights.min() > -tolerance and balance(figure, pos, quat).margin >= room:
        return pose
    flat = _flat(figure, soles)
    # A sole that nearly lies on the floor would rock once physics has it. A tiptoe may stay one.
    lowered = soles - heights[:, None, None] * [0.0, 0.0, 1.0]
    lying = (lowered[..., 2] < tolerance).sum(axis=1) > 2
    choices = [np.where(lying[:, None, None], flat, lowered), flat]
    if np.abs(choices[0] - soles)[planted].max() < tolerance / 5:
        choices.insert(0, soles)
    for targets in choices:
        polygon, most = _support(figure, targets[planted])
        if most < min(room, _support(figure, flat[planted])[1] / 2):
            continue
        problem = _Problem(figure, shells, pose, targets, planted, polygon, min(room, most))
        if (change := problem.solve()) is not None:
            root_pos, root_quat, joint_pos = problem.changed(change)
            found = Pose(root_pos, root_quat, joint_pos.clip(*figure.joint_range.T))
            if balance(figure, *figure.poses(*found)).holds:
                return found
    raise MotionError(
        "No pose near this one stands on these feet within the joints' limits. "
        "Put the other foot down, or move the feet under the body."
    )


def _support(figure: Figure, soles: Array) -> tuple[Array, float]:
    """The polygon, and the most room that may be asked for inside it."""
    polygon = convex_hull(soles[soles[..., 2] < SUPPORT_HEIGHT * figure.scale][:, :2])
    return polygon, 0.8 * margin(polygon.mean(axis=0), polygon)


def _flat(figure: Figure, soles: Array) -> Array:
    """(2, 4, 3) the soles laid on the floor, each with its heading and its lowest part's place."""
    along = (soles[:, [0, 3]] - soles[:, [1, 2]]).mean(axis=1)
    across = (soles[:, [0, 1]] - soles[:, [3, 2]]).mean(axis=1)
    heading = np.arctan2(along[:, 1] - across[:, 0], along[:, 0] + across[:, 1])
    sizes = np.stack([np.linalg.norm(each, axis=1) for each in (along, across, 0 * along)], axis=1)
    outline = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]]) * sizes[:, None] / 2
    flat = quaternions.rotate(quaternions.from_yaw(heading)[:, None], outline)
    low = soles[..., 2:] < soles[..., 2:].min(1, keepdims=True) + SUPPORT_HEIGHT * figure.scale
    shift = ((soles - flat) * low).sum(axis=1, keepdims=True) / low.sum(axis=1, keepdims=True)
    return flat + shift * [1.0, 1.0, 0.0]


@dataclass
class _Problem:
    figure: Figure
    shells: Shells | None
    pose: Pose
    soles: Array  # (2, 4, 3) where the planted ones must be
    planted: Array  # (2,) bool
    polygon: Array  # (N, 2) that they span
    room: float
    # Shells to keep apart -> the way out in the first one's body, and how deep they may be.
    fences: dict[tuple[int, int], tuple[Array, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        edges = np.roll(self.polygon, -1, axis=0) - self.polygon
        self._inward = quaternions.normalise(edges[:, ::-1] * [-1.0, 1.0])
        self._least = (self._inward * self.polygon).sum(axis=1) + self.room

    def changed(self, change: Array) -> Pose:
        """For (..., 6 + J) changes."""
        turn = quaternions.from_rotation_vector(change[..., 3:6])
        return Pose(
            self.pose.root_pos + change[..., :3] * self.figure.leg_length,
            quaternions.multiply(turn, self.pose.root_quat),
            self.pose.joint_pos + change[..., 6:],
        )

    def solve(self) -> Array | None:
        change = np.zeros(6 + len(self.pose.joint_pos))
        if np.abs(self._misses(change[None])).max() < _MET:
            return change
        before = {pair: depth for pair, depth, _ in self._overlaps(change)}
        allowed = clipping.ALLOWED_OVERLAP * self.figure.scale
        for _ in range(_ROUNDS):
            for weight in _WEIGHTS:
                change = self._descend(change, weight)
            if np.abs(self._misses(change[None])).max() > _MET:
                return None
            new = {
                pair: (way, before.get(pair, 0.0))
                for pair, depth, way in self._overlaps(change)
                if depth > max(allowed, before.get(pair, 0.0) + allowed / 2)
            }
            if not new:
                return change
            self.fences |= new
        return None

    def _descend(self, change: Array, weight: float) -> Array:
        nudges = np.vstack([0 * change, _NUDGE * np.eye(len(change))])
        for _ in range(_STEPS):
            equal, within = self._conditions(change + nudges)
            values = weight * np.hstack([equal, within])
            slopes = (values[1:] - values[0]) / _NUDGE
            step = _step(change, values[0], slopes, equal.shape[1])
            tried = change + np.append(0.5 ** np.arange(10), 0.0)[:, None] * step
            costs = (tried**2).sum(axis=1) + ((weight * self._misses(tried)) ** 2).sum(axis=1)
            change = tried[costs.argmin()]
            if costs.min() > (1 - 1e-4) * costs[-1]:
                break
        return change

    def _misses(self, changes: Array) -> Array:
        equal, within = self._conditions(changes)
        return np.hstack([equal, within.clip(0)])

    def _conditions(self, changes: Array) -> tuple[Array, Array]:
        """For N changes: (N, E) what must be 0, and (N, W) what must not be above it."""
        figure, pose, count = self.figure, self.changed(changes), len(changes)
        pos, quat = figure.poses(*pose)
        soles = figure.soles(pos, quat)
        lengths = [
            self._least - figure.centre_of_mass(pos, quat)[:, :2] @ self._inward.T,
            2 * SUPPORT_HEIGHT * figure.scale - soles[:, ~self.planted, :, 2].reshape(count, -1),
        ]
        if self.shells is not None:
            others = ~np.isin(self.shells.bodies, figure.feet)
            lengths.append(-clipping.heights(self.shells, pos, quat)[:, others])
            for pair, (way, depth) in self.fences.items():
                bodies = self.shells.bodies[list(pair)]
                turns = quaternions.to_matrix(quat[:, bodies])
                pairs = convex.Pairs(self.shells, np.tile(pair, (count, 1)), pos[:, bodies], turns)
                lengths.append(pairs.depths_along(turns[:, 0] @ way)[:, None] - depth)
        low, high = figure.joint_range.T
        within = [np.hstack(lengths) / figure.leg_length, low - pose.joint_pos]
        off = (soles - self.soles)[:, self.planted].reshape(count, -1) / figure.leg_length
        return off, np.hstack([*within, pose.joint_pos - high])

    def _overlaps(self, change: Array) -> list[tuple[tuple[int, int], float, Array]]:
        if self.shells is None:
            return []
        pos, quat = self.figure.poses(*self.changed(change[None]))
        found = at_once(clipping.overlaps(self.shells, pos, quat))
        back = quaternions.inverse(quat[0, self.shells.bodies[found.shells[:, 0]]])
        pairs = [(first, second) for first, second in found.shells.tolist()]
        return list(zip(pairs, found.depths, quaternions.rotate(back, found.ways), strict=True))


def _step(change: Array, values: Array, slopes: Array, equalities: int) -> Array:
    """Of Gauss and Newton, under the conditions that would be missed after it."""
    always = np.arange(len(values)) < equalities
    active = always | (values > 0)
    for _ in range(12):
        some = slopes[:, active]
        step = -np.linalg.solve(np.eye(len(change)) + some @ some.T, change + some @ values[active])
        if ((then := always | (values + step @ slopes > 0)) == active).all():
            break
        active = then
    return step
