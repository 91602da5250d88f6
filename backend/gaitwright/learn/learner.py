"""One iteration of AMP: practise, let the discriminator judge, and improve both."""

from dataclasses import dataclass

import torch
from torch import nn

from gaitwright.core.files import pack_arrays, unpack_arrays
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.learn.discriminator import Discriminator
from gaitwright.learn.ppo import Experience, Ppo
from gaitwright.learn.recipe import Recipe
from gaitwright.task.controller import Controller
from gaitwright.task.environment import Environment, Step, leg_mask
from gaitwright.task.guide_builder import build_guide, own_command
from gaitwright.task.networks import Normaliser


@dataclass(frozen=True)
class Lesson:
    """How one iteration's practice went."""

    samples: int
    task_reward: float  # mean a step, 0..1
    style_reward: float
    falls_per_second: float  # of one character


def new_controller(motions: list[Motion], rig: Rig, recipe: Recipe) -> Controller:
    ppo = recipe.ppo
    return Controller(
        build_guide(motions, rig),
        ppo.actor_hidden,
        action_scale=torch.where(leg_mask(rig) > 0, ppo.leg_noise, ppo.upper_noise),
        command_range=torch.tensor(rig.command_range).float(),
        own_velocity=torch.tensor(own_command(motions, rig)).float(),
    )


class Learner(nn.Module):
    def __init__(
        self, motions: list[Motion], rig: Rig, recipe: Recipe, seed: int, threads: int
    ) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self._recipe = recipe
        self._random = torch.Generator().manual_seed(seed)
        self.controller = controller = new_controller(motions, rig, recipe)
        self._environment = Environment(
            rig, controller, recipe.task, recipe.ppo.simulations, threads, self._random
        )
        joints = controller.guide.joints
        look = self._environment.step(torch.zeros(recipe.ppo.simulations, joints)).look
        seen, secrets = self._environment.observe()
        self.secrets_normaliser = Normaliser(secrets.shape[1])
        self.ppo = Ppo(controller.actor, joints, seen.shape[1] + secrets.shape[1], recipe.ppo)
        self.discriminator = Discriminator(look.shape[1], recipe.style)

    def to_bytes(self) -> bytes:
        return pack_arrays({name: value.numpy() for name, value in self._learned().items()})

    def inherit(self, content: bytes) -> None:
        """Take over what another learner knew. Raises ValueError if that does not fit."""
        arrays = unpack_arrays(content)
        for name, value in self._learned().items():
            if name not in arrays or arrays[name].shape != value.shape:
                raise ValueError("its networks have another shape")
            value.copy_(torch.from_numpy(arrays[name]))

    def _learned(self) -> dict[str, torch.Tensor]:
        """All networks and normalisers, without the guide, which belongs to the motions."""
        parts = ("ppo.", "discriminator.", "secrets_normaliser.", "controller.normaliser.")
        return {name: value for name, value in self.state_dict().items() if name.startswith(parts)}

    def iterate(self, patience: float) -> Lesson:
        with torch.no_grad():
            seen, secrets, means, actions, steps = self._practise()
            observations = self.controller.normaliser(seen)
            critic_observations = torch.cat([observations, self.secrets_normaliser(secrets)], -1)
            looks = steps.look.nan_to_num_()
            style = self.discriminator.reward(looks) * ~steps.fell
            rewards = torch.lerp(steps.reward, style, self._recipe.style.weight)
        experience = Experience(
            observations, critic_observations, means, actions, rewards, steps.fell
        )
        self.ppo.learn(experience, patience, self._random)
        self.discriminator.learn(looks.flatten(0, 1), steps.ideal_look.flatten(0, 1), self._random)
        self.controller.normaliser.update(seen[::4].flatten(0, 1))
        self.secrets_normaliser.update(secrets[::4].flatten(0, 1))
        return Lesson(
            samples=rewards.numel(),
            task_reward=float(steps.reward.mean()),
            style_reward=float(style.mean()),
            falls_per_second=float(steps.fell.float().mean()) * FPS,
        )

    def _practise(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor, Step]:
        environment = self._environment
        views, choices, steps = [environment.observe()], [], []
        for _ in range(self._recipe.ppo.steps):
            mean, action = self.ppo.explore(self.controller.normaliser(views[-1][0]), self._random)
            choices.append((mean, action))
            steps.append(environment.step(action))
            views.append(environment.observe())
        seen, secrets = map(torch.stack, zip(*views, strict=True))
        means, actions = map(torch.stack, zip(*choices, strict=True))
        return seen, secrets, means, actions, Step(*map(torch.stack, zip(*steps, strict=True)))
