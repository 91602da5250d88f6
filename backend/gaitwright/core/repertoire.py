"""The named gaits and moves of one policy, and the command that chooses among them."""

from msgspec import Struct

from gaitwright.core.errors import RunError
from gaitwright.core.motion import Motion

# The columns of a command. The first three are its velocity; any after them may be left out.
STYLE = 3  # one of `Repertoire.styles`, counted from 0
TRIGGER = 4  # starts one of `Repertoire.moves`, counted from 1
OTHER_STYLE = 5
BLEND = 6  # 0..1, toward the other style
CADENCE = 7  # gait cycles a second; 0 is the gait's own
COMMAND_WIDTH = 8

MOST_GAITS = 12
MOST_MOVES = 32


class LearnedGait(Struct):
    name: str
    velocity: tuple[float, float, float]  # its clip's own
    runs: bool = False  # it has a flight phase
    clips: list[int] | None = None  # which of the run's motions made it; None is all

    def references(self, motions: list[Motion]) -> list[Motion]:
        """Its own, of a run's motions."""
        clips = range(len(motions)) if self.clips is None else self.clips
        return [motions[clip] for clip in clips if 0 <= clip < len(motions)]


class LearnedMove(Struct):
    name: str
    seconds: float
    clearance: float = 0.0  # metres that both feet are off the floor; 0 unless it jumps
    rise: float = 0.0  # metres that it lands higher
    edge: float = 0.0  # metres ahead of its hips, where that step must begin


class Repertoire(Struct):
    gaits: list[LearnedGait]
    feats: list[LearnedMove] = []
    fastest_walk: float = 0.0  # m/s, over which it runs; 0 if speed never changes its gait

    @property
    def styles(self) -> list[str]:
        return [gait.name for gait in self.gaits]

    @property
    def moves(self) -> list[str]:
        return [move.name for move in self.feats]

    @property
    def athletic(self) -> bool:
        """Whether it ever leaves the floor."""
        return any(gait.runs for gait in self.gaits) or any(move.clearance for move in self.feats)

    def style(self, name: str) -> int:
        """For the columns `STYLE` and `OTHER_STYLE`."""
        return _index(name, self.styles, "style")

    def trigger(self, name: str) -> int:
        """For the column `TRIGGER`."""
        return 1 + _index(name, self.moves, "move")

    def own_command(self, style: int) -> list[float]:
        """A style at its clip's own velocity."""
        command = [*self.gaits[style].velocity, *[0.0] * (COMMAND_WIDTH - 3)]
        command[STYLE] = style
        return command


def _index(name: str, names: list[str], kind: str) -> int:
    if name not in names:
        remedy = f"Choose one of {', '.join(names)}" if names else "Train it with that clip too"
        raise RunError(f"The run has not learned the {kind} {name!r}. {remedy}.")
    return names.index(name)
