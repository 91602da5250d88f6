"""The rewards of the costume paper (Table II) and the agile paper (Table I). Each is (N,), 0..1.

Neither paper gives its tolerances. Lengths and speeds here are for legs of the standard length.
"""

import torch
from torch import Tensor

from gaitwright.task import senses
from gaitwright.task.moment import Moment

LINEAR_TOLERANCE = 0.3  # m/s
ANGULAR_TOLERANCE = 0.5  # rad/s
RATE_TOLERANCE = 8.0  # rad/s
STUMBLE_LOAD, STUMBLE_TOLERANCE = 1.2, 0.4  # body weights
TILT_TOLERANCE = 0.25
SWING_HEIGHT, HEIGHT_TOLERANCE = 0.05, 0.035  # metres
FEET_APART = (0.12, 0.5)  # metres
# The share of the cycle that a foot is down: on the spot, less per m/s, and at least.
STANCE_SHARE, STANCE_SLOPE, LEAST_STANCE = 0.66, 0.11, 0.35


def bell(squared_error: Tensor, tolerance: float) -> Tensor:
    return torch.exp(-squared_error / tolerance**2)


def linear_velocity(now: Moment) -> Tensor:
    error = (now.state.velocity - now.sensors[:, senses.TWIST])[:, :2]
    return bell(error.square().sum(dim=1), LINEAR_TOLERANCE * now.scale)


def angular_velocity(now: Moment) -> Tensor:
    error = (now.state.velocity - now.sensors[:, senses.TWIST])[:, 2]
    return bell(error.square(), ANGULAR_TOLERANCE)


def joint_rate(now: Moment) -> Tensor:
    """Joints that move as fast as their targets do, so targets that do not jump."""
    error = senses.joints(now.sensors)[1] - now.target_speeds
    return bell(error.square().mean(dim=1), RATE_TOLERANCE)


def stumble(now: Moment) -> Tensor:
    """No foot loaded past a threshold."""
    assert now.foot_loads is not None
    excess = (now.foot_loads - STUMBLE_LOAD).clamp(min=0)
    return bell(excess.square().sum(dim=1), STUMBLE_TOLERANCE)


def foot_orientation(now: Moment) -> Tensor:
    """Soles flat to the floor."""
    diagonals = now.soles[:, :2] - now.soles[:, 2:]
    normals = torch.linalg.cross(diagonals[:, 0], diagonals[:, 1], dim=0)
    upright = normals[2] / normals.norm(dim=0).clamp(min=1e-9)
    return bell(2 - 2 * upright, TILT_TOLERANCE).mean(dim=0)


def foot_height(now: Moment) -> Tensor:
    """The higher foot at a set height while it walks, and down while it stands."""
    wanted = SWING_HEIGHT * now.scale * ~now.resting
    return bell((now.foot_heights.amax(dim=0) - wanted).square(), HEIGHT_TOLERANCE * now.scale)


def stance_mask(phase: Tensor, speed: Tensor) -> Tensor:
    """(2, N) the gait clock of eq. 9, for (N,) phases and speeds. Its stance falls with speed."""
    share = (STANCE_SHARE - STANCE_SLOPE * speed).clamp(min=LEAST_STANCE)
    return torch.stack([phase, phase + 0.5]).frac() < share


def contact_number(now: Moment) -> Tensor:
    """As many feet down as the gait clock has (eq. 10)."""
    speed = now.state.velocity[:, :2].norm(dim=1) / now.scale
    down = stance_mask(now.state.phase[:, 0], speed) | (now.state.activity[:, 0] == 0)
    return (down.sum(dim=0) == now.touching.sum(dim=0)).float()


def feet_distance(now: Moment) -> Tensor:
    apart = (now.foot_places[:, :2] - now.foot_places[:, 2:]).norm(dim=1) / now.scale
    return ((FEET_APART[0] < apart) & (apart < FEET_APART[1])).float()


def action_smoothness(now: Moment) -> Tensor:
    last, before = now.earlier_actions
    return torch.exp(-(now.state.action - 2 * last + before).norm(dim=1))


TERMS = (
    *(linear_velocity, angular_velocity, joint_rate, stumble, foot_orientation, foot_height),
    *(contact_number, feet_distance, action_smoothness),
)
