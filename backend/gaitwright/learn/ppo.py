"""Proximal policy optimisation (Schulman et al. 2017) of the controller's network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gaitwright.learn.precision import quick_maths
from gaitwright.learn.recipe import PpoSettings
from gaitwright.task.networks import perceptron


class Experience(NamedTuple):
    """T steps of N characters. Observations are normalised, and hold one more step at the end."""

    observations: Tensor  # (T + 1, N, width)
    critic_observations: Tensor  # (T + 1, N, wider)
    means: Tensor  # (T, N, J) of the actions' distribution
    actions: Tensor  # (T, N, J)
    rewards: Tensor  # (T, N)
    fell: Tensor  # (T, N) bool


def advantages(
    rewards: Tensor, values: Tensor, ended: Tensor, discount: float, trace_decay: float
) -> Tensor:
    """(T, N) generalised advantage estimates; `values` is (T + 1, N)."""
    carry = discount * ~ended
    result = rewards + carry * values[1:] - values[:-1]
    for step in reversed(range(len(rewards) - 1)):
        result[step] += trace_decay * carry[step] * result[step + 1]
    return result


class Ppo(nn.Module):
    def __init__(
        self, actor: nn.Module, actions: int, critic_width: int, settings: PpoSettings
    ) -> None:
        super().__init__()
        self._settings = settings
        self.actor = actor
        self.log_noise = nn.Parameter(torch.zeros(actions))
        self.critic = perceptron([critic_width, *settings.critic_hidden, 1], last_gain=0.1)
        self._actor_parameters = [*actor.parameters(), self.log_noise]
        self._actor_optimiser = torch.optim.Adam(
            self._actor_parameters, settings.actor_rate, fused=True
        )
        self._critic_optimiser = torch.optim.Adam(
            self.critic.parameters(), settings.critic_rate, fused=True
        )

    def explore(self, observations: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """The mean action, and one drawn around it."""
        with quick_maths():
            mean = self.actor(observations).float()
        return mean, mean + self.log_noise.exp() * torch.randn(mean.shape, generator=random)

    def learn(self, experience: Experience, patience: float, random: torch.Generator) -> None:
        """`patience` falls from 1 toward 0 as time runs out, and the steps shrink with it."""
        settings = self._settings
        with torch.no_grad():
            values = self._value(experience.critic_observations)
            # Values then lie in 0..1, whatever the discount.
            rewards = experience.rewards * (1 - settings.discount)
            gains = advantages(
                rewards, values, experience.fell, settings.discount, settings.trace_decay
            )
            returns = (gains + values[:-1]).flatten()
            gains = ((gains - gains.mean()) / (gains.std() + 1e-8)).flatten()
            means, actions = experience.means.flatten(0, 1), experience.actions.flatten(0, 1)
            old_log_likelihood = self._log_likelihood(actions, means)
        observations = experience.observations.flatten(0, 1)
        critic_observations = experience.critic_observations.flatten(0, 1)
        self._critic_optimiser.param_groups[0]["lr"] = settings.critic_rate * patience

        for _ in range(settings.epochs):
            for rows in torch.randperm(len(gains), generator=random).chunk(settings.minibatches):
                with quick_maths():
                    mean = self.actor(observations[rows]).float()
                log_ratio = self._log_likelihood(actions[rows], mean) - old_log_likelihood[rows]
                ratio, gain = log_ratio.exp(), gains[rows]
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                loss = -torch.minimum(ratio * gain, clipped * gain).mean()
                loss = loss - settings.entropy * patience * self.log_noise.sum()
                self._actor_optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(self._actor_parameters, 1.0, foreach=True)
                self._actor_optimiser.step()

                self._critic_optimiser.zero_grad()
                error = self._value(critic_observations[rows]) - returns[rows]
                error.square().mean().backward()
                self._critic_optimiser.step()

        with torch.no_grad():
            kl = 0.5 * ((mean - means[rows]) / self.log_noise.exp()).square().sum(dim=1).mean()
        self.kl = float(kl)
        group = self._actor_optimiser.param_groups[0]
        surprise = settings.target_kl * patience / max(float(kl), 1e-6)
        group["lr"] = min(max(group["lr"] * min(max(surprise**0.25, 0.6), 1.2), 1e-5), 1e-2)

    def _value(self, observations: Tensor) -> Tensor:
        # The output layer stays in full precision: advantages are small differences of values.
        with quick_maths():
            features = self.critic[:-1](observations)
        return 0.25 * self.critic[-1](features.float())[..., 0] + 0.25

    def _log_likelihood(self, actions: Tensor, means: Tensor) -> Tensor:
        deviations = (actions - means) * (-self.log_noise).exp()
        return -0.5 * deviations.square().sum(dim=-1) - self.log_noise.sum()
