"""How deep convex shells run into one another, for many pairs at once. NumPy only.

Gilbert, Johnson and Keerthi's algorithm (GJK) finds the gap between two cores. Cores that meet are
drawn apart and measured again, which turns the way out toward the shortest.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.shells import Shells
from gaitwright.core.slices import Sliced

_EXACT = 2e-5  # metres
_MOST_STEPS = 32
_MOST_TURNS = 6
_WAYS = quaternions.normalise(
    np.array([way for way in itertools.product((-1.0, 0.0, 1.0), repeat=3) if any(way)])
)
# The edges and faces of a simplex, and the whole of it, that hold its newest corner.
_PARTS = np.array(list(itertools.product((False, True), repeat=3)))


@dataclass(frozen=True, eq=False)
class Pairs:
    """N pairs of shells, each with the pose of its two bodies."""

    shells: Shells
    which: Array  # (N, 2)
    pos: Array  # (N, 2, 3)
    turns: Array  # (N, 2, 3, 3)

    def __getitem__(self, rows: Array) -> Pairs:
        return Pairs(self.shells, self.which[rows], self.pos[rows], self.turns[rows])

    def reach(self, ways: Array) -> Array:
        """(N, 3) the first core's furthest point along `ways`, less the second's against them."""
        local = np.einsum("nsij,nsi->nsj", self.turns, ways[:, None] * np.array([[1.0], [-1.0]]))
        points = self.shells.furthest(self.which.ravel(), local.reshape(-1, 3)).reshape(-1, 2, 3)
        points = self.pos + np.einsum("nsij,nsj->nsi", self.turns, points)
        return points[:, 0] - points[:, 1]

    def depths_along(self, ways: Array) -> Array:
        """(N,) how far the second shell must go along unit `ways` to be clear of the first."""
        return _dot(self.reach(ways), ways) + self.shells.radii[self.which].sum(axis=1)


def depths(pairs: Pairs) -> Sliced[tuple[Array, Array]]:
    """(N,) depths, 0 for shells that are apart, and (N, 3) each second shell's way out."""
    radii = pairs.shells.radii[pairs.which].sum(axis=1)
    middles = pairs.pos + np.einsum("nsij,nsj->nsi", pairs.turns, pairs.shells.middles[pairs.which])
    nearest, clear = yield from _nearest(pairs, middles[:, 1] - middles[:, 0], radii)
    gaps = np.linalg.norm(nearest, axis=1)
    ways = -nearest / np.maximum(gaps, 1e-12)[:, None]
    found = np.where(clear, 0.0, np.maximum(radii - gaps, 0.0))
    if len(met := np.flatnonzero(~clear & (gaps < _EXACT))):
        found[met], ways[met] = yield from _way_out(pairs[met])
    return found, ways


def _way_out(pairs: Pairs) -> Sliced[tuple[Array, Array]]:
    count = len(pairs.which)
    # Flat sides mostly lie along a shell's own axes.
    frames = pairs.turns @ pairs.shells.turns[pairs.which]
    tried = np.einsum("nsij,wj->swni", frames, _WAYS).reshape(-1, count, 3)
    along = []
    for part in np.array_split(tried, 1 + tried.size // 6000):
        rows = np.tile(np.arange(count), len(part))
        along.append(pairs[rows].depths_along(part.reshape(-1, 3)).reshape(len(part), count))
        yield
    # A start may lead to a way out that is only the best nearby, so there are several.
    starts = np.argsort(np.concatenate(along), axis=0)[:4]
    ways = tried[starts, np.arange(count)].reshape(-1, 3)
    pairs = pairs[np.tile(np.arange(count), len(starts))]
    found, radii = pairs.depths_along(ways), pairs.shells.radii[pairs.which].sum(axis=1)
    rows = np.arange(len(ways))
    for _ in range(_MOST_TURNS):
        some = pairs[rows]
        pos = some.pos.copy()
        pos[:, 1] += (1.05 * (found - radii)[rows, None] + 20 * _EXACT) * ways[rows]
        nearest, _ = yield from _nearest(replace(some, pos=pos), ways[rows], np.inf + radii[rows])
        turned = -nearest / np.maximum(np.linalg.norm(nearest, axis=1, keepdims=True), 1e-12)
        gain = np.where(nearest.any(axis=1), found[rows] - some.depths_along(turned), 0.0)
        ways[rows[gain > 0]] = turned[gain > 0]
        found[rows] -= np.maximum(gain, 0.0)
        if not len(rows := rows[gain > _EXACT]):
            break
    best = found.reshape(len(starts), count).argmin(axis=0) * count + np.arange(count)
    return found[best], ways[best]


def _nearest(pairs: Pairs, ways: Array, enough: Array) -> Sliced[tuple[Array, Array]]:
    """(N, 3) the shortest step from second core to first, unless they are `enough` apart: (N,)."""
    nearest = pairs.reach(ways)
    clear = -_dot(nearest, ways) > enough.clip(max=1e9) * np.linalg.norm(ways, axis=1)
    rows = np.flatnonzero(~clear)
    corners = np.repeat(nearest[rows, None], 3, axis=1)
    for _ in range(_MOST_STEPS):
        yield
        gaps = np.linalg.norm(nearest[rows], axis=1)
        rows, corners, gaps = (each[gaps >= _EXACT] for each in (rows, corners, gaps))
        new = pairs[rows].reach(-nearest[rows])
        at_least = _dot(new, nearest[rows]) / gaps
        clear[rows] = at_least > enough[rows]
        going = ~clear[rows] & (gaps - at_least > _EXACT / 10)
        if not len(rows := rows[going]):
            break
        nearest[rows], corners = _shrink(corners[going], new[going])
    return nearest, clear


def _shrink(corners: Array, new: Array) -> tuple[Array, Array]:
    """The point of each simplex nearest to the origin, and the (N, 3, 3) corners that span it."""
    edges = corners - new[:, None]
    both = _PARTS[:, :, None] & _PARTS[:, None]
    gram = (edges @ edges.transpose(0, 2, 1))[:, None] * both
    # Corners may repeat, which leaves no single answer without this.
    gram = gram * (1 + 1e-12 * np.eye(3)) + 1e-24 * np.eye(3)
    shares = np.linalg.solve(gram, -(edges @ new[..., None])[:, None] * _PARTS[..., None])[..., 0]
    points = new[:, None] + shares @ edges
    within = (shares >= 0).all(axis=-1) & (shares.sum(axis=-1) <= 1)
    # A larger part must be nearer by more than rounding.
    cost = np.linalg.norm(points, axis=-1) + 1e-10 * _PARTS.sum(axis=1)
    best = np.where(within, cost, np.inf).argmin(axis=1)
    kept = np.where(_PARTS[best, :, None], corners, new[:, None])
    return points[np.arange(len(new)), best], kept


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("ni,ni->n", a, b)
