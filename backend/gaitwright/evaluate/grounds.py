"""The grounds on which a gait is examined and shown."""

import functools
import json
import math

import numpy as np
import torch
from torch import Generator, Tensor

from gaitwright.core.errors import RunError
from gaitwright.core.ground import (
    BUMP_HEIGHT,
    BUMP_SPACING,
    SLOPE_DEGREES,
    Ground,
    Kinds,
    Relief,
    Slope,
    ground_kinds,
)
from gaitwright.core.motion import FPS
from gaitwright.core.played import Played
from gaitwright.core.scenery import REACH
from gaitwright.task.conditions import uniform
from gaitwright.task.run import Run

_BUMPS_REACH = 100.0  # metres each way from the origin
_SCATTER = 10.0  # metres each way, within which episodes begin
_NEAR = 0.5  # metres: between a rig's floor and its ground, or from a fall to its cause
_LEVEL = 0.01  # metres of rise and fall that are not worth a word


def trained_ground(run: Run) -> Kinds:
    try:
        recipe = json.loads(run.read("run.json")).get("recipe", {})
        return ground_kinds(recipe.get("task", {}).get("conditions", {}).get("ground", ()))
    except (AttributeError, TypeError) as error:
        raise RunError(
            f"{run.folder / 'run.json'} is damaged. Restore it from a copy, or train again."
        ) from error


@functools.cache
def shape_of(kind: str) -> Ground | None:
    """None where it is level."""
    if kind == "uneven":
        side = round(2 * _BUMPS_REACH / BUMP_SPACING) + 1
        heights = np.random.default_rng(0).uniform(0, BUMP_HEIGHT, (side, side))
        return Relief(heights, (-_BUMPS_REACH, -_BUMPS_REACH), BUMP_SPACING)
    return Slope(SLOPE_DEGREES) if kind == "sloped" else None


def scattered(count: int, random: Generator) -> Tensor:
    """(count, 3) places and headings: on other bumps, and up, down and across a slope."""
    ranges = [(-_SCATTER, _SCATTER), (-_SCATTER, _SCATTER), (0, math.tau)]
    return uniform(torch.tensor(ranges), count, random)


def scenery_notes(relief: Relief, played: Played, trained: Kinds) -> list[str]:
    """What the user should know of a bake on the scene's ground."""
    places, notes = played.moments[:, :2], []
    if abs(start := float(relief.under(places[:1])[0])) > _NEAR:
        where = "above" if start > 0 else "below"
        notes.append(f"It starts on the ground's top surface, {abs(start):.1f} m {where} the rig.")
    if (beyond := np.abs(places).max(axis=1) > REACH).any():
        notes.append(
            f"After {beyond.argmax() / FPS:.0f} s it is over {REACH:g} m from the rig, "
            "where the ground is no longer read."
        )
    if played.fall is None:
        return notes
    steps = np.arange(-_NEAR, _NEAR, relief.spacing)
    around = relief.under(places[played.fall] + np.stack(np.meshgrid(steps, steps), axis=-1))
    if (rise := np.ptp(around)) > _LEVEL:
        learned = (
            f"It has learned bumps of {100 * BUMP_HEIGHT:g} cm and slopes of {SLOPE_DEGREES:g}°."
            if {"uneven", "sloped"} <= set(trained)
            else "Train it for uneven and sloped ground."
        )
        notes.append(
            f"Where it falls, the ground rises {100 * rise:.0f} cm within a metre. {learned}"
        )
    return notes
