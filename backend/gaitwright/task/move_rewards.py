"""What keeps a learner from playing safe in a move: a low jump, or none, would earn as much."""

import torch
from torch import Tensor

from gaitwright.task import senses
from gaitwright.task.controller import DRIFT_SECONDS, STUMBLE_SPEED
from gaitwright.task.guide_rewards import likeness
from gaitwright.task.moment import Moment
from gaitwright.task.moves import Moves

_OFF_MARK, _TOO_LOW = 0.07, 0.03  # metres at which the reward halves, for standard legs


def conviction(now: Moment) -> Tensor:
    """(N,) the factor on its reward: 1 on its mark with its feet high enough, or in no move."""
    off = (DRIFT_SECONDS * now.state.drift[:, :2]).square().sum(dim=1)
    low = (now.cue.foot_heights.amin(dim=1) - now.foot_heights.amin(dim=0)).relu()
    share = likeness(off, _OFF_MARK * now.scale) * likeness(low * low, _TOO_LOW * now.scale)
    return torch.lerp(torch.ones_like(share), share, now.calm * (now.state.cursor[:, 0] > 0))


def balks(now: Moment, moves: Moves) -> Tensor:
    """(N,) who stumbles unpushed before a move or before its flight, which would call it off."""
    state = now.state
    upset = now.squares[senses.TWIST][:2].sum(dim=0) > (STUMBLE_SPEED * now.scale) ** 2
    stopped = (state.move[:, 0] > 0) & (state.velocity == 0).all(dim=1)
    free = (moves.committed[moves.rows(state), 0] == 0) & (moves.flight(state)[0] < 0)
    return upset & stopped & free & (now.calm == 1)
