"""What training and validation draw at random: physics, commands, pushes and noise."""

import functools
import math
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from gaitwright.core.ground import Kinds
from gaitwright.rigging.floor import HARD
from gaitwright.sim.engine import Physics
from gaitwright.task import senses

Range = tuple[float, float]

SOFT = (0.1, 0.2)  # seconds in which the floor gives
SOFT_FRICTION = (0.7, 1.0)  # as of a mat. With less, MuJoCo's contacts hardly give

_SLIPPERY_SHARE, _SOFT_SHARE = 0.3, 0.3  # of the simulations that practise on such ground
_BOUNDLESS = 1e6
# The largest errors of a usual state estimator, in the order of the sensors, and of encoders.
_ROOT_NOISE = (0.03, 0.03, 0.08, 0.08, 0.15, 0.08, 0.15, 0.15, 0.01)
_ANGLE_NOISE, _SPEED_NOISE = 0.01, 0.5


@dataclass(frozen=True)
class Conditions:
    """The defaults are those of randomised validation."""

    friction: Range = (0.2, 1.1)
    slippery_bias: float = 1.0  # 1 draws friction evenly; more draws the low end more often
    extra_mass: Range = (-0.06, 0.06)  # on the root, as a share of the total
    gain: Range = (0.75, 1.13)
    gain_scales_limits: bool = False  # as a weak battery does
    torque_clamps: bool = True  # whether motors stop at their limits
    lag: Range = (0.0, 0.02)  # seconds
    command_seconds: float = 5.0  # between changes of command
    standing_share: float = 0.2  # of commands that are zero
    push_seconds: float = 4.0  # between pushes
    push_speed: float = 0.5  # m/s at most, in any horizontal direction, for standard legs
    hard_bias: float = 1.0  # 1 draws that evenly; more draws hard pushes more often
    push_spin: float = 0.2  # rad/s at most, about each axis
    sensor_noise: float = 0.0  # added to readings; 1 is what usual hardware gives
    sensor_error: float = 0.0  # the largest share by which a reading is too high or low
    ground: Kinds = ()  # besides a level, hard floor
    slippery_friction: Range = (0.12, 0.2)  # of that kind of ground

    @property
    def hilly(self) -> bool:
        return "uneven" in self.ground or "sloped" in self.ground

    def draw_physics(self, count: int, random: Generator) -> Physics:
        ranges = _constant(((0, 1), self.extra_mass, self.gain, self.lag), random.device)
        grip, extra_mass, gain, lag = uniform(ranges, count, random).T
        least, most = self.friction
        strength = gain if self.gain_scales_limits else None
        if not self.torque_clamps:
            strength = torch.full_like(gain, _BOUNDLESS)
        friction = least + (most - least) * grip**self.slippery_bias
        softness = None
        if "slippery" in self.ground or "soft" in self.ground:
            ranges = _constant(((0, 1), self.slippery_friction, SOFT_FRICTION, SOFT), random.device)
            luck, slick, matted, give = uniform(ranges, count, random).T
            slippery = (luck < _SLIPPERY_SHARE) & ("slippery" in self.ground)
            soft = (luck > 1 - _SOFT_SHARE) & ("soft" in self.ground)
            friction = torch.where(slippery, slick, torch.where(soft, matted, friction))
            softness = torch.where(soft, give, HARD)
        return Physics(friction, extra_mass, gain, lag, strength, softness)

    def draw_commands(self, command_range: Tensor, count: int, random: Generator) -> Tensor:
        """(count, 3) from the rig's whole (3, 2) range."""
        moving = torch.rand(count, 1, generator=random, device=random.device) >= self.standing_share
        return uniform(command_range, count, random) * moving

    def draw_pushes(self, count: int, scale: float, random: Generator) -> Tensor:
        """(count, 6) changes to the root's linear and angular velocity."""
        spin = (-self.push_spin, self.push_spin)
        ranges = _constant(((0, 1), (0, math.tau), spin, spin, spin), random.device)
        force, angle, *spins = uniform(ranges, count, random).T
        speed = self.push_speed * scale * force ** (1 / self.hard_bias)
        return torch.stack([speed * angle.cos(), speed * angle.sin(), 0 * speed, *spins], dim=1)

    def blurred(self, sensors: Tensor, random: Generator) -> Tensor:
        """The readings that imperfect sensors give."""
        if not (self.sensor_noise or self.sensor_error):
            return sensors
        joints = (sensors.shape[1] - senses.ROOT_WIDTH) // 2
        sizes = (*_ROOT_NOISE, *[_ANGLE_NOISE] * joints, *[_SPEED_NOISE] * joints)
        noise = _constant(sizes, sensors.device)
        added, scaled = 2 * torch.rand(2, *sensors.shape, generator=random, device=noise.device) - 1
        return sensors * (1 + self.sensor_error * scaled) + self.sensor_noise * noise * added


def uniform(ranges: Tensor, count: int, random: Generator) -> Tensor:
    """(count, K) draws from (K, 2) ranges."""
    shares = torch.rand(count, len(ranges), generator=random, device=ranges.device)
    return torch.lerp(ranges[:, 0], ranges[:, 1], shares)


@functools.lru_cache(maxsize=64)
def _constant(values: tuple[float | Range, ...], device: torch.device) -> Tensor:
    """Kept, so that no step copies it to a GPU again. Do not write to it."""
    return torch.tensor(values, device=device).float()
