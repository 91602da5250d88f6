"""What a controller's network is shown: our observation, and those of the two papers."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from gaitwright.task import senses
from gaitwright.task.guide import Cue
from gaitwright.task.mirror import TWIST, Mirror
from gaitwright.task.state import State

View = Literal["guided", "costume", "agile"]


class Sight(NamedTuple):
    sensors: Tensor
    state: State
    cue: Cue
    joints: Tensor  # those that the network moves
    stance: Tensor  # (J,) the standing pose


def guided(sight: Sight) -> list[Tensor]:
    """Its errors from the guide, and what the guide does now and next."""
    sensors, state, cue, joints, _ = sight
    angle = math.tau * state.phase
    angles = torch.cat([angle, 2 * angle], dim=1)
    error = sensors - cue.sensors
    return [
        error[..., senses.ROOT_MOTION],
        *(each.index_select(1, joints) for each in senses.joints(error)),
        angles.sin() * state.activity,
        angles.cos() * state.activity,
        cue.contacts,
        cue.coming_contacts,
        cue.foot_places,
        cue.foot_heights,
        state.activity,
        state.velocity,
        state.drift,
        state.action,
        torch.ones_like(angle),
        cue.sensors[..., senses.ROOT_MOTION],
        senses.joints(cue.sensors)[0].index_select(1, joints),
        cue.coming_places,
        cue.coming_velocity,
        cue.countdowns,
        cue.frequency,
        state.alarm,
    ]


def guided_mirrors(joints: Mirror) -> tuple[Mirror, Mirror]:
    """Those of the observation and the action, from that of the joints that it corrects.

    The observation's constant 1 flips, so a symmetric network can still learn a lopsided habit.
    """
    action = joints + Mirror.of(1)
    root = Mirror.of(-1, 1) + TWIST + Mirror.of(1, -1, 1)
    clock = Mirror.of(-1, 1, -1, 1)  # half a cycle on
    feet = Mirror.pair(1) + Mirror.pair(1) + Mirror.pair(1, -1) + Mirror.pair(1)
    state = Mirror.of(1) + TWIST + TWIST + action + Mirror.of(-1)
    ahead = root + joints + Mirror.pair(1, -1) + Mirror.of(1, -1) + Mirror.pair(1) + Mirror.of(1, 1)
    return root + joints + joints + clock + feet + state + ahead, action


def costume(sight: Sight) -> list[Tensor]:
    """[v, w, q - q_default, dq, g, a_prev, h, c] of the costume paper."""
    linear, angular, gravity = senses.in_root_frame(sight.sensors)
    angles, speeds = senses.joints(sight.sensors)
    height = sight.sensors[:, senses.HEIGHT, None]
    action, command = sight.state.action, sight.state.velocity
    return [linear, angular, angles - sight.stance, speeds, gravity, action, height, command]


def agile(sight: Sight) -> list[Tensor]:
    """[sin, cos, c, q, dq, a_prev, w, orientation] of the agile paper."""
    _, angular, gravity = senses.in_root_frame(sight.sensors)
    angles, speeds = senses.joints(sight.sensors)
    state, angle = sight.state, math.tau * sight.state.phase
    clock = [angle.sin() * state.activity, angle.cos() * state.activity]
    return [*clock, state.velocity, angles - sight.stance, speeds, state.action, angular, gravity]


VIEWS: dict[View, Callable[[Sight], list[Tensor]]] = {
    "guided": guided,
    "costume": costume,
    "agile": agile,
}
