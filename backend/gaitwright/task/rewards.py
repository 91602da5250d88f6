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
    pose: float = 1.0  # the balancing joints as in the guide
    posture: float = 1.2  # the root's roll, pitch and height as in the guide
    foot_places: float = 0.8  # each foot where the guide has it, seen from the root
    foot_lift: float = 0.6  # each foot as high as in the guide
    footfalls: float = 0.4  # each foot down when the guide's is
    sway: float = 1.8  # the root's velocity as in the guide at this moment
    speed: float = 1.0  # mean velocity as commanded
    turn: float = 1.0  # mean rate of turn as commanded
    slip: float = -0.5  # per m/s that a foot on the floor slides
    jerk: float = -0.15  # mean squared change of action
    haste: float = -3.0  # departure from the guide's tempo, except just after a push
    fidget: float = -2.5  # stepping, swaying or buzzing when it should stand still
    alive: float = 1.0


@dataclass(frozen=True)
class Moment:
    """The outcome of one step of N characters."""

    cue: Cue
    error: Tensor  # sensors less the cue's
    height_error: Tensor  # (N,)
    soles: Tensor  # (N, 2, 4, 3) with heights over the ground
    previous_soles: Tensor
    foot_places: Tensor  # (N, 4) as in the cue
    drift: Tensor  # (N, 3)
    action_change: Tensor  # (N, A)
    tempo: Tensor  # (N,) of the clock in this step, against the guide's
    activity: Tensor  # (N,) of the controller
    resting: Tensor  # (N,) bool: its command is zero, and has been eased in
    calm: Tensor  # (N,) 0 at a push, rising to 1 as that fades
    joints: Tensor  # the balancing ones
    scale: float  # of the legs against standard ones


def likeness(squared_error: Tensor, tolerance: float) -> Tensor:
    """1 at no error and a half at `tolerance`. Its long tail still guides a clumsy beginner."""
    return tolerance**2 / (tolerance**2 + squared_error)


def reward_terms(now: Moment, strictness: float) -> Tensor:
    """(N, terms) in the order of `RewardWeights`.

    `strictness` goes from 0 for a beginner to 1, and narrows the tolerances.
    """
    narrow = 1 - 0.5 * strictness
    scale, squares, drift = now.scale, now.error.square(), now.drift.square()
    heights = now.soles[..., 2].amin(dim=-1)
    touching = heights < TOUCH_HEIGHT * scale
    slides = (now.soles - now.previous_soles)[..., :2].square().sum(dim=-1).amin(dim=-1).sqrt()
    slips = (slides * FPS / scale).clamp(max=1) * (touching & ~now.cue.dragging(scale))
    lift_error = heights.clamp(min=0) - now.cue.foot_heights
    misplaced = (now.foot_places - now.cue.foot_places).square()
    tilt = squares[:, senses.TILT].sum(dim=1)
    forward, sideways, turn = squares[:, senses.TWIST].unbind(dim=1)
    climb = squares[:, senses.CLIMB].sum(dim=1)
    jerk = now.action_change.square().mean(dim=1)
    unrest = now.activity + 2 * (forward + sideways).sqrt() / scale + 0.2 * jerk
    terms = {
        "pose": likeness(squares[:, senses.ROOT_WIDTH + now.joints].mean(dim=1), 0.15 * narrow),
        "posture": likeness(tilt + (3 * now.height_error / scale) ** 2, 0.15 * narrow),
        "foot_places": likeness(misplaced.mean(dim=1), 0.06 * scale * narrow),
        "foot_lift": likeness(lift_error.square(), 0.012 * scale).mean(dim=1),
        "footfalls": 1 - (touching.float() - now.cue.contacts).abs().mean(dim=1),
        "sway": likeness((forward + sideways + climb) / scale**2 + 0.15 * turn, 0.4 * narrow),
        "speed": likeness(drift[:, 0] + drift[:, 1], 0.12 * scale),
        "turn": likeness(drift[:, 2], 0.12),
        "slip": slips.sum(dim=1),
        "jerk": jerk * (0.2 + 0.8 * strictness),
        "haste": (now.tempo - 1).abs() * (0.03 + now.calm * strictness),
        "fidget": unrest * now.resting * now.calm * strictness,
        "alive": torch.ones_like(tilt),
    }
    return torch.stack([terms[field.name] for field in fields(RewardWeights)], dim=1)
