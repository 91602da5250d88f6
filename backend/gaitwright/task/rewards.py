"""The task's rewards. Each is (N,) for one control step; the likenesses lie in 0..1."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor

from gaitwright.core.footwork import TOUCH_HEIGHT
from gaitwright.core.motion import FPS
from gaitwright.task import senses
from gaitwright.task.guide import Cue


@dataclass(frozen=True)
class RewardWeights:
    legs: float = 1.0  # leg joints as in the guide
    upper_body: float = 0.5  # the other joints as in the guide
    posture: float = 0.6  # the root's roll, pitch and height as in the guide
    foot_lift: float = 0.6  # each foot as high as in the guide
    footfalls: float = 0.4  # each foot down when the guide's is
    motion: float = 0.5  # the root's velocity as in the guide at this moment: sway and bounce
    speed: float = 1.0  # mean velocity as commanded
    turn: float = 0.7  # mean rate of turn as commanded
    slip: float = -1.0  # per m/s that a foot on the floor slides
    jerk: float = -0.1  # mean squared change of action
    alive: float = 0.5


@dataclass(frozen=True)
class Moment:
    """The outcome of one step. Lengths and speeds are scaled to standard legs."""

    cue: Cue
    error: Tensor  # sensors less the cue's
    height_error: Tensor  # (N,)
    soles: Tensor  # (N, 2, 4, 3) over the ground
    previous_soles: Tensor
    drift: Tensor  # (N, 3)
    action_change: Tensor  # (N, J)
    leg_mask: Tensor  # (J,) 1 for leg joints
    scale: float


def likeness(squared_error: Tensor, tolerance: float) -> Tensor:
    """1 at no error and a half at `tolerance`. Its long tail still guides a clumsy beginner."""
    return tolerance**2 / (tolerance**2 + squared_error)


def reward_terms(now: Moment) -> Tensor:
    """(N, terms) in the order of `RewardWeights`."""
    squares = now.error.square()
    joints = squares[:, senses.ROOT_WIDTH : senses.ROOT_WIDTH + len(now.leg_mask)]
    upper_mask = 1 - now.leg_mask
    heights = now.soles[..., 2].amin(dim=-1)
    touching = heights < TOUCH_HEIGHT * now.scale
    slides = (now.soles - now.previous_soles)[..., :2].norm(dim=-1).amin(dim=-1) * FPS / now.scale
    lift_error = (heights.clamp(min=0) - now.cue.foot_heights) / now.scale
    height_error = now.height_error / now.scale
    drift = now.drift.square()
    twist = squares[:, senses.TWIST]
    terms = {
        "legs": likeness(joints @ now.leg_mask / now.leg_mask.sum(), 0.09),
        "upper_body": likeness(joints @ upper_mask / upper_mask.sum().clamp(min=1), 0.06),
        "posture": likeness(squares[:, senses.TILT].sum(dim=1) + (3 * height_error) ** 2, 0.07),
        "foot_lift": likeness(lift_error.square(), 0.012).mean(dim=1),
        "footfalls": 1 - (touching.float() - now.cue.contacts).abs().mean(dim=1),
        "motion": likeness(
            (twist[:, 0] + twist[:, 1] + squares[:, senses.CLIMB][:, 0]) / now.scale**2
            + 0.1 * twist[:, 2],
            0.2,
        ),
        "speed": likeness((drift[:, 0] + drift[:, 1]) / now.scale**2, 0.08),
        "turn": likeness(drift[:, 2], 0.08),
        "slip": (slides.clamp(max=1) * touching).sum(dim=1),
        "jerk": now.action_change.square().mean(dim=1),
        "alive": torch.ones_like(height_error),
    }
    return torch.stack([terms[field.name] for field in fields(RewardWeights)], dim=1)
