"""Which frames of a take are the performance, and their change to our frame rate."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS

EDGE_SECONDS = 0.25  # how far from either end of a take a jump counts as a glitch
SETTLING_SECONDS = 0.04
JUMP = 0.1  # leg lengths in one frame, on top of what JUMP_SPEED covers
JUMP_SPEED = 3.0  # leg lengths a second


def sound_frames(points: Array, fps: float) -> slice:
    """The frames of (T, P, 3) points, in leg lengths, less T-poses and glitches at either end."""
    steps = np.linalg.norm(np.diff(points, axis=0), axis=-1)
    start = _after_last_jump(steps, fps)
    if start > 1 and len(steps) - start > fps:
        # More than one bad frame: tracking or a filter is still settling. Whole tenths of a
        # second remain, so that exports of one take, each bad in its own way, agree.
        tenths = np.floor(10 * ((len(steps) - start) / fps - SETTLING_SECONDS))
        start = len(steps) - round(tenths * fps / 10)
    return slice(start, len(points) - _after_last_jump(steps[start:][::-1], fps))


def _after_last_jump(steps: Array, fps: float) -> int:
    """A jump is a step that is large in itself, and beside the steps of the second after it."""
    held = int(np.argmax(steps.max(axis=1) > 1e-4))  # a T-pose may be held for any time
    edge = min(held + max(3, round(EDGE_SECONDS * fps)), held + (len(steps) - held) // 2)
    for frame in range(edge - 1, held - 1, -1):
        large = steps[frame] > JUMP + JUMP_SPEED / fps
        if large.any():
            usual = np.percentile(steps[frame + 1 : frame + 2 + round(fps)], 85, axis=0)
            if (large & (steps[frame] > 3 * usual)).any():
                return frame + 1
    return 0


def resample(values: Array, fps: float) -> Array:
    """(T, ...) values at `FPS`. The first and last frames stay, so that a cycle stays closed."""
    last = len(values) - 1
    count = max(2, round(last / fps * FPS) + 1)
    if fps > 1.5 * FPS:
        # Keeps marker noise from folding into the slower rate. Odd padding spares the ends.
        sigma = 0.3 * fps / FPS
        pad = int(4 * sigma) + 1
        widths = [(pad, pad)] + [(0, 0)] * (values.ndim - 1)
        padded = np.pad(values, widths, mode="reflect", reflect_type="odd")
        values = gaussian_filter1d(padded, sigma, axis=0)[pad:-pad]
    return CubicSpline(np.arange(last + 1), values)(np.linspace(0, last, count))
