"""Unit quaternions, wxyz, on arrays of any leading shape (SciPy is absent in Blender)."""

import numpy as np
from numpy.typing import ArrayLike

from gaitwright.core.arrays import Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def multiply(a: Array, b: Array) -> Array:
    aw, ax, ay, az = np.moveaxis(a, -1, 0)
    bw, bx, by, bz = np.moveaxis(b, -1, 0)
    return np.stack(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ],
        axis=-1,
    )


def inverse(quat: Array) -> Array:
    return quat * np.array([1.0, -1.0, -1.0, -1.0])


def rotate(quat: Array, vector: Array) -> Array:
    twice_cross = 2 * np.cross(quat[..., 1:], vector)
    return vector + quat[..., :1] * twice_cross + np.cross(quat[..., 1:], twice_cross)


def from_rotation_vector(vector: Array) -> Array:
    angle = np.linalg.norm(vector, axis=-1, keepdims=True)
    return np.concatenate([np.cos(angle / 2), vector * 0.5 * np.sinc(angle / (2 * np.pi))], -1)


def to_rotation_vector(quat: Array) -> Array:
    """Axis times angle, the short way round."""
    quat = np.where(quat[..., :1] < 0, -quat, quat)
    angle = 2 * np.arctan2(np.linalg.norm(quat[..., 1:], axis=-1, keepdims=True), quat[..., :1])
    return quat[..., 1:] / (0.5 * np.sinc(angle / (2 * np.pi)))


def from_yaw(yaw: ArrayLike) -> Array:
    return from_rotation_vector(np.asarray(yaw)[..., None] * np.array([0.0, 0.0, 1.0]))


def from_euler(roll_pitch_yaw: Array) -> Array:
    """Roll about X, then pitch about Y, then yaw about Z, all fixed axes."""
    roll, pitch, yaw = (from_rotation_vector(roll_pitch_yaw * axis) for axis in np.eye(3))
    return multiply(yaw, multiply(pitch, roll))


def to_euler(quat: Array) -> Array:
    """The inverse of `from_euler`."""
    w, x, y, z = np.moveaxis(quat, -1, 0)
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - z * x), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return np.stack([roll, pitch, yaw], axis=-1)


def to_matrix(quat: Array) -> Array:
    return np.stack([rotate(quat, axis) for axis in np.eye(3)], axis=-1)


def from_matrix(matrix: Array) -> Array:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrix, (-2, -1), (0, 1))
    # Every row is the quaternion times one of its components; the largest is the most exact.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    rows = np.moveaxis(rows, (0, 1), (-2, -1))
    largest = np.argmax(np.diagonal(rows, axis1=-2, axis2=-1), axis=-1)
    return normalise(np.take_along_axis(rows, largest[..., None, None], axis=-2)[..., 0, :])


def normalise(vector: Array) -> Array:
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def continuous(quats: Array) -> Array:
    """The same rotations with no sign flip along the first axis."""
    flips = np.where(np.sum(quats[1:] * quats[:-1], axis=-1, keepdims=True) < 0, -1.0, 1.0)
    return np.concatenate([quats[:1], quats[1:] * np.cumprod(flips, axis=0)])
