"""Paths of a rig's feet: pinned while planted, clear of the floor and of each other between."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.motion import signals
from gaitwright.motion.anatomy import FORWARD, LEFT, UP, Anatomy

# Lengths are for legs of the standard length.
SWING_CLEARANCE = 0.024
FOOT_GAP = 0.022
LIFT_FRAMES = (5, 12)  # to reach that clearance, in a quick and a slow step
_LEAST_REST_FRAMES = 12  # a shorter stance rolls through without lying flat
LEAST_DRAG_FRAMES = 8


@dataclass(frozen=True, eq=False)
class Feet:
    """T frames of both feet, left first."""

    pos: Array  # (T, 2, 3) of the ankles
    angles: Array  # (T, 2, 3) yaw, then roll, then pitch, about the foot's own axes
    planted: Array  # (T, 2) bool: bearing weight and not moving
    dragged: Array  # (T, 2) bool: sliding over the floor on purpose
    outline: Array  # (2, 4, 3) corners of each flat sole, from its ankle
    scale: float

    @staticmethod
    def of(anatomy: Anatomy, pos: Array, quat: Array, planted: Array, dragged: Array) -> Feet:
        """`quat` is the identity for a flat foot that points along +X."""
        corners = anatomy.figure.sole_corners
        outline = quaternions.rotate(anatomy.foot_rest[:, None], corners)
        return Feet(pos, foot_angles(quat), planted, dragged, outline, anatomy.figure.scale)

    def __getitem__(self, frames: slice) -> Feet:
        paths = (each[frames] for each in (self.pos, self.angles, self.planted, self.dragged))
        pos, angles, planted, dragged = paths
        return replace(self, pos=pos, angles=angles, planted=planted, dragged=dragged)

    @property
    def grounded(self) -> Array:
        return self.planted | self.dragged

    def rotations(self) -> Array:
        yaw, roll, pitch = (
            quaternions.from_rotation_vector(self.angles[..., index, None] * axis)
            for index, axis in enumerate((UP, FORWARD, LEFT))
        )
        return quaternions.multiply(yaw, quaternions.multiply(roll, pitch))

    def soles(self) -> Array:
        """(T, 2, 4, 3), as `Figure.soles`."""
        return self.pos[:, :, None] + quaternions.rotate(self.rotations()[:, :, None], self.outline)


def foot_angles(quat: Array) -> Array:
    """Yaw (unwrapped), roll and pitch, in the order that lets a foot pitch past the vertical."""
    matrix = quaternions.to_matrix(quat)
    yaw = np.unwrap(np.arctan2(-matrix[..., 0, 1], matrix[..., 1, 1]), axis=0)
    roll = np.arcsin(np.clip(matrix[..., 2, 1], -1, 1))
    return np.stack([yaw, roll, np.arctan2(-matrix[..., 2, 0], matrix[..., 2, 2])], axis=-1)


def drags(motion: Motion, soles: Array, scale: float) -> Array:
    """(T, 2) the drags that a motion marks: a foot stays on the floor with its contact off."""
    loose = ~motion.contacts & (footwork.foot_heights(soles) < footwork.TOUCH_HEIGHT * scale)
    return np.stack([signals.lasting(foot, LEAST_DRAG_FRAMES) for foot in loose.T], axis=1)


class Noise(NamedTuple):
    """What a planted foot does by accident, in radians."""

    pitch: float
    swivel: float
    levels: tuple[float, float]  # a foot that rests between these pitches is meant to be flat


def hold_still(feet: Feet, noise: Noise) -> Feet:
    """Lay planted feet flat and stop their swivel, but keep heel roll, toe roll and pivots."""
    flat, still, (lowest, highest) = noise
    yaw, _, pitch = np.moveaxis(feet.angles, -1, 0)
    turning = np.abs(np.gradient(signals.gaussian(pitch, 2), axis=0)) * FPS
    held = feet.angles.copy()
    for foot in range(2):
        for start, end in footwork.spans(feet.planted[:, foot]):
            stance = np.s_[start:end, foot]
            middle = np.median(yaw[stance])
            level = np.average(pitch[stance], weights=(turning[stance] + 0.05) ** -2)
            # A stance that is on the toes for a while is flat where it rests lowest.
            resting = signals.lasting(turning[stance] < 0.2, 8)
            level = np.min(np.maximum(pitch[stance][resting] + flat / 4, 0), initial=level)
            if not lowest < level < highest or end - start < _LEAST_REST_FRAMES:
                level = 0.0
            held[start:end, foot, 0] = middle + signals.snap(
                yaw[stance] - middle, still / 2, 1.5 * still
            )
            held[start:end, foot, 2] = signals.snap(pitch[stance] - level, flat / 4, 1.5 * flat)
    return replace(feet, angles=_spread(feet.angles, held, feet.planted))


def pin(feet: Feet) -> Feet:
    """Roll each planted foot over its lowest corner with no slip, and lift the swinging ones."""
    corners = feet.soles() - feet.pos[:, :, None]
    # A flat foot pivots on the outer corner of its toe.
    favour = 2e-4 * feet.scale * np.array([[0, 3, 4, 1], [1, 4, 3, 0]])
    lowest = np.argmin(corners[1:, ..., 2] + corners[:-1, ..., 2] + favour, axis=-1)
    steps = np.take_along_axis(-np.diff(corners, axis=0), lowest[..., None, None], axis=2)[:, :, 0]
    pinned = np.concatenate([np.zeros((1, 2, 3)), np.cumsum(steps, axis=0)])
    for foot in range(2):
        for start, end in footwork.spans(feet.planted[:, foot]):
            stance = np.s_[start:end, foot]
            pinned[stance] += np.median(feet.pos[stance] - pinned[stance], axis=0)
    on_floor = -footwork.foot_heights(corners)
    across = _spread(feet.pos[..., :2], pinned[..., :2], feet.planted)
    height = _spread(feet.pos[..., 2], on_floor, feet.grounded)
    wanted = on_floor + _clearance(feet)
    height += signals.envelope(wanted - height, 2.0) * _lift_off(feet.grounded)
    height = np.where(feet.grounded, on_floor, np.maximum(height, wanted))
    return replace(feet, pos=np.concatenate([across, height[..., None]], axis=-1))


def widen(feet: Feet, heading: Array) -> Feet:
    """Pinned feet, on a track that is widened slowly wherever their shells would meet."""
    forward = np.stack([np.cos(heading), np.sin(heading), np.zeros_like(heading)], axis=-1)
    left = np.cross(UP, forward)
    pinned = pin(feet)
    for _ in range(4):
        soles = pinned.soles()
        along = np.einsum("tfcx,tx->tfc", soles, forward)
        # The gap between turned feet shows best square to one of them.
        sides = quaternions.rotate(quaternions.from_yaw(pinned.angles[..., 0]), LEFT)
        across = np.einsum("tfcx,tax->tfac", soles, np.concatenate([sides, left[:, None]], axis=1))
        beside = (across[:, 0].min(axis=2) - across[:, 1].max(axis=2)).max(axis=1)
        ahead = (along.min(axis=2) - along.max(axis=2)[:, ::-1]).max(axis=1)
        # Feet that are one behind the other may come nearer to one line.
        lack = FOOT_GAP * feet.scale - beside - 0.5 * np.maximum(ahead, 0)
        if lack.max() < 1e-3 * feet.scale:
            break
        extra = signals.gaussian(signals.dilate(np.maximum(lack, 0), 22), 10)
        shift = extra[:, None, None] * left[:, None] * np.array([[0.5], [-0.5]])
        feet = replace(feet, pos=feet.pos + shift)
        pinned = pin(feet)
    return pinned


def _spread(values: Array, wanted: Array, where: Array) -> Array:
    """`wanted` on the frames in `where`, with the change carried smoothly across the others."""
    change = wanted - values
    return values + np.stack(
        [signals.bridge(change[:, foot], where[:, foot]) for foot in range(2)], axis=1
    )


def _lift_off(grounded: Array) -> Array:
    """(T, 2) rises from 0 on the floor to 1 in full swing."""
    lift = np.ones(grounded.shape)
    for foot in range(2):
        for start, end in footwork.spans(~grounded[:, foot]):
            lift[start:end, foot] = np.clip(0.3 * (end - start), *LIFT_FRAMES)
    progress = np.minimum(signals.frames_to(grounded) / lift, 1)
    return np.sin(np.pi / 2 * progress) ** 1.3


def _clearance(feet: Feet) -> Array:
    """(T, 2) even the first frame of a swing is too high to scuff."""
    least = 1.2 * footwork.TOUCH_HEIGHT
    rise = least + (SWING_CLEARANCE - least) * _lift_off(feet.grounded) ** 1.5
    return feet.scale * rise * ~feet.grounded
