"""Pilots give a character its commands, a few frames at a time."""

from typing import Protocol

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.played import Played
from gaitwright.core.requests.directing import AnyCourse, Curve, Keyed, Steady, Target
from gaitwright.evaluate.follower import TURN_FRAMES, Follower, numbers
from gaitwright.evaluate.player import Player


class Pilot(Protocol):
    @property
    def done(self) -> bool:
        """Whether it has nowhere left to go."""

    @property
    def fraction(self) -> float:
        """Of the way there."""

    def commands(self, frame: int, latest: Played | None) -> Array:
        """(TURN_FRAMES, 3) from `frame` on, after the `latest` frames."""

    def retake(self, latest: Played) -> int:
        """The number of its latest `commands` that it takes back; mostly none."""

    def notes(self, played: Played) -> list[str]:
        """What went otherwise than asked."""


def pilot_for(course: AnyCourse, player: Player, seconds: float | None) -> Pilot:
    if isinstance(course, Curve | Target):
        return Follower(course, player, seconds)
    if seconds is None:
        raise RunError("Only a curve or a target has an end of its own. Say how long to walk.")
    if isinstance(course, Steady):
        course = Keyed(np.array([course.command or player.controller.own_command]))
    return _Timetable(numbers(course.commands, "keyed command", 3), player.command_range)


class _Timetable:
    done, fraction = False, 0.0

    def __init__(self, commands: Array, command_range: Array) -> None:
        self._commands, self._range = commands, command_range

    def commands(self, frame: int, latest: Played | None) -> Array:
        return self._commands.take(frame + np.arange(TURN_FRAMES), axis=0, mode="clip")

    def retake(self, latest: Played) -> int:
        return 0

    def notes(self, played: Played) -> list[str]:
        asked = self._commands[: len(played)]
        beyond = (np.abs(asked - asked.clip(*self._range.T)) > 1e-4).any(axis=0)
        axes = (("forward speed", "m/s", 1), ("leftward speed", "m/s", 1), ("turn", "°/s", 57.2958))
        return [
            f"The keyed {name} goes beyond what it has learned, and was held to "
            f"{low * factor:.2g} to {high * factor:.2g} {unit}."
            for (name, unit, factor), (low, high), over in zip(
                axes, self._range, beyond, strict=True
            )
            if over
        ]
