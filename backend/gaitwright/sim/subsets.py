"""Some of N simulations: listed on a processor, and masked on a GPU.

A list saves work, but a GPU must stop and tell the host its length. So there a subset holds all N
rows, and only those of the mask are ever written back.
"""

from __future__ import annotations

import torch
from torch import Tensor


class Subset:
    """It has n rows, which is `len`. It is false only if it is known to be empty."""

    def __init__(self, ids: Tensor) -> None:
        self._ids = ids

    def __len__(self) -> int:
        return len(self._ids)

    def of(self, whole: Tensor) -> Tensor:
        """(n, ...) from (N, ...). Do not write to it."""
        return whole[self._ids]

    def put(self, whole: Tensor, part: Tensor | float) -> None:
        """Write (n, ...) or a number into (N, ...)."""
        whole[self._ids] = part

    def placed(self, whole: Tensor, part: Tensor) -> Tensor:
        """As `put`, into a copy."""
        return whole.index_copy(0, self._ids, part)

    def only(self, part: Tensor) -> Tensor:
        """(n, ...) with zeros in any row that does not count, for sums."""
        return part


class Masked(Subset):
    def __init__(self, mask: Tensor) -> None:
        self._mask = mask

    def __len__(self) -> int:
        return len(self._mask)

    def of(self, whole: Tensor) -> Tensor:
        return whole

    def put(self, whole: Tensor, part: Tensor | float) -> None:
        if isinstance(part, Tensor):
            whole.copy_(self.placed(whole, part))
        else:
            whole.masked_fill_(self._like(whole), part)

    def placed(self, whole: Tensor, part: Tensor) -> Tensor:
        return torch.where(self._like(whole), part, whole)

    def only(self, part: Tensor) -> Tensor:
        return torch.where(self._like(part), part, 0)

    def _like(self, whole: Tensor) -> Tensor:
        return self._mask.view(-1, *[1] * (whole.dim() - 1))
