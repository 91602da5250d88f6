"""Check a run before it goes on a robot."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gaitwright.core.errors import RunError

if TYPE_CHECKING:
    from gaitwright.evaluate.ranges import Ranges
    from gaitwright.evaluate.tuning import Tuning

__all__ = ["MAX_EPISODES", "stress", "tune_gains"]


MAX_EPISODES = 200


def stress(folder: Path, episodes: int = 20) -> Ranges:
    """Where it still stands, across friction, lag, gains, pushes, payload and sensor noise."""
    _check_episodes(episodes)
    from gaitwright.evaluate.ranges import validate_ranges
    from gaitwright.task.run import Run

    run = Run.open(folder)
    return validate_ranges(run.rig, run.controller(), episodes)


def tune_gains(folder: Path, episodes: int = 10) -> Tuning:
    """Tracking, vibration and torque, with the rig's gains and with others."""
    _check_episodes(episodes)
    from gaitwright.evaluate import tuning
    from gaitwright.task.run import Run

    run = Run.open(folder)
    return tuning.tune_gains(run.rig, run.controller(), episodes)


def _check_episodes(episodes: int) -> None:
    if not 1 <= episodes <= MAX_EPISODES:
        raise RunError(f"Cannot play {episodes} episodes of each. Give 1 to {MAX_EPISODES}.")
