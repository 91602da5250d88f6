"""The inertia and collision shape of a costume's shell, from any triangles, open or flat too."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.costume import Shell

_THINNEST = 0.004  # metres, for legs of the standard length


@dataclass(frozen=True, eq=False)
class Inertia:
    """Moments of mass about the body's origin, which simply add up."""

    mass: float
    first: Array  # (3,) the sum of m x
    second: Array  # (3, 3) the sum of m x xT

    @staticmethod
    def of(mass: float, centre: Array, moments: Array, axes: Array) -> Inertia:
        """From principal moments, and the quaternion of their axes."""
        turn = quaternions.to_matrix(axes)
        spread = turn * (moments.sum() / 2 - moments) @ turn.T
        return Inertia(mass, mass * centre, spread + mass * np.outer(centre, centre))

    @property
    def centre(self) -> Array:
        return self.first / self.mass

    def plus(self, other: Inertia) -> Inertia:
        return Inertia(self.mass + other.mass, self.first + other.first, self.second + other.second)

    def principal(self) -> tuple[Array, Array]:
        """The moments and axes that `of` takes."""
        spreads, turn = np.linalg.eigh(self.second - np.outer(self.first, self.centre))
        # Those of a flat body are on the edge of the possible, and rounding would cross it.
        spreads = spreads.clip(1e-4 * spreads.max())
        return spreads.sum() - spreads, quaternions.from_matrix(turn * np.linalg.det(turn))


def areas(corners: Array) -> Array:
    """Of (F, 3, 3) triangles."""
    sides = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2


def surface_inertia(shell: Shell) -> Inertia:
    corners = shell.vertices[shell.faces]
    # A third of a triangle's mass at the middle of each side has the same moments as the whole.
    middles = ((corners + np.roll(corners, 1, axis=1)) / 2).reshape(-1, 3)
    masses = np.repeat(areas(corners), 3)
    masses *= shell.mass / masses.sum()
    return Inertia(shell.mass, masses @ middles, masses * middles.T @ middles)


def hull(shell: Shell, scale: float) -> tuple[Array, Array]:
    """Vertices and faces of the convex hull. A flat mesh is given a little thickness."""
    points = shell.vertices
    _, axes = np.linalg.eigh(np.cov(points.T))
    for axis in axes.T:
        if np.ptp(points @ axis) < _THINNEST * scale:
            points = np.concatenate(
                [points + side * _THINNEST * scale / 2 * axis for side in (-1, 1)]
            )
    found = ConvexHull(points)
    corners = points[found.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = (normals * found.equations[:, :3]).sum(axis=1, keepdims=True) < 0
    outward = np.where(inward, found.simplices[:, ::-1], found.simplices)
    used, faces = np.unique(outward, return_inverse=True)
    return points[used], faces.reshape(-1, 3)


def boot(shell: Shell, sole: Array) -> dict[str, object]:
    """A geom for a foot: the box around the shell, down to the sole, since soles are flat."""
    forward, left = (quaternions.normalise(sole[0] - sole[corner]) for corner in (1, 3))
    axes = np.array([forward, left, np.cross(forward, left)])
    points = shell.vertices @ axes.T
    low, high = points.min(axis=0), points.max(axis=0)
    low[2] = min(low[2], sole[0] @ axes[2])
    return {
        "type": mujoco.mjtGeom.mjGEOM_BOX,
        "pos": (low + high) / 2 @ axes,
        "quat": quaternions.from_matrix(axes.T),
        "size": np.maximum(high - low, _THINNEST) / 2,
    }
