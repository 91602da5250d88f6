"""Fit a controller's estimator to what really happened in practice."""

import torch
from torch import Tensor
from torch.nn import functional

from gaitwright.learn.optimiser import Optimiser
from gaitwright.learn.precision import quick_maths
from gaitwright.task.estimator import UNMEASURED, Estimator

_RATE = 3e-3
_UPDATES = 32  # in its one pass over an iteration's examples


class Estimation:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._optimiser = Optimiser(estimator.network, _RATE)

    def learn(self, examples: Tensor, patience: float, random: torch.Generator) -> None:
        """From rows of `Estimator.example`. Its steps shrink with the `patience`."""
        estimator, self._optimiser.rate = self._estimator, _RATE * patience
        clues, answers = examples.tensor_split([-len(UNMEASURED)], dim=1)
        estimator.normaliser.update(clues)
        clues = estimator.normaliser(clues)
        order = torch.randperm(len(clues), generator=random, device=clues.device)
        for rows in order.chunk(_UPDATES):
            with quick_maths():
                told = estimator.network(clues[rows])
            # A fall is far off the guide, and must not outweigh the walk.
            self._optimiser.descend(
                functional.smooth_l1_loss(told.float(), answers[rows], beta=0.5)
            )
        # Fused Adam does not note its writes, and a GPU's `Twins` copy only what was written.
        torch.autograd.graph.increment_version(list(estimator.parameters()))
