"""Fewer keys for the same curve."""

from collections.abc import Iterator

import numpy as np

from gaitwright.core.arrays import Array


def slopes_of(values: Array, *, repeats: bool) -> Array:
    """The change a frame. In a curve that `repeats`, both ends have the same."""
    slopes = np.gradient(values)
    if repeats:
        slopes[[0, -1]] = slopes[[0, -1]].mean()
    return slopes


def choose_keys(values: Array, slopes: Array, tolerance: float) -> Iterator[Array]:
    """Ever more frames to key. With the last set, cubics of these slopes miss no value by more
    than `tolerance`.
    """
    frames, kept = np.arange(len(values)), np.array([0, len(values) - 1])
    while True:
        yield kept
        sizes = np.diff(kept)
        start, size = kept[:-1].repeat(sizes), sizes.repeat(sizes)
        end, t = start + size, (frames[:-1] - start) / size
        bend = size * t * (1 - t) * ((1 - t) * slopes[start] - t * slopes[end])
        cubic = values[start] + (values[end] - values[start]) * t * t * (3 - 2 * t) + bend
        misses = np.abs(cubic - values[:-1])
        worst = np.maximum.reduceat(misses, kept[:-1])
        if worst.max() <= tolerance:
            return
        added = np.flatnonzero((misses == worst.repeat(sizes)) & (misses > tolerance))
        # A long span is halved too, or a walk's equal peaks would be found one at a time.
        middles = (kept[:-1] + sizes // 2)[(worst > tolerance) & (sizes > 64)]
        kept = np.unique(np.concatenate([kept, added, middles]))
