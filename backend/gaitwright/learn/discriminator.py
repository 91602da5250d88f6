"""The adversarial motion prior (Peng et al. 2021): least squares, with a gradient penalty."""

import torch
from torch import Tensor, nn

from gaitwright.learn.precision import quick_maths
from gaitwright.learn.recipe import StyleSettings
from gaitwright.task.networks import Normaliser, perceptron


def style_reward(score: Tensor) -> Tensor:
    """1 for a step that scores like the reference (+1), 0 for one plainly learned (-1)."""
    return (1 - 0.25 * (score - 1) ** 2).clamp(min=0)


class Discriminator(nn.Module):
    """Learns to tell the character's steps from the reference's."""

    def __init__(self, features: int, settings: StyleSettings) -> None:
        super().__init__()
        self._settings = settings
        self.normaliser = Normaliser(features)
        self.network = perceptron([features, *settings.hidden, 1], last_gain=0.1)
        self._optimiser = torch.optim.Adam(self.parameters(), settings.rate, fused=True)

    @torch.no_grad()
    def reward(self, looks: Tensor) -> Tensor:
        with quick_maths():
            return style_reward(self.network(self.normaliser(looks))[..., 0].float())

    def loss(self, learned: Tensor, reference: Tensor) -> Tensor:
        """For (N, features) normalised steps of each kind."""
        reference = reference.detach().requires_grad_()
        scores = self.network(reference)
        (slope,) = torch.autograd.grad(scores.sum(), reference, create_graph=True)
        mistakes = (scores - 1).square().mean() + (self.network(learned) + 1).square().mean()
        return mistakes + self._settings.gradient_penalty * slope.square().sum(dim=1).mean()

    def learn(self, looks: Tensor, ideal_looks: Tensor, *, random: torch.Generator) -> None:
        for _ in range(self._settings.updates):
            rows = torch.randint(len(looks), (self._settings.batch,), generator=random)
            learned, reference = looks[rows], ideal_looks[rows]
            self.normaliser.update(torch.cat([learned, reference]))
            self._optimiser.zero_grad()
            self.loss(self.normaliser(learned), self.normaliser(reference)).backward()
            self._optimiser.step()
