"""The grounds on which a gait is examined and shown."""

import functools
import math

import numpy as np
import torch
from torch import Generator, Tensor

from gaitwright.core.ground import (
    BUMP_HEIGHT,
    BUMP_SPACING,
    SLOPE_DEGREES,
    Ground,
    Kind,
    Relief,
    Slope,
)
from gaitwright.task.conditions import uniform

_BUMPS_REACH = 100.0  # metres each way from the origin
_SCATTER = 10.0  # metres each way, within which episodes begin


@functools.cache
def shape_of(kind: Kind) -> Ground | None:
    """None where it is level."""
    if kind == "uneven":
        side = round(2 * _BUMPS_REACH / BUMP_SPACING) + 1
        heights = np.random.default_rng(0).uniform(0, BUMP_HEIGHT, (side, side))
        return Relief(heights, (-_BUMPS_REACH, -_BUMPS_REACH), BUMP_SPACING)
    return Slope(SLOPE_DEGREES) if kind == "sloped" else None


def scattered(count: int, random: Generator) -> Tensor:
    """(count, 3) places and headings: on other bumps, and up, down and across a slope."""
    ranges = [(-_SCATTER, _SCATTER), (-_SCATTER, _SCATTER), (0, math.tau)]
    return uniform(torch.tensor(ranges), count, random)
