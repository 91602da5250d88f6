"""What an object plays: its action, its NLA strips, and the frames that they cover."""

import math
from typing import Any

import bpy


def own_action(obj: Any) -> Any:
    return obj.animation_data.action if obj.animation_data else None


def curves_of(action: Any) -> list[Any]:
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    strips = [strip for layer in action.layers for strip in layer.strips]
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def actions_for(obj: Any) -> list[Any]:
    """The user's actions that key any of its bones."""
    own = tuple(bone_path(bone.name) for bone in obj.pose.bones)
    shown = (action for action in bpy.data.actions if not action.name.startswith("."))
    return [each for each in shown if any(c.data_path.startswith(own) for c in curves_of(each))]


def bone_path(bone: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


def playing_strips(obj: Any) -> list[Any]:
    animation = obj.animation_data
    tracks = animation.nla_tracks if animation and animation.use_nla else ()
    tracks = [track for track in tracks if track.is_solo] or [t for t in tracks if not t.mute]
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def top_action(obj: Any) -> Any:
    """Its own action, unless a solo track or a strip's tweak mode keeps that from being on top."""
    animation = obj.animation_data
    if not animation or animation.use_tweak_mode:
        return None
    solo = animation.use_nla and any(track.is_solo for track in animation.nla_tracks)
    return None if solo else animation.action


def playing_actions(obj: Any) -> list[Any]:
    """From the bottom layer to the top."""
    strips = [inner for strip in playing_strips(obj) for inner in strip.strips or [strip]]
    return [action for action in (*(strip.action for strip in strips), top_action(obj)) if action]


def has_animation(obj: Any) -> bool:
    """Whether it has an action, NLA strips, drivers, or constraints that follow another object."""
    animation = obj.animation_data
    if animation and (animation.action or animation.drivers or playing_strips(obj)):
        return True
    constraints = [each for owner in (obj, *obj.pose.bones) for each in owner.constraints]
    return any(getattr(each, "target", None) not in (None, obj) for each in constraints)


def hides_strips(obj: Any) -> bool:
    """Whether the action on top is a whole performance, not a layer over the NLA's."""
    animation, action = obj.animation_data, top_action(obj)
    if not action or animation.action_blend_type != "REPLACE" or animation.action_influence < 1:
        return False
    roots = {f"{bone_path(bone.name)}.location" for bone in obj.pose.bones if not bone.parent}
    return any(c.data_path in roots and len(c.keyframe_points) > 1 for c in curves_of(action))


def uncover(obj: Any) -> None:
    """Play the object's action as it is, where it would be blended into the layers below."""
    obj.animation_data.action_blend_type, obj.animation_data.action_influence = "REPLACE", 1.0


def frame_span(obj: Any, scene: Any, action: Any = None) -> tuple[float, float]:
    """Of an `action` that is not the object's own; else of all that it plays, or of the scene."""
    if action and action != own_action(obj):
        return action_span(action)
    strips, top = playing_strips(obj), top_action(obj)
    if top and (not strips or hides_strips(obj)):
        return action_span(top)
    spans = [(strip.frame_start, strip.frame_end) for strip in strips]
    # A layer that holds one pose has no length of its own.
    spans += [action_span(top)] if top else []
    spans = [span for span in spans if span[1] - span[0] > 1] or spans
    if spans:
        return min(first for first, _ in spans), max(last for _, last in spans)
    return scene.frame_start, scene.frame_end


def action_span(action: Any) -> tuple[float, float]:
    """Its frame range; or one cycle, if its curves repeat but are shifted against each other."""
    first, last = action.frame_range
    moving = [curve for curve in curves_of(action) if len(curve.keyframe_points) > 1]
    repeat = all(any(each.type == "CYCLES" for each in curve.modifiers) for curve in moving)
    if moving and repeat and not action.use_frame_range:
        return first, first + max(end - start for start, end in (c.range() for c in moving))
    return first, last


def fit_preview_range(scene: Any, action: Any) -> None:
    scene.use_preview_range = True
    scene.frame_preview_start, scene.frame_preview_end = _whole_frames(action)


def preview_fits(scene: Any, action: Any) -> bool:
    shown = scene.frame_preview_start, scene.frame_preview_end
    return scene.use_preview_range and shown == _whole_frames(action)


def _whole_frames(action: Any) -> tuple[int, int]:
    first, last = action_span(action)
    return math.floor(first), math.ceil(last)
