"""A motion as a new action, in the rotation modes that the rig's bones have."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from gaitwright.core import quaternions, thinning
from gaitwright.core.arrays import Array
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.slices import Sliced

from .bones import Bones
from .character import FORMAT_VERSION, character_of
from .handles import Handle
from .playback import bone_path
from .tasks import Busy, Steps

_LINEAR, _ALIGNED = 1, 3  # Blender's numbers for an interpolation and a handle type
_STRAIGHT, _NO_TRAVEL = 0.01, 1e-3  # radians and metres a cycle
# The most that one property can be off, for each unit of error in each of its 1, 3 or 4 channels.
_ADDING_UP = {1: 1.0, 3: 3.0, 4: 4.5}


def frame_rate(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base


def key_motion(
    rig: Handle, scene: Handle, motion: Motion, name: str, *, whole_frames: bool
) -> Steps[Any]:
    """Make the action, from the scene's first frame on, and play it on the rig.

    Without `whole_frames` there is a key for each of the motion's own frames, and nothing is lost.
    """
    repeats = False
    if motion.loop:
        motion = motion.tiled(2)[: len(motion) + 1]
        repeats = repeats_well(motion)
    step = frame_rate(scene.get()) / FPS
    frames = np.arange(len(motion)) * step
    if whole_frames:
        frames = np.arange(int(frames[-1] + 1e-6) + 1.0)
        motion = motion_at(motion, frames / step)
    frames = frames + scene.get().frame_start
    action = yield from key_poses(rig, motion, frames, name, repeats=repeats)
    try:
        play(rig.get(), action)
    except GaitwrightError:
        bpy.data.actions.remove(action)
        raise
    return action


def key_poses(
    rig: Handle, poses: Motion, frames: Array, name: str, *, repeats: bool, tolerance: float = 0.0
) -> Steps[Any]:
    """A new action with each pose at its frame.

    With a `tolerance` in radians, the frames must be one apart, and keys are left out as long as
    no bone turns farther than that from its pose, and the root stays within that many leg lengths.
    """
    bones = character_of(rig.get()).bones
    bones.figure.check(poses)
    curves = list(pose_curves(rig.get(), bones, poses))
    channels = Counter((bone, path) for bone, path, _, _ in curves)
    action = Handle(new_action(name))
    with whole_or_none(action):
        for done, (bone, path, index, values) in enumerate(curves):
            busy = Busy("Setting keys", done / len(curves))
            yield busy
            allowed = channel_tolerance(tolerance, channels[bone, path])
            allowed *= bones.figure.leg_length if path == "location" else 1
            channel = bone, path, index
            for _ in key_curve(action, channel, frames, values, repeats=repeats, tolerance=allowed):
                yield busy
    return action.get()


@contextlib.contextmanager
def whole_or_none(action: Handle) -> Iterator[None]:
    """A new action is kept if the block ends, and removed if it fails or is cancelled."""
    try:
        yield
        action.get().use_fake_user = True
    except BaseException:
        if unfinished := action.find():
            bpy.data.actions.remove(unfinished)
        raise


def key_curve(
    action: Handle,
    channel: tuple[str, str, int],
    frames: Array,
    values: Array,
    *,
    repeats: bool,
    tolerance: float = 0.0,
    eased: bool = False,
) -> Sliced[None]:
    """A new curve for a bone, property and index. A `tolerance` needs evenly spaced frames.

    It is straight between its keys, or `eased` as between keys that are set by hand.
    """
    keys = None
    if tolerance > 0 and len(values) > 2:
        slopes = thinning.slopes_of(values, repeats=repeats)
        for kept in thinning.choose_keys(values, slopes, tolerance):
            keys = frames[kept], values[kept], slopes[kept] / (frames[1] - frames[0])
            yield
    curve = new_curve(action.get(), *channel)
    if repeats and len(values) > 1:  # before the keys, so that eased ones run over the seam
        cycles = curve.modifiers.new("CYCLES")
        if channel[1] == "location" and abs(values[-1] - values[0]) > _NO_TRAVEL:
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
    if keys:
        _fill_smoothly(curve, *keys)
    else:
        fill(curve, frames, values, eased=eased)


def channel_tolerance(tolerance: float, channels: int) -> float:
    """How far each channel of a property may be off, for the whole to keep to `tolerance`."""
    return tolerance / _ADDING_UP[channels]


def repeats_well(loop: Motion) -> bool:
    """For a loop that ends on its first pose. Blender cannot repeat one that turns."""
    return bool(abs(loop.heading[-1] - loop.heading[0]) < _STRAIGHT)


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


def pose_curves(obj: Any, bones: Bones, motion: Motion) -> Iterator[tuple[str, str, int, Array]]:
    """The bone, property, index and values of each curve."""
    names = bones.names
    location, rotation = bones.root_channels(motion.root_pos, motion.root_quat)
    channels = [(names[0], "location", location)]
    channels.append(
        (names[0], *rotation_channels(obj.pose.bones[names[0]].rotation_mode, rotation))
    )
    for joint, body in enumerate(bones.figure.joint_bodies):
        mode = obj.pose.bones[names[body]].rotation_mode
        angles, axis = motion.joint_pos[:, joint] * bones.signs[joint], int(bones.channels[joint])
        if mode in ("QUATERNION", "AXIS_ANGLE"):
            turns = quaternions.from_rotation_vector(angles[:, None] * np.eye(3)[axis])
            channels.append((names[body], *rotation_channels(mode, turns)))
        else:
            yield names[body], "rotation_euler", axis, angles
    for bone, path, values in channels:
        for index in range(values.shape[1]):
            yield bone, path, index, values[:, index]


def rotation_channels(mode: str, quats: Array) -> tuple[str, Array]:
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


def new_action(name: str) -> Any:
    action = bpy.data.actions.new(name)
    action.gaitwright.format_version = FORMAT_VERSION
    if bpy.app.version >= (4, 4):
        strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(action.slots.new("OBJECT", "Rig"))
    return action


def curve_holder(action: Any) -> Any:
    """What has the `fcurves` and `groups` of an action with one slot."""
    return action.layers[0].strips[0].channelbags[0] if bpy.app.version >= (4, 4) else action


def new_curve(action: Any, bone: str, path: str, index: int) -> Any:
    holder = curve_holder(action)
    curve = holder.fcurves.new(f"{bone_path(bone)}.{path}", index=index)
    curve.group = holder.groups.get(bone) or holder.groups.new(bone)
    return curve


def fill(curve: Any, frames: Array, values: Array, *, eased: bool = False) -> None:
    points = curve.keyframe_points
    points.add(len(frames))
    points.foreach_set("co", np.stack([frames, values], axis=1).astype(np.float32).ravel())
    if not eased:
        points.foreach_set("interpolation", np.full(len(frames), _LINEAR, dtype=np.int32))
    curve.update()


def _fill_smoothly(curve: Any, frames: Array, values: Array, slopes: Array) -> None:
    """Handles a third of the way to each neighbour make Blender's Bézier the cubic of `slopes`."""
    points, keys = curve.keyframe_points, np.stack([frames, values], axis=1)
    points.add(len(frames))
    thirds = np.pad(np.diff(frames) / 3, 1, mode="edge")[:, None]
    tangents = np.stack([np.ones_like(slopes), slopes], axis=1)
    points.foreach_set("co", keys.astype(np.float32).ravel())
    for side, reach in (("left", -thirds[:-1]), ("right", thirds[1:])):
        points.foreach_set(f"handle_{side}_type", np.full(len(frames), _ALIGNED, dtype=np.int32))
        points.foreach_set(f"handle_{side}", (keys + reach * tangents).astype(np.float32).ravel())
    curve.update()
