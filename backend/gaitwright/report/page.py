"""A run's report: one HTML file that needs no network and no scripts."""

from collections.abc import Sequence
from typing import Any

from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.report.figures import figure_groups
from gaitwright.report.films import gait_film, shove_film
from gaitwright.report.motors import motor_loads
from gaitwright.report.plots import foot_charts, learning_charts
from gaitwright.report.recovery import shove_charts
from gaitwright.report.rendering import render
from gaitwright.report.trial import play_trial
from gaitwright.task.controller import Controller


def report_page(
    rig: Rig,
    controller: Controller,
    motions: list[Motion],
    validation: dict[str, Any],
    history: list[dict[str, float]],
    notes: Sequence[str] = (),
) -> str:
    """`validation` is the result of `validate`; `notes` are sentences on the training's troubles.

    Write the page as UTF-8.
    """
    trial, figures = play_trial(rig, controller, motions), validation["figures"]
    shoves = shove_charts(trial)
    return render(
        "page.html",
        rig_name=rig.name,
        validation=validation,
        notes=notes,
        training=history[-1] if history else {},
        trial=trial,
        gait_film=gait_film(rig, trial),
        feet=foot_charts(trial),
        shoves=shoves,
        shove_film=shove_film(rig, trial) if shoves else None,
        loads=motor_loads(trial, figures),
        learning=learning_charts(history),
        groups=figure_groups(figures),
    )
