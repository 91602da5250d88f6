"""Proximal policy optimisation (Schulman et al. 2017) of the controller's network."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gaitwright.learn.optimiser import Optimiser
from gaitwright.learn.precision import quick_maths
from gaitwright.learn.recipe import PpoSettings
from gaitwright.task.mirror import Mirror
from gaitwright.task.networks import Activation, perceptron

_RATE_RANGE = (1e-5, 1e-2)


class Experience(NamedTuple):
    """T steps of N characters. Observations are normalised, and hold one more step at the end."""

    observations: Tensor  # (T + 1, N, width)
    critic_observations: Tensor  # (T + 1, N, wider)
    means: Tensor  # (T, N, A) of the actions' distribution
    actions: Tensor  # (T, N, A)
    rewards: Tensor  # (T, N)
    fell: Tensor  # (T, N) bool


class Mirrors(NamedTuple):
    observation: Mirror
    secrets: Mirror  # what only the critic is told
    action: Mirror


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
        self,
        actor: nn.Sequential,
        actions: int,
        critic_width: int,
        activation: Activation,
        settings: PpoSettings,
        mirrors: Mirrors | None,
    ) -> None:
        super().__init__()
        self._settings = settings
        self.actor = actor
        self.log_noise = nn.Parameter(torch.zeros(actions))
        self.critic = perceptron([critic_width, *settings.critic_hidden, 1], activation, 0.1)
        self._actor_optimiser = Optimiser(
            actor,
            settings.actor_rate,
            (mirrors.observation, mirrors.action) if mirrors else None,
            [self.log_noise],
            settings.muon,
        )
        self._critic_optimiser = Optimiser(
            self.critic,
            settings.critic_rate,
            (mirrors.observation + mirrors.secrets, Mirror.of(1)) if mirrors else None,
            muon=settings.muon,
        )

    def explore(self, observations: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """The mean action, and one drawn around it."""
        mean = self._mean(observations)
        noise = torch.randn(mean.shape, generator=random, device=mean.device)
        return mean, mean + self.log_noise.exp() * noise

    def embolden(self) -> None:
        """Explore more again, up to half as much again as at the start."""
        with torch.no_grad():
            self.log_noise.add_(0.4).clamp_(max=0.4)

    def learn(self, experience: Experience, patience: float, random: torch.Generator) -> None:
        """`patience` falls from 1 toward 0 as time runs out, and the steps shrink with it."""
        settings = self._settings
        with torch.no_grad():
            values = self._value(experience.critic_observations)
            # Values then lie near 0..1, whatever the discount.
            rewards = experience.rewards * (1 - settings.discount)
            gains = advantages(
                rewards, values, experience.fell, settings.discount, settings.trace_decay
            )
        batches: list[Tensor] = []
        for _ in range(settings.epochs):
            order = torch.randperm(gains.numel(), generator=random, device=gains.device)
            batches += order.chunk(settings.minibatches)
        returns = gains + values[:-1]
        if gains.device.type != "cpu":
            self._teach_critic(experience, returns, batches, patience)
            self._teach_actor(experience, gains, batches, patience)
            return
        # Networks this small gain more from a core each than from sharing every product.
        with ThreadPoolExecutor(1) as pool:
            critic = pool.submit(self._teach_critic, experience, returns, batches, patience)
            self._teach_actor(experience, gains, batches, patience)
            critic.result()

    def _teach_actor(
        self, experience: Experience, gains: Tensor, batches: list[Tensor], patience: float
    ) -> None:
        settings, optimiser = self._settings, self._actor_optimiser
        observations = experience.observations.flatten(0, 1)
        means, actions = experience.means.flatten(0, 1), experience.actions.flatten(0, 1)
        gains = ((gains - gains.mean()) / (gains.std() + 1e-8)).flatten()
        old_log_likelihood = self._log_likelihood(actions, means).detach()
        for rows in batches:
            mean = self._mean(observations.index_select(0, rows))
            log_likelihood = self._log_likelihood(actions.index_select(0, rows), mean)
            ratio, gain = (log_likelihood - old_log_likelihood[rows]).exp(), gains[rows]
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            loss = -torch.minimum(ratio * gain, clipped * gain).mean()
            optimiser.descend(loss - settings.entropy * patience * self.log_noise.sum())

        if not settings.target_kl:
            return
        shift = ((mean - means[rows]) / self.log_noise.exp()).detach()
        divergence = max(float(0.5 * shift.square().sum(dim=1).mean()), 1e-6)
        change = min(max((settings.target_kl * patience / divergence) ** 0.25, 0.6), 1.2)
        optimiser.rate = min(max(optimiser.rate * change, _RATE_RANGE[0]), _RATE_RANGE[1])

    def _teach_critic(
        self, experience: Experience, returns: Tensor, batches: list[Tensor], patience: float
    ) -> None:
        observations, returns = experience.critic_observations.flatten(0, 1), returns.flatten()
        self._critic_optimiser.rate = self._settings.critic_rate * patience
        for rows in batches:
            error = self._value(observations.index_select(0, rows)) - returns[rows]
            self._critic_optimiser.descend(error.square().mean())

    def _mean(self, observations: Tensor) -> Tensor:
        with quick_maths():
            return self.actor(observations).float()

    def _value(self, observations: Tensor) -> Tensor:
        # The output layer stays in full precision: advantages are small differences of values.
        with quick_maths():
            features = self.critic[:-1](observations)
        return 0.25 * self.critic[-1](features.float())[..., 0] + 0.25

    def _log_likelihood(self, actions: Tensor, means: Tensor) -> Tensor:
        deviations = (actions - means) * (-self.log_noise).exp()
        return -0.5 * deviations.square().sum(dim=-1) - self.log_noise.sum()
