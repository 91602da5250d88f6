"""Whether a pose would stand: its centre of mass over the polygon that its soles span."""

from dataclasses import dataclass

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure

# Looser than contact in physics, since poses are set by eye.
SUPPORT_HEIGHT = 0.01


@dataclass(frozen=True, eq=False)
class Balance:
    centre: Array  # (3,) of mass
    polygon: Array  # (N, 2) counter-clockwise; empty in the air
    margin: float  # of `point` from the polygon's edge, in metres: positive inside, -inf in the air
    point: Array  # (2,) where the floor has to push
    holds: bool


def balance(figure: Figure, pos: Array, quat: Array) -> Balance:
    """Of one result of `Figure.poses`, if it were held."""
    centre = figure.centre_of_mass(pos, quat)
    soles = figure.soles(pos, quat)
    corners = soles[bearing(figure, soles)]
    polygon = convex_hull(corners[:, :2])
    points = (centre[:2], _rocked(centre, corners))
    least, point = min(((margin(each, polygon), each) for each in points), key=lambda x: x[0])
    return Balance(centre, polygon, least, point, least > 0)


def bearing(figure: Figure, soles: Array) -> Array:
    """(2, 4) which corners would carry a held pose. One sunk into the floor lifts the others."""
    heights = soles[..., 2]
    return heights < min(heights.min(), 0.0) + SUPPORT_HEIGHT * figure.scale


def _rocked(centre: Array, corners: Array) -> Array:
    """(2,) below the centre, once soles that are not quite level have rocked onto the floor."""
    if len(corners) < 3:
        return centre[:2]
    middle = corners.mean(axis=0)
    slope = np.linalg.lstsq((corners - middle)[:, :2], (corners - middle)[:, 2], rcond=0.05)[0]
    return centre[:2] + slope * (centre[2] - middle[2])


def convex_hull(points: Array) -> Array:
    """Counter-clockwise, by Andrew's monotone chain."""
    ordered = sorted({(x, y) for x, y in points.tolist()})
    hull: list[tuple[float, float]] = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[tuple[float, float]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        hull += chain[:-1]
    return np.array(hull or ordered).reshape(-1, 2)


def margin(point: Array, polygon: Array) -> float:
    """Signed distance from the edge of a convex polygon, which may be a line or a point."""
    if not len(polygon):
        return -np.inf
    edges, offsets = np.roll(polygon, -1, axis=0) - polygon, point - polygon
    along = (edges * offsets).sum(axis=1) / np.maximum((edges**2).sum(axis=1), 1e-18)
    distance = np.linalg.norm(offsets - along.clip(0, 1)[:, None] * edges, axis=1).min()
    inside = (edges[:, 0] * offsets[:, 1] > edges[:, 1] * offsets[:, 0]).all()
    return float(distance if inside else -distance)
