"""The steps that play a learned gait into an action."""

from __future__ import annotations

from typing import Any

from gaitwright.core import requests

from . import link
from .handles import Handle
from .keying import key_motion
from .tasks import Steps


def bake(
    rig: Handle, scene: Handle, command: tuple[float, float, float] | None, seconds: float
) -> Steps[Any]:
    state = rig.get().gaitwright
    reference = Handle(state.reference) if state.reference else None
    name = f"{state.reference.name} learned" if reference else "learned"
    motion = yield from link.ask(requests.Rollout(state.run, command, seconds), "Simulating")
    action = yield from key_motion(rig, scene, motion, name, whole_frames=True)
    action.gaitwright.learned_from = reference and reference.find()
    return action
