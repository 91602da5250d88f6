"""The report's charts of the training and of the feet."""

import numpy as np

from gaitwright.core import footwork
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import SIDES
from gaitwright.core.zmp import GRAVITY
from gaitwright.report.charts import Chart, Series, line_chart
from gaitwright.report.trial import Trial

# By the key of a history row: title, factor to the title's unit, least reach of the axis, caption.
_CURVES = {
    "score": (
        "Score, %",
        100,
        100,
        "Doing as asked, less its falls. The marking gets stricter at first, so it may dip.",
    ),
    "falls_per_second": (
        "Falls a minute",
        60,
        1,
        "While it trains it is shoved often, on slippery floors, so a few falls remain.",
    ),
    "task_reward": (
        "Doing as asked, %",
        100,
        100,
        "How well it hits the poses, the footfalls and the speed.",
    ),
    "style_reward": (
        "Passing for the clip, %",
        100,
        100,
        "The marks of a judge that learns to tell it from the clip. The judge improves too, "
        "so a level line is healthy.",
    ),
}


def learning_charts(history: list[dict[str, float]]) -> list[Chart]:
    """One for each curve that the history holds."""

    def column(key: str) -> Array:
        return np.array([row.get(key) for row in history], dtype=float)

    minutes, charts = column("seconds") / 60, []
    for key, (title, factor, reach, caption) in _CURVES.items():
        values = factor * column(key)
        if np.isfinite(values).any():
            curve = [Series(title, minutes, values)]
            charts.append(
                line_chart(title, "minutes of training", curve, reach=reach, caption=caption)
            )
    return charts


def foot_charts(trial: Trial) -> list[Chart]:
    """Each foot's height beside the clip's, then each foot's force on the floor."""
    figure = trial.figure

    def millimetres(motion: Motion) -> Array:
        return 1000 * footwork.foot_heights(figure.soles(*figure.play(motion)))

    def by_foot(title: str, reach: float, *curves: tuple[str, Array, str]) -> list[Chart]:
        # One scale for both feet, so that a limp shows.
        reach = max(reach, *(values.max() for _, values, _ in curves))
        charts = []
        for foot, side in enumerate(SIDES):
            series = [
                Series(label, np.arange(len(values)) / FPS, values[:, foot], style)
                for label, values, style in curves
            ]
            charts.append(line_chart(f"{side.title()} {title}", "seconds", series, reach=reach))
        return charts

    forces = trial.calm.foot_forces[trial.shown]
    weight = GRAVITY * figure.masses.sum()
    return by_foot(
        "foot's height, mm",
        10,
        ("Clip", millimetres(trial.clip), "guide"),
        ("Learned", millimetres(trial.calm.motion[trial.shown]), "learned"),
    ) + by_foot(
        "foot's force on the floor, N",
        weight,
        ("Body weight", np.full_like(forces, weight), "guide"),
        ("Learned", forces, "learned"),
    )
