"""One gait cycle, restaged for any velocity with its feet still planted."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import foot_heights
from gaitwright.core.motion import Motion
from gaitwright.core.parts import SIDES
from gaitwright.motion.legs import place_feet

# In leg lengths a cycle: past these, the character steps faster and no longer farther.
LONGEST_STRIDE = 1.5
BACKWARD_STRIDE = 0.65
SIDEWAYS_STRIDE = 0.45
_LEAST_FOOT_ROLL = 0.3  # of the clip's heel and toe roll is kept on the spot and backward
_EASY_REACH = 0.985  # of the longest that the leg gets in the clip
_SIDE_SIGNS = np.array([1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Poses:
    """M cycles of P poses, seen from a frame that travels evenly along with each."""

    root_pos: Array  # (M, P, 3)
    root_quat: Array  # (M, P, 4)
    joint_pos: Array  # (M, P, J)


class Stride:
    """A cycle at `phases` even steps from its left touchdown.

    A stride is the travel of one cycle: forward, sideways (m) and turn (rad).
    """

    def __init__(self, cycle: Motion, figure: Figure, phases: int) -> None:
        self.figure = figure
        self.frequency = 1 / cycle.seconds
        self.own_stride, root_pos, root_quat = _on_the_spot(cycle)
        left = cycle.contacts[:, 0]
        frames = np.argmax(left & ~np.roll(left, 1)) + np.arange(phases) * len(cycle) / phases

        def sample(values: Array) -> Array:
            known = np.arange(len(cycle))
            return np.stack([np.interp(frames, known, v, period=len(cycle)) for v in values.T], 1)

        self.root_pos = sample(root_pos)
        self.root_quat = quaternions.normalise(sample(quaternions.continuous(root_quat)))
        self.joint_pos = sample(cycle.joint_pos)
        self.contacts = sample(cycle.contacts.astype(float))
        pos, quat = figure.poses(self.root_pos, self.root_quat, self.joint_pos)
        self._hips = pos[:, [figure.parts[f"{side}_thigh"] for side in SIDES]]
        self._foot_pos, self._foot_quat = pos[:, figure.feet], quat[:, figure.feet]
        self._soles = figure.soles(pos, quat)
        self._lateness = self._find_lateness()

    @property
    def velocity(self) -> Array:
        return self.own_stride * self.frequency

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
        return np.linalg.norm([ahead, backward, sideways], axis=0)

    def warp(self, strides: Array) -> Poses:
        """The cycle at each of (M, 3) strides. At its own stride it is unchanged."""
        foot_pos, foot_quat = self._rolled_feet(strides)
        for stride in (self.own_stride, -strides[:, None, None]):
            offset, turn = _travel(stride * self._lateness[..., None])
            foot_pos = offset + quaternions.rotate(turn, foot_pos)
            foot_quat = quaternions.multiply(turn, foot_quat)
        soles = foot_pos[..., None, :] + quaternions.rotate(
            foot_quat[..., None, :], self.figure.sole_corners
        )
        crowding = np.maximum(_narrowest_gap(self._soles) - _narrowest_gap(soles), 0)
        foot_pos[..., 1] += crowding[:, None, None] / 2 * _SIDE_SIGNS

        root_pos = self.root_pos - self._crouch(foot_pos)[..., None] * np.array([0, 0, 1])
        root_quat = np.broadcast_to(self.root_quat, (len(strides), *self.root_quat.shape))
        legs = place_feet(self.figure, root_pos, root_quat, self.joint_pos, foot_pos, foot_quat)
        # An ankle that cannot roll tips the sole, so its lowest edge is set back to height.
        placed = self.figure.soles(*self.figure.poses(root_pos, root_quat, legs))
        foot_pos[..., 2] += foot_heights(self._soles) - foot_heights(placed)
        legs = place_feet(self.figure, root_pos, root_quat, legs, foot_pos, foot_quat)
        return Poses(root_pos, root_quat, legs)

    def _find_lateness(self) -> Array:
        """(P, 2) cycles by which each foot trails its even progress; it grows while planted."""
        phases = len(self._soles)
        offset, turn = _travel(self.own_stride / phases)
        following = offset + quaternions.rotate(turn, np.roll(self._soles, -1, axis=0))
        moves = np.linalg.norm(following - self._soles, axis=-1).min(axis=-1) + 1e-9
        progress = (np.cumsum(moves, axis=0) - moves) / moves.sum(axis=0)
        lateness = np.arange(phases)[:, None] / phases - progress
        return lateness - lateness.mean(axis=0)

    def _rolled_feet(self, strides: Array) -> tuple[Array, Array]:
        """Foot poses whose heel and toe roll fades as the stride shortens."""
        own = self.own_stride[:2]
        share = np.clip(strides[:, :2] @ own / max(own @ own, 1e-6), _LEAST_FOOT_ROLL, 1)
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
        """(M, P) how far the root must sink for the legs to reach."""
        lengths = np.linalg.norm(self._hips - self._foot_pos, axis=-1)
        reach = np.maximum(lengths, _EASY_REACH * lengths.max())
        legs = self._hips - foot_pos
        upright = np.sqrt(np.maximum(reach**2 - (legs[..., :2] ** 2).sum(axis=-1), reach**2 / 4))
        crouch = np.maximum(legs[..., 2] - upright, 0).max(axis=-1)
        window = len(lengths) // 5
        crouch = maximum_filter1d(crouch, window, axis=1, mode="wrap")
        return gaussian_filter1d(crouch, window / 3, axis=1, mode="wrap")


def _travel(stride: Array) -> tuple[Array, Array]:
    """The offset and rotation at the end of an even arc of (..., 3) forward, sideways, turn."""
    turn = stride[..., 2]
    chord = stride * np.array([1, 1, 0]) * np.sinc(turn / (2 * np.pi))[..., None]
    return quaternions.rotate(quaternions.from_yaw(turn / 2), chord), quaternions.from_yaw(turn)


def _on_the_spot(cycle: Motion) -> tuple[Array, Array, Array]:
    """A cycle's stride, and its root poses seen from a frame that makes that stride evenly."""
    turn, _ = cycle.cycle_travel()
    phase = np.arange(len(cycle)) / len(cycle)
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
