"""An `Acting`, laid out frame by frame for one policy."""

from typing import NamedTuple

import numpy as np

from gaitwright.core.acting import Acting, Timed
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.motion import FPS
from gaitwright.core.played import Played
from gaitwright.core.repertoire import BLEND, COMMAND_WIDTH, OTHER_STYLE, STYLE, TRIGGER
from gaitwright.core.requests.directing import MAX_SECONDS
from gaitwright.evaluate.player import Player
from gaitwright.evaluate.tempo import on_the_beat

_LATE = FPS // 10  # frames, from which a late move is worth a word
_LONGEST_STOP = 4 * FPS
_SPARE = FPS // 5  # for a last step that is not quite steady


class Turn(NamedTuple):
    """One move, and the frames that it is to take."""

    asked: Timed
    trigger: int
    first: int
    last: int


class Script:
    def __init__(self, acting: Acting, player: Player, seconds: float | None) -> None:
        acting.check()
        self._player, repertoire = player, player.controller.repertoire
        self._tempo = acting.tempo
        self._end = round((seconds or MAX_SECONDS) * FPS)
        self.moves: list[Turn] = []
        for move in sorted(acting.moves, key=lambda move: move.seconds):
            trigger = repertoire.trigger(move.name)
            feat = repertoire.feats[trigger - 1]
            if feat.rise and not player.ground:
                raise RunError(
                    f"{move.name} lands {100 * feat.rise:.0f} cm higher, and the floor is level. "
                    f"Give it a ground with a step {100 * feat.edge:.0f} cm ahead of its hips."
                )
            first = max(self._frame(move), self.moves[-1].last + 1 if self.moves else 0)
            self.moves.append(Turn(move, trigger, first, first + round(feat.seconds * FPS)))

        changes = map(self._frame, (*acting.styles, *acting.other_styles))
        frames = max([len(acting.blends), *changes, *(move.last for move in self.moves)])
        self._commands = np.zeros((min(frames, self._end) + 2, COMMAND_WIDTH))
        for column, styles in ((STYLE, acting.styles), (OTHER_STYLE, acting.other_styles)):
            for style in sorted(styles, key=lambda style: style.seconds):
                self._commands[self._frame(style) :, column] = repertoire.style(style.name)
        self._commands[:, BLEND] = _held(np.array(acting.blends or [0.0]), len(self._commands))
        for turn in self.moves:
            self._commands[turn.first : turn.first + (turn.first < self._end), TRIGGER] = (
                turn.trigger
            )

    def commands(self, frames: Array) -> Array:
        """(T, COMMAND_WIDTH) with no velocity."""
        return self._commands.take(frames, axis=0, mode="clip")

    def own_velocities(self) -> Array:
        """(T, 3) of the clips of its styles, played at any tempo. The last one holds."""
        player, repertoire = self._player, self._player.controller.repertoire
        own = np.array([gait.velocity for gait in repertoire.gaits])
        for style, gait in enumerate(repertoire.gaits):
            if self._tempo:
                rate = player.step_rate(repertoire.own_command(style))
                own[style] *= on_the_beat(self._tempo, rate)
            if repertoire.fastest_walk and not gait.runs:
                own[style, 0] = min(own[style, 0], repertoire.fastest_walk)
        own = own.clip(*player.command_range.T)
        first, other = own[self._commands[:, [STYLE, OTHER_STYLE]].T.astype(int)]
        return first + self._commands[:, BLEND, None] * (other - first)

    def paused(self, speeds: Array, early: int | None = None) -> Array:
        """(T, ...) speeds, at zero for each move and for `early` frames before it.

        By default, that is as long as the policy takes to stop from (T, 3) velocities.
        """
        speeds = _held(speeds, max(len(speeds), len(self._commands)))
        for turn in (turn for turn in self.moves if turn.first < self._end):
            before = np.abs(speeds[max(turn.first - _LONGEST_STOP, 0) : turn.first])
            stop = early or _SPARE + self._player.frames_to_stand(before.max(axis=0, initial=0))
            speeds[max(turn.first - stop, 0) : turn.last] = 0
        return speeds

    def holds(self, frame: int, early: int) -> bool:
        """Whether a move is under way by the plan, or begins within `early` frames."""
        return any(turn.first - early <= frame < turn.last for turn in self.moves)

    def notes(self, played: Played) -> list[str]:
        played, notes = played[: played.fall], []
        moves, cursors = (self._player.state(played, name)[:, 0] for name in ("move", "cursor"))
        starts = np.flatnonzero(cursors == 1) - 1
        for turn in self.moves:
            named = f"The move {turn.asked.name} at {turn.asked.seconds:.1f} s"
            own = starts[(starts >= turn.first) & (moves[starts + 1] == turn.trigger)]
            if not len(own):
                why = "comes after the end" if turn.first >= len(played) - 1 else "never begins"
                notes.append(f"{named} {why}, and was left out.")
                continue
            starts = starts[starts > own[0]]
            if (late := own[0] - self._frame(turn.asked)) > _LATE:
                notes.append(f"{named} begins {late / FPS:.1f} s late. Give it more room before.")
            if not cursors[own[0] + 1 : own[0] + turn.last - turn.first - 1].all():
                notes.append(f"{named} is given up for a step to keep its balance.")
        return notes

    def _frame(self, timed: Timed) -> int:
        return round(min(timed.seconds * FPS, self._end))


def _held(values: Array, frames: int) -> Array:
    return values.take(np.arange(frames), axis=0, mode="clip")
