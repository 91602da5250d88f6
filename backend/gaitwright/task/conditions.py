"""What training and validation draw at random: physics, commands and pushes."""

import math
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from gaitwright.sim.batch import Physics

Range = tuple[float, float]


@dataclass(frozen=True)
class Conditions:
    """The defaults are those of randomised validation."""

    friction: Range = (0.2, 1.1)
    slippery_bias: float = 1.0  # 1 draws friction evenly; more draws the low end more often
    extra_mass: Range = (-0.06, 0.06)  # on the root, as a share of the total
    gain: Range = (0.75, 1.13)
    lag: Range = (0.0, 0.02)  # seconds
    command_seconds: float = 5.0  # between changes of command
    standing_share: float = 0.2  # of commands that are zero
    push_seconds: float = 4.0  # between pushes
    push_speed: float = 0.5  # m/s at most, in any horizontal direction, for standard legs
    push_spin: float = 0.2  # rad/s at most, about each axis

    def draw_physics(self, count: int, random: Generator) -> Physics:
        ranges = torch.tensor([(0, 1), self.extra_mass, self.gain, self.lag])
        grip, *others = uniform(ranges, count, random).T
        least, most = self.friction
        return Physics(least + (most - least) * grip**self.slippery_bias, *others)

    def draw_commands(self, command_range: Tensor, count: int, random: Generator) -> Tensor:
        """(count, 3) from the rig's whole (3, 2) range."""
        moving = torch.rand(count, 1, generator=random) >= self.standing_share
        return uniform(command_range, count, random) * moving

    def draw_pushes(self, count: int, scale: float, random: Generator) -> Tensor:
        """(count, 6) changes to the root's linear and angular velocity."""
        spin = (-self.push_spin, self.push_spin)
        ranges = torch.tensor([(0, self.push_speed * scale), (0, math.tau), spin, spin, spin])
        speed, angle, *spins = uniform(ranges, count, random).T
        return torch.stack([speed * angle.cos(), speed * angle.sin(), 0 * speed, *spins], dim=1)


def uniform(ranges: Tensor, count: int, random: Generator) -> Tensor:
    """(count, K) draws from (K, 2) ranges."""
    return torch.lerp(ranges[:, 0], ranges[:, 1], torch.rand(count, len(ranges), generator=random))
