"""One-off moves: the cues of each frame, and the cursor that plays them."""

import torch
from torch import Tensor, nn

from gaitwright.task.state import State


class Moves(nn.Module):
    """F frames of M moves, after one frame for no move at all."""

    cues: Tensor  # (F, width) less the cue for standing
    committed: Tensor  # (F, 1) 1 where it is too late to step out of a jump
    starts: Tensor  # (M + 2,) the first frame of each, and F
    # (M + 1, 2) the frame at which its feet are highest, or its length if it does not jump; and
    # the metres by which it lands higher.
    flights: Tensor

    def __init__(self, cues: Tensor, committed: Tensor, starts: Tensor, flights: Tensor) -> None:
        super().__init__()
        self.register_buffer("cues", cues)
        self.register_buffer("committed", committed)
        self.register_buffer("starts", starts)
        self.register_buffer("flights", flights)

    def flight(self, state: State) -> tuple[Tensor, Tensor]:
        """(N,) frames since the top of each one's jump, and its rise."""
        top, rise = self.flights[state.move[:, 0].long()].T
        return state.cursor[:, 0] - top, rise

    def rows(self, state: State) -> Tensor:
        """(N,) the frame that each plays. One that is still stopping for its move has none."""
        playing = (state.move * (state.cursor > 0)).long()
        return (self.starts[playing] + state.cursor.long())[:, 0]

    def lengths(self, move: Tensor) -> Tensor:
        return (self.starts[1:] - self.starts[:-1])[move.long()]

    def chosen(self, state: State, trigger: Tensor) -> Tensor:
        """(N, 1) the move under way, or else the one that is triggered."""
        return torch.where(state.move > 0, state.move, trigger.round().clamp(0, len(self) - 1))

    def advance(self, move: Tensor, cursor: Tensor, activity: Tensor) -> tuple[Tensor, Tensor]:
        """A move starts once the character stands, and is given up if it has to step."""
        playing = (cursor > 0) | ((move > 0) & (activity == 0))
        cursor = (cursor + 1) * playing
        going_on = (cursor < self.lengths(move)) & ~(playing & (activity >= 1))
        return move * going_on, cursor * going_on

    def __len__(self) -> int:
        return len(self.starts) - 1
