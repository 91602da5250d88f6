"""A rig's collision shapes as plain arrays. `mjcf.read_solids` makes them."""

from dataclasses import dataclass

import numpy as np

from gaitwright.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Shells:
    """S convex shapes. Each is a core, swollen by a radius.

    A core is the hull of a mesh's points, or a box swept by an ellipsoid. Both may be flat or thin:
    a capsule's core is a line, and a cylinder is a line swept by a disc.
    """

    bodies: Array  # (S,) of the figure
    middles: Array  # (S, 3) in the body's frame
    turns: Array  # (S, 3, 3) the shape's axes in the body's frame
    boxes: Array  # (S, 3) half sizes
    ellipsoids: Array  # (S, 3) half sizes
    radii: Array  # (S,)
    meshes: dict[int, Array]  # shell -> (V, 3) around its middle, along its axes
    bounds: Array  # (S,) no point is further from the middle
    pairs: Array  # (P, 2) the shells that can collide

    def furthest(self, which: Array, ways: Array) -> Array:
        """(N, 3) points of the cores `which` that lie furthest along `ways`, in body frames."""
        turns, axes = self.turns[which], self.ellipsoids[which]
        ways = np.einsum("nij,ni->nj", turns, ways)
        squeezed = ways * axes
        lengths = np.maximum(np.linalg.norm(squeezed, axis=1, keepdims=True), 1e-30)
        points = np.copysign(self.boxes[which], ways) + axes * squeezed / lengths
        for shell in self.meshes.keys() & set(which.tolist()) if self.meshes else ():
            rows, mesh = np.flatnonzero(which == shell), self.meshes[shell]
            points[rows] = mesh[(ways[rows] @ mesh.T).argmax(axis=1)]
        return self.middles[which] + np.einsum("nij,nj->ni", turns, points)
