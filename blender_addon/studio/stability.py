"""Balance. None of this needs the backend."""

from typing import Any

import bpy

from .. import readings, steadying, surveys
from ..character import character_of
from ..tasks import Task

__all__ = ["check_stability", "fix_balance", "read_balance"]


def read_balance(rig: Any) -> readings.Reading | None:
    """What the overlay shows now. A moving rig is `pending`, and held, until `check_stability`."""
    character_of(rig)
    bpy.context.view_layer.update()
    return readings.reading(rig, bpy.context.scene)


def check_stability(rig: Any) -> Task:
    """Gives the survey that the timeline's strip shows, or None if the rig is not animated."""
    character_of(rig)
    bpy.context.view_layer.update()
    return surveys.start(rig, bpy.context.scene)


def fix_balance(rig: Any, margin: float | None = None) -> float:
    """Make the pose stand, `margin` metres inside its support. Gives the largest turn (rad)."""
    return steadying.fix_balance(rig, margin)
