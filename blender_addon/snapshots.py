"""A private copy of the keys that move a rig: its action and NLA strips, and its controls' too.

An action carries its style sliders, so they are kept with it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import msgspec

from gaitwright.core.errors import MotionError

from .handles import Handle
from .keying import play
from .playback import playing_strips, top_action

_OWN = ("action_blend_type", "action_extrapolation", "action_influence")
_ALONE = {"action_blend_type": "REPLACE", "action_influence": 1.0}
# In the order in which they must be set.
_STRIP = (
    *("action_frame_end", "action_frame_start", "repeat", "scale", "frame_start_ui"),
    *("blend_type", "extrapolation", "use_auto_blend", "blend_in", "blend_out", "use_reverse"),
    *("use_animated_time", "use_animated_time_cyclic", "use_animated_influence", "influence"),
)


class _Place(msgspec.Struct):
    """Where and how an action played."""

    owner: int  # among `_movers`; a pointer would keep a deleted object in the file
    name: str
    track: str | None  # None for the object's own action
    slot: str
    settings: dict[str, Any]
    curves: dict[str, list[tuple[float, float]]]  # of a strip's own influence and time


@dataclass(frozen=True)
class Layer:
    action: Handle
    place: str  # a `_Place` as JSON


def capture(rig: Any, only: Any = None) -> list[Layer]:
    """With `only`, that action alone, as the rig's own."""
    if only:
        return [_layer(only, _Place(0, only.name, None, "", _ALONE, {}))]
    layers = []
    for owner, obj in enumerate(_movers(rig)):
        if (animation := obj.animation_data) is None:
            continue
        for track, strip in _clips(obj):
            curves = {
                curve.data_path: [tuple(key.co) for key in curve.keyframe_points]
                for curve in strip.fcurves
            }
            settings = {name: getattr(strip, name) for name in _STRIP}
            place = _Place(owner, strip.action.name, track, _slot(strip), settings, curves)
            layers.append(_layer(strip.action, place))
        if top_action(obj):
            settings = {name: getattr(animation, name) for name in _OWN}
            place = _Place(owner, animation.action.name, None, _slot(animation), settings, {})
            layers.append(_layer(animation.action, place))
    return layers


def is_whole(rig: Any, layers: list[Layer]) -> bool:
    """Whether all the keys are there, and something to put them on."""
    movers = len(_movers(rig))
    return bool(layers) and all(
        each.action.find() and _place(each).owner < movers for each in layers
    )


def restore(rig: Any, layers: list[Layer], label: str) -> None:
    """Plays copies, so that the snapshot stays as it is."""
    movers, tracks = _movers(rig), {}
    silence(movers)
    for layer in layers:
        place, action = _place(layer), layer.action.get().copy()
        action.name, obj = f"{place.name} ({label})", movers[place.owner]
        holder = obj.animation_data or obj.animation_data_create()
        if place.track is None:
            action.use_fake_user = True
            play(obj, action)
        else:
            holder.use_nla = True
            if (key := (place.owner, place.track)) not in tracks:
                tracks[key] = holder.nla_tracks.new()
                tracks[key].name = f"{place.track} ({label})"
            strips = tracks[key].strips
            holder = strips.new(place.name, int(strips[-1].frame_end) + 1 if strips else 0, action)
        if place.slot and hasattr(action, "slots"):
            holder.action_slot = action.slots.get(place.slot)
        for name, value in place.settings.items():
            setattr(holder, name, value)
        for path, keys in place.curves.items():
            if curve := holder.fcurves.find(path):
                curve.keyframe_points.clear()
                for frame, value in keys:
                    curve.keyframe_points.insert(frame, value)


def silence(objects: list[Any]) -> None:
    """What they play stays in the file: an action with a fake user, and NLA tracks muted."""
    animated = [obj for obj in objects if obj.animation_data]
    if tweaked := [obj.name for obj in animated if obj.animation_data.use_tweak_mode]:
        raise MotionError(f"A strip of {tweaked[0]} is being tweaked. Leave the NLA's tweak mode.")
    for obj in animated:
        if obj.animation_data.action:
            obj.animation_data.action.use_fake_user = True
            obj.animation_data.action = None
        for track in obj.animation_data.nla_tracks:
            track.is_solo, track.mute = False, True


def discard(layers: list[Layer]) -> None:
    """Removes the copies that no take holds."""
    unused = [action for each in layers if (action := each.action.find()) and not action.users]
    bpy.data.batch_remove(unused)


def _movers(rig: Any) -> list[Any]:
    """The rig, and the objects that its bones' constraints follow."""
    followed = (
        getattr(constraint, role, None)
        for bone in rig.pose.bones
        for constraint in bone.constraints
        for role in ("target", "pole_target")
    )
    return list(dict.fromkeys([rig, *filter(None, followed)]))


def _clips(obj: Any) -> Iterator[tuple[str, Any]]:
    """The strips that play an action, also inside a meta strip, each with its track's name."""
    playing = playing_strips(obj)
    for track in obj.animation_data.nla_tracks:
        for strip in track.strips:
            if strip in playing:
                yield from ((track.name, each) for each in strip.strips or [strip] if each.action)


def _slot(holder: Any) -> str:
    slot = getattr(holder, "action_slot", None)  # from Blender 4.4 on
    return slot.identifier if slot else ""


def _layer(action: Any, place: _Place) -> Layer:
    copy = action.copy()
    # Blender's menus leave out a name that starts with a dot.
    copy.name, copy.use_fake_user = f".Take of {action.name}", False
    return Layer(Handle(copy), msgspec.json.encode(place).decode())


def _place(layer: Layer) -> _Place:
    place = msgspec.json.decode(layer.place, type=_Place)
    # The file may be from someone else.
    place.settings = {
        name: place.settings[name] for name in (*_OWN, *_STRIP) if name in place.settings
    }
    return place
