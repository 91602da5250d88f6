"""The adversarial motion prior (Peng et al. 2021), by least squares or by cross-entropy."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gaitwright.learn.precision import quick_maths
from gaitwright.learn.recipe import StyleSettings
from gaitwright.task.networks import Activation, Normaliser, perceptron


class Replay:
    """The latest `size` rows that it was given."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.rows: Tensor | None = None

    def add(self, rows: Tensor) -> Tensor:
        """All that it now holds, and never less than the new rows."""
        kept = rows if self.rows is None else torch.cat([self.rows, rows])
        kept = kept[-max(self._size, len(rows)) :]
        self.rows = kept if self._size else None
        return kept


class Discriminator(nn.Module):
    """Learns to tell the character's steps from the reference's."""

    def __init__(self, features: int, settings: StyleSettings, activation: Activation) -> None:
        super().__init__()
        self._settings = settings
        self.penalty = settings.gradient_penalty
        self.normaliser = Normaliser(features)
        # The penalty needs a second derivative, which torch lacks for hardswish's kernel.
        activation = "relu" if activation == "hardswish" else activation
        self.network = perceptron([features, *settings.hidden, 1], activation, 0.1)
        self._optimiser = torch.optim.Adam(self.parameters(), settings.rate, fused=True)
        self._replay = Replay(settings.replay)

    @torch.no_grad()
    def reward(self, looks: Tensor) -> Tensor:
        """0 for a step that is plainly learned, rising with its likeness to the reference."""
        with quick_maths():
            scores = self.network(self.normaliser(looks))[..., 0].float()
        if self._settings.loss == "cross_entropy":
            return functional.softplus(scores)  # -log(1 - D)
        return (1 - 0.25 * (scores - 1) ** 2).clamp(min=0)

    def loss(self, learned: Tensor, reference: Tensor) -> Tensor:
        """For (N, features) normalised steps of each kind."""
        reference = reference.detach().requires_grad_()
        real, fake = self.network(reference), self.network(learned)
        (slope,) = torch.autograd.grad(real.sum(), reference, create_graph=True)
        if self._settings.loss == "cross_entropy":
            mistakes = functional.softplus(-real).mean() + functional.softplus(fake).mean()
        else:
            mistakes = (real - 1).square().mean() + (fake + 1).square().mean()
        return mistakes + self.penalty * slope.square().sum(dim=1).mean()

    def learn(
        self, looks: Tensor, ideal_looks: Tensor, policy_updates: int, random: torch.Generator
    ) -> None:
        """Its share of an iteration in which the policy was updated this many times."""
        sources, batch = (self._replay.add(looks), ideal_looks), (self._settings.batch,)
        for _ in range(max(policy_updates // self._settings.policy_updates, 1)):
            learned, reference = (
                rows[torch.randint(len(rows), batch, generator=random, device=rows.device)]
                for rows in sources
            )
            self.normaliser.update(torch.cat([learned, reference]))
            self._optimiser.zero_grad()
            self.loss(self.normaliser(learned), self.normaliser(reference)).backward()
            self._optimiser.step()

    def relent(self) -> None:
        """Make one that always wins less sure, so that its reward has a slope again."""
        self.penalty = max(2 * self.penalty, 1.0)
        with torch.no_grad():
            for parameter in self.network[-1].parameters():
                parameter.mul_(0.1)
