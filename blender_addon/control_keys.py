"""Actions for the control rig: an empty cycle, or what the rig now plays."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.slices import at_once

from . import control_layout, keying
from .bones import Bones
from .character import character_of
from .controls import CONSTRAINT, follow_action
from .handles import Handle
from .playback import frame_span, own_action, uncover
from .sampling import sample_motion
from .tasks import Busy, Steps

_CHUNK = 64  # poses in one step
_Curve = tuple[str, str, int, Array]  # bone, property, index, and a value for each key or just one


def new_cycle(rig: Handle, scene: Handle, frames: int) -> Steps[Any]:
    """Standing, keyed at both ends of a cycle."""
    poses = character_of(rig.get()).figure.standing(2)
    first = scene.get().frame_start
    return _key(rig, poses, np.array([first, first + frames]), "cycle", repeats=True)


def take_over(rig: Handle, scene: Handle, step: int) -> Steps[Any]:
    """With a key every `step` frames. A loop is stretched to last whole frames."""
    name = (own_action(rig.get()) or rig.get()).name
    first = round(frame_span(rig.get(), scene.get())[0])
    motion = yield from sample_motion(rig, scene, None)
    whole = motion.tiled(2)[: len(motion) + 1] if motion.loop else motion
    repeats = motion.loop and keying.repeats_well(whole)
    exact = (len(whole) - 1) * keying.frame_rate(scene.get()) / FPS
    length = max(round(exact), 1) if motion.loop else int(exact + 1e-3)
    frames = np.unique(np.linspace(0, length, max(round(length / step), 1) + 1).round())
    shown = frames * (len(whole) - 1) / (length if motion.loop else max(exact, 1e-9))
    poses = replace(keying.motion_at(whole, shown), loop=False)
    return (yield from _key(rig, poses, first + frames, f"{name} controls", repeats=repeats))


def _key(rig: Handle, poses: Motion, frames: Array, name: str, *, repeats: bool) -> Steps[Any]:
    yield Busy("Placing the controls")
    bones = character_of(rig.get()).bones
    curves = yield from _control_curves(rig, bones, poses)
    yield Busy("Setting keys")
    curves += _body_curves(rig.get(), bones, poses)
    action = Handle(keying.new_action(name))
    with keying.whole_or_none(action):
        for done, (bone, path, index, values) in enumerate(curves):
            channel, keyed = (bone, path, index), frames[: len(values)]
            at_once(keying.key_curve(action, channel, keyed, values, repeats=repeats, eased=True))
            yield Busy("Setting keys", done / len(curves))
        keying.play(rig.get(), action.get())
    uncover(rig.get())
    follow_action(rig.get())
    return action.get()


def _control_curves(rig: Handle, bones: Bones, poses: Motion) -> Steps[list[_Curve]]:
    controls, parts = control_layout.controls_of(bones), []
    for first in range(0, len(poses), _CHUNK):
        yield Busy("Placing the controls", first / len(poses))
        parts.append(control_layout.follow(bones, controls, poses[first : first + _CHUNK]))
    curves: list[_Curve] = []
    for name in parts[0]:
        yield Busy("Placing the controls", 1.0)
        location, rotation = map(np.concatenate, zip(*(part[name] for part in parts), strict=True))
        if (bone := rig.get().pose.bones.get(name)) is None:
            raise RigError(f"The control {name} is gone. Remove the controls, and try again.")
        path, turns = keying.rotation_channels(bone.rotation_mode, rotation)
        curves += [
            (name, "location", i, location[:, i]) for i in range(3) if not bone.lock_location[i]
        ]
        curves += [(name, path, i, values) for i, values in enumerate(turns.T)]
    return curves


def _body_curves(obj: Any, bones: Bones, poses: Motion) -> Iterator[_Curve]:
    """IK starts from the body's own pose, which decides only where a limb has joints to spare."""
    figure, settled = bones.figure, {bones.names[0]}
    for control in control_layout.controls_of(bones):
        if len(control.joints) <= (6 if control.kind in ("foot", "hand") else 3):
            settled |= {bones.names[body] for body in figure.joint_bodies[control.joints]}
    start = replace(figure.standing(), joint_pos=poses.joint_pos.mean(axis=0, keepdims=True))
    for motion, single in ((start, True), (poses, False)):
        yield from (
            c for c in keying.pose_curves(obj, bones, motion) if (c[0] in settled) == single
        )
    for bone in obj.pose.bones:
        if CONSTRAINT in bone.constraints:
            yield bone.name, f'constraints["{CONSTRAINT}"].influence', 0, np.ones(1)
