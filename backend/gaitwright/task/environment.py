"""Many characters practising at once, each under its own physics, commands and pushes."""

from dataclasses import astuple, dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import Simulations
from gaitwright.sim.scene import training_model
from gaitwright.task import senses
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller, State
from gaitwright.task.mirror import TWIST, Mirror
from gaitwright.task.rewards import Moment, RewardWeights, reward_terms

# Rougher than validation. Changes and pushes come at random moments, on average this often.
_PRACTICE = Conditions(
    slippery_bias=1.7, command_seconds=4.0, standing_share=0.25, push_seconds=2.0, push_speed=0.6
)
_SHAKEN_SECONDS = 0.7  # after a push; calm returns over as long again
# Of what only the critic is told, in the order of `Environment.observe`.
SECRETS_MIRROR = (
    Mirror.of(1, 1, 1, 1) + TWIST + Mirror.of(1, 1, 1) + Mirror.pair(1) + Mirror.pair(1, -1)
)


@dataclass(frozen=True)
class TaskSettings:
    rewards: RewardWeights = field(default_factory=RewardWeights)
    conditions: Conditions = _PRACTICE
    fall_cost: float = 30.0  # in steps of full reward
    beginner_samples: int = 2_500_000  # over which the rewards grow strict
    own_speed_share: float = 0.3  # of commands that are the clip's own velocity
    standing_start_share: float = 0.2  # of episodes; the others begin mid-stride


class Step(NamedTuple):
    """The result of one action for each of N characters."""

    reward: Tensor  # (N,) at most 1
    fell: Tensor  # (N,) bool; those have started again
    look: Tensor  # (N, features) how the step looked, for the discriminator
    ideal_look: Tensor  # (N, features) the same step in the guide


class Environment:
    """Episodes end only by a fall: commands keep changing, so there is no need for a time limit."""

    def __init__(
        self,
        rig: Rig,
        controller: Controller,
        settings: TaskSettings,
        count: int,
        random: torch.Generator,
    ) -> None:
        self._figure = rig_figure(rig)
        self._controller, self._settings, self._random = controller, settings, random
        physics = settings.conditions.draw_physics(count, random)
        self._physics = torch.stack(astuple(physics), dim=1)
        self._sims = Simulations(training_model(rig), count, physics)
        weights = torch.tensor(astuple(settings.rewards))
        self._weights = weights / weights.clamp(min=0).sum()
        self._state = controller.initial_state(count)
        self._commands = torch.zeros(count, 3)
        self._cue = controller.cue(self._state)
        self._sensors = self._cue.sensors.clone()
        self._height = torch.zeros(count)
        self._soles = torch.zeros(count, 2, 4, 3)
        self._foot_places = torch.zeros(count, 4)
        self._since_push = torch.zeros(count)
        self._fresh = torch.ones(count, dtype=torch.bool)
        self._restart(torch.arange(count))

    def observe(self) -> tuple[Tensor, Tensor]:
        """What the controller sees, and what only the critic is told besides."""
        cue = self._cue
        secrets = [
            self._physics,
            self._commands - self._state.velocity,
            self._state.urge,
            self._calm()[:, None],
            self._height[:, None] - cue.height,
            self._soles[..., 2].amin(dim=-1) - cue.foot_heights,
            self._foot_places - cue.foot_places,
        ]
        return self._controller.observe(self._sensors, self._state, cue), torch.cat(secrets, dim=1)

    def step(self, action: Tensor, strictness: float = 0.0) -> Step:
        before, cue_before, soles_before = self._sensors, self._cue, self._soles
        action_change, phase_before = action - self._state.action, self._state.phase
        targets, self._state = self._controller.act(
            action, before, self._commands, self._state, cue_before
        )
        self._sims.step(targets)
        self._cue = cue = self._controller.cue(self._state)
        self._measure()
        tempo = (self._state.phase - phase_before) % 1 * FPS / cue_before.frequency
        moment = Moment(
            cue=cue,
            error=self._sensors - cue.sensors,
            height_error=self._height - cue.height[:, 0],
            soles=self._soles,
            previous_soles=torch.where(self._fresh[:, None, None, None], self._soles, soles_before),
            foot_places=self._foot_places,
            activity=self._state.activity[:, 0],
            resting=(self._commands.abs() + self._state.velocity.abs()).amax(dim=1) < 1e-3,
            calm=self._calm(),
            drift=self._state.drift,
            action_change=action_change,
            tempo=torch.where(self._state.activity > 0, tempo, 1)[:, 0],
            joints=self._controller.joints,
            scale=self._figure.scale,
        )
        fell = senses.has_fallen(self._sensors, self._height, self._figure.stance_height)
        fell |= self._sims.exploded
        reward = (reward_terms(moment, strictness) @ self._weights).clamp(min=0)
        result = Step(
            reward=torch.where(fell, 0, reward),
            fell=fell,
            look=self._look(before, self._sensors).nan_to_num_(),
            ideal_look=self._look(cue_before.sensors, cue.sensors),
        )
        self._fresh = fell
        self._disturb()
        if fell.any():
            self._restart(fell.nonzero()[:, 0])
        return result

    def _look(self, before: Tensor, after: Tensor) -> Tensor:
        """The root's motion and the pose, and the pose's change: AMP's pair of states."""
        width = senses.ROOT_WIDTH + len(self._figure.joint_names)
        change = (after - before)[:, senses.ROOT_WIDTH : width]
        return torch.cat([after[:, :width], change], dim=1)

    def _calm(self) -> Tensor:
        return (self._since_push / _SHAKEN_SECONDS - 1).clamp(0, 1)

    def _measure(self) -> None:
        self._sensors, heading = senses.sense(self._sims.qpos, self._sims.qvel)
        root = self._sims.qpos[:, :3].float()
        self._height = root[:, 2]  # the ground is level at 0
        self._soles = self._sims.soles()
        x, y, _ = (self._soles.mean(dim=2) - root[:, None]).unbind(dim=-1)
        cos, sin = heading.cos()[:, None], heading.sin()[:, None]
        self._foot_places = torch.stack([cos * x + sin * y, cos * y - sin * x], dim=-1).flatten(1)

    def _disturb(self) -> None:
        conditions = self._settings.conditions
        luck = torch.rand(2, len(self._commands), generator=self._random) * FPS
        redirected = (luck[0] * conditions.command_seconds < 1).nonzero()[:, 0]
        self._commands[redirected] = self._draw_commands(len(redirected))
        pushed = (luck[1] * conditions.push_seconds < 1).nonzero()[:, 0]
        self._since_push += 1 / FPS
        self._since_push[pushed] = 0
        pushes = conditions.draw_pushes(len(pushed), self._figure.scale, self._random)
        self._sims.qvel[pushed, :6] += pushes

    def _draw_commands(self, count: int) -> Tensor:
        controller = self._controller
        drawn = self._settings.conditions.draw_commands(
            controller.command_range, count, self._random
        )
        own = torch.rand(count, 1, generator=self._random) < self._settings.own_speed_share
        return torch.where(own, controller.own_velocity, drawn)

    def _restart(self, ids: Tensor) -> None:
        """Put characters back onto the guide."""
        commands = self._draw_commands(len(ids))
        phase, luck = torch.rand(2, len(ids), 1, generator=self._random)
        walking = (luck >= self._settings.standing_start_share) & commands.any(dim=1, keepdim=True)
        state = self._controller.initial_state(len(ids))._replace(
            phase=phase * walking, activity=walking.float(), velocity=commands * walking
        )
        cue = self._controller.cue(state)
        self._sims.reset(ids, *senses.pose(cue.sensors, cue.height[:, 0]))
        self._commands[ids] = commands
        self._state = State(
            *(a.index_copy(0, ids, b) for a, b in zip(self._state, state, strict=True))
        )
        for whole, part in zip(self._cue, cue, strict=True):
            whole[ids] = part
        self._sensors[ids] = cue.sensors
        self._height[ids] = cue.height[:, 0]
        self._soles[ids, ..., 2] = cue.foot_heights[..., None]
        self._foot_places[ids] = cue.foot_places
