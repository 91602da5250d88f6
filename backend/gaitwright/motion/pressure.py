"""Carry a cycle's weight over the place where the floor pushes."""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.zmp import GRAVITY


def shift_to_balance(
    figure: Figure, pos: Array, quat: Array, pressure: Array, rate: float | Array
) -> Array:
    """(..., T, 3) level shift of the body that brings its zero-moment point to the `pressure`.

    Poses (..., T, B) and pressure (..., T, 2) are those of whole cycles, at `rate` (...) frames a
    second, seen from a frame that travels evenly along. The body answers like an inverted
    pendulum, whose periodic solution is one Fourier filter.
    """
    rate = np.asarray(rate)[..., None, None]
    centres = pos + quaternions.rotate(quat, figure.mass_centres)
    bend = np.roll(centres, 1, -3) - 2 * centres + np.roll(centres, -1, -3)
    force = figure.masses[:, None] * (bend * rate[..., None] ** 2 + np.array([0.0, 0.0, GRAVITY]))
    levers = centres[..., :2] - pressure[..., None, :]
    moment = levers * force[..., 2:] - centres[..., 2:] * force[..., :2]
    excess = moment.sum(axis=-2) / (figure.masses.sum() * GRAVITY)
    height = (centres[..., 2] @ figure.masses).mean() / figure.masses.sum()
    frames = excess.shape[-2]
    rates = 2 * np.pi * np.fft.rfftfreq(frames)[:, None] * rate
    spectrum = np.fft.rfft(excess, axis=-2) / (1 + height / GRAVITY * rates**2)
    shift = -np.fft.irfft(spectrum, frames, axis=-2)
    return np.concatenate([shift, np.zeros_like(shift[..., :1])], axis=-1)
