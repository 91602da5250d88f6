"""Footfalls on the beat: a phase-locked loop around the gait's own clock."""

import numpy as np

from gaitwright.core import footwork
from gaitwright.core.acting import Tempo
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.core.played import Played, joined, landings
from gaitwright.evaluate.player import Player

_STEPS_A_BEAT = np.array([0.25, 0.5, 1.0, 2.0, 4.0, 8.0])
_HASTE = 0.4  # either way, that a controller allows
_LOYALTY = 0.05  # in the logarithm of the rate: by how much another division must suit it better
_CATCHING_UP = 0.35  # seconds in which it would make up its whole error
_MOST_CHANGE = 0.25  # of the rate
_HEARD_TURNS = 25  # the latest, whose footfalls tell where in its clock it lands
_LOCKING = 2 * FPS  # frames of stepping, after which it should be on the beat
_OFF = 40  # milliseconds, on average


class Conductor:
    """It steps once a beat, or twice or half as often, whichever is nearest to its own cadence."""

    def __init__(self, tempo: Tempo, player: Player) -> None:
        self._tempo, self._player = tempo, player
        self._turns: list[Played] = []
        self._rates: list[float] = []  # steps a second, for each turn

    def cadence(self, frame: int, latest: Played | None, command: Array) -> float:
        """Cycles a second, from `frame` on. It may be taken back to an earlier frame."""
        turn = frame // len(latest) if latest else 0
        if latest:
            self._turns[turn - 1 :] = [latest]
        rates = _rates(self._tempo)
        # At a given speed it can hurry more than it can linger, which lengthens its stride.
        reach = [self._player.step_rate(command, haste) for haste in (-_HASTE, _HASTE)]
        strain = np.abs(np.log(rates) - np.log(reach).mean())
        if turn:
            strain -= _LOYALTY * (rates == self._rates[turn - 1])
        rate = float(rates[strain.argmin()])
        self._rates[turn:] = [rate]
        if not latest:
            return rate / 2
        heard = joined(self._turns[-_HEARD_TURNS:])
        landed = np.interp(_footfalls(heard), np.arange(len(heard)), _steps(heard))
        offset = np.angle(np.exp(2j * np.pi * landed).sum()) / (2 * np.pi)
        behind = _wrapped(self._due(frame - 1, rate) - (2 * latest.phases[-1] - offset))
        return (
            float(rate + np.clip(behind / _CATCHING_UP, -_MOST_CHANGE * rate, _MOST_CHANGE * rate))
            / 2
        )

    def errors(self, played: Played) -> Array:
        """Milliseconds by which each footfall is late, once it is under way."""
        frames = _footfalls(played[: played.fall])
        under_way = np.zeros(len(played), dtype=bool)
        for start, end in footwork.spans(np.any(self._player.state(played, "velocity"), axis=1)):
            under_way[start + _LOCKING : end] = True
        frames = frames[under_way[frames.astype(int)]]
        turn = len(self._turns[0]) if self._turns else len(played)
        rates = np.array(self._rates)[frames.astype(int) // turn]
        return 1000 * _wrapped(self._due(frames, rates)) / rates

    def notes(self, played: Played) -> list[str]:
        errors = np.abs(self.errors(played))
        if not len(errors):
            return ["It does not step for long enough to take up the tempo."]
        mean, most = errors.mean(), errors.max()
        note = f"Footfalls are {mean:.0f} ms off the beat on average, and {most:.0f} ms at most."
        remedy = " A steadier speed, or a tempo nearer to its own steps, keeps better time."
        return [note + remedy * bool(mean > _OFF)]

    def _due(self, frame: Array | int, rate: Array | float) -> Array:
        """In steps, which are whole on the beat."""
        return np.asarray((frame / FPS - self._tempo.first_beat) * rate)


def on_the_beat(tempo: Tempo, own_rate: float) -> float:
    """By what to multiply the speed of a gait of so many steps a second, to keep its stride."""
    ratios = _rates(tempo) / own_rate
    return float(ratios[np.abs(np.log(ratios)).argmin()])


def _rates(tempo: Tempo) -> Array:
    return _STEPS_A_BEAT * tempo.beats_per_minute / 60


def _footfalls(played: Played) -> Array:
    return np.sort(np.concatenate(landings(played.loads)))


def _steps(played: Played) -> Array:
    return 2 * np.unwrap(played.phases, period=1)


def _wrapped(steps: Array) -> Array:
    return (steps + 0.5) % 1 - 0.5
