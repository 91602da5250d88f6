"""What the timeline says about a repertoire: keyed styles and blend, and markers for moves."""

import zlib
from typing import Any

import numpy as np

from gaitwright.core.acting import Acting, Timed
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS
from gaitwright.core.repertoire import Repertoire

from . import courses
from .handles import Handle
from .keying import frame_rate
from .tasks import Steps

MOVE_MARKER = "Move: "


def style_number(name: str) -> int:
    """What a file and a key store for a style, whichever take has it. 0 is a take's first."""
    return 1 + zlib.crc32(name.encode()) % 8_000_000  # a key's float holds it exactly


def move_markers(scene: Any) -> list[Any]:
    markers = (each for each in scene.timeline_markers if each.name.startswith(MOVE_MARKER))
    return sorted(markers, key=lambda marker: marker.frame)


def read(
    scene: Handle, repertoire: Repertoire, first: int, seconds: float | None
) -> Steps[tuple[Acting, list[str]]]:
    """From the frame `first` on; and what the user should know about that."""
    acting, rate = Acting(), frame_rate(scene.get())
    if len(repertoire.styles) > 1:
        styles = yield from _styles(scene, "gait", repertoire, first, seconds)
        blends = (yield from courses.over_time(scene, "blend", scene, first, seconds)).clip(0, 1)
        others: tuple[Timed, ...] = ()
        if blends.any():
            others = yield from _styles(scene, "other_gait", repertoire, first, seconds)
        acting = Acting(styles, others, tuple(blends.tolist()))
    moves, notes = [], []
    for marker in move_markers(scene.get()):
        name = marker.name.removeprefix(MOVE_MARKER)
        if name not in repertoire.moves:
            notes.append(f"This take has not learned {name}, so its marker was left out.")
        elif marker.frame >= first:
            moves.append(Timed(name, (marker.frame - first) / rate))
    return Acting(acting.styles, acting.other_styles, acting.blends, tuple(moves)), notes


def _styles(
    scene: Handle, field: str, repertoire: Repertoire, first: int, seconds: float | None
) -> Steps[tuple[Timed, ...]]:
    names = {0: repertoire.styles[0]} | {style_number(name): name for name in repertoire.styles}
    if not courses.keys_of(scene.get(), field):
        # What the menu shows: a style of another take is none.
        chosen = getattr(scene.get().gaitwright, field)
        return (Timed(chosen),) if chosen in repertoire.styles else ()
    numbers = yield from courses.over_time(scene, field, scene, first, seconds)
    changes = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    for change in changes:
        if numbers[change] not in names:
            frame = first + change / FPS * frame_rate(scene.get())
            raise GaitwrightError(
                f"At frame {frame:.0f} a style is keyed that this take has not learned. "
                f"Key one of {', '.join(repertoire.styles)} there."
            )
    return tuple(Timed(names[numbers[change]], change / FPS) for change in changes)
