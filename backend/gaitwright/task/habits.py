"""Errors that come back at the same moment of every stride, at the clip's own speed.

Exploration and pushes hide a small steady error from the other rewards, yet it is all that shows
in the finished walk. This is an adversary that is linear in the errors: its best weights are their
running means, and its reward is the slope of their square.
"""

import torch
from torch import Tensor

from gaitwright.core.footwork import TOUCH_HEIGHT
from gaitwright.sim.subsets import Subset
from gaitwright.task import senses
from gaitwright.task.guide import Cue

_BINS = 24
_MEMORY = 0.975  # a step
_MOST_ERROR = 3.0  # tolerances
# Roll and pitch; forward, sideways and turn; climb. For legs of the standard length.
_ROOT_TOLERANCES = (0.04, 0.04, 0.12, 0.04, 0.3, 0.06)
_JOINT_TOLERANCE, _LIFT_TOLERANCE, _TOUCH_TOLERANCE = 0.11, 0.012, 0.5


class Habits:
    def __init__(self, joints: Tensor, scale: float, parts: int = 1) -> None:
        root = torch.tensor(_ROOT_TOLERANCES) * torch.tensor([1, 1, scale, scale, 1, scale])
        others = [_JOINT_TOLERANCE] * len(joints) + 2 * [_LIFT_TOLERANCE * scale]
        self._tolerances = torch.cat([root, torch.tensor(others + 2 * [_TOUCH_TOLERANCE])])
        self._columns = torch.cat([torch.arange(len(root)), senses.ROOT_WIDTH + joints])
        self._touch_height = TOUCH_HEIGHT * scale
        self._sums = torch.zeros(parts * _BINS, len(self._tolerances))
        self._counts = torch.zeros(parts * _BINS, 1)

    def indulged(
        self, sensors: Tensor, heights: Tensor, cue: Cue, phase: Tensor, watched: Subset
    ) -> Tensor:
        """(N,) how far the `watched` go beyond the habit; 0 on average. It learns from them too.

        `heights` (N, 2) are those of the feet. The whole part of `phase` says which gait or move.
        """
        heights, wanted = watched.of(heights).clamp(min=0), watched.of(cue.foot_heights)
        early = (heights < self._touch_height).float() - (wanted < self._touch_height).float()
        body = (watched.of(sensors) - watched.of(cue.sensors)).index_select(1, self._columns)
        errors = torch.cat([body, heights - wanted, early], dim=1) / self._tolerances
        errors = errors.nan_to_num_().clamp_(-_MOST_ERROR, _MOST_ERROR)
        bins = (watched.of(phase)[:, 0] * _BINS).long() % len(self._counts)
        self._sums.mul_(_MEMORY).index_add_(0, bins, watched.only(errors))
        self._counts.mul_(_MEMORY).index_add_(0, bins, watched.only(errors.new_ones(len(bins), 1)))
        habit = (self._sums / (self._counts + 10))[bins]
        return watched.placed(phase.new_zeros(len(phase)), (habit * (errors - habit)).sum(dim=1))
