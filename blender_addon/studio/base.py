"""What the studio's functions share."""

from typing import Any

import bpy

from gaitwright.core.errors import MotionError, RunError

from ..handles import Handle
from ..sampling import own_action

NO_ACTION = "The rig has no action yet. Retarget a style, a file or an action first."
NO_RUN = "The rig has not learned a gait yet. Train it first."
STILL_TRAINING = "Wait for the training to end, or stop it."


def this_scene() -> Handle:
    return Handle(bpy.context.scene)


def action_of(rig: Any) -> Handle:
    if own_action(rig) is None:
        raise MotionError(NO_ACTION)
    return Handle(own_action(rig))


def require_run(rig: Any) -> None:
    if not rig.gaitwright.run:
        raise RunError(NO_RUN)
