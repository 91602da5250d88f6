"""Unit quaternions, wxyz, on arrays of any leading shape (SciPy is absent in Blender)."""

import numpy as np
from numpy.typing import ArrayLike

from gaitwright.core.arrays import Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


# For one pose, NumPy's `moveaxis`, `stack` and `cross` cost many times as much as the sums.
def _apart(array: ArrayLike) -> Array:
    array = np.asarray(array)
    return array.transpose(-1, *range(array.ndim - 1))


def _together(*parts: Array) -> Array:
    joined = np.empty((*parts[0].shape, len(parts)), parts[0].dtype)
    for index, part in enumerate(parts):
        joined[..., index] = part
    return joined


def cross(a: Array, b: Array) -> Array:
    (ax, ay, az), (bx, by, bz) = _apart(a), _apart(b)
    return _together(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def multiply(a: Array, b: Array) -> Array:
    (aw, ax, ay, az), (bw, bx, by, bz) = _apart(a), _apart(b)
    return _together(
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def inverse(quat: Array) -> Array:
    return quat * np.array([1.0, -1.0, -1.0, -1.0])


def rotate(quat: Array, vector: Array) -> Array:
    twice_cross = 2 * cross(quat[..., 1:], vector)
    return vector + quat[..., :1] * twice_cross + cross(quat[..., 1:], twice_cross)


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
    w, x, y, z = _apart(quat)
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - z * x), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return _together(roll, pitch, yaw)


def to_matrix(quat: Array) -> Array:
    return _together(*(rotate(quat, axis) for axis in np.eye(3)))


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
