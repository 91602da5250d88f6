"""The guide: the reference's pose at any phase and command, as one table look-up."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gaitwright.core.footwork import TOUCH_HEIGHT
from gaitwright.task import senses


class Cue(NamedTuple):
    """What N characters should be doing now, and soon. Each field is (N, ...)."""

    sensors: Tensor  # what they would sense
    targets: Tensor  # joint targets that lead the pose by the motors' delay
    foot_places: Tensor  # (N, 4) each sole's centre, forward and sideways of the root
    foot_heights: Tensor  # (N, 2) of each sole's lowest corner
    contacts: Tensor  # (N, 2) 0..1
    coming_contacts: Tensor  # (N, 2) a little later
    coming_places: Tensor  # (N, 4) later still
    coming_velocity: Tensor  # (N, 2) of the root, then
    countdowns: Tensor  # (N, 2) seconds until each foot in the air lands
    frequency: Tensor  # (N, 1) cycles a second

    @staticmethod
    def of(table: Tensor) -> "Cue":
        """Views of the columns of (N, width) rows."""
        rest = [4, 2, 2, 2, 4, 2, 2, 1]
        joints = (int(table.shape[1]) - senses.ROOT_WIDTH - sum(rest)) // 3
        return Cue(*table.split([senses.ROOT_WIDTH + 2 * joints, joints, *rest], dim=1))

    def dragging(self, scale: float) -> Tensor:
        """(N, 2) feet that are meant to slide: on the floor, but not planted."""
        return (self.contacts < 0.5) & (self.foot_heights < TOUCH_HEIGHT * scale)


class Guide(nn.Module):
    """Cues on a grid of gait, forward speed, sideways speed and phase, linear in the turn."""

    forward_speeds: Tensor  # (X,) rising
    sideways_speeds: Tensor  # (Y,) rising
    walking: Tensor  # (S, X, Y, P, 3, width): the cue, its change per rad/s of turn, and to brace
    standing: Tensor  # (S, width)
    _rates: Tensor  # (1, width) 1 in the columns that grow as a gait plays faster

    def __init__(
        self, forward_speeds: Tensor, sideways_speeds: Tensor, walking: Tensor, standing: Tensor
    ) -> None:
        super().__init__()
        self.register_buffer("forward_speeds", forward_speeds)
        self.register_buffer("sideways_speeds", sideways_speeds)
        self.register_buffer("walking", walking)
        self.register_buffer("standing", standing)
        timed = Cue.of(torch.zeros_like(standing[:1]))
        timed.sensors[:, senses.TWIST.start : senses.SPIN.stop] = 1
        for rates in (senses.joints(timed.sensors)[1], timed.coming_velocity, timed.frequency):
            rates.fill_(1)
        self.register_buffer("_rates", torch.cat(timed, dim=1), persistent=False)

    def forward(
        self,
        phase: Tensor,
        velocity: Tensor,
        activity: Tensor,
        alarm: Tensor | None = None,
        gaits: Tensor | None = None,
        shares: Tensor | None = None,
        haste: Tensor | None = None,
        move: Tensor | None = None,
    ) -> Cue:
        """For (N, 1) phase in cycles, (N, 3) velocity, and (N, 1) activity and alarm.

        An activity of 0 stands, or adds the (N, width) `move`, and 1 walks. An alarm of 1 braces.
        `gaits` are (N, G) indices, with their `shares` if G > 1, and `haste` is as in `State`.
        """
        _, lines, columns, phases, _, width = map(int, self.walking.shape)
        gaits = torch.zeros_like(phase).long() if gaits is None else gaits
        rate = torch.ones_like(phase) if haste is None else haste.exp()
        velocity = velocity / rate
        x, x_weights = _neighbours(self.forward_speeds, velocity[..., 0])
        y, y_weights = _neighbours(self.sideways_speeds, velocity[..., 1])
        x = (x.unsqueeze(1) + gaits[..., None] * lines).flatten(1)
        step = phase * phases
        p = torch.cat([step, step + 1], dim=1).long() % phases
        p_weights = torch.cat([1 - step.frac(), step.frac()], dim=1)
        alarm = torch.zeros_like(phase) if alarm is None else alarm
        layer_weights = torch.cat([torch.ones_like(phase), velocity[..., 2:], alarm], dim=1)

        places = (x[..., None] * columns + y.unsqueeze(1)).flatten(1)
        rows = (places[..., None] * phases + p.unsqueeze(1)).flatten(1) * 3
        rows = torch.stack([rows, rows + 1, rows + 2], dim=2).flatten(1)
        weights = activity if shares is None else activity * shares
        for axis in (x_weights, y_weights, p_weights, layer_weights):
            weights = (weights[..., None] * axis.unsqueeze(1)).flatten(1)
        table = self.walking.view(-1, width)
        cues = functional.embedding_bag(rows, table, per_sample_weights=weights, mode="sum")
        cues = cues.addcmul_(cues * self._rates, rate - 1)
        standing = self.standing[gaits]
        standing = (standing if shares is None else standing * shares[..., None]).sum(dim=1)
        standing = standing if move is None else standing + move
        return Cue.of(cues.addcmul_(1 - activity, standing))


def _neighbours(nodes: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """(N, 2) indices of the nodes around each value, and their weights."""
    below = (values.unsqueeze(1) >= nodes[1:-1]).sum(dim=1)
    around = torch.stack([below, below + 1], dim=1)
    low, high = nodes[around].unbind(dim=1)
    share = ((values - low) / (high - low)).clamp(0, 1)
    return around, torch.stack([1 - share, share], dim=1)
