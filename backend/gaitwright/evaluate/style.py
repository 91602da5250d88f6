"""How like its reference the poses of a walk are."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.footwork import spans
from gaitwright.core.motion import FPS, Motion
from gaitwright.evaluate.findings import Finding

_WINDOW_STEP = 5  # frames between the walk's windows; every window of the reference is tried


def style_errors(walk: Motion, reference: Motion, travels: Array) -> tuple[float, float]:
    """Degrees from the reference: of the walk, and of the reference's frozen mean pose."""
    angles = _angles(reference)
    stretches = [angles[start:end] for start, end in spans(travels)]
    window = min(FPS, max(len(stretch) for stretch in stretches))
    known = np.concatenate([_windows(each, window) for each in stretches if len(each) >= window])
    frozen = np.tile(angles[travels].mean(axis=0), (window, 1))
    walk_error, frozen_error = (
        cdist(_windows(each, window)[::_WINDOW_STEP], known, "cityblock").min(axis=1).mean()
        for each in (_angles(walk), frozen)
    )
    return float(walk_error / known.shape[1]), float(frozen_error / known.shape[1])


def style_finding(errors: tuple[float, float] | None, complaint: str) -> Finding:
    """For the result of `style_errors`, or None after a fall."""
    limit = "at most 35, or under 60 within 3 degrees"
    if errors is None:
        return Finding(None, "%", limit, False, complaint)
    error, share = errors[0], 100 * errors[0] / max(errors[1], 1e-6)
    return Finding(share, "%", limit, share <= 35 or (error <= 3 and share < 60), complaint)


def _angles(motion: Motion) -> Array:
    tilt = quaternions.to_euler(motion.root_quat)[:, :2]
    return np.degrees(np.concatenate([motion.joint_pos, tilt], axis=1))


def _windows(angles: Array, length: int) -> Array:
    return sliding_window_view(angles, length, axis=0).reshape(len(angles) - length + 1, -1)
