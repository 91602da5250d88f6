"""The styles and moves that each run has learned, for panels that cannot wait for a backend."""

import functools
from typing import Any

import msgspec

from gaitwright.core.repertoire import Repertoire
from gaitwright.core.requests.directing import Abilities, DescribeGait

from . import link, takes
from .tasks import Steps

_KEY, _FORMAT = "repertoire", 1
_known: dict[str, Repertoire] = {}  # by run; undo cannot take these back


def of(rig: Any) -> Repertoire | None:
    """That of the rig's chosen take, if it is known yet."""
    if known := _known.get(rig.gaitwright.run):
        return known
    stored = (take := takes.chosen(rig)) and take.get(_KEY)
    return (
        _decoded(stored["content"]) if stored and stored.get("format_version") == _FORMAT else None
    )


def remember(run: str, repertoire: Repertoire) -> None:
    _known[run] = repertoire
    for _, take in takes.copies(run):
        take[_KEY] = {
            "format_version": _FORMAT,
            "content": msgspec.json.encode(repertoire).decode(),
        }


def describe(run: str, status: str) -> Steps[Abilities]:
    abilities = yield from link.ask(DescribeGait(run), status)
    remember(run, abilities.repertoire)
    return abilities


@functools.lru_cache(maxsize=32)
def _decoded(content: str) -> Repertoire | None:
    try:
        return msgspec.json.decode(content, type=Repertoire)
    except msgspec.DecodeError:
        return None
