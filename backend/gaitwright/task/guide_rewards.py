"""The default recipe's rewards, for following the guide. Each is (N,) for one control step."""

import torch
from torch import Tensor

from gaitwright.core.footwork import TOUCH_HEIGHT
from gaitwright.core.motion import FPS
from gaitwright.task import senses
from gaitwright.task.moment import Moment


def likeness(squared_error: Tensor, tolerance: float) -> Tensor:
    """1 at no error and a half at `tolerance`. Its long tail still guides a clumsy beginner."""
    return tolerance**2 / (tolerance**2 + squared_error)


def pose(now: Moment) -> Tensor:
    """The balancing joints as in the guide."""
    return likeness(now.squares[senses.ROOT_WIDTH + now.joints].mean(dim=0), 0.15 * now.narrow)


def posture(now: Moment) -> Tensor:
    """The root's roll, pitch and height as in the guide."""
    height = now.squares[senses.HEIGHT] * (3 / now.scale) ** 2
    return likeness(now.squares[senses.TILT].sum(dim=0) + height, 0.15 * now.narrow)


def foot_places(now: Moment) -> Tensor:
    """Each foot where the guide has it, seen from the root."""
    misplaced = (now.foot_places - now.cue.foot_places).square_().mean(dim=1)
    return likeness(misplaced, 0.06 * now.scale * now.narrow)


def foot_lift(now: Moment) -> Tensor:
    """Each foot as high as in the guide."""
    error = now.foot_heights.clamp(min=0) - now.cue.foot_heights.T
    leeway = 1 + now.cue.foot_heights.amin(dim=1) / (0.06 * now.scale)  # wider high in the air
    return likeness((error / leeway).square_(), 0.012 * now.scale).mean(dim=0)


def footfalls(now: Moment) -> Tensor:
    """Each foot on the floor when the guide's is."""
    wanted = TOUCH_HEIGHT * now.scale > now.cue.foot_heights.T
    return (now.touching == wanted).float().mean(dim=0)


def sway(now: Moment) -> Tensor:
    """The root's velocity as in the guide at this moment."""
    forward, sideways, turn = now.squares[senses.TWIST]
    linear = (forward + sideways + now.squares[senses.CLIMB][0]) / now.scale**2
    return likeness(linear + 0.15 * turn, 0.4 * now.narrow)


def speed(now: Moment) -> Tensor:
    """The mean velocity as commanded."""
    forward, sideways, _ = now.state.drift.T
    return likeness(forward * forward + sideways * sideways, 0.12 * now.scale)


def turn(now: Moment) -> Tensor:
    """The mean rate of turn as commanded."""
    return likeness(now.state.drift[:, 2].square(), 0.12)


def slip(now: Moment) -> Tensor:
    """The m/s at which feet on the floor slide, unless the clip drags them."""
    slides = (now.soles[:2] - now.previous_soles[:2]).square_().sum(dim=0).amin(dim=0).sqrt_()
    planted = now.touching & ~now.cue.dragging(now.scale).T
    return ((slides * (FPS / now.scale)).clamp_(max=1) * planted).sum(dim=0)


def thud(now: Moment) -> Tensor:
    """The squared speed of a foot that lands. Validation's floor is harder than this one."""
    landing = now.touching & (now.previous_soles[2].amin(dim=0) >= TOUCH_HEIGHT * now.scale)
    moves = (now.soles - now.previous_soles).square_().sum(dim=0).amin(dim=0)
    landing &= now.state.cursor[:, 0] == 0  # a jump cannot but land hard
    return (moves * landing).sum(dim=0) * ((FPS / now.scale) ** 2 * now.strictness) * now.calm


def jerk(now: Moment) -> Tensor:
    """The mean squared change of action."""
    return now.action_change * (0.2 + 0.8 * now.strictness)


def haste(now: Moment) -> Tensor:
    """Departure from the guide's tempo, and bracing, except just after a push."""
    hurry = (now.tempo - 1).abs() + now.state.alarm[:, 0]
    return hurry * (0.03 + now.calm * now.strictness)


def fidget(now: Moment) -> Tensor:
    """Stepping, swaying or buzzing when it should stand still."""
    forward, sideways, _ = now.squares[senses.TWIST]
    unrest = now.state.activity[:, 0] + 2 * (forward + sideways).sqrt() / now.scale
    return (unrest + 0.2 * now.action_change) * now.resting * now.calm * now.strictness


def overspeed(now: Moment) -> Tensor:
    """Motors near or past their top speed, as a share of it."""
    return (senses.joints(now.sensors)[1].abs() / now.speed_limits - 0.9).relu_().sum(dim=1)


def alive(now: Moment) -> Tensor:
    return torch.ones_like(now.calm)


TERMS = (
    *(pose, posture, foot_places, foot_lift, footfalls, sway, speed, turn),
    *(slip, thud, jerk, haste, fidget, overspeed, alive),
)
