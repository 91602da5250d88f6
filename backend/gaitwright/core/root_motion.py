"""The path of a game engine's root bone: the hips' way over the floor, without their sway.

A track is (T, 3): x, y and a heading that does not wrap.
"""

import numpy as np

from gaitwright.core.arrays import Array

# In hip heights and in radians: less than this is sway or posture, not travel.
_NEAR = np.array([0.2, 0.2, 0.2])
_STILL = np.array([0.03, 0.03, 0.03])


def root_track(hips: Array, stride: int, hip_height: float, *, loop: bool) -> Array:
    """The mean of `hips` over `stride` frames. A loop's last frame is its first again."""
    if len(hips) < 2:
        return np.zeros_like(hips)
    stride = int(np.clip(stride, 1, len(hips) - 1))
    period = len(hips) - 1 if loop else stride
    before = _continued(hips[::-1], period, loop=loop)[::-1]
    padded = np.vstack([before, hips, _continued(hips, period, loop=loop)])
    weights = np.convolve(np.ones(stride), [0.5, 0.5] if stride % 2 == 0 else [1.0]) / stride
    smooth = np.stack([np.convolve(each, weights, "same") for each in padded.T], axis=1)
    track, size = smooth[period:-period], np.array([hip_height, hip_height, 1.0])
    if (np.ptp(track, axis=0) < _STILL * size).all():
        track = np.tile(track.mean(axis=0), (len(track), 1))
    if (np.abs(track[0]) < _NEAR * size).all():
        track = _compose(track, _inverse(track[0]))
    return track


def _continued(track: Array, period: int, *, loop: bool) -> Array:
    """One more period: as the last one if it is still under way, else standing."""
    last = max(1, period // 8)
    speeds = [np.linalg.norm(track[-1, :2] - track[-1 - n, :2]) / n for n in (last, period)]
    if not loop and speeds[0] < 0.3 * speeds[1]:
        return np.tile(track[-1], (period, 1))
    step = _compose(track[-1], _inverse(track[-1 - period]))
    return _compose(step, track[-period:])


def _compose(outer: Array, inner: Array) -> Array:
    place = _point(outer) + np.exp(1j * outer[..., 2]) * _point(inner)
    return np.stack([place.real, place.imag, outer[..., 2] + inner[..., 2]], axis=-1)


def _inverse(pose: Array) -> Array:
    place = -np.exp(-1j * pose[2]) * _point(pose)
    return np.array([place.real, place.imag, -pose[2]])


def _point(pose: Array) -> Array:
    return pose[..., 0] + 1j * pose[..., 1]
