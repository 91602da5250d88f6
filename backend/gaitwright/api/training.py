"""Train runs and base policies."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gaitwright.core.errors import RunError
from gaitwright.core.files import refuse_filled
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig

if TYPE_CHECKING:
    from gaitwright.learn.learner import Lesson
    from gaitwright.learn.recipe import Recipe
    from gaitwright.learn.trainer import Outcome, Progress


__all__ = ["DEVICES", "MAX_SEED", "MAX_TRAINING_MINUTES", "train", "train_base"]


DEVICES = ("auto", "cpu", "cuda")
MAX_TRAINING_MINUTES = 7 * 24 * 60
MAX_SEED = 2**31 - 1
_MOST_BUDGETS = 6  # a recipe's minutes are for each clip, up to this many


def train(
    motions: Sequence[Motion] | Mapping[str, Motion],
    rig: Rig,
    folder: Path,
    *,
    minutes: float | None = None,
    seed: int = 0,
    recipe: str | Path | Recipe = "default",
    start_from: Path | None = None,
    started: float | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    device: str = "auto",
    on_note: Callable[[str], None] = lambda _: None,
) -> Outcome:
    """Learn the motions into a new or empty run folder. Stopping keeps the best policy.

    Several, best given by name, become the gaits and moves of one policy.
    It ends when the gait is finished, or after the minutes. They count from `started`, a reading of
    `time.monotonic`, or else from this call. `recipe` is a name, a file or a value.
    `device` is "cpu", "cuda", or "auto" for a GPU that passes its check, of which `on_note` hears.
    """
    started = time.monotonic() if started is None else started
    if not motions:
        raise RunError("There is nothing to learn. Give at least one clip.")
    _check_training(minutes, seed, device)
    refuse_filled(folder)
    from gaitwright.learn.presets import find_recipe
    from gaitwright.learn.trainer import Training

    settings = find_recipe(recipe) if isinstance(recipe, str | Path) else recipe
    names, clips = (
        zip(*motions.items(), strict=True) if isinstance(motions, Mapping) else ((), motions)
    )
    if unknown := sorted(set(settings.moves) - set(names)):
        raise RunError(f"No clip is named {unknown[0]!r}. Name a move after one of the clips.")
    return Training(
        list(clips),
        rig,
        folder,
        replace(settings, minutes=minutes or _usual_minutes(settings, len(clips))),
        names=names,
        seed=seed,
        start_from=start_from,
        started=started,
        on_progress=on_progress,
        should_stop=should_stop,
        device=device,
        on_note=on_note,
    ).run()


def _usual_minutes(recipe: Recipe, clips: int) -> float:
    return recipe.minutes * min(clips + bool(recipe.step), _MOST_BUDGETS)


def train_base(
    rig: Rig,
    minutes: float,
    seed: int,
    on_lesson: Callable[[Lesson, float], None],
    device: str = "auto",
    on_note: Callable[[str], None] = lambda _: None,
) -> bytes:
    """The content of a base policy's file, from which any style of the rig can be trained."""
    _check_training(minutes, seed, device)
    from gaitwright.learn import base

    return base.train_base(rig, minutes, seed, on_lesson, device=device, on_note=on_note)


def _check_training(minutes: float | None, seed: int, device: str) -> None:
    if device not in DEVICES:
        raise RunError(f"There is no device {device!r}. Choose one of {', '.join(DEVICES)}.")
    if minutes is not None and not 0 < minutes <= MAX_TRAINING_MINUTES:
        raise RunError(f"Cannot train for {minutes:g} minutes. Give more than 0, up to a week.")
    if not 0 <= seed <= MAX_SEED:
        raise RunError(f"The seed {seed} is out of range. Give 0 to {MAX_SEED}.")
