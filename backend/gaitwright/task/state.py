"""What a controller remembers from one step to the next."""

from typing import NamedTuple

from torch import Tensor


class State(NamedTuple):
    """For N characters. All zeros is standing at rest."""

    phase: Tensor  # (N, 1) in cycles from the left touchdown
    activity: Tensor  # (N, 1) 0 stands, 1 walks
    urge: Tensor  # (N, 1) seconds for which it will go on stepping
    alarm: Tensor  # (N, 1) 0 walks in style, 1 braces itself
    trim: Tensor  # (N, 1) rad/s by which it steers more than it was asked to
    haste: Tensor  # (N, 1) the logarithm of the rate at which its gait plays, for a cadence
    move: Tensor  # (N, 1) that it plays or is stopping for, counted from 1
    cursor: Tensor  # (N, 1) frames into that move
    bank: Tensor  # (N, 1) where its gaits begin in the guide, which for a base policy has many
    shares: Tensor  # (N, G) of each gait; what is left goes to the first
    velocity: Tensor  # (N, 3) the command, eased in
    drift: Tensor  # (N, 3) recent mean of the velocity error
    estimate: Tensor  # (N, 4) the last one of its `Estimator`, if it has one
    action: Tensor  # (N, A) the last one
