"""Whether a moving figure could keep its balance: its zero-moment point against its soles.

Keys are too rough to differentiate twice, so the floor's push is averaged over a moment. The soles
are averaged with the same weights, which keeps the test true for anything that physics can do.
"""

from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.balance import SUPPORT_HEIGHT
from gaitwright.core.figure import Figure

GRAVITY = 9.81
# A gait that rolls over the edges of its soles has no margin at all, and rounding must not mark it.
TOLERANCE = 0.01  # metres at full weight, for legs of the standard length
_MOMENT = 0.04  # seconds: the standard deviation of the average
_MOST_UNEXPLAINED = 0.3  # of the body's weight, with nothing to push or pull on
OUTLINE_POINTS = 120
_ANGLES = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
_WAYS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Pressure:
    points: Array  # (T, 2) zero-moment points
    outlines: Array  # (T, N, 2) of the support, with repeats
    margins: Array  # (T,) metres, positive inside, -inf in the air
    tips: Array  # (T,) bool: the floor would have to push outside the support
    defies: Array  # (T,) bool: it hangs in the air, or drops faster than it could fall


def context(rate: float) -> int:
    """How many frames on either side bear on a frame."""
    return int(np.ceil(3 * _MOMENT * rate)) + 1


def pressure(figure: Figure, inertias: Array, pos: Array, quat: Array, rate: float) -> Pressure:
    """For three or more (T, B) results of `Figure.poses`, at `rate` frames a second."""
    centre = figure.centre_of_mass(pos, quat)[:, :2]
    force, moment = _wrench(figure, inertias, pos, quat, rate)
    # An acceleration spans three frames, and so does its support.
    corners = figure.soles(pos, quat).reshape(-1, 8, 3)
    corners = np.concatenate([corners[:-2], corners[1:-1], corners[2:]], axis=1)
    down = corners[..., 2] < SUPPORT_HEIGHT * figure.scale
    grounded, corners = down.sum(axis=1) > 0, corners[..., :2] - centre[1:-1, None]
    # A corner in the air is replaced by one that is down.
    some = corners[np.arange(len(corners)), down.argmax(axis=1), None]
    corners = np.where(down[..., None], corners, some)
    outermost = (_WAYS.T @ corners.transpose(0, 2, 1)).argmax(axis=2)
    outlines = corners[np.arange(len(corners))[:, None], outermost]

    frames = np.arange(len(pos))
    apart = frames[:, None] - frames[1:-1]
    average = np.exp(-0.5 * (apart / rate / _MOMENT) ** 2) * (np.abs(apart) < context(rate))
    average /= average.sum(axis=1, keepdims=True)
    weights = average * force[:, 2].clip(1e-6) * grounded
    load = weights.sum(axis=1).clip(1e-12)
    # Not a matrix product, for which BLAS would wake its threads and wait for them.
    outlines = np.einsum("ts,snk->tnk", weights / load[:, None], outlines)
    points = average @ moment / load.clip(0.05)[:, None]
    margins = ((outlines - points[:, None]) * _WAYS.T).sum(axis=-1).min(axis=1)

    hanging = np.linalg.norm(average @ (force * ~grounded[:, None]), axis=1)
    defies = np.maximum(hanging, -average @ force[:, 2]) > _MOST_UNEXPLAINED
    grounded = np.pad(grounded, 1, mode="edge")
    tips = grounded & (margins * load < -TOLERANCE * figure.scale)
    margins = np.where(grounded, margins, -np.inf)
    return Pressure(centre + points, centre[:, None] + outlines, margins, tips, defies)


def sways(outside: Array, height: float, rate: float) -> Array:
    """(T,) roughly how far the body must shift to bring in a point that is (T,) metres `outside`.

    An inverted pendulum spreads the shift over its own time constant, before and after.
    """
    frames = rate * np.sqrt(height / GRAVITY)
    reach = int(5 * frames)
    spread = np.exp(-np.abs(np.arange(-reach, reach + 1)) / frames)
    return np.convolve(np.pad(outside, reach, mode="edge"), spread / spread.sum(), "valid")


def _wrench(
    figure: Figure, inertias: Array, pos: Array, quat: Array, rate: float
) -> tuple[Array, Array]:
    """The floor's (T - 2, 3) force in body weights, and that times its (T - 2, 2) lever.

    The lever starts below the centre of mass.
    """
    shares, centres = figure.masses / figure.masses.sum(), mass_centres(figure, pos, quat)
    forces = np.diff(centres, 2, axis=0) * rate**2 / GRAVITY + [0.0, 0.0, 1.0]
    levers = centres[1:-1] - (shares @ centres[1:-1])[:, None] * [1.0, 1.0, 0.0]
    moment = shares @ (levers[..., :2] * forces[..., 2:] - levers[..., 2:] * forces[..., :2])

    steps = quaternions.multiply(quaternions.inverse(quat[:-1]), quat[1:])
    spins = np.einsum("bij,tbj->tbi", inertias, quaternions.to_rotation_vector(steps) * rate)
    spin = quaternions.rotate(quat[:-1], spins).sum(axis=1)
    torque = np.diff(spin, axis=0) * rate / (figure.masses.sum() * GRAVITY)
    return shares @ forces, moment + torque[:, [1, 0]] * [-1.0, 1.0]


def mass_centres(figure: Figure, pos: Array, quat: Array) -> Array:
    """(..., B, 3) of each body."""
    return pos + quaternions.rotate(quat, figure.mass_centres)
