"""The guide: the reference's pose at any phase and command, as one table look-up."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gaitwright.core.footwork import TOUCH_HEIGHT
from gaitwright.task import senses


class Cue(NamedTuple):
    """What N characters should be doing now. Each field is (N, ...)."""

    sensors: Tensor  # what they would sense
    targets: Tensor  # joint targets that lead the pose by the motors' delay
    height: Tensor  # (N, 1) of the root
    foot_places: Tensor  # (N, 4) each sole's centre, forward and sideways of the root
    foot_heights: Tensor  # (N, 2) of each sole's lowest corner
    contacts: Tensor  # (N, 2) 0..1
    coming_contacts: Tensor  # (N, 2) a little later
    frequency: Tensor  # (N, 1) cycles a second

    def dragging(self, scale: float) -> Tensor:
        """(N, 2) feet that are meant to slide: on the floor, but not planted."""
        return (self.contacts < 0.5) & (self.foot_heights < TOUCH_HEIGHT * scale)


class Guide(nn.Module):
    """Cues on a grid of forward speed, sideways speed and phase, linear in the rate of turn."""

    forward_speeds: Tensor  # (X,) rising
    sideways_speeds: Tensor  # (Y,) rising
    walking: Tensor  # (X, Y, P, 2, width): the cue, and its change per rad/s of turn
    standing: Tensor  # (width,)

    def __init__(
        self, forward_speeds: Tensor, sideways_speeds: Tensor, walking: Tensor, standing: Tensor
    ) -> None:
        super().__init__()
        self.register_buffer("forward_speeds", forward_speeds)
        self.register_buffer("sideways_speeds", sideways_speeds)
        self.register_buffer("walking", walking)
        self.register_buffer("standing", standing)
        rest = [1, 4, 2, 2, 2, 1]
        joints = (len(standing) - senses.ROOT_WIDTH - sum(rest)) // 3
        self._widths = [senses.ROOT_WIDTH + 2 * joints, joints, *rest]

    def forward(self, phase: Tensor, velocity: Tensor, activity: Tensor) -> Cue:
        """For (N, 1) phase in cycles, (N, 3) velocity and (N, 1) activity: 0 stands, 1 walks."""
        _, columns, phases, _, width = self.walking.shape
        x, x_weights = _neighbours(self.forward_speeds, velocity[:, 0])
        y, y_weights = _neighbours(self.sideways_speeds, velocity[:, 1])
        step = phase * phases
        p = torch.cat([step, step + 1], dim=1).long() % phases
        p_weights = torch.cat([1 - step.frac(), step.frac()], dim=1)
        turn_weights = torch.cat([torch.ones_like(phase), velocity[:, 2:]], dim=1)

        places = (x[:, :, None] * columns + y[:, None]).flatten(1)
        rows = (places[:, :, None] * phases + p[:, None]).flatten(1) * 2
        rows = torch.stack([rows, rows + 1], dim=2).flatten(1)
        weights = activity
        for axis in (x_weights, y_weights, p_weights, turn_weights):
            weights = (weights[:, :, None] * axis[:, None]).flatten(1)
        table = self.walking.view(-1, width)
        cues = functional.embedding_bag(rows, table, per_sample_weights=weights, mode="sum")
        return Cue(*torch.addcmul(cues, 1 - activity, self.standing).split(self._widths, dim=1))


def _neighbours(nodes: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """(N, 2) indices of the nodes around each value, and their weights."""
    below = (values[:, None] >= nodes[1:-1]).sum(dim=1)
    share = ((values - nodes[below]) / nodes.diff()[below]).clamp(0, 1)
    return torch.stack([below, below + 1], dim=1), torch.stack([1 - share, share], dim=1)
