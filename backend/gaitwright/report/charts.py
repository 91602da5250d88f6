"""Line charts, laid out in percent of their frame so that the page can draw them at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaitwright.core.arrays import Array

MOST_POINTS = 300
_MOST_STEPS = 5  # between the ticks of an axis


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    x: Array
    y: Array  # NaN where there is no value
    style: str = "learned"  # a class of the style sheet


@dataclass(frozen=True)
class Line:
    label: str
    style: str
    path: str  # SVG path data


@dataclass(frozen=True)
class Tick:
    label: str
    percent: float  # from the left, or from the top


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x_label: str
    lines: list[Line]
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def line_chart(
    title: str, x_label: str, series: Sequence[Series], *, reach: float, caption: str = ""
) -> Chart:
    """The y axis holds zero and at least `reach`, so that noise about zero does not look large."""
    points = [_thinned(each.x, each.y) for each in series]
    xs, ys = np.concatenate(points).T
    left, right = xs.min(initial=0), xs.max(initial=0) or 1.0
    levels = _round_values(ys.min(initial=0), ys.max(initial=reach))
    origin, size = np.array([left, levels[-1]]), np.array([right - left, levels[0] - levels[-1]])
    lines = [
        Line(each.label, each.style, _path(100 * (own - origin) / size))
        for each, own in zip(series, points, strict=True)
        if len(own)
    ]
    times = [value for value in _round_values(left, right) if left <= value <= right]
    x_ticks, y_ticks = (
        [Tick(f"{value:g}", round(100 * (value - origin[axis]) / size[axis], 2)) for value in ticks]
        for axis, ticks in enumerate((times, levels))
    )
    return Chart(title, caption, x_label, lines, x_ticks, y_ticks)


def _thinned(x: Array, y: Array) -> Array:
    """(N, 2) points that have a value; of a long series, the means of equal stretches."""
    points = np.stack([x, y], axis=1)[np.isfinite(x) & np.isfinite(y)]
    if len(points) <= MOST_POINTS:
        return points
    return np.array([each.mean(axis=0) for each in np.array_split(points, MOST_POINTS)])


def _round_values(least: float, most: float) -> list[float]:
    """Even steps of 1, 2 or 5 times a power of ten that enclose the range."""
    rough = (most - least) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    # A sole that sinks by a hair is not worth a whole step below zero.
    first, last = math.floor(least / step + 0.1), math.ceil(most / step)
    return [step * index for index in range(first, last + 1)]


def _path(points: Array) -> str:
    """A lone point becomes a line of no length, which a round cap draws as a dot."""
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points) + "h0"
