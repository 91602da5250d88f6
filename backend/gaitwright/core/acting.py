"""How a repertoire is played over time: its styles, its moves, and a tempo for its footfalls."""

import math

from msgspec import Struct

from gaitwright.core.errors import RunError

SLOWEST_TEMPO, FASTEST_TEMPO = 30.0, 300.0  # beats a minute
MOST_TIMED = 10_000  # of each kind


class Timed(Struct, frozen=True):
    name: str
    seconds: float = 0.0  # from the start


class Tempo(Struct, frozen=True):
    beats_per_minute: float
    first_beat: float = 0.0  # seconds from the start at which any one beat falls


class Acting(Struct, frozen=True):
    """Until its first style, it has the first that it learned."""

    styles: tuple[Timed, ...] = ()
    other_styles: tuple[Timed, ...] = ()
    blends: tuple[float, ...] = ()  # 0..1 toward the other style, at `FPS`; the last one holds
    moves: tuple[Timed, ...] = ()  # it stops in time for each to begin then
    tempo: Tempo | None = None

    def check(self) -> None:
        for listed in (self.styles, self.other_styles, self.moves):
            if len(listed) > MOST_TIMED:
                raise RunError(f"That is over {MOST_TIMED:,} styles or moves. Bake it in parts.")
            for each in listed:
                if not 0 <= each.seconds < math.inf:
                    raise RunError(
                        f"Cannot play {each.name} at {each.seconds:g} s. Give a time from 0 on."
                    )
        if not all(0 <= blend <= 1 for blend in self.blends):
            raise RunError("A blend is out of range. Give from 0 to 1.")
        if self.tempo and not (
            SLOWEST_TEMPO <= self.tempo.beats_per_minute <= FASTEST_TEMPO
            and math.isfinite(self.tempo.first_beat)
        ):
            raise RunError(
                f"Cannot keep that tempo. Give {SLOWEST_TEMPO:g} to {FASTEST_TEMPO:g} beats a "
                "minute, and the time of one beat."
            )


PLAIN = Acting()
