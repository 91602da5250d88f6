"""What keeps a learner from playing safe in a move: a low jump, or none, would earn as much."""

import torch
from torch import Tensor

from gaitwright.task.controller import DRIFT_SECONDS
from gaitwright.task.guide_rewards import likeness
from gaitwright.task.moment import Moment
from gaitwright.task.moves import Moves
from gaitwright.task.state import State

_OFF_MARK, _TOO_LOW = 0.07, 0.03  # metres at which the reward halves, for standard legs
_DAWDLING = 0.2  # the share of it that is left while it steps on the spot instead


def conviction(now: Moment) -> Tensor:
    """(N,) the factor on its reward: 1 on its mark with its feet high enough, or in no move."""
    state = now.state
    off = (DRIFT_SECONDS * state.drift[:, :2]).square().sum(dim=1)
    low = (now.cue.foot_heights.amin(dim=1) - now.foot_heights.amin(dim=0)).relu()
    share = likeness(off, _OFF_MARK * now.scale) * likeness(low * low, _TOO_LOW * now.scale)
    share = torch.where(state.cursor[:, 0] > 0, share, _DAWDLING)
    stopped = (state.move[:, 0] > 0) & (state.velocity == 0).all(dim=1)
    return torch.lerp(torch.ones_like(share), share, now.calm * stopped)


def called_off(before: State, after: State, moves: Moves) -> Tensor:
    """(N,) the move that each has just stumbled out of before its flight, or 0."""
    early = (after.move[:, 0] == 0) & (after.activity[:, 0] >= 1) & (moves.flight(before)[0] < 0)
    return before.move[:, 0] * early
