"""Where and how fast a reference travels."""

import functools

import numpy as np
from scipy.ndimage import uniform_filter1d

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.motion.cycles import best_cycle, stride_frames

SLOWEST_TRAVEL = 0.05  # m/s for standard legs
_TILED_SECONDS = 8.0
_AHEAD = np.radians(35)  # travel within this angle of the heading is a forward walk


def twists(motion: Motion) -> Array:
    """(T - 1, 3) forward and sideways speed along the heading, and the rate of turn."""
    heading = motion.heading
    back = quaternions.from_yaw(-(heading[1:] + heading[:-1]) / 2)
    steps = quaternions.rotate(back, np.diff(motion.root_pos, axis=0))
    steps[:, 2] = np.diff(heading)
    return steps * FPS


def travelling(motion: Motion, figure: Figure) -> tuple[Motion, Array, Array]:
    """The motion with a loop tiled, its (T,) mask of travel, and (T, 2) velocity over a second.

    Below a third of the take's brisk speed it is starting, stopping or turning on the spot.
    """
    whole = motion.lasting(_TILED_SECONDS)
    if len(whole) < 2:
        return whole, np.zeros(len(whole), dtype=bool), np.zeros((len(whole), 2))
    steps = twists(whole)[:, :2]
    window = len(motion) if motion.loop else FPS
    velocity = uniform_filter1d(np.concatenate([steps, steps[-1:]]), window, axis=0)
    speed = np.linalg.norm(velocity, axis=1)
    slowest = max(SLOWEST_TRAVEL * figure.scale, np.percentile(speed, 90) / 3)
    steps_with_both_feet = not whole.contacts.all(axis=0).any()  # or it only shifts its weight
    return whole, (speed > slowest) & steps_with_both_feet, velocity


@functools.lru_cache(maxsize=32)
def standard(motion: Motion, figure: Figure) -> Motion:
    """What a gait is compared with: its take, or that take's stride as a loop.

    A take must hold a second from every phase of a stride, or a perfect copy would not match it.
    """
    if motion.loop or len(motion) >= FPS + stride_frames(motion):
        return motion
    try:
        return best_cycle(motion, figure)
    except MotionError:
        return motion


def own_velocity(motion: Motion, figure: Figure) -> Array:
    """(3,) the command for the median speed while it travels; zero if it never does."""
    _, mask, velocity = travelling(motion, figure)
    if not mask.any():
        return np.zeros(3)
    forward, sideways = np.median(velocity[mask], axis=0)
    angle = np.arctan2(sideways, forward)
    angle = 0.0 if abs(angle) < _AHEAD else angle
    speed = np.median(np.linalg.norm(velocity[mask], axis=1))
    return np.array([np.cos(angle), np.sin(angle), 0.0]) * speed
