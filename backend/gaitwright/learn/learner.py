"""One iteration of AMP: practise, let the discriminator judge, and improve both."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gaitwright.core.figure import Figure
from gaitwright.core.files import pack_arrays, unpack_arrays
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.learn.discriminator import Discriminator
from gaitwright.learn.ppo import Experience, Mirrors, Ppo
from gaitwright.learn.recipe import Recipe
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import cores
from gaitwright.task.controller import Controller
from gaitwright.task.environment import SECRETS_MIRROR, Environment, Step
from gaitwright.task.guide_builder import build_guide, own_command
from gaitwright.task.mirror import Mirror
from gaitwright.task.networks import Normaliser

_NORMALISER_STRIDE = 8  # neighbouring steps tell it nothing new


@dataclass(frozen=True)
class Lesson:
    """How one iteration's practice went."""

    samples: int
    task_reward: float  # mean a step, 0..1
    style_reward: float
    falls_per_second: float  # of one character
    strictness: float  # rewards compare between iterations once this has reached 1


def balancing_joints(figure: Figure) -> list[int]:
    """Legs and spine. Arms and head follow the guide alone: exploring them only adds noise."""
    ends = [*figure.feet, figure.parts.get("chest", 0)]
    return sorted({joint for body in ends for joint in figure.chain(body)})


def new_controller(motions: list[Motion], rig: Rig, recipe: Recipe) -> Controller:
    return Controller(
        build_guide(motions, rig),
        recipe.ppo.actor_hidden,
        joints=torch.tensor(balancing_joints(rig_figure(rig))),
        action_scale=torch.tensor(recipe.ppo.action_scale),
        command_range=torch.tensor(rig.command_range).float(),
        own_velocity=torch.tensor(own_command(motions, rig)).float(),
    )


class Learner(nn.Module):
    experience: Tensor  # () samples so far, with those of a run that it trains on from

    def __init__(self, motions: list[Motion], rig: Rig, recipe: Recipe, seed: int) -> None:
        super().__init__()
        torch.set_num_threads(min(max(cores() // 2, 1), 4))  # actor and critic learn side by side
        torch.manual_seed(seed)
        self._recipe = recipe
        self._random = torch.Generator().manual_seed(seed)
        self.controller = controller = new_controller(motions, rig, recipe)
        self._environment = Environment(
            rig, controller, recipe.task, recipe.ppo.simulations, self._random
        )
        self.register_buffer("experience", torch.tensor(0))
        self._mirrors = None
        if joints := Mirror.of_joints(rig_figure(rig), controller.joints.tolist()):
            observation, action = controller.mirrors(joints)
            self._mirrors = Mirrors(observation, SECRETS_MIRROR, action)
        look = self._environment.step(torch.zeros(recipe.ppo.simulations, controller.actions)).look
        seen, secrets = (view.shape[1] for view in self._environment.observe())
        self.secrets_normaliser = Normaliser(secrets)
        self.ppo = Ppo(
            controller.actor, controller.actions, seen + secrets, recipe.ppo, self._mirrors
        )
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

    def iterate(self, patience: float) -> Lesson:
        strictness = min(float(self.experience) / self._recipe.task.beginner_samples, 1.0)
        with torch.no_grad():
            seen, secrets, means, actions, steps = self._practise(strictness)
            observations = self.controller.normaliser(seen)
            critic_observations = torch.cat([observations, self.secrets_normaliser(secrets)], -1)
            style = self.discriminator.reward(steps.look)
            rewards = torch.lerp(steps.reward, style, self._recipe.style.weight)
            rewards[steps.fell] = -self._recipe.task.fall_cost
        experience = Experience(
            observations, critic_observations, means, actions, rewards, steps.fell
        )
        self.ppo.learn(experience, patience, self._random)
        self.discriminator.learn(
            steps.look.flatten(0, 1), steps.ideal_look.flatten(0, 1), random=self._random
        )
        self._update_normalisers(seen, secrets)
        self.experience += rewards.numel()
        return Lesson(
            samples=rewards.numel(),
            task_reward=float(steps.reward.mean()),
            style_reward=float(style.mean()),
            falls_per_second=float(steps.fell.float().mean()) * FPS,
            strictness=strictness,
        )

    def _practise(self, strictness: float) -> tuple[Tensor, Tensor, Tensor, Tensor, Step]:
        environment = self._environment
        views, choices, steps = [environment.observe()], [], []
        for _ in range(self._recipe.ppo.steps):
            mean, action = self.ppo.explore(self.controller.normaliser(views[-1][0]), self._random)
            choices.append((mean, action))
            steps.append(environment.step(action, strictness))
            views.append(environment.observe())
        seen, secrets = map(torch.stack, zip(*views, strict=True))
        means, actions = map(torch.stack, zip(*choices, strict=True))
        return seen, secrets, means, actions, Step(*map(torch.stack, zip(*steps, strict=True)))

    def _update_normalisers(self, *views: Tensor) -> None:
        for index, normaliser in enumerate((self.controller.normaliser, self.secrets_normaliser)):
            rows = views[index][::_NORMALISER_STRIDE].flatten(0, 1)
            # Symmetric networks need symmetric scaling.
            both_ways = torch.cat([rows, self._mirrors[index](rows)]) if self._mirrors else rows
            normaliser.update(both_ways)

    def _learned(self) -> dict[str, Tensor]:
        """All networks and normalisers, without the guide, which belongs to the motions."""
        parts = ("ppo.", "discriminator.", "secrets_", "controller.normaliser.", "experience")
        return {name: value for name, value in self.state_dict().items() if name.startswith(parts)}
