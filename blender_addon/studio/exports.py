"""Writing files."""

from pathlib import Path
from typing import Any

from .. import errands, tasks
from ..handles import Handle
from ..tasks import Task
from .base import this_scene

__all__ = ["export"]


def export(rig: Any, path: Path, *, overwrite: bool = False) -> Task:
    """The rig with its action, as .fbx, .glb or .bvh. Gives the path."""
    steps = errands.export_action(Handle(rig), this_scene(), Path(path), overwrite=overwrite)
    return tasks.start("export", "Export", steps, undoable=False)
