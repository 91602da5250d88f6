"""Survival and obedience under random physics, commands and pushes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Generator, Tensor

from gaitwright.core.arrays import Array
from gaitwright.core.ground import Kind, Kinds
from gaitwright.core.motion import FPS
from gaitwright.core.requests import Purpose
from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Finding, Findings, at_least, at_most
from gaitwright.evaluate.grounds import scattered, shape_of
from gaitwright.evaluate.stage import Stage, Take
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.engine import Physics
from gaitwright.task.conditions import SOFT, SOFT_FRICTION, Conditions, uniform
from gaitwright.task.controller import Controller
from gaitwright.task.orders import suited
from gaitwright.task.travel import twists

EPISODE_SECONDS = 20
SETTLING_SECONDS = 2  # after a change of command
MOST_SPEED_ERROR = 0.08  # m/s
ON_PACE = 0.15  # m/s
_SURVIVAL, _CALM_SURVIVAL, _GROUND_SURVIVAL = 95, 99, 90  # per cent
SEED = 2**31  # training seeds stay below this
EXAMS: dict[Purpose, Conditions] = {
    "robot": Conditions(),
    "screen": Conditions(
        friction=(0.7, 1.1),
        extra_mass=(-0.02, 0.02),
        gain=(0.95, 1.05),
        lag=(0.0, 0.005),
        push_speed=0.25,
        push_spin=0.1,
    ),
}


def randomised_findings(
    rig: Rig,
    controller: Controller,
    episodes: int,
    trial_seed: int | None = None,
    meanwhile: Callable[[bool], None] | None = None,
    purpose: Purpose = "robot",
) -> Findings:
    """The same episodes run twice: with their pushes, and without.

    With a `trial_seed` they are other episodes, in the quick physics of training. `meanwhile` is
    called every frame with whether too many have fallen already, and cancels by raising.
    """
    scale = rig_figure(rig).scale
    random = torch.Generator().manual_seed(SEED if trial_seed is None else trial_seed)
    exam = suited(EXAMS[purpose], controller.repertoire)
    physics, commands, pushes = _episodes(exam, controller, episodes, scale, random)
    pushes = torch.cat([torch.zeros_like(pushes), pushes], dim=1)
    twice = Physics(*(each.repeat(2) for each in vars(physics).values() if each is not None))
    stage = Stage(rig, controller, 2 * episodes, twice, quick=trial_seed is not None)
    velocities = commands.repeat_interleave(len(pushes) // len(commands), 0).repeat(1, 2, 1)

    def tell() -> None:
        if meanwhile:
            calm, pushed = map(_percent, stage.upright.view(2, episodes).numpy())
            meanwhile(calm < _CALM_SURVIVAL or pushed < _SURVIVAL)

    take = stage.play(velocities, pushes, meanwhile=tell)
    calm, pushed = take.upright[-1].reshape(2, episodes)

    errors = _velocity_errors(take, commands.numpy(), controller)
    counted = errors[commands.numpy().any(axis=-1) & np.isfinite(errors).all(axis=-1)]
    forward, sideways, turn = counted.mean(axis=0).tolist() if len(counted) else [None] * 3
    on_pace = np.linalg.norm(errors[..., :2], axis=-1).mean(axis=0) <= ON_PACE * scale
    findings = {
        "survival": at_least(_percent(pushed), _SURVIVAL, "%", "can be pushed over"),
        "survival_without_pushes": at_least(
            _percent(calm), _CALM_SURVIVAL, "%", "sometimes falls by itself"
        ),
        "upright_and_on_pace": Finding(_percent(on_pace), "%"),
    }
    if not controller.command_range.any():  # it only stands
        return findings
    most = MOST_SPEED_ERROR * scale
    return findings | {
        "obedience.forward": at_most(forward, most, "m/s", "misses the speed asked for"),
        "obedience.sideways": at_most(sideways, most, "m/s", "strays sideways"),
        "obedience.turn": at_most(turn, 0.06, "rad/s", "does not turn as asked"),
    }


def ground_findings(
    rig: Rig,
    controller: Controller,
    episodes: int,
    ground: Kinds,
    meanwhile: Callable[[bool], None] | None = None,
    purpose: Purpose = "robot",
) -> Findings:
    """The episodes with pushes again, on each kind of ground."""

    def survival(kind: Kind) -> float:
        random, scale = torch.Generator().manual_seed(SEED), rig_figure(rig).scale
        exam = suited(EXAMS[purpose], controller.repertoire)
        frictions = {"slippery": exam.slippery_friction, "soft": SOFT_FRICTION}
        exam = replace(exam, friction=frictions.get(kind, exam.friction))
        physics, commands, pushes = _episodes(exam, controller, episodes, scale, random)
        if kind == "soft":
            softness = uniform(torch.tensor([SOFT]), episodes, random)[:, 0]
            physics = replace(physics, softness=softness)
        stage = Stage(rig, controller, episodes, physics, ground=shape_of(kind))
        stage.stand_up(places=scattered(episodes, random))

        def tell() -> None:
            if meanwhile:
                meanwhile(_percent(stage.upright.numpy()) < _GROUND_SURVIVAL)

        velocities = commands.repeat_interleave(len(pushes) // len(commands), 0)
        return _percent(stage.play(velocities, pushes, meanwhile=tell).upright[-1])

    return {
        f"survival.{kind}": at_least(
            survival(kind), _GROUND_SURVIVAL, "%", f"falls on {kind} ground"
        )
        for kind in ground
    }


def _episodes(
    conditions: Conditions, controller: Controller, count: int, scale: float, random: Generator
) -> tuple[Physics, Tensor, Tensor]:
    """Their physics, (changes, N, 3) commands and (T, N, 6) pushes."""
    frames, hold = EPISODE_SECONDS * FPS, round(conditions.command_seconds * FPS)
    physics = conditions.draw_physics(count, random)
    commands = conditions.draw_commands(controller.command_range, frames // hold * count, random)
    pushes = torch.zeros(frames, count, 6)
    interval = round(conditions.push_seconds * FPS)
    for frame in range(interval, frames, interval):
        pushes[frame] = conditions.draw_pushes(count, scale, random)
    return physics, commands.unflatten(0, (-1, count)), pushes


def _percent(mask: Array) -> float:
    return 100 * int(mask.sum()) / len(mask)


def _velocity_errors(take: Take, commands: Array, controller: Controller) -> Array:
    """The mean error on each axis for (changes, N, 3) commands; NaN from a fall on."""
    hold = len(take.qpos) // len(commands)
    errors = np.full(commands.shape, np.nan)
    for episode in range(commands.shape[1]):
        velocity = twists(take.motion(episode))
        for change, command in enumerate(commands[:, episode]):
            if take.upright[(change + 1) * hold - 1, episode]:
                settled = velocity[change * hold + SETTLING_SECONDS * FPS : (change + 1) * hold]
                cycle = min(controller.cycle_frames(command), len(settled))
                means = sliding_window_view(settled, cycle, axis=0).mean(axis=-1)
                errors[change, episode] = np.abs(means - command).mean(axis=0)
    return errors
