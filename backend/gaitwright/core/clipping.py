"""Where a figure's shells run into one another or into the floor, frame by frame."""

from dataclasses import dataclass

import numpy as np

from gaitwright.core import convex, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.shells import Shells
from gaitwright.core.slices import Sliced

# As for a clean motion, with legs of the standard length.
ALLOWED_OVERLAP = 0.002
_BATCH = 400  # pairs measured in one go


@dataclass(frozen=True, eq=False)
class Overlaps:
    """N times that two shells overlap."""

    frames: Array  # (N,)
    shells: Array  # (N, 2)
    depths: Array  # (N,)
    ways: Array  # (N, 3) along which the second shell gets out soonest


def overlaps(shells: Shells, pos: Array, quat: Array) -> Sliced[Overlaps]:
    """For (T, B) results of `Figure.poses`."""
    turns = quaternions.to_matrix(quat)
    middles = pos[:, shells.bodies] + quaternions.rotate(quat[:, shells.bodies], shells.middles)
    yield
    first, second = shells.pairs.T
    squares = (middles**2).sum(axis=-1)
    products = (middles @ middles.transpose(0, 2, 1))[:, first, second]
    apart = squares[:, first] + squares[:, second] - 2 * products
    frames, near = np.nonzero(apart < shells.bounds[shells.pairs].sum(axis=1) ** 2)
    which, depths, ways = shells.pairs[near], np.zeros(len(near)), np.zeros((len(near), 3))
    for start in range(0, len(near), _BATCH):
        yield
        rows = slice(start, start + _BATCH)
        at = frames[rows, None], shells.bodies[which[rows]]
        pairs = convex.Pairs(shells, which[rows], pos[at], turns[at])
        depths[rows], ways[rows] = yield from convex.depths(pairs)
    return Overlaps(*(each[depths > 0] for each in (frames, which, depths, ways)))


def heights(shells: Shells, pos: Array, quat: Array) -> Array:
    """(T, S) of each shell's lowest point above the floor."""
    down = quaternions.rotate(quaternions.inverse(quat[:, shells.bodies]), np.array([0, 0, -1.0]))
    which = np.tile(np.arange(len(shells.bodies)), len(pos))
    lowest = shells.furthest(which, down.reshape(-1, 3)).reshape(down.shape)
    return pos[:, shells.bodies, 2] - (lowest * down).sum(axis=-1) - shells.radii
