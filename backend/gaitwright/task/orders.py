"""The commands that characters practise: velocities, styles, blends, cadences and moves."""

from dataclasses import replace

import torch
from torch import Generator, Tensor

from gaitwright.core.motion import FPS
from gaitwright.core.repertoire import TRIGGER, Repertoire
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller
from gaitwright.task.settings import TaskSettings

_ATHLETIC_FRICTION = 0.5  # at least
_ATHLETIC_SLIPPERY = (0.3, 0.45)  # on ground that is meant to be slippery
_BLEND_SHARE = 0.15
_MOVE_SHARE = 0.15  # of new commands, that come with a move
_INSISTENCE = 0.85
_IDLE_SECONDS = 2.0  # on average, before one that stands is given a move


def suited(conditions: Conditions, repertoire: Repertoire) -> Conditions:
    """Nobody runs or jumps on ice."""
    least = _ATHLETIC_FRICTION * repertoire.athletic
    low, high = conditions.friction
    wet = _ATHLETIC_SLIPPERY if repertoire.athletic else conditions.slippery_friction
    return replace(conditions, friction=(max(low, least), max(high, least)), slippery_friction=wet)


def draw_orders(
    controller: Controller, settings: TaskSettings, count: int, random: Generator
) -> Tensor:
    """(count, COMMAND_WIDTH)."""
    drawn = settings.conditions.draw_commands(controller.command_range, count, random)
    own, blends, moves, blend, *picks = torch.rand(
        7, count, 1, generator=random, device=drawn.device
    )
    repertoire = controller.repertoire
    style, other = ((pick * len(repertoire.gaits)).floor() for pick in picks[:2])
    trigger = (picks[2] * len(repertoire.feats)).ceil() * (moves < _MOVE_SHARE)
    own = own < settings.own_speed_share
    velocity = torch.where(own, controller.own_velocities[style[:, 0].long()], drawn)
    blend = blend * ((blends < _BLEND_SHARE) & ~own)
    return torch.cat([velocity, style, trigger, other, blend, 0 * blend], dim=1)


def retrigger(controller: Controller, commands: Tensor, shirked: Tensor, random: Generator) -> None:
    """A trigger lasts one step. Those that stand idle get new ones now and then.

    Most of the (N,) `shirked` moves are asked for again, or stumbling would be a way out.
    """
    luck, pick = torch.rand(2, len(commands), generator=random, device=commands.device)
    idle = (commands[:, :3] == 0).all(dim=1) & (luck * _IDLE_SECONDS * FPS < 1)
    fresh = (pick * len(controller.repertoire.feats)).ceil() * idle
    commands[:, TRIGGER] = torch.where((shirked > 0) & (luck < _INSISTENCE), shirked, fresh)
