"""Filters along the first axis of an array. Widths are in frames, and none adds lag."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solveh_banded

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.footwork import spans


def _windows(values: Array, reach: int, *, keep_trend: bool = False) -> Array:
    """(T, ..., 2 * reach + 1): the frames around each frame."""
    widths = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, "reflect", reflect_type="odd" if keep_trend else "even")
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


def gaussian(values: Array, sigma: float, *, keep_trend: bool = False) -> Array:
    """With `keep_trend` the first and last frame stay, and so does the slope there."""
    reach = int(np.ceil(3 * sigma))
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return _windows(values.astype(float), reach, keep_trend=keep_trend) @ (kernel / kernel.sum())


def gaussian_rotations(quats: Array, sigma: float) -> Array:
    return quaternions.normalise(gaussian(quaternions.continuous(quats), sigma, keep_trend=True))


def pendulum(pressure: Array, time_constant: float) -> Array:
    """The path of an inverted pendulum's mass that stays up over a moving centre of pressure."""
    reach = int(np.ceil(5 * time_constant))
    kernel = np.exp(-np.abs(np.arange(-reach, reach + 1)) / time_constant)
    return _windows(pressure, reach) @ (kernel / kernel.sum())


def dilate(values: Array, reach: int) -> Array:
    """The largest value within `reach` frames."""
    return _windows(values, reach).max(axis=-1)


def median(values: Array, reach: int) -> Array:
    return np.median(_windows(values, reach), axis=-1)


def envelope(values: Array, sigma: float) -> Array:
    """A smooth curve that covers the positive part of `values` and rises little above it."""
    cover = np.zeros_like(values)
    for _ in range(4):
        cover += gaussian(dilate(np.maximum(values - cover, 0), int(np.ceil(sigma))), sigma)
    return np.maximum(cover, values)


def bridge(values: Array, known: Array, bend: float = 2.0) -> Array:
    """Join the `known` frames by straight lines, whose corners are rounded over `bend` frames."""
    count = len(values)
    if not known.any():
        return np.zeros_like(values)
    # Least squares on first and second differences, as one five-diagonal system.
    bands = np.zeros((3, count))
    for stencil in ((1.0, -1.0), (bend, -2 * bend, bend)):
        rows = max(count - len(stencil) + 1, 0)
        for i, first in enumerate(stencil):
            for j, second in enumerate(stencil[i:]):
                bands[j, i : i + rows] += first * second
    held = 1e8 * known
    bands[0] += held
    solution = solveh_banded(bands, held[:, None] * values.reshape(count, -1), lower=True)
    return solution.reshape(values.shape)


def sample(values: Array, frames: Array) -> Array:
    """`values` at fractional frames, on a Catmull-Rom spline."""
    widths = [(1, 2)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, "reflect", reflect_type="odd")
    index = np.clip(np.floor(frames).astype(int), 0, len(values) - 1)
    t = (frames - index).reshape(-1, *[1] * (values.ndim - 1))
    a, b, c, d = (padded[index + offset] for offset in range(4))
    return b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


def sample_rotations(quats: Array, frames: Array) -> Array:
    return quaternions.normalise(sample(quaternions.continuous(quats), frames))


def warp(rate: Array) -> Array:
    """The fractional frames, first to last, to show when each frame is played at its `rate`."""
    clock = np.concatenate([[0.0], np.cumsum(2 / (rate[1:] + rate[:-1]))])
    moments = np.linspace(0, clock[-1], max(round(clock[-1]), 1) + 1)
    return np.interp(moments, clock, np.arange(len(rate)))


def smoothstep(values: Array) -> Array:
    t = np.clip(values, 0, 1)
    return t * t * (3 - 2 * t)


def snap(values: Array, near: float, far: float) -> Array:
    """Zero within `near` of zero, unchanged beyond `far`, and smooth between."""
    return values * smoothstep((np.abs(values) - near) / (far - near))


def frames_to(mask: Array) -> Array:
    """How many frames away the nearest True is; infinite where there is none."""
    index = np.arange(len(mask), dtype=float).reshape(-1, *[1] * (mask.ndim - 1))
    before = np.maximum.accumulate(np.where(mask, index, -np.inf), axis=0)
    after = np.minimum.accumulate(np.where(mask, index, np.inf)[::-1], axis=0)[::-1]
    return np.minimum(index - before, after - index)


def lasting(mask: Array, frames: int) -> Array:
    """A 1-D mask less its stretches that are shorter than `frames`."""
    kept = np.zeros_like(mask)
    for start, end in spans(mask):
        kept[start:end] = end - start >= frames
    return kept
