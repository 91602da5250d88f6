"""The footsteps of a steady walk, and the path of the pressure under them.

Points on the floor are complex numbers here, so that a turn is a product.
"""

from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS
from gaitwright.core.parts import LEG, SIDES
from gaitwright.motion import signals
from gaitwright.motion.footfalls import FOOT_GAP, LEFT_RIGHT, Footfalls

# For legs of the standard length, in metres and seconds.
_SLOWEST_STEP_RATE, _FASTEST_STEP_RATE = 1.9, 3.2
_STEP_RATE_PER_SPEED = 1.8
_LIFT = 0.05
_DOUBLE_SUPPORT = 0.17  # of the cycle
# A leg with no ankle roll tips its sole. Feet wider than the hips tip onto their inner edges.
_WIDTH_ON_EDGES = 1.1  # of the hips
_TOWARD_EDGE = 0.7  # of the way from the middle of the sole


@dataclass(frozen=True, eq=False)
class Plan(Footfalls):
    """Its steady path starts at the origin, along +X."""

    heading: Array  # (T,) of the steady path
    turn_rate: float
    cycle_travel: tuple[float, Array]  # as of `Motion`


def step_rate(figure: Figure, velocity: Array) -> float:
    """Steps a second. Like a pendulum, a longer leg swings more slowly."""
    forward, left, turn = velocity
    slowness = np.sqrt(figure.scale)
    # Feet cannot cross, so only every other step gains ground sideways or in a turn.
    speed = np.linalg.norm([forward, 2 * left, turn * figure.leg_length / 2]) / slowness
    rate = np.hypot(_SLOWEST_STEP_RATE, _STEP_RATE_PER_SPEED * speed)
    return float(min(rate, _FASTEST_STEP_RATE) / slowness)


def plan_steps(figure: Figure, velocity: Array, rate: float, extra_width: float) -> Plan:
    """One cycle at about `rate` steps a second."""
    step = max(round(FPS / rate), 5)  # frames
    cycle, handover = 2 * step, max(round(_DOUBLE_SUPPORT * step), 2)
    down, frames = step + handover, np.arange(cycle)
    since = (frames[:, None] - [0, step]) % cycle
    swing = np.clip((since - down) / (cycle - down), 0, 1)
    progress = swing**3 * (10 - 15 * swing + 6 * swing**2)
    path, facing = _steady_path(velocity, frames)
    # A foot stands beside the point that the path reaches in the middle of its stance.
    beside, pointing = _steady_path(velocity, frames[:, None] - since + down / 2 + cycle * progress)

    pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, figure.stance)
    standing = to_plane(figure.soles(pos, quat))
    outline = standing - standing.mean(axis=1, keepdims=True)
    half_widths, on_edges = outline.imag.max(axis=1), ~has_ankle_roll(figure)
    gap = max(_gap(standing), FOOT_GAP * figure.scale)
    if on_edges.any():
        hips = pos[[figure.parts[f"{side}_thigh"] for side in SIDES], 1] @ LEFT_RIGHT
        gap = max(gap, _WIDTH_ON_EDGES * hips - half_widths.sum())
    on_path = beside[..., None] + pointing[..., None] * outline
    width = gap + extra_width - _gap(on_path / facing[:, None, None])
    across = 1j * pointing * LEFT_RIGHT * width / 2

    load = signals.smoothstep(since / handover) - signals.smoothstep((since - step) / handover)
    roll_through = 0.3 * np.ptp(outline.real, axis=1)
    roll_through = np.clip(velocity[0] * step / FPS / 2, -roll_through, roll_through)
    inward = -LEFT_RIGHT * _TOWARD_EDGE * half_widths * on_edges
    pressed = beside + across + pointing * ((since / down - 0.5) * roll_through + 1j * inward)
    lift = _LIFT * figure.scale * (4 * swing * (1 - swing)) ** 2
    end, _ = _steady_path(velocity, np.array(cycle))
    return Plan(
        phase=2 * np.pi * frames / cycle,
        travel=to_space(path),
        contacts=since <= down,
        pressure=to_space((load * pressed).sum(axis=1))[:, :2],
        flat_soles=to_space(on_path + across[..., None], lift[..., None]),
        foot_quat=quaternions.multiply(quaternions.from_yaw(np.angle(pointing)), quat[figure.feet]),
        heading=velocity[2] * frames / FPS,
        turn_rate=float(velocity[2]),
        cycle_travel=(float(velocity[2] * cycle / FPS), to_space(end)),
    )


def has_ankle_roll(figure: Figure) -> Array:
    """(2,) whether each leg has the joints to keep its sole level."""
    return np.array([len(figure.limb_joints(side, LEG)) >= 6 for side in SIDES])


def to_plane(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def to_space(points: Array, height: Array | float = 0.0) -> Array:
    return np.stack(np.broadcast_arrays(points.real, points.imag, height), axis=-1)


def _steady_path(velocity: Array, frames: Array) -> tuple[Array, Array]:
    """Place and unit heading on the arc that a constant velocity draws."""
    seconds = frames / FPS
    turned = velocity[2] * seconds
    chord = to_plane(velocity) * seconds * np.sinc(turned / (2 * np.pi))
    return chord * np.exp(0.5j * turned), np.exp(1j * turned)


def _gap(soles: Array) -> float:
    """The least room sideways between (..., 2, 4) corners."""
    return float((soles.imag[..., 0, :].min(axis=-1) - soles.imag[..., 1, :].max(axis=-1)).min())
