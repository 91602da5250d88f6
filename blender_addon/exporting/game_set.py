"""A game set from the learned gait to files. Its actions are only borrowed by the scene."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .. import directing, keying
from ..handles import Handle
from ..physical import origin, transfer
from ..playback import own_action, uncover
from ..tasks import Steps

_SETTINGS = ("action_blend_type", "action_influence", "action_slot_handle")


def with_game_set(
    rig: Handle,
    scene: Handle,
    use: Callable[[Handle, dict[str, Handle]], Steps[Any]],
    *,
    on_character: bool,
    in_place: bool,
) -> Steps[Any]:
    """Gives what `use` makes of the armature and its clips."""
    target = Handle(origin.linked(rig.get())[0]) if on_character else rig
    made: list[Handle] = []
    try:
        with _put_back(rig), _put_back(target):
            baked = yield from directing.bake_game_set(rig, scene, in_place=in_place)
            clips = {name: Handle(action) for name, action in baked.items()}
            made += clips.values()
            for name in clips if on_character else ():
                keying.play(rig.get(), clips[name].get())
                uncover(rig.get())
                with _put_back(target):  # each clip inherits the character's own action
                    clips[name] = Handle(
                        (yield from transfer.put_on_character(rig, scene, False, 0))
                    )
                    made.append(clips[name])
        return (yield from use(target, clips))
    finally:
        bpy.data.batch_remove([found for action in made if (found := action.find())])


@contextmanager
def _put_back(armature: Handle) -> Iterator[None]:
    """What it plays, and the pose that other actions would leave it in."""
    obj = armature.get()
    played, animated = own_action(obj), obj.animation_data is not None
    action, kept = played and Handle(played), played and played.use_fake_user
    animation = obj.animation_data
    settings = {name: getattr(animation, name) for name in _SETTINGS if hasattr(animation, name)}
    channels = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
    pose = {
        (bone.name, each): getattr(bone, each)[:] for bone in obj.pose.bones for each in channels
    }
    try:
        yield
    finally:
        if (
            (obj := armature.find())
            and obj.animation_data
            and own_action(obj) != (action and action.find())
        ):
            played = obj.animation_data.action = action and action.find()
            if played:
                played.use_fake_user = kept
            for name, value in settings.items():
                setattr(obj.animation_data, name, value)
            if not animated:
                obj.animation_data_clear()
            for (name, channel), value in pose.items():
                if bone := obj.pose.bones.get(name):
                    setattr(bone, channel, value)
