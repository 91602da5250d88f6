"""Directing a learned gait."""

from typing import Any

from .. import directing, tasks
from ..handles import Handle
from ..tasks import Task
from .base import require_run, this_scene

__all__ = ["bake"]


def bake(
    rig: Any, seconds: float = 10.0, command: tuple[float, float, float] | None = None
) -> Task:
    """Gives a new action. `command` is (forward, leftward, turn); None is the clip's own speed."""
    require_run(rig)
    return tasks.start("bake", "Bake", directing.bake(Handle(rig), this_scene(), command, seconds))
