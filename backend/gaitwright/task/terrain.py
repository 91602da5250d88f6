"""Bumps and slopes for practice, at little more than the cost of a level floor.

Each foot meets a plane of its own, which is laid on the terrain under it before every step. The
world moves up and down with the terrain, so that the ground under the root is always at z = 0.
"""

import math

import torch
from torch import Generator, Tensor
from torch.nn import functional

from gaitwright.core.ground import BUMP_HEIGHT, BUMP_SPACING, SLOPE_DEGREES, Kinds
from gaitwright.sim.engine import Engine
from gaitwright.task.conditions import uniform

_CELLS = 256  # of the patch of bumps, which is mirrored without end
_ROUGHNESS = (-0.4, 1.4)  # against the exam's. Below 0 is level, where the style is judged
_LEVEL_RADIUS = 0.5  # metres around the origin, where episodes begin in poses for a level floor
_SOLE_REACH = 0.06  # metres from a sole's middle to where its ground is felt, for standard legs


class Terrain:
    """Another landscape for each of N simulations of a model with `foot_planes`."""

    def __init__(self, kinds: Kinds, count: int, scale: float, random: Generator) -> None:
        ranges = torch.tensor([_ROUGHNESS, _ROUGHNESS, (0, math.tau), (-1, 1), (-1, 1)])
        drawn = uniform(ranges.to(random.device), count, random)
        bumpy, steep, way = drawn[:, 0].clamp(min=0), drawn[:, 1].clamp(min=0), drawn[:, 2]
        rise = steep * math.tan(math.radians(SLOPE_DEGREES)) * ("sloped" in kinds)
        self._gradient = (rise * torch.stack([way.cos(), way.sin()])).T[:, None]
        self._bumps = bumpy[:, None] * BUMP_HEIGHT * ("uneven" in kinds)
        self._shift = drawn[:, None, 3:]
        self._patch = torch.rand(1, 1, _CELLS, _CELLS, generator=random, device=random.device) - 0.5
        self._reach = _SOLE_REACH * scale
        self._cross = self._reach * drawn.new_tensor([(1, 0), (0, 1), (-1, 0), (0, -1)])
        self._root, self._feet = drawn.new_zeros(count, 1, 2), drawn.new_zeros(count, 2, 2)
        self._soles = drawn.new_zeros(3, 4, 2, count)

    def under(self, places: Tensor) -> Tensor:
        """(N, K) heights at (N, K, 2) places, each on its own simulation's landscape."""
        grid = places * (2 / (BUMP_SPACING * (_CELLS - 1))) + self._shift
        bumps = functional.grid_sample(
            self._patch, grid[None], padding_mode="reflection", align_corners=True
        )
        heights = self._bumps * bumps[0, 0] + (self._gradient * places).sum(dim=2)
        squares = places.square().sum(dim=2)
        return heights * squares / (squares + _LEVEL_RADIUS**2)

    def step(self, sims: Engine, targets: Tensor) -> None:
        """In place of `sims.step`."""
        root = sims.qpos[:, None, :2].to(torch.float32, copy=True)
        # After a reset the feet are somewhere under the root.
        feet = torch.where((root == self._root).all(dim=2, keepdim=True), self._feet, root)
        heights = self.under(torch.cat([root, (feet[:, :, None] + self._cross).flatten(1, 2)], 1))
        level = heights[:, :1]
        around = (heights[:, 1:] - level).unflatten(1, (2, 4))
        middle = around.mean(dim=2)
        gradient = (around[..., :2] - around[..., 2:]) / (2 * self._reach)
        along_x, along_y = gradient.unbind(dim=2)
        turn = [1 + (1 + along_x**2 + along_y**2).sqrt(), along_y, -along_x, 0 * middle]
        sims.mocap_pos[:] = torch.cat([feet, middle[..., None]], dim=2)
        sims.mocap_quat[:] = functional.normalize(torch.stack(turn, dim=2), dim=2)

        sims.step(targets)

        self._soles = soles = sims.soles()
        offsets = soles[:2] - feet.permute(2, 1, 0)[:, None]
        soles[2] -= middle.T + (offsets * gradient.permute(2, 1, 0)[:, None]).sum(dim=0)
        self._feet = soles[:2].mean(dim=1).permute(2, 1, 0)
        self._root = sims.qpos[:, None, :2].to(torch.float32, copy=True)
        sims.qpos[:, 2:3] -= self.under(self._root) - level

    def soles(self) -> Tensor:
        """As `Engine.soles`, with heights over the ground under each foot."""
        return self._soles
