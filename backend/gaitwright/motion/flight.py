"""Runs and jumps that obey gravity at the rig's size."""

from dataclasses import replace

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.footwork import spans
from gaitwright.core.motion import FPS
from gaitwright.core.parts import SIDES
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion import signals
from gaitwright.motion.performance import Performance

HUMAN_LEG = 0.85  # metres from hip to ankle
_RUN_UP = 75  # frames before and after a flight that share its tempo
# Shares of a human's mass, gathered at the joints of one side.
_MASSES = {"thigh": 0.195, "shin": 0.07, "foot": 0.035, "upper_arm": 0.165, "forearm": 0.035}


def playback_frames(performance: Performance, flying: Array, leg: float) -> Array:
    """The performance's fractional frames that a rig with legs of `leg` metres plays.

    A smaller body falls its own length sooner, so the tempo changes around each flight.
    """
    rate = np.sqrt(GRAVITY / leg / _own_gravity(performance, flying))
    near = signals.gaussian(signals.dilate(signals.lasting(flying, 3), _RUN_UP), _RUN_UP / 5)
    return signals.warp(1 + (rate - 1) * near)


def resampled(performance: Performance, frames: Array) -> Performance:
    return replace(
        performance,
        pos={role: signals.sample(pos, frames) for role, pos in performance.pos.items()},
        quat={role: signals.sample_rotations(q, frames) for role, q in performance.quat.items()},
    )


def ballistic_shift(centre_of_mass: Array, flying: Array) -> Array:
    """(T, 3) what puts the centre of mass on a parabola between each take-off and landing."""
    shift = np.zeros_like(centre_of_mass)
    for start, end in spans(flying):
        first, last = max(start - 1, 0), min(end, len(flying) - 1)
        path = np.linspace(centre_of_mass[first], centre_of_mass[last], last - first + 1)
        seconds = np.arange(len(path)) / FPS
        path[:, 2] += GRAVITY / 2 * seconds * (seconds[-1] - seconds)
        shift[first : last + 1] = path - centre_of_mass[first : last + 1]
    return shift


def _own_gravity(performance: Performance, flying: Array) -> float:
    """In legs a second squared: measured in long flights, and a human's where all are short."""
    masses = {
        role: mass
        for side in SIDES
        for part, mass in _MASSES.items()
        if (role := f"{side}_{part}") in performance.pos
    }
    heights = [performance.pos[role][:, 2] for role in masses]
    height = np.average(heights, axis=0, weights=list(masses.values()))
    human = GRAVITY / HUMAN_LEG
    estimates, weights = [human], [10.0**4]
    for start, end in spans(signals.lasting(flying, 10)):
        curve = np.polyfit(np.arange(end - start) / FPS, height[start:end], 2)[0]
        estimates.append(np.clip(-2 * curve, human / 1.4, human * 3))
        weights.append(float(end - start) ** 4)
    return float(np.average(estimates, weights=weights))
