"""How a vector looks when left and right are swapped."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.motion.edit import mirror_joints


@dataclass(frozen=True)
class Mirror:
    order: Tensor
    signs: Tensor

    def __call__(self, values: Tensor) -> Tensor:
        return values.index_select(-1, self.order) * self.signs

    def __add__(self, other: Mirror) -> Mirror:
        """The mirror of two vectors joined."""
        order = torch.cat([self.order, other.order + len(self.order)])
        return Mirror(order, torch.cat([self.signs, other.signs]))

    @staticmethod
    def of(*signs: int) -> Mirror:
        """For values that belong to neither side."""
        return Mirror(torch.arange(len(signs)), torch.tensor(signs).float())

    @staticmethod
    def pair(*signs: int) -> Mirror:
        """For the left side's values followed by the right's."""
        order = torch.arange(2 * len(signs)).roll(len(signs))
        return Mirror(order, torch.tensor(2 * signs).float())

    @staticmethod
    def of_joints(figure: Figure, joints: list[int]) -> Mirror | None:
        """None for a lopsided rig."""
        try:
            twins, signs = mirror_joints(figure)
        except MotionError:
            return None
        order = [joints.index(twin) for twin in twins[joints]]
        return Mirror(torch.tensor(order), torch.tensor(signs[joints]).float())


TWIST = Mirror.of(1, -1, -1)  # forward, sideways, turn
