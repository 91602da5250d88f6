"""Where and when a generated gait puts its feet."""

from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.motion.gait import Gait

LEFT_RIGHT = np.array([1.0, -1.0])
# Room between the soles as they pass, for legs of the standard length.
FOOT_GAP = 0.028


@dataclass(frozen=True, eq=False)
class Footfalls:
    """One cycle of T frames from the left touchdown. Second axes are left, right."""

    phase: Array  # (T,) radians: 0 at the left touchdown, pi at the right one
    travel: Array  # (T, 3) steady progress over the floor
    contacts: Array  # (T, 2) bool
    pressure: Array  # (T, 2) x and y of the point on the floor that carries the weight
    flat_soles: Array  # (T, 2, 4, 3) corners of each sole if it were level, at its lift
    foot_quat: Array  # (T, 2, 4) with heel and toe roll


def plan_footfalls(figure: Figure, gait: Gait, frames: int) -> Footfalls:
    time = np.arange(frames) / frames
    stride, stepping = gait.stride * figure.scale, gait.step_height > 0
    landing = np.array([0.0, 0.5 + 0.1 * gait.asymmetry])
    handover = gait.double_support / 2
    down = (landing[::-1] - landing) % 1 + (-gait.flight / 2 if gait.flight else handover)
    since = (time[:, None] - landing) % 1
    swing = np.clip((since - down) / (1 - down), 0, 1)

    pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, figure.stance)
    toe_out = quaternions.from_yaw(np.radians(gait.toe_out) * LEFT_RIGHT)
    flat_quat = quaternions.multiply(toe_out, quat[figure.feet])
    outline = quaternions.rotate(flat_quat[:, None], figure.sole_corners)
    outline -= outline.mean(axis=1, keepdims=True)
    standing_width = figure.soles(pos, quat)[..., 1].mean(axis=1) @ LEFT_RIGHT
    width = max(
        gait.stance_width * standing_width,
        2 * np.abs(outline[..., 1]).max() + FOOT_GAP * figure.scale,
    )

    # Each footprint lies under the body in the middle of its stance.
    strides = time[:, None] - since + down / 2 + swing**3 * (10 - 15 * swing + 6 * swing**2)
    height = gait.step_height * figure.scale * (1 + 0.35 * gait.asymmetry * LEFT_RIGHT)
    lift = height * (4 * swing * (1 - swing)) ** 1.75
    centres = np.stack(np.broadcast_arrays(stride * strides, width / 2 * LEFT_RIGHT, lift), axis=-1)

    load = _ease(since / handover) - _ease((since - down + handover) / handover)
    roll_through = min(0.4 * np.ptp(outline[0, :, 0]), 0.25 * stride)
    pressed = centres[..., :2] + (since / down - 0.5)[..., None] * [roll_through, 0.0]
    if not stepping:
        load = np.full_like(load, 0.5)

    # A running foot is alone for as long as it is down.
    handover *= not gait.flight
    pitch = np.stack([_pitch(gait, since[:, i], down[i], handover) for i in range(2)], axis=1)
    roll = quaternions.from_rotation_vector(stepping * pitch[..., None] * [0.0, 1.0, 0.0])
    lag = (landing[1] - 0.5) * (1 - np.cos(2 * np.pi * time)) / (1 - np.cos(2 * np.pi * landing[1]))
    return Footfalls(
        phase=2 * np.pi * (time - lag),
        travel=time[:, None] * [stride, 0.0, 0.0],
        contacts=swing < 1e-9 if gait.flight else lift < 0.001 * figure.scale,
        pressure=(load[..., None] * pressed).sum(axis=1),
        flat_soles=centres[:, :, None] + outline,
        foot_quat=quaternions.multiply(toe_out, quaternions.multiply(roll, quat[figure.feet])),
    )


def ankle_positions(figure: Figure, steps: Footfalls, foot_quat: Array) -> Array:
    """(T, 2, 3) for feet that, turned as given, pivot on their lowest edge without sliding."""
    corners = quaternions.rotate(foot_quat[:, :, None], figure.sole_corners)
    above_lowest = corners[..., 2] - corners[..., 2].min(axis=-1, keepdims=True)
    # In the air the pivot passes from toe to heel gradually, or the ankle would jolt.
    softness = 0.001 * figure.scale + 0.5 * steps.flat_soles[..., 2]
    shares = np.exp(-above_lowest / softness)[..., None]
    return (shares * (steps.flat_soles - corners)).sum(axis=2) / shares.sum(axis=2)


def _pitch(gait: Gait, since: Array, down: float, handover: float) -> Array:
    """A foot's pitch, toes down, by the share of the cycle since it landed."""
    air = 1 - down
    # An ankle motor cannot hold the whole weight on the toes, so a foot is flat while it is alone.
    times = [-0.08 * air, handover, down - 0.8 * handover, down + 0.25 * air, 1 - 0.08 * air]
    times.append(1 + handover)
    keys = np.radians([-gait.heel_strike, 0, 0, gait.toe_off, -gait.heel_strike, 0])
    key, between = np.divmod(np.interp(since, times, np.arange(len(times))), 1)
    return np.interp(key + _ease(between), np.arange(len(keys)), keys)


def _ease(share: Array) -> Array:
    share = np.clip(share, 0, 1)
    return share**2 * (3 - 2 * share)
