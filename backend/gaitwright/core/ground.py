"""What a character walks on, other than a level floor.

Each shape's `under` gives the (...) heights at (..., 2) places.
"""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.figure import Figure

Kind = Literal["uneven", "sloped", "soft", "slippery"]  # that a gait can be trained for
Kinds = tuple[Kind, ...]
KINDS: Kinds = get_args(Kind)

BUMP_HEIGHT = 0.03  # metres from the lowest trough to the highest crest
BUMP_SPACING = 0.2  # metres between two heights that are drawn at random
SLOPE_DEGREES = 5.0


def ground_kinds(names: str | Iterable[str]) -> Kinds:
    """From names, or a text with commas between them. "level" is none of them."""
    listed = names.split(",") if isinstance(names, str) else names
    wanted = {name.strip() for name in listed}
    if unknown := sorted(wanted - {*KINDS, "level"}):
        raise RunError(f"There is no ground {unknown[0]!r}. Choose from level, {', '.join(KINDS)}.")
    return tuple(kind for kind in KINDS if kind in wanted)


@dataclass(frozen=True)
class Slope:
    """An endless plane through the origin, rising along +X."""

    degrees: float

    def under(self, places: Array) -> Array:
        return places[..., 0] * math.tan(math.radians(self.degrees))


@dataclass(frozen=True)
class Ledge:
    """A level floor with one step up, to `height` metres from x = `edge` on."""

    height: float
    edge: float

    def under(self, places: Array) -> Array:
        return np.where(places[..., 0] >= self.edge, self.height, 0.0)


@dataclass(frozen=True, eq=False)
class Relief:
    """Heights on a square grid. Around it the ground is level with the lowest of them."""

    heights: Array  # (rows along Y, columns along X), at least 2 of each
    corner: tuple[float, float]  # the place of heights[0, 0]
    spacing: float

    @functools.cached_property
    def lowest(self) -> float:
        return float(self.heights.min())

    def under(self, places: Array) -> Array:
        """Each cell is two triangles, cut as MuJoCo cuts them."""
        cells = (places - self.corner) / self.spacing
        inside = ((cells >= 0) & (cells + 1 < self.heights.shape[::-1])).all(axis=-1)
        cells[~inside] = 0
        column, row = cells[..., 0].astype(int), cells[..., 1].astype(int)
        x, y = cells[..., 0] - column, cells[..., 1] - row
        near, far = self.heights[row, column], self.heights[row + 1, column + 1]
        beside = self.heights[row + (y > x), column + (y <= x)]
        height = near + np.maximum(x, y) * (beside - near) + np.minimum(x, y) * (far - beside)
        return np.where(inside, height, self.lowest)


Ground = Slope | Ledge | Relief


def rise_onto(ground: Ground, figure: Figure, qpos: Array) -> Array:
    """(N,) metres by which (N, 7 + J) poses for a level floor go up, to stand on the ground."""
    corners = figure.soles(*figure.poses(qpos[:, :3], qpos[:, 3:7], qpos[:, 7:]))[..., :2]
    points = np.concatenate([corners, corners.mean(axis=2, keepdims=True)], axis=2)
    return ground.under(points).max(axis=(1, 2))
