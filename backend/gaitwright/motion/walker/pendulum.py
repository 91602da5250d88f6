"""Where the centre of mass has to go: an inverted pendulum over the planned pressure."""

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion.walker.plan import Plan, to_plane, to_space

# A body is no point mass: it answers like a pendulum that is longer than its centre is high.
_LENGTH_PER_HEIGHT = 1.2


def centre_shift(plan: Plan, pressure_shift: Array, height: float) -> Array:
    """(T, 3) level shift of a centre of mass that moves its zero-moment point by (T, 2).

    It solves `shift - length / g * shift'' = pressure_shift`. Seen from the turning heading both
    are periodic, so each harmonic is solved alone, at its own rate plus the turn's.
    """
    facing = np.exp(1j * plan.heading)
    rates = 2 * np.pi * np.fft.fftfreq(len(facing), 1 / FPS) + plan.turn_rate
    second_difference = (2 * FPS * np.sin(rates / (2 * FPS))) ** 2
    response = 1 + _LENGTH_PER_HEIGHT * height / GRAVITY * second_difference
    return to_space(facing * np.fft.ifft(np.fft.fft(to_plane(pressure_shift) / facing) / response))


def rise_and_fall(plan: Plan, heights: Array) -> Array:
    """(T,) the part of `heights` that is one wave a step, without their mean."""
    wave = np.exp(2j * plan.phase)
    return 2 * (np.mean(heights / wave) * wave).real
