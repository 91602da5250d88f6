"""The root's velocity and height, for a robot that has only an IMU and joint encoders.

It is fitted while the policy learns, so the policy gets used to its errors.
"""

import torch
from torch import Tensor, nn

from gaitwright.task import senses
from gaitwright.task.guide import Cue
from gaitwright.task.networks import Normaliser, perceptron
from gaitwright.task.views import Sight, guided

# Columns of the sensors: forward, sideways and vertical speed, and height.
UNMEASURED = (senses.TWIST.start, senses.TWIST.start + 1, senses.CLIMB.start, senses.HEIGHT)
_USUAL_ERRORS = (0.2, 0.2, 0.2, 0.03)  # from the guide, in m/s and m
_HIDDEN = (128, 64)


class Estimator(nn.Module):
    """It tells how far those differ from the guide's. Unfitted, it believes the guide."""

    columns: Tensor
    units: Tensor

    def __init__(self, sight: Sight) -> None:
        super().__init__()
        self.register_buffer("columns", torch.tensor(UNMEASURED), persistent=False)
        self.register_buffer("units", torch.tensor(_USUAL_ERRORS), persistent=False)
        width = self.clues(sight).shape[1]
        self.normaliser = Normaliser(width)
        self.network = perceptron([width, *_HIDDEN, len(UNMEASURED)], "hardswish", 0.01)

    def forward(self, sight: Sight) -> Tensor:
        """The sensors, with estimates in place of whatever the unmeasured columns held."""
        errors = self.network(self.normaliser(self.clues(sight))) * self.units
        return self._filled(sight, errors)

    def clues(self, sight: Sight) -> Tensor:
        """The guided view, with the last estimate standing in for what it cannot measure."""
        believed = sight._replace(sensors=self._filled(sight, sight.state.estimate))
        return torch.cat(guided(believed), dim=1)

    def errors(self, sensors: Tensor, cue: Cue) -> Tensor:
        """(N, 4) in the unmeasured columns."""
        return (sensors - cue.sensors).index_select(1, self.columns)

    def example(self, sight: Sight, truth: Tensor) -> Tensor:
        """To learn from: its clues, and then what its network should make of them."""
        return torch.cat([self.clues(sight), self.errors(truth, sight.cue) / self.units], dim=1)

    def _filled(self, sight: Sight, errors: Tensor) -> Tensor:
        values = sight.cue.sensors.index_select(1, self.columns) + errors
        return sight.sensors.index_copy(1, self.columns, values)
