"""Source animation: any hierarchy of bones, posed in world space."""

from __future__ import annotations

from dataclasses import dataclass

from gaitwright.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Skeleton:
    """N bones, parents before children, in the source's own units and axes."""

    names: tuple[str, ...]
    parents: Array  # (N,) int, -1 for a root
    rest_pos: Array  # (N, 3) world position of each bone's head; need not be a human pose
    rest_quat: Array  # (N, 4) world rotation in that pose


@dataclass(frozen=True, eq=False)
class Clip:
    """T frames of a skeleton, in the source's own units, axes and frame rate."""

    name: str
    skeleton: Skeleton
    fps: float
    pos: Array  # (T, N, 3) world position of each bone's head
    quat: Array  # (T, N, 4) world rotation, wxyz
