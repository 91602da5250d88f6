"""Which way is up, and which way each part faces, whatever the skeleton's rest pose.

A bone's `turn` is its rotation away from the rest pose. A part's neutral frame is the constant
rotation that, followed by the turn, gives its anatomical orientation: X forward, Y left, Z up.
"""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.matching.body import unit
from gaitwright.core.parts import LEG, SIDES

X, Y, Z = np.eye(3)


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


def _leg_segments(rest: dict[str, Array]) -> Array:
    """(4, 3) directions up the left thigh and shin, then the right."""
    joints = np.array([[rest[f"{side}_{part}"] for part in LEG] for side in SIDES])
    return unit(-np.diff(joints, axis=1)).reshape(4, 3)


def standing_frame(rest: dict[str, Array]) -> Array | None:
    """The neutral frame of every part, if the rest pose is a person standing square.

    It may also be a zero pose that is not human or, in a file with no skin, a frame of the take.
    """
    up, left = snapped(middle(rest, "thigh") - middle(rest, "foot"), 12), across(rest, "thigh")
    segments = _leg_segments(rest)
    spine = [unit(rest[top] - middle(rest, "thigh")) for top in ("neck", "head") if top in rest]
    upright = (np.array([*segments, *spine]) @ up > np.cos(np.radians(45))).all()
    if not (upright and left.any() and abs(left @ up) < 0.2):
        return None
    standing = frame(left, up)
    stride = (segments[:2] - segments[2:]) @ quaternions.rotate(standing, X)
    return standing if np.abs(stride).max() < 0.1 else None


def seen_from(turn: Array, vector: Array) -> Array:
    """The usual value of a world vector in the rest pose of the bone."""
    return np.median(quaternions.rotate(quaternions.inverse(turn), vector), axis=0)


def guessed_frame(turn: Array, axis_sets: list[Array], left: Array, up: Array) -> Array:
    """A neutral frame from where the body's `left` and `up` usually lie for this bone.

    The average alone would erase a stoop or a raised chin. Bones have one axis along them and one
    across, so the nearest axes give the neutral frame back.
    """
    left, up = unit(seen_from(turn, left)), unit(seen_from(turn, up))
    for axes in axis_sets:
        if np.abs(axes @ left).max() > np.cos(np.radians(20)):
            return frame(snapped(left, 20, axes), snapped(up, 35, axes))
    return frame(left, up)


def read_trunk(
    pos: dict[str, Array],
    turn: dict[str, Array],
    rest_pos: dict[str, Array],
    rest_quat: dict[str, Array],
) -> dict[str, Array]:
    """Anatomical orientations of pelvis, chest and head."""
    standing = standing_frame(rest_pos)
    # An importer may have turned the bones of a zero pose; their first axes were the world's.
    zero_pose = (np.abs(_leg_segments(rest_pos)).max(axis=1) > 0.999).all()
    hips, left = middle(pos, "thigh"), across(pos, "thigh")
    spine = next((pos[top] - hips for top in ("neck", "head", "chest") if top in pos), Z)
    quat: dict[str, Array] = {}
    for role in ("pelvis", "chest", "head"):
        if role in turn:
            if role == "chest" and "left_upper_arm" in pos and "right_upper_arm" in pos:
                left = across(pos, "upper_arm")
            neutral = standing
            if neutral is None:
                axis_sets = [np.eye(3)] * int(zero_pose) + [
                    quaternions.to_matrix(rest_quat[role]).T
                ]
                neutral = guessed_frame(turn[role], axis_sets, left, spine)
            last = quaternions.multiply(turn[role], neutral)
            left = quaternions.rotate(last, Y)
        quat[role] = last
    return quat
