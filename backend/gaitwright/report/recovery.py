"""How a character takes a shove, in a sentence and a chart."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.evaluate.randomised import MOST_SPEED_ERROR
from gaitwright.report.charts import Chart, Series, line_chart
from gaitwright.report.trial import SHOVES, Episode, Trial
from gaitwright.task.travel import twists

_LEAD_IN = FPS // 2  # frames drawn before the shove
_AXIS_NAMES = ("forward", "sideways")


def shove_charts(trial: Trial) -> list[Chart]:
    """Empty if it falls before it can be shoved."""
    if len(trial.calm.motion) <= trial.shove_frame:
        return []

    def speed(label: str, episode: Episode, axis: int, style: str) -> Series:
        speeds = twists(episode.motion)[trial.shove_frame - _LEAD_IN :, axis]
        return Series(label, (np.arange(len(speeds)) - _LEAD_IN) / FPS, speeds, style)

    return [
        line_chart(
            f"Shoved {name}: {_AXIS_NAMES[axis]} speed, m/s",
            "seconds after the shove",
            [
                speed("Left alone", trial.calm, axis, "guide"),
                speed("Shoved", trial.shoved[name], axis, "learned"),
            ],
            reach=trial.shove_speed,
            caption=_outcome(trial, trial.shoved[name]),
        )
        for name, axis in SHOVES.items()
    ]


def frames_off_pace(velocity: Array, shove: int, cycle: int, leeway: float) -> int | None:
    """From the shove to the middle of the last stride whose mean (T, 2) velocity is off.

    That is against the stride before the shove. None if the last stride of all is still off.
    """
    before = velocity[max(shove - cycle, 0) : shove].mean(axis=0)
    strides = sliding_window_view(velocity[shove:], cycle, axis=0).mean(axis=-1)
    off = np.linalg.norm(strides - before, axis=1) > leeway
    if off[-1]:
        return None
    return int(np.flatnonzero(off)[-1]) + cycle // 2 if off.any() else 0


def _outcome(trial: Trial, episode: Episode) -> str:
    watched = (len(episode.motion) - trial.shove_frame) / FPS
    if episode.fell:
        also = ", but it falls when left alone too" if trial.calm.fell else ""
        return f"It falls {watched:.1f} s after the shove{also}."
    velocity = twists(episode.motion)[:, :2]
    off = frames_off_pace(
        velocity, trial.shove_frame, trial.cycle, MOST_SPEED_ERROR * trial.figure.scale
    )
    if off is None:
        return f"It is still up after {watched:.1f} s, but has not settled."
    if off == 0:
        return "It stays up, and soaks up the shove within a stride."
    settled = "at rest" if trial.stands else "on pace"
    return f"It stays up, and is back {settled} after {off / FPS:.1f} s."
