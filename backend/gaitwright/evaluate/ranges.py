"""Where a policy still stands: one condition at a time, to well beyond what it practised."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.evaluate.bench import Setup, play_setups
from gaitwright.evaluate.randomised import SEED, SETTLING_SECONDS
from gaitwright.rigging.model import rig_figure
from gaitwright.task import senses
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller
from gaitwright.task.orders import suited

STANDS = 95.0  # per cent of the episodes
_COMMANDS, _COMMAND_SECONDS = 2, 5
_PUSH_SECONDS = (3.0, 7.0)


@dataclass(frozen=True)
class _Axis:
    label: str
    values: tuple[float, ...]  # rising, with that of a usual `Setup` among them
    unit: str = ""
    per_unit: float = 1.0  # from `values` to a `Setup`


_AXES = {
    "friction": _Axis("Friction", (0.05, 0.1, 0.15, 0.2, 0.5, 0.8, 1.1, 1.5)),
    "lag": _Axis("Lag", (0, 10, 20, 30, 40, 60, 80, 100), "ms", 0.001),
    "gain": _Axis("Gains", (30, 45, 60, 75, 100, 113, 150, 200), "%", 0.01),
    "push_speed": _Axis("Pushes", (0, 0.25, 0.5, 0.6, 0.7, 0.8, 1.0, 1.25), "m/s"),
    "extra_mass": _Axis("Payload", (-6, 0, 6, 12, 20, 30, 45, 60), "% of its mass", 0.01),
    "sensor_noise": _Axis(
        "Sensor noise", (0, 50, 100, 150, 200, 300, 400, 600), "% of usual", 0.01
    ),
}


@dataclass(frozen=True)
class Level:
    value: float
    survival: float  # per cent
    speed_error: float | None  # m/s, of those that stayed up
    required: bool  # a finished gait is validated here


@dataclass(frozen=True)
class Span:
    label: str
    unit: str
    levels: list[Level]
    stands: tuple[float, float] | None  # the unbroken range about the usual value


@dataclass(frozen=True)
class Ranges:
    verdict: str
    holds: bool  # it stands at every required level
    episodes: int  # at each level
    ranges: dict[str, Span]


def validate_ranges(rig: Rig, controller: Controller, episodes: int) -> Ranges:
    usual, scale = Setup(), rig_figure(rig).scale
    exam = suited(Conditions(), controller.repertoire)
    pushes = _AXES["push_speed"]
    scaled = tuple(round(value * scale, 2) for value in pushes.values)
    axes = _AXES | {"push_speed": replace(pushes, values=scaled)}
    required = vars(exam) | {
        "push_speed": (0.0, round(exam.push_speed * scale, 2)),
        "sensor_noise": (0.0, exam.sensor_noise),
    }
    # The usual setup is in every row, and is played once.
    setups, rows = [usual], {}
    for name, axis in axes.items():
        for value in axis.values:
            same = np.isclose(value * axis.per_unit, getattr(usual, name))
            rows[name, value] = 0 if same else len(setups)
            setups += [] if same else [Setup(**{name: value * axis.per_unit})]
    survival, errors = _outcomes(rig, controller, setups, episodes)

    spans = {}
    for name, axis in axes.items():
        least, most = np.divide(required[name], axis.per_unit).round(6).tolist()
        places = [rows[name, value] for value in axis.values]
        levels = [
            Level(value, survival[row], errors[row], least <= value <= most)
            for value, row in zip(axis.values, places, strict=True)
        ]
        spans[name] = Span(axis.label, axis.unit, levels, standing_range(levels, places.index(0)))
    weak = [
        span.label.lower()
        for span in spans.values()
        if any(level.required and level.survival < STANDS for level in span.levels)
    ]
    verdict = "It stands throughout the ranges in which a finished gait is validated."
    if survival[0] < STANDS:
        verdict = "It falls even in usual conditions. Train it for longer."
    elif weak:
        verdict = f"It falls within the ranges of a finished gait: see {', '.join(weak)}."
    return Ranges(verdict, not weak, episodes, spans)


def standing_range(levels: Sequence[Level], usual: int) -> tuple[float, float] | None:
    below, above = (
        list(itertools.takewhile(lambda level: level.survival >= STANDS, side))
        for side in (levels[usual::-1], levels[usual:])
    )
    return (below[-1].value, above[-1].value) if above else None


def _outcomes(
    rig: Rig, controller: Controller, setups: Sequence[Setup], episodes: int
) -> tuple[list[float], list[float | None]]:
    """Each setup's survival, and its error in mean speed from two seconds after each command."""
    random, hold = torch.Generator().manual_seed(SEED), _COMMAND_SECONDS * FPS
    commands = Conditions().draw_commands(controller.command_range, _COMMANDS * episodes, random)
    styles = torch.arange(len(commands)) % len(controller.own_velocities)
    commands = torch.cat([commands, styles[:, None]], dim=1).unflatten(0, (_COMMANDS, episodes))
    means, settled = np.zeros((_COMMANDS, len(setups), episodes, 2)), SETTLING_SECONDS * FPS
    played = play_setups(
        rig, controller, setups, commands.repeat_interleave(hold, 0), _PUSH_SECONDS
    )
    for frame, instant in enumerate(played):
        upright: Array = instant.upright.reshape(len(setups), episodes)
        if frame % hold >= settled:
            velocity = instant.sensors[:, senses.TWIST][:, :2].reshape(means.shape[1:])
            means[frame // hold] += velocity / (hold - settled)
    errors = np.linalg.norm(means - commands.numpy()[:, None, :, :2], axis=-1).mean(axis=0)
    return (100 * upright.sum(axis=1) / episodes).tolist(), [
        float(error[up].mean()) if up.any() else None
        for error, up in zip(errors, upright, strict=True)
    ]
