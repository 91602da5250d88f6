"""Routes over the floor: where to be, which way to face, and how fast the commands allow it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gaitwright.core.arrays import Array

ACCELERATION = 0.6  # m/s a second; the controller follows up to 1
SPACING = 0.01  # metres between poses
_SHARES = np.array([0.95, 0.8, 0.8])  # of each command's range; the rest is for corrections
_PIVOT = 0.25  # metres of route that a radian of turning counts as
# In metres, for legs of standard length:
_ROUNDING = 0.2  # over which it turns into a corner, stepping sideways meanwhile
_SIDESTEP = 0.6  # a place this near is reached without turning toward it
_THERE = 0.04

_WIDEST_ARC = np.radians(50)  # off the straight line; the rest is turned on the spot


@dataclass(frozen=True, eq=False)
class Route:
    """N poses. Its length counts turning too, so that a turn on the spot has one."""

    poses: Array  # (N, 3) x, y and unwrapped heading
    lengths: Array  # (N,) from the start
    strides: Array  # (N,) the share of the length that is travel
    limits: Array  # (N,) the length that can be covered in a second, with room to brake

    @staticmethod
    def of(poses: Array, command_range: Array) -> "Route":
        steps = np.diff(poses, axis=0)
        sizes = np.linalg.norm(steps * [1, 1, _PIVOT], axis=1) + 1e-9
        twists = np.column_stack([turned(steps[:, :2], -poses[1:, 2]), steps[:, 2]])
        most = np.where(twists < 0, -command_range[:, 0], command_range[:, 1]) * _SHARES
        # A command that it lacks is left to the others to make up for.
        alone = np.where(most > 0, twists / np.maximum(most, 1e-9), 0)
        seconds = np.linalg.norm(alone, axis=1)  # a gait at its fastest has no turn to spare
        limits = np.append(sizes / np.maximum(seconds, 1e-9), 0.0)
        lengths = np.append(0.0, np.cumsum(sizes))
        braking = np.minimum.accumulate((limits**2 + 2 * ACCELERATION * lengths)[::-1])[::-1]
        limits = np.sqrt(np.maximum(braking - 2 * ACCELERATION * lengths, 0))
        strides = np.linalg.norm(steps[:, :2], axis=1) / sizes
        return Route(poses, lengths, np.append(strides, strides[-1]), limits)

    def index(self, length: float) -> int:
        """Of the pose that begins the step at this length."""
        return min(int(self.lengths.searchsorted(length, "right")), len(self.lengths) - 1) - 1

    def at(self, length: float) -> Array:
        index = self.index(length)
        start, end = self.lengths[index : index + 2]
        before, after = self.poses[index : index + 2]
        return before + (after - before) * (length - start) / (end - start)


def tightest_radius(speed: float, command_range: Array) -> float:
    """Of a bend that a `Route` takes at nine tenths of this speed."""
    forward, _, turn = command_range[:, 1] * _SHARES
    speed = 0.9 * min(speed, forward)
    return float(speed / (turn * np.sqrt(1 - (speed / forward) ** 2)))


def turned(vectors: Array, angles: Array | float) -> Array:
    """(..., 2) vectors, counter-clockwise."""
    cos, sin, x, y = np.cos(angles), np.sin(angles), vectors[..., 0], vectors[..., 1]
    return np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1)


def wrapped(angles: Array | float) -> Array:
    return np.asarray((angles + np.pi) % (2 * np.pi) - np.pi)


def length_of(points: Array) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def evenly(points: Array) -> Array:
    """A line through (N, 2) points, with one about every `SPACING`."""
    along = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    wanted = np.linspace(0, along[-1], max(round(along[-1] / SPACING), 2) + 1)
    return np.column_stack([np.interp(wanted, along, axis) for axis in points.T])


def facing_along(points: Array, scale: float) -> Array:
    """(N, 3) poses on a line."""
    points = evenly(points)
    steps = np.gradient(points, axis=0)
    heading = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    smooth = gaussian_filter1d(heading, _ROUNDING * scale / SPACING, mode="nearest")
    return np.column_stack([points, smooth])


def laps(points: Array, count: int) -> Array:
    """Round a closed line, from its point nearest to the origin."""
    ring = evenly(np.vstack([points, points[0]]))[:-1]
    ring = np.roll(ring, -np.linalg.norm(ring, axis=1).argmin(), axis=0)
    return np.vstack([*[ring] * count, ring[0]])


def approach(goal: Array, scale: float) -> Array:
    """(N, 3) poses from the origin, facing +X, to a (3,) pose. The last is a turn or none off."""
    distance = float(np.linalg.norm(goal[:2]))
    if distance < _SIDESTEP * scale:
        start = np.append(goal[:2], 0.0) if distance < _THERE * scale else np.zeros(3)
        return _straight(start, np.append(goal[:2], wrapped(goal[2])))
    bearing = np.arctan2(goal[1], goal[0])
    ends = bearing + np.clip(wrapped(np.array([0, goal[2]]) - bearing), -_WIDEST_ARC, _WIDEST_ARC)
    leaving, arriving = turned(np.array([distance / 3, 0.0]), ends)
    t = np.linspace(0, 1, 200)[:, None]
    arc = 3 * t * (1 - t) * ((1 - t) * leaving + t * (goal[:2] - arriving)) + t**3 * goal[:2]
    walk = facing_along(arc, scale)
    walk[:, 2] += wrapped(walk[0, 2]) - walk[0, 2]
    end = np.append(goal[:2], walk[-1, 2] + wrapped(goal[2] - walk[-1, 2]))
    return np.vstack([_straight(np.zeros(3), walk[0])[:-1], walk, _straight(walk[-1], end)[1:]])


def _straight(start: Array, end: Array) -> Array:
    size = np.linalg.norm((end - start) * [1, 1, _PIVOT])
    return np.linspace(start, end, round(size / SPACING) + 2)
