"""The costume paper's motion, task and safety scores, taken alike for every policy."""

from dataclasses import replace

import msgspec
import torch
from torch import Tensor

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.learn.presets import COSTUME
from gaitwright.sim.batch import cores
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller
from gaitwright.task.environment import Environment
from gaitwright.task.looks import stride
from gaitwright.task.material import Material
from gaitwright.task.references import Mix, References
from gaitwright.task.rewards import task_reward
from gaitwright.task.schedule import steady
from gaitwright.task.settings import TaskSettings

EPISODES, SECONDS = 64, 6
_SEED = 2**31  # beyond those of training
_GROUPS = {name: group.terms for name, group in COSTUME.task.rewards.items()}
_EXAM = TaskSettings(
    rewards=COSTUME.task.rewards,  # so that the loads on the feet are measured
    habit_cost=steady(0.0),
    conditions=Conditions(),
    own_speed_share=0.5,
    standing_start_share=1.0,
    retry_share=0.0,
)
_LOOK_EVERY = 3  # neighbouring steps tell the judge little more


class Marks(msgspec.Struct):
    scores: dict[str, float]  # 0..1: each reward group, and the share of episodes `upright`
    looks: Array  # (N, features) steps at the clip's own speed, episode by episode
    ideal_looks: Array  # every step of the clip's cycle


@torch.no_grad()
def mark(rig: Rig, controller: Controller, material: Material) -> Marks:
    environment, rows = Environment(rig, controller, _EXAM, None, EPISODES, _SEED, cores()), []
    for _ in range(SECONDS * FPS):
        seen, _ = environment.observe()
        step = environment.step(controller.actor(controller.normaliser(seen)))
        rewards = torch.stack([task_reward(step.moment, terms) for terms in _GROUPS.values()])
        at_own_speed = (step.velocity - controller.own_velocity).abs().sum(dim=1) < 1e-3
        rows.append((rewards.T, step.fell, at_own_speed, stride(*step.frames)))
    rewards, fell, at_own_speed, looks = (torch.stack(each, 1) for each in zip(*rows, strict=True))
    upright = fell.cumsum(dim=1) == 0  # (episodes, frames)
    means = torch.where(upright[..., None], rewards, 0).mean(dim=(0, 1)).tolist()
    scores = {
        name: mean / sum(terms.values())
        for (name, terms), mean in zip(_GROUPS.items(), means, strict=True)
    }
    scores["upright"] = float(upright[:, -1].float().mean())
    shown = looks[upright & at_own_speed][::_LOOK_EVERY]
    return Marks(scores, shown.numpy(), _ideal_looks(material, rig).numpy())


def _ideal_looks(material: Material, rig: Rig) -> Tensor:
    """From the clip itself, since a training may adjust its guide."""
    own = replace(material, gaits=[material.walks[:1]])
    references = References(own, rig, Mix(standing=steady(float(not material.steps))))
    before, now, _ = references.windows(1).T
    return stride(references.at(before), references.at(now))
