"""One gait cycle, restaged for any velocity with its feet still planted."""

from __future__ import annotations

import copy
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import foot_heights
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import SIDES
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion.anatomy import UP
from gaitwright.motion.legs import place_feet
from gaitwright.motion.pressure import shift_to_balance
from gaitwright.task.emphasis import LIFTS, SCALED, Emphasis

# In leg lengths a cycle: past these, the character steps faster and no longer farther.
LONGEST_STRIDE = 1.5
BACKWARD_STRIDE = 0.65
SIDEWAYS_STRIDE = 0.45
_LEAST_FOOT_ROLL = 0.3  # of the clip's heel and toe roll is kept on the spot and backward
_EASY_REACH = 0.985  # of the longest that the leg gets in the clip
_OWN_WAY = 0.7  # legs a second from its own velocity, over which a clip's imbalance fades
_BRACED_FREQUENCY, _BRACED_LIFT = 1.35, 0.05  # cycles a second and metres, for standard legs
_SIDE_SIGNS = np.array([1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Poses:
    """M cycles of P poses, seen from a frame that travels evenly along with each."""

    root_pos: Array  # (M, P, 3)
    root_quat: Array  # (M, P, 4)
    joint_pos: Array  # (M, P, J)

    def played(
        self, cycle: int, at: Array, travel: Array, contacts: Array, figure: Figure
    ) -> Motion:
        """One of them at (T,) fractional places, while its frame goes (T, 3) on from the origin."""
        root_pos, root_quat, joint_pos = (_cyclic(each[cycle], at) for each in vars(self).values())
        offset, turn = _travel(travel)
        return Motion(
            figure.joint_names,
            offset + quaternions.rotate(turn, root_pos),
            quaternions.multiply(turn, quaternions.normalise(root_quat)),
            joint_pos,
            _cyclic(contacts, at) > 0.5,
        )


class Stride:
    """A cycle at `phases` even steps from its left touchdown.

    A stride is the travel of one cycle: forward, sideways (m) and turn (rad).
    """

    def __init__(
        self, cycle: Motion, figure: Figure, phases: int, emphasis: Emphasis | None = None
    ) -> None:
        self.figure = figure
        self.frequency = 1 / cycle.seconds
        self._braced = False
        self.own_stride, root_pos, root_quat = _on_the_spot(cycle)
        left = cycle.contacts[:, 0]
        frames = np.argmax(left & ~np.roll(left, 1)) + np.arange(phases) * len(cycle) / phases

        self.root_pos = _cyclic(root_pos, frames)
        self.root_quat = quaternions.normalise(_cyclic(quaternions.continuous(root_quat), frames))
        self.joint_pos = _cyclic(cycle.joint_pos, frames)
        self.contacts = _cyclic(cycle.contacts.astype(float), frames)
        pos, quat = figure.poses(self.root_pos, self.root_quat, self.joint_pos)
        self._thighs = [figure.parts[f"{side}_thigh"] for side in SIDES]
        self._hips = pos[:, self._thighs]
        self._foot_pos, self._foot_quat = pos[:, figure.feet], quat[:, figure.feet]
        self._soles = figure.soles(pos, quat)
        self._lateness = self._find_lateness()
        self._reach = np.linalg.norm(self._hips - self._foot_pos, axis=-1)
        if emphasis:
            self._emphasise(emphasis)

    @property
    def velocity(self) -> Array:
        return self.own_stride * self.frequency

    @property
    def flies(self) -> bool:
        return bool(self.contacts.max(axis=1).min() <= 0.5)

    def frequencies(self, velocities: Array) -> Array:
        """Cycles a second for (M, 3) velocities.

        Extra speed is half cadence and half stride. Going backward or sideways, where the clip
        itself does not, takes quicker steps still.
        """
        leg, own = self.figure.leg_length, self.velocity
        forward = np.abs(velocities[:, 0])
        haste = forward / max(np.linalg.norm(own[:2]), 0.3 * leg)
        ahead = np.maximum(
            self.frequency * np.sqrt(np.maximum(haste, 1)),
            forward / max(abs(self.own_stride[0]), LONGEST_STRIDE * leg),
        )
        backward = np.maximum(min(own[0], 0) - velocities[:, 0], 0) / (BACKWARD_STRIDE * leg)
        sideways = np.maximum(np.abs(velocities[:, 1]) - abs(own[1]), 0) / (SIDEWAYS_STRIDE * leg)
        least = self._braced * _BRACED_FREQUENCY / np.sqrt(self.figure.scale)
        return np.maximum(np.linalg.norm([ahead, backward, sideways], axis=0), least)

    def braced(self) -> Stride:
        """The same cycle as it catches its balance: quick and wide, with an ordinary lift."""
        wary, figure = copy.deepcopy(self, {id(self.figure): self.figure}), self.figure
        wary._braced = True
        lifts = foot_heights(self._soles).max(axis=0).clip(1e-3)
        ordinary = dict(zip(LIFTS, (_BRACED_LIFT * figure.scale / lifts).clip(max=3), strict=True))
        calmer = dict.fromkeys(SCALED, 0.5) | ordinary
        # A run has no flight without its bounce.
        wary._emphasise(
            Emphasis(calmer | dict.fromkeys(("pelvis_bounce", *LIFTS)[: 3 * self.flies], 1.0))
        )
        standing = figure.play(figure.standing())[0][0, figure.feet, 1]
        apart = np.maximum(
            wary._foot_pos[..., 1].mean(axis=0) * _SIDE_SIGNS, np.abs(standing) * 1.2
        )
        wary._foot_pos[..., 1] = apart * _SIDE_SIGNS
        wary._soles = wary._soles_at(wary._foot_pos, wary._foot_quat)
        return wary

    def warp(self, velocities: Array) -> Poses:
        """The cycle at each of (M, 3) velocities. At its own it is unchanged."""
        velocities = np.concatenate([velocities, self.velocity[None]])
        frequencies = self.frequencies(velocities)
        strides = velocities / frequencies[:, None]
        foot_pos, foot_quat = self._rolled_feet(strides)
        for stride in (self.own_stride, -strides[:, None, None]):
            offset, turn = _travel(stride * self._lateness[..., None])
            foot_pos = offset + quaternions.rotate(turn, foot_pos)
            foot_quat = quaternions.multiply(turn, foot_quat)
        soles = self._soles_at(foot_pos, foot_quat)
        crowding = np.maximum(_narrowest_gap(self._soles) - _narrowest_gap(soles), 0)
        foot_pos[..., 1] += crowding[:, None, None] / 2 * _SIDE_SIGNS

        root_quat, legs, shift = self.root_quat, self.joint_pos, np.zeros_like(foot_pos[..., 0, :])
        for balanced in (False, True):
            root_pos = self.root_pos + shift - self._crouch(foot_pos - shift[:, :, None]) * UP
            legs = place_feet(self.figure, root_pos, root_quat, legs, foot_pos, foot_quat)
            pos, quat = self.figure.poses(root_pos, root_quat, legs)
            # An ankle that cannot roll tips the sole, so its lowest edge is set back to height.
            placed = self.figure.soles(pos, quat)
            foot_pos[..., 2] += foot_heights(self._soles) - foot_heights(placed)
            if not balanced:
                shift = self._rebalance(pos, quat, placed, velocities, frequencies)
        legs = place_feet(self.figure, root_pos, root_quat, legs, foot_pos, foot_quat)
        return Poses(root_pos[:-1], np.tile(root_quat, (len(legs) - 1, 1, 1)), legs[:-1])

    def walk(self, velocity: Array, cycles: int) -> Motion:
        """The motion that goes on at one velocity."""
        poses, frequency = self.warp(velocity[None]), self.frequencies(velocity[None])[0]
        seconds = np.arange(round(cycles * FPS / frequency)) / FPS
        at = seconds * frequency * len(self.root_pos)
        return poses.played(0, at, velocity * seconds[:, None], self.contacts, self.figure)

    def _rebalance(
        self, pos: Array, quat: Array, soles: Array, velocities: Array, frequencies: Array
    ) -> Array:
        """(M, P, 3) how the body must sway otherwise than in the last cycle, which is its own."""
        phases = len(self.contacts)
        bearing = gaussian_filter1d(self.contacts, phases / 25, axis=0, mode="wrap") + 1e-3
        bearing /= bearing.sum(axis=1, keepdims=True)
        pressure = (soles.mean(axis=-2)[..., :2] * bearing[..., None]).sum(axis=-2)
        shift = shift_to_balance(self.figure, pos, quat, pressure, frequencies * phases)
        shift *= not self.flies  # a run is no pendulum
        # Near its own velocity the clip knows better than the pendulum does.
        away = velocities[:, :2] - self.velocity[:2]
        nearness = 1 - np.linalg.norm(away, axis=1) / (_OWN_WAY * self.figure.leg_length)
        own = np.column_stack([self._share(velocities), nearness, nearness]).clip(0, 1)
        own *= not self._braced
        # In a curve it leans inward, as far as the pull to the centre asks.
        inward = np.cross(velocities * UP, velocities * (1 - UP))
        inward = (inward - own[:, 2:] * inward[-1]) * self.root_pos[:, 2].mean() / GRAVITY
        return shift - own[:, None] * shift[-1] + inward[:, None]

    def _emphasise(self, emphasis: Emphasis) -> None:
        """Change the trunk, arms, head and feet. `warp` then fits the legs between them."""
        self.root_pos, self.root_quat, self.joint_pos = emphasis.body(
            self.figure, self.root_pos, self.root_quat, self.joint_pos
        )
        pos, _ = self.figure.poses(self.root_pos, self.root_quat, self.joint_pos)
        self._hips = pos[:, self._thighs]
        heights = foot_heights(self._soles)
        self._foot_pos[..., 2] += np.maximum(heights, 0) * (emphasis.lifts - 1)
        shown = emphasis.shown_phases(self.contacts, self.frequency)
        for foot, at in enumerate(shown.T):
            # The foot shows another moment, at which the frame had travelled on a little.
            offset, turn = _travel(self.own_stride * (at / len(at) - _evenly(len(at)))[:, None])
            moved = _cyclic(self._foot_pos[:, foot], at)
            turned = _cyclic(quaternions.continuous(self._foot_quat[:, foot]), at)
            self._foot_pos[:, foot] = offset + quaternions.rotate(turn, moved)
            self._foot_quat[:, foot] = quaternions.multiply(turn, quaternions.normalise(turned))
            self.contacts[:, foot] = _cyclic(self.contacts[:, foot, None], at)[:, 0]
        self._soles = self._soles_at(self._foot_pos, self._foot_quat)
        self._lateness = self._find_lateness()

    def _soles_at(self, foot_pos: Array, foot_quat: Array) -> Array:
        corners = quaternions.rotate(foot_quat[..., None, :], self.figure.sole_corners)
        return foot_pos[..., None, :] + corners

    def _share(self, travels: Array) -> Array:
        """(M,) of its own velocity that (M, 3) velocities go the same way."""
        own = self.velocity[:2]
        return travels[:, :2] @ own / max(own @ own, 1e-6)

    def _find_lateness(self) -> Array:
        """(P, 2) cycles by which each foot trails its even progress; it grows while planted."""
        phases = len(self._soles)
        offset, turn = _travel(self.own_stride / phases)
        following = offset + quaternions.rotate(turn, np.roll(self._soles, -1, axis=0))
        moves = np.linalg.norm(following - self._soles, axis=-1).min(axis=-1) + 1e-9
        progress = (np.cumsum(moves, axis=0) - moves) / moves.sum(axis=0)
        lateness = _evenly(phases)[:, None] - progress
        return lateness - lateness.mean(axis=0)

    def _rolled_feet(self, strides: Array) -> tuple[Array, Array]:
        """Foot poses whose heel and toe roll fades as the stride shortens."""
        share = self._share(strides * self.frequency).clip(_LEAST_FOOT_ROLL, 1)
        toes, heels = self._soles[:, :, [0, 3]].mean(axis=2), self._soles[:, :, [1, 2]].mean(axis=2)
        along = quaternions.normalise(toes - heels)
        hinge = quaternions.normalise(np.cross([0, 0, 1], along))
        pitch = -np.arcsin(along[..., 2:])
        flatten = quaternions.from_rotation_vector(hinge * pitch * (share[:, None, None, None] - 1))
        pivot = np.where(pitch > 0, toes, heels)
        return (
            pivot + quaternions.rotate(flatten, self._foot_pos - pivot),
            quaternions.multiply(flatten, self._foot_quat),
        )

    def _crouch(self, foot_pos: Array) -> Array:
        """(M, P, 1) how far the root must sink for the legs to reach."""
        reach = np.maximum(self._reach, _EASY_REACH * self._reach.max())
        legs = self._hips - foot_pos
        upright = np.sqrt(np.maximum(reach**2 - (legs[..., :2] ** 2).sum(axis=-1), reach**2 / 4))
        crouch = np.maximum(legs[..., 2] - upright, 0).max(axis=-1)
        window = len(reach) // 5
        crouch = maximum_filter1d(crouch, window, axis=1, mode="wrap")
        return gaussian_filter1d(crouch, window / 3, axis=1, mode="wrap")[..., None]


def _evenly(count: int) -> Array:
    return np.arange(count) / count


def _cyclic(values: Array, at: Array) -> Array:
    """A cycle of (P, K) values at fractional places."""
    known = np.arange(len(values))
    return np.stack([np.interp(at, known, each, period=len(values)) for each in values.T], axis=1)


def _travel(stride: Array) -> tuple[Array, Array]:
    """The offset and rotation at the end of an even arc of (..., 3) forward, sideways, turn."""
    turn = stride[..., 2]
    chord = stride * np.array([1, 1, 0]) * np.sinc(turn / (2 * np.pi))[..., None]
    return quaternions.rotate(quaternions.from_yaw(turn / 2), chord), quaternions.from_yaw(turn)


def _on_the_spot(cycle: Motion) -> tuple[Array, Array, Array]:
    """A cycle's stride, and its root poses seen from a frame that makes that stride evenly."""
    turn, _ = cycle.cycle_travel()
    phase = _evenly(len(cycle))
    level = cycle.moved(-float(np.mean(cycle.heading - turn * phase)), np.zeros(3))
    chord = level[:1].moved(*level.cycle_travel()).root_pos[0] - level.root_pos[0]
    stride = quaternions.rotate(quaternions.from_yaw(-turn / 2), chord) / np.sinc(turn / 2 / np.pi)
    stride[2] = turn
    offset, rotation = _travel(stride * phase[:, None])
    away = level.root_pos - offset
    away[:, :2] -= away[:, :2].mean(axis=0)
    back = quaternions.inverse(rotation)
    return stride, quaternions.rotate(back, away), quaternions.multiply(back, level.root_quat)


def _narrowest_gap(soles: Array) -> Array:
    """The least sideways room between the two soles over (..., P, 2, 4, 3) phases."""
    return (soles[..., 0, :, 1].min(axis=-1) - soles[..., 1, :, 1].max(axis=-1)).min(axis=-1)
