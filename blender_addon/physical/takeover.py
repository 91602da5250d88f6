"""A character's new action: a copy of what it plays, with the simulated bones keyed anew."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from gaitwright.core.arrays import Array

from .. import keying
from ..handles import Handle
from ..playback import bone_path, own_action

_TRANSFORMS = ("location", "rotation_", "scale", "delta_")


class Timing(NamedTuple):
    frames: Array
    repeats: bool


def inherited(character: Any, name: str, bones: list[str], frames: Array, played: Any) -> Any:
    """With the curves of all but these bones and the object itself, and `played`'s markers."""
    if _curves(character):
        action = own_action(character).copy()
        action.name = name
        if bpy.app.version >= (4, 4):
            own = character.animation_data.action_slot_handle
            for slot in [each for each in action.slots if each.handle != own]:
                action.slots.remove(slot)
        paths = tuple(f"{bone_path(bone)}.{each}" for bone in bones for each in _TRANSFORMS)
        curves = keying.curve_holder(action).fcurves
        for curve in [each for each in curves if each.data_path.startswith(paths + _TRANSFORMS)]:
            curves.remove(curve)
    else:
        action = keying.new_action(name)
    action.use_frame_range, action.use_cyclic = True, False
    action.frame_range = frames[0], frames[-1]
    for marker in list(action.pose_markers):
        action.pose_markers.remove(marker)
    for marker in played.pose_markers if played else ():
        action.pose_markers.new(marker.name).frame = marker.frame
    return action


def key(
    action: Handle, bone: str, path: str, rows: Array, timing: Timing, tolerance: float
) -> Iterator[None]:
    """The curves of one property, in place of any that are there. One row makes one key.

    With a `tolerance`, the frames must be evenly spaced.
    """
    frames = timing.frames[: len(rows)]
    allowed = keying.channel_tolerance(tolerance, rows.shape[1])
    for index, values in enumerate(rows.T):
        curves = keying.curve_holder(action.get()).fcurves
        if old := curves.find(f"{bone_path(bone)}.{path}", index=index):
            curves.remove(old)
        yield from keying.key_curve(
            action, (bone, path, index), frames, values, repeats=timing.repeats, tolerance=allowed
        )
        yield


def repeating_keys(rig: Any) -> list[float]:
    """The frames of the rig's keys, if its action repeats without end."""
    moving = [curve for curve in _curves(rig) if len(curve.keyframe_points) > 1]
    if not all(any(each.type == "CYCLES" for each in curve.modifiers) for curve in moving):
        return []
    densest = max((curve.keyframe_points for curve in moving), key=len, default=())
    return [point.co.x for point in densest]


def _curves(obj: Any) -> list[Any]:
    """Those of its own action that it plays."""
    action = own_action(obj)
    if action is None or bpy.app.version < (4, 4):
        return list(action.fcurves) if action else []
    slot = obj.animation_data.action_slot
    bags = [strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot]
    return [curve for bag in bags if bag for curve in bag.fcurves]
