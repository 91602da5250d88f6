"""What the feet do on the floor, for references and rollouts alike.

`soles` is the (T, 2, 4, 3) result of `Figure.soles`.
"""

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS

TOUCH_HEIGHT = 0.003


def foot_heights(soles: Array) -> Array:
    """(T, 2) height of each foot's lowest point."""
    return soles[..., 2].min(axis=-1)


def sinking(soles: Array) -> float:
    return float(max(0.0, -soles[..., 2].min()))


def slip_speeds(soles: Array, scale: float, dragged: Array | None = None) -> Array:
    """(T - 1, 2) speed of each foot's slowest corner on the floor.

    NaN while it has none there, or is (T, 2) `dragged` on purpose.
    """
    low = soles[..., 2] < TOUCH_HEIGHT * scale
    if dragged is not None:
        low &= ~dragged[..., None]
    speeds = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1) * FPS
    slowest = np.where(low[1:] & low[:-1], speeds, np.inf).min(axis=-1)
    return np.where(np.isfinite(slowest), slowest, np.nan)


def foot_slip(soles: Array, scale: float, dragged: Array | None = None) -> float:
    """The mean of `slip_speeds`, in m/s."""
    speeds = slip_speeds(soles, scale, dragged)
    return float(np.nanmean(speeds)) if np.isfinite(speeds).any() else 0.0


def spans(mask: Array) -> Array:
    """(N, 2) start and end (exclusive) of each stretch of True in a 1-D mask."""
    return np.flatnonzero(np.diff(mask.astype(int), prepend=0, append=0)).reshape(-1, 2)
