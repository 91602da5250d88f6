"""Objects, scenes and materials that a task needs for a while. They never reach a saved file.

They may be swept away between any two steps, so their owners make them again when they are gone.
"""

from typing import Any

import bpy

from .handles import Handle

_MARK = "gaitwright_scratch"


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
    blocks = (*bpy.data.objects, *bpy.data.scenes, *bpy.data.materials)
    remove([Handle(block) for block in blocks if is_scratch(block)])
