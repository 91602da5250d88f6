"""A motion as a new action, in the rotation modes that the rig's bones have."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS, Motion

from .bones import Bones
from .character import FORMAT_VERSION, character_of
from .handles import Handle
from .tasks import Busy, Steps

_LINEAR = 1
_STRAIGHT = 0.01  # radians a cycle; Blender cannot repeat a loop that turns


def frame_rate(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base


def key_motion(
    rig: Handle, scene: Handle, motion: Motion, name: str, *, whole_frames: bool
) -> Steps[Any]:
    """Make the action, from the scene's first frame on, and play it on the rig.

    Without `whole_frames` there is a key for each of the motion's own frames, and nothing is lost.
    """
    bones = character_of(rig.get()).bones
    bones.figure.check(motion)
    repeats = motion.loop and abs(motion.cycle_travel()[0]) < _STRAIGHT
    if motion.loop:
        motion = motion.tiled(2)[: len(motion) + 1]
    step = frame_rate(scene.get()) / FPS
    frames = np.arange(len(motion)) * step
    if whole_frames:
        frames = np.arange(int(frames[-1] + 1e-6) + 1.0)
        motion = motion_at(motion, frames / step)
    frames = frames + scene.get().frame_start
    curves = list(_curves(rig.get(), bones, motion))

    action = Handle(_new_action(name))
    try:
        for done, (bone, path, index, values) in enumerate(curves):
            curve = _new_curve(action.get(), bone, path, index)
            _fill(curve, frames, values)
            if repeats:
                cycles = curve.modifiers.new("CYCLES")
                if path == "location":
                    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
            yield Busy("Setting keys", done / len(curves))
        play(rig.get(), action.get())
        action.get().use_fake_user = True
    except BaseException:
        if unfinished := action.find():
            bpy.data.actions.remove(unfinished)
        raise
    return action.get()


def play(obj: Any, action: Any) -> None:
    """Make `action` the object's own. The one that it replaces stays in the file."""
    animation = obj.animation_data or obj.animation_data_create()
    if animation.use_tweak_mode:
        raise GaitwrightError(
            f"A strip of {obj.name} is being tweaked. Leave the NLA's tweak mode."
        )
    if animation.action and animation.action.users == 1:
        animation.action.use_fake_user = True
    animation.action = action
    # From Blender 4.4 on, an action with no slot assigned plays nothing.
    if getattr(animation, "action_slot", True) is None and animation.action_suitable_slots:
        animation.action_slot = animation.action_suitable_slots[0]


def motion_at(motion: Motion, frames: Array) -> Motion:
    """The poses at fractional `frames`."""
    before = np.clip(frames.astype(int), 0, len(motion) - 1)
    a, b = motion[before], motion[np.minimum(before + 1, len(motion) - 1)]
    share = (frames - before)[:, None]
    turn = quaternions.multiply(quaternions.inverse(a.root_quat), b.root_quat)
    part = quaternions.from_rotation_vector(share * quaternions.to_rotation_vector(turn))
    return Motion(
        motion.joint_names,
        a.root_pos + share * (b.root_pos - a.root_pos),
        quaternions.multiply(a.root_quat, part),
        a.joint_pos + share * (b.joint_pos - a.joint_pos),
        a.contacts,
    )


def _curves(obj: Any, bones: Bones, motion: Motion) -> Iterator[tuple[str, str, int, Array]]:
    """The bone, property, index and values of each curve."""
    names = bones.names
    location, rotation = bones.root_channels(motion.root_pos, motion.root_quat)
    channels = [(names[0], "location", location)]
    channels.append((names[0], *_in_mode(obj.pose.bones[names[0]].rotation_mode, rotation)))
    for joint, body in enumerate(bones.figure.joint_bodies):
        mode = obj.pose.bones[names[body]].rotation_mode
        angles, axis = motion.joint_pos[:, joint] * bones.signs[joint], int(bones.channels[joint])
        if mode in ("QUATERNION", "AXIS_ANGLE"):
            turns = quaternions.from_rotation_vector(angles[:, None] * np.eye(3)[axis])
            channels.append((names[body], *_in_mode(mode, turns)))
        else:
            yield names[body], "rotation_euler", axis, angles
    for bone, path, values in channels:
        for index in range(values.shape[1]):
            yield bone, path, index, values[:, index]


def _in_mode(mode: str, quats: Array) -> tuple[str, Array]:
    quats = quaternions.continuous(quats)
    if mode == "QUATERNION":
        return "rotation_quaternion", quats
    if mode == "AXIS_ANGLE":
        sine = np.linalg.norm(quats[:, 1:], axis=1, keepdims=True)
        axes = np.where(sine > 1e-9, quats[:, 1:] / np.maximum(sine, 1e-9), [0.0, 1.0, 0.0])
        angles = np.hstack([2 * np.arctan2(sine, quats[:, :1]), axes])
        # Turn angle and axis over together where the axis would flip between two keys.
        flipped = (quaternions.continuous(axes) * axes).sum(axis=1, keepdims=True) < 0
        return "rotation_axis_angle", np.where(flipped, -angles, angles)
    eulers = [Euler((0.0, 0.0, 0.0), mode)]
    for quat in quats.tolist():
        eulers.append(Quaternion(quat).to_euler(mode, eulers[-1]))
    return "rotation_euler", np.array(eulers[1:])


def _new_action(name: str) -> Any:
    action = bpy.data.actions.new(name)
    action.gaitwright.format_version = FORMAT_VERSION
    if bpy.app.version >= (4, 4):
        strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(action.slots.new("OBJECT", "Rig"))
    return action


def _new_curve(action: Any, bone: str, path: str, index: int) -> Any:
    holder = action.layers[0].strips[0].channelbags[0] if bpy.app.version >= (4, 4) else action
    escaped = bpy.utils.escape_identifier(bone)
    curve = holder.fcurves.new(f'pose.bones["{escaped}"].{path}', index=index)
    curve.group = holder.groups.get(bone) or holder.groups.new(bone)
    return curve


def _fill(curve: Any, frames: Array, values: Array) -> None:
    points = curve.keyframe_points
    points.add(len(frames))
    points.foreach_set("co", np.stack([frames, values], axis=1).astype(np.float32).ravel())
    points.foreach_set("interpolation", np.full(len(frames), _LINEAR, dtype=np.int32))
    curve.update()
