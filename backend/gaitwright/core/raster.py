"""A triangle rasteriser in NumPy: for pictures without OpenGL, and for the heights of a mesh."""

import numpy as np

from gaitwright.core.arrays import Array

_FACE_BITS = 28
_DEPTH_STEPS = 1 << 30


def rasterise(corners: Array, width: int, height: int) -> Array:
    """(height, width) index of the nearest triangle at each pixel's centre, or -1.

    `corners` is (F, 3, 3): x and y in pixels, and a nearness in 0..1 that is linear on screen.
    """
    face, row, column = fragments(corners, width, height)
    along_x, along_y, at_origin = gradients(corners, corners[..., 2])
    nearness = along_x[face] * column + along_y[face] * row + at_origin[face]
    # With the depth in the high bits and the face in the low ones, one maximum sorts both.
    keys = (np.clip(nearness, 0, 1) * _DEPTH_STEPS).astype(np.int64) << _FACE_BITS | face
    nearest = np.full(width * height, -1, dtype=np.int64)
    np.maximum.at(nearest, row * width + column, keys)
    return np.where(nearest < 0, -1, nearest & ((1 << _FACE_BITS) - 1)).reshape(height, width)


def coverage(corners: Array, width: int, height: int) -> Array:
    """(height, width) bool: the pixels that any of the (F, 3, 2) triangles covers."""
    _, row, column = fragments(corners, width, height)
    covered = np.zeros((height, width), dtype=bool)
    covered[row, column] = True
    return covered


def signed_areas(corners: Array) -> Array:
    """(F,) twice each triangle's area. With y down, it is negative for one that faces us."""
    (x0, x1, x2), (y0, y1, y2) = corners[..., 0].T, corners[..., 1].T
    return (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)


def gradients(corners: Array, values: Array) -> tuple[Array, Array, Array]:
    """Each (F,): a, b, c, so that a * column + b * row + c blends the (F, 3) corner values."""
    (x0, x1, x2), (y0, y1, y2), (v0, v1, v2) = corners[..., 0].T, corners[..., 1].T, values.T
    area = signed_areas(corners)
    along_x = ((v1 - v0) * (y2 - y0) - (v2 - v0) * (y1 - y0)) / area
    along_y = ((v2 - v0) * (x1 - x0) - (v1 - v0) * (x2 - x0)) / area
    return along_x, along_y, v0 - along_x * (x0 - 0.5) - along_y * (y0 - 0.5)


def fragments(corners: Array, width: int, height: int) -> tuple[Array, Array, Array]:
    """Face, row and column of every pixel of every triangle, by scan lines."""
    order = np.argsort(corners[..., 1], axis=1)
    (x0, x1, x2), (y0, y1, y2) = (
        np.take_along_axis(corners[..., axis], order, axis=1).T for axis in range(2)
    )
    face, row = _pixels_between(y0, y2, height)
    long, upper, lower = (
        run / np.maximum(rise, 1e-9)
        for run, rise in ((x2 - x0, y2 - y0), (x1 - x0, y1 - y0), (x2 - x1, y2 - y1))
    )
    past_middle = row + 0.5 - y1[face]
    one = x0[face] + (row + 0.5 - y0[face]) * long[face]
    other = x1[face] + past_middle * np.where(past_middle < 0, upper[face], lower[face])
    line, column = _pixels_between(np.minimum(one, other), np.maximum(one, other), width)
    return face[line], row[line], column


def _pixels_between(starts: Array, ends: Array, size: int) -> tuple[Array, Array]:
    """For every pixel centre in each interval: the interval's index, and the pixel."""
    first, stop = (np.ceil(np.clip(at - 0.5, 0, size)).astype(np.int64) for at in (starts, ends))
    counts = stop - first
    interval = np.repeat(np.arange(len(counts)), counts)
    return interval, np.arange(len(interval)) + (stop - np.cumsum(counts))[interval]
