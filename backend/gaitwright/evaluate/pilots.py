"""Pilots give a character its commands, a few frames at a time."""

from typing import Protocol

import numpy as np

from gaitwright.core.acting import Acting
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.played import Played
from gaitwright.core.repertoire import CADENCE
from gaitwright.core.requests.directing import AnyCourse, Curve, Keyed, Steady, Target
from gaitwright.evaluate.follower import TURN_FRAMES, Follower, numbers
from gaitwright.evaluate.player import Player
from gaitwright.evaluate.script import Script
from gaitwright.evaluate.tempo import Conductor


class Pilot(Protocol):
    @property
    def done(self) -> bool:
        """Whether it has nowhere left to go."""

    @property
    def fraction(self) -> float:
        """Of the way there."""

    def commands(self, frame: int, latest: Played | None) -> Array:
        """(TURN_FRAMES, 3 or more) from `frame` on, after the `latest` frames."""

    def retake(self, latest: Played) -> int:
        """The number of its latest `commands` that it takes back; mostly none."""

    def notes(self, played: Played) -> list[str]:
        """What went otherwise than asked."""


def pilot_for(course: AnyCourse, acting: Acting, player: Player, seconds: float | None) -> Pilot:
    script = Script(acting, player, seconds)
    conductor = Conductor(acting.tempo, player) if acting.tempo else None
    if isinstance(course, Curve | Target):
        return _Actor(Follower(course, script, player, seconds), script, conductor, player)
    if seconds is None:
        raise RunError("Only a curve or a target has an end of its own. Say how long to walk.")
    if isinstance(course, Steady):
        course = Keyed(np.array([course.command]) if course.command else script.own_velocities())
    velocities = script.paused(numbers(course.commands, "keyed command", 3))
    return _Actor(_Timetable(velocities, player.command_range), script, conductor, player)


class _Actor:
    """Adds styles, moves and a cadence to another pilot's velocities."""

    def __init__(
        self, pilot: Pilot, script: Script, conductor: Conductor | None, player: Player
    ) -> None:
        self._pilot, self._script, self._conductor, self._player = pilot, script, conductor, player
        self._busy = bool(script.moves)

    @property
    def done(self) -> bool:
        return self._pilot.done and not self._busy

    @property
    def fraction(self) -> float:
        return self._pilot.fraction

    def commands(self, frame: int, latest: Played | None) -> Array:
        commands = self._script.commands(frame + np.arange(TURN_FRAMES))
        commands[:, :3] = self._pilot.commands(frame, latest)
        if self._conductor:
            commands[:, CADENCE] = self._conductor.cadence(frame, latest, commands[0])
        if latest and self._script.moves:
            coming = frame <= self._script.moves[-1].last
            self._busy = coming or bool(self._player.state(latest, "move").any())
        return commands

    def retake(self, latest: Played) -> int:
        return self._pilot.retake(latest)

    def notes(self, played: Played) -> list[str]:
        tellers = (self._pilot, self._script, self._conductor)
        return [note for teller in tellers if teller for note in teller.notes(played)]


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
