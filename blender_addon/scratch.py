"""Data that a task needs for a while, or has not finished. It never reaches a saved file.

It may be swept away between any two steps, so its owner makes it again when it is gone.
"""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import bpy

from .handles import Handle
from .tasks import Steps, T

_MARK = "gaitwright_scratch"
_KINDS = ("objects", "scenes", "materials", "meshes", "armatures")

Draft = Callable[[Any], Any]  # takes each new data-block of something unfinished, and gives it back


def mark(block: Any) -> Handle:
    block[_MARK] = True
    return Handle(block)


def is_scratch(block: Any) -> bool:
    return _MARK in block


def remove(handles: list[Handle]) -> None:
    if blocks := [block for handle in handles if (block := handle.find())]:
        bpy.data.batch_remove(blocks)
    handles.clear()


def sweep() -> None:
    blocks = (block for kind in _KINDS for block in getattr(bpy.data, kind))
    remove([Handle(block) for block in blocks if is_scratch(block)])


def whole(build: Callable[[Draft], Steps[T]]) -> Steps[T]:
    """What `build` drafts is kept when it ends, and is scratch until then.

    It starts again if any of that is swept away, so it may hold its own data across a yield.
    """
    made: list[Handle] = []

    def draft(block: Any) -> Any:
        made.append(mark(block))
        return block

    try:
        while True:
            with closing(build(draft)) as steps:
                while all(handle.find() for handle in made):
                    yield next(steps)
            remove(made)
    except StopIteration as end:
        while made:
            del made.pop().get()[_MARK]
        return end.value
    finally:
        remove(made)
