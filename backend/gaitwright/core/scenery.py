"""A scene's own ground: the triangles of a mesh, and the relief that they make from above."""

from dataclasses import dataclass

import numpy as np

from gaitwright.core import raster
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.ground import Relief

MAX_TRIANGLES = 500_000
REACH = 100.0  # metres each way from the character's start

_SPACING = 0.04  # metres at the finest, for standard legs
_MOST_CELLS = 2000  # along a side
_MOST_HEIGHT = 1000.0  # metres above or below the start
_BATCH = 2_000_000  # grid points tested at a time
_MOST_TESTS = 100 * _BATCH


@dataclass(frozen=True, eq=False)
class Scenery:
    """In the character's own frame: it starts over the origin, facing +X."""

    vertices: Array  # (V, 3)
    triangles: Array  # (F, 3) int


def check_size(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise RunError(
            f"The ground has {triangles:,} triangles, and the most is {MAX_TRIANGLES:,}. "
            "Choose a simpler copy of it, or only the part that is walked on."
        )


def relief_of(scenery: Scenery, scale: float) -> Relief:
    """The highest surface at each place. Where there is none: the lowest, or 0 if that is lower."""
    corners = _corners(scenery)
    low, high = corners[..., :2].min(axis=1), corners[..., :2].max(axis=1)
    seen = (low < REACH).all(axis=1) & (high > -REACH).all(axis=1)
    seen &= np.abs(raster.signed_areas(corners)) > 1e-10  # a wall hides nothing from above
    if not seen.any():
        raise RunError(
            f"The ground has no face to stand on within {REACH:g} m of the rig. "
            "Move the rig onto it, or choose another mesh."
        )
    corners, low, high = corners[seen], low[seen].clip(min=-REACH), high[seen].clip(max=REACH)
    first, last = low.min(axis=0), high.max(axis=0)
    spacing = float(max(_SPACING * scale, (last - first).max() / _MOST_CELLS))
    # One more point all round, so that the mesh's edge comes down to the floor beside it.
    first = first - spacing / 2
    columns, rows = (np.ceil((last - first) / spacing).astype(int) + 2).tolist()
    corners[..., :2] = (corners[..., :2] - first) / spacing + 0.5
    tests = np.cumsum(((high - low) / spacing + 1).prod(axis=1))
    if tests[-1] > _MOST_TESTS:
        raise RunError(
            "The ground has too many large faces above one another. "
            "Choose a mesh with only the surface that is walked on."
        )
    tops = np.full((rows, columns), -np.inf)
    for batch in np.split(corners, np.flatnonzero(np.diff(tests // _BATCH)) + 1):
        face, row, column = raster.fragments(batch, columns, rows)
        along_x, along_y, at_origin = raster.gradients(batch, batch[..., 2])
        heights = along_x[face] * column + along_y[face] * row + at_origin[face]
        np.maximum.at(tops, (row, column), heights)
    found = np.isfinite(tops)
    tops[~found] = tops[found].min(initial=0.0)
    if np.abs(tops).max() > _MOST_HEIGHT:
        raise RunError(
            f"The ground lies over {_MOST_HEIGHT:g} m above or below the rig. Move the rig onto it."
        )
    return Relief(tops, (float(first[0]), float(first[1])), spacing)


def _corners(scenery: Scenery) -> Array:
    vertices, triangles = scenery.vertices, scenery.triangles
    shaped = vertices.shape[1:] == triangles.shape[1:] == (3,) and triangles.dtype.kind in "iu"
    if shaped:
        check_size(len(triangles))
    if not shaped or not ((triangles >= 0) & (triangles < len(vertices))).all():
        raise RunError("The ground's mesh is broken. Choose another.")
    if not np.isfinite(vertices).all():
        raise RunError("A vertex of the ground has no finite position. Correct the mesh.")
    return vertices[triangles].astype(float)
