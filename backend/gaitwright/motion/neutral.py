"""Which way is up, and which way each part faces, whatever the skeleton's rest pose.

A bone's `turn` is its rotation away from the rest pose. A part's neutral frame is the constant
rotation that, followed by the turn, gives its anatomical orientation: X forward, Y left, Z up.
"""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.matching.body import dot, unit
from gaitwright.core.motion import FPS
from gaitwright.core.parts import SIDES

X, Y, Z = np.eye(3)
TIPTOE = np.radians(20)  # a stance this much steeper than the rest pose is on the toes


def middle(pos: dict[str, Array], part: str) -> Array:
    return (pos[f"left_{part}"] + pos[f"right_{part}"]) / 2


def across(pos: dict[str, Array], part: str) -> Array:
    return unit(pos[f"left_{part}"] - pos[f"right_{part}"])


def frame(left: Array, up: Array) -> Array:
    """The rotation that takes Z to `up`, and Y as near to `left` as that allows."""
    up = unit(up)
    forward = np.cross(left, up)
    if np.linalg.norm(forward) < 1e-6:
        forward = np.cross(np.eye(3)[np.argmin(np.abs(up))], up)
    forward = unit(forward)
    return quaternions.from_matrix(np.stack([forward, np.cross(up, forward), up], axis=-1))


def snapped(direction: Array, degrees: float, axes: Array | None = None) -> Array:
    """The nearest of the `axes` or their opposites, if it is within `degrees`."""
    axes = np.eye(3) if axes is None else axes
    cosines = axes @ unit(direction)
    best = np.argmax(np.abs(cosines))
    near = abs(cosines[best]) > np.cos(np.radians(degrees))
    return axes[best] * np.sign(cosines[best]) if near else unit(direction)


def world_up(pos: dict[str, Array]) -> Array:
    """A body keeps its weight over its feet, and files have one of their axes up."""
    return snapped((middle(pos, "thigh") - middle(pos, "foot")).mean(axis=0), 30)


def standing_frame(rest: dict[str, Array]) -> Array | None:
    """The neutral frame of every part, if the rest pose is a person standing."""
    up, left = snapped(middle(rest, "thigh") - middle(rest, "foot"), 12), across(rest, "thigh")
    rising = [
        rest[f"{side}_{upper}"] - rest[f"{side}_{lower}"]
        for side in SIDES
        for upper, lower in (("thigh", "shin"), ("shin", "foot"))
    ]
    rising += [rest[top] - middle(rest, "thigh") for top in ("neck", "head") if top in rest]
    upright = (unit(np.array(rising)) @ up > np.cos(np.radians(35))).all()
    return frame(left, up) if upright and abs(left @ up) < 0.2 and left.any() else None


def seen_from(turn: Array, vector: Array) -> Array:
    """The usual value of a world vector in the rest pose of the bone."""
    return np.median(quaternions.rotate(quaternions.inverse(turn), vector), axis=0)


def guessed_frame(turn: Array, rest_quat: Array, left: Array, up: Array) -> Array:
    """A neutral frame from where the body's `left` and `up` usually lie for this bone.

    The average alone would erase a stoop or a raised chin. Rest poses that are not human lay each
    bone along an axis, so the nearest axis gives the neutral frame back.
    """
    left, up = unit(seen_from(turn, left)), unit(seen_from(turn, up))
    for axes in (np.eye(3), quaternions.to_matrix(rest_quat).T):
        if np.abs(axes @ left).max() > np.cos(np.radians(20)):
            return frame(snapped(left, 20, axes), snapped(up, 35, axes))
    return frame(left, up)


def flat_frames(ankle: Array, turn: Array) -> Array:
    """Indices of the frames in which a foot is most likely flat: low, and hardly tilting.

    Its speed is no guide, since the planted foot of an in-place cycle slides.
    """
    low = np.flatnonzero(ankle[:, 2] < np.percentile(ankle[:, 2], 20) + 0.03)
    tilt = quaternions.rotate(quaternions.inverse(turn), Z)
    rate = np.linalg.norm(np.gradient(tilt, axis=0), axis=-1)[low] * FPS
    return low[rate <= np.percentile(rate, 40) + 0.02]


def foot_frame(turn: Array, toe: Array | None, standing: Array | None, heading: Array) -> Array:
    """The neutral frame of a foot, from its frames on the floor.

    `toe` leads from ankle to toe, and `heading` is the way the pelvis faces, both in the world.
    Rest poses are a poor guide here: they splay the legs or point the feet.
    """
    up = unit(seen_from(turn, Z))
    if toe is not None:
        forward = unit(seen_from(turn, toe))
    elif standing is not None:
        forward = quaternions.rotate(standing, X)
    else:
        forward = seen_from(turn, heading)
    neutral = frame(np.cross(up, forward), up)
    if standing is not None:
        raised = np.arcsin(
            np.clip([dot(forward, quaternions.rotate(standing, Z)), forward @ up], -1, 1)
        )
        if (heel := raised[0] - raised[1]) > TIPTOE:
            return quaternions.multiply(neutral, quaternions.from_rotation_vector(heel * Y))
    return neutral
