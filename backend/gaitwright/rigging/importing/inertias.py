"""Repair masses and inertias that are missing, or that no real body could have."""

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.rigging.importing.links import Link, Repairs, Shape

_DENSITY = 500.0  # kg/m³ of the box around a shape, where the robot's other links do not tell
_TOKEN_SHARE = 1e-6  # of the whole mass, for a link that only joins two hinges
_TOKEN_RADIUS = 0.02  # metres


def is_possible(moments: Array, slack: float = 1e-6) -> bool:
    """Whether a body can have these principal moments: none exceeds the sum of the others."""
    least, middle, most = np.sort(moments)
    return bool(least >= -slack * abs(most) and least + middle >= most * (1 - slack))


def correct(root: Link, repairs: Repairs) -> None:
    """Before links are welded, so that the one at fault is named. Point masses may stay."""
    span = reach(root)
    for link in root.walk():
        if not 0 <= link.mass < np.inf:
            repairs.add("Ignored the impossible mass of {}.", link.name)
            link.mass = 0.0
        if not link.mass:
            link.inertia = np.zeros((3, 3))
            continue
        moments = np.linalg.eigvalsh(np.nan_to_num(link.inertia))
        if not is_possible(moments) or moments[-1] > link.mass * span**2:
            repairs.add("Replaced the impossible inertia of {} with its shape's.", link.name)
            link.inertia = _inertia_of_shape(link)


def guess_masses(root: Link) -> None:
    """After welding: give a mass to every link that has none."""
    links = list(root.walk())
    known = [link.mass / _volume(link.shapes) for link in links if link.mass and link.shapes]
    density = float(np.median(known)) if known else _DENSITY
    for link in links:
        link.guessed = not link.mass
        if link.guessed and link.shapes:
            link.mass, link.centre = density * _volume(link.shapes), _box(link.shapes)[0]
            link.inertia = _inertia_of_shape(link)
    total = sum(link.mass for link in links)
    if not total:
        raise RigError("No link has a mass or a shape. Give the links their inertials.")
    for link in links:
        if not link.mass:
            link.mass = _TOKEN_SHARE * total
            link.inertia = _inertia_of_shape(link)


def complete(root: Link, repairs: Repairs) -> None:
    """Last, for the links that are left to move: own up to guesses, and swell point masses."""
    for link in root.walk():
        if link.guessed and link.shapes:
            repairs.add("Estimated the missing mass of {} from its shape.", link.name)
        elif np.linalg.eigvalsh(link.inertia)[0] < link.mass * 1e-9:
            repairs.add("Estimated the missing inertia of {} from its shape.", link.name)
            link.inertia = link.inertia + _inertia_of_shape(link)


def reach(root: Link) -> float:
    """The diagonal of the box around all joints."""
    points = [
        pose.apply(link.hinge.anchor) if link.hinge else pose.pos
        for link, pose in root.placed().items()
    ]
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _box(shapes: list[Shape]) -> tuple[Array, Array]:
    """Centre and size."""
    points = np.concatenate([shape.vertices for shape in shapes])
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, np.maximum(high - low, 1e-3)


def _volume(shapes: list[Shape]) -> float:
    return sum(float(np.prod(_box([shape])[1])) for shape in shapes)


def _inertia_of_shape(link: Link) -> Array:
    if link.shapes:
        squares = _box(link.shapes)[1] ** 2
        return link.mass * np.diag(squares.sum() - squares) / 12
    radius = max(_TOKEN_RADIUS, (link.mass / _DENSITY) ** (1 / 3) / 2)
    return 0.4 * link.mass * radius**2 * np.eye(3)
