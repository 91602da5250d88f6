"""Fix Balance: read a rig's pose, steady it, and put it back on the bones."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion

from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.slices import at_once
from gaitwright.core.steadying import Pose, steady

from . import control_layout, controls
from .bones import Bones
from .character import bone_indices, character_of, pose_matrices
from .surveys import solids_of

_UNCHANGED = 1e-5
_ARRIVED = 0.002  # metres, for legs of the standard length
Channel = tuple[Any, str, int]  # a pose bone, its property and an index


def fix_balance(obj: Any, room: float | None) -> float:
    """Gives the largest turn of a joint or the root, in radians."""
    character = character_of(obj)
    figure, bones = character.figure, character.bones
    if obj.mode == "EDIT" or obj.data.pose_position == "REST":
        raise MotionError(f"{obj.name} shows no pose. Leave Edit Mode or Rest Position.")
    pos, quat = _body_poses(obj, bones)
    before = Pose(pos[0], quat[0], bones.joint_angles(quat))
    after = steady(figure, at_once(solids_of(character)).shells, before, room)
    target = figure.poses(*after)[0]
    if np.abs(target - pos).max() < _UNCHANGED and np.allclose(after.joint_pos, before.joint_pos):
        return 0.0

    attempts = [_body_channels(obj, bones, after)]
    if controls.in_force(obj):
        # The body's own channels then matter only to a limb with joints to spare.
        handles = _control_channels(obj, bones, after)
        attempts = [handles, handles | attempts[0]]
    for channels in attempts:
        old = _set(channels)
        if np.abs(_body_poses(obj, bones)[0] - target).max() < _ARRIVED * figure.scale:
            break
        _set(old)
    else:
        bpy.context.view_layer.update()
        raise MotionError(
            f"The bones of {obj.name} do not follow their own channels, so its pose was left as it "
            "is. Mute their constraints and drivers, and clear their scale and location."
        )
    _auto_key(list(old))
    root_turn = 2 * np.arccos(min(abs(float(before.root_quat @ after.root_quat)), 1.0))
    return float(max(np.abs(after.joint_pos - before.joint_pos).max(), root_turn))


def _body_poses(obj: Any, bones: Bones) -> tuple[Array, Array]:
    bpy.context.view_layer.update()
    return bones.body_poses(pose_matrices(obj)[bone_indices(obj, bones)])


def _body_channels(obj: Any, bones: Bones, pose: Pose) -> dict[Channel, float]:
    posed = [obj.pose.bones[name] for name in bones.names]
    location, turn = bones.root_channels(pose.root_pos, pose.root_quat)
    values = [(posed[0], "location", location), (posed[0], *_in_own_mode(posed[0], turn))]
    hinges = bones.hinge_rotations(pose.joint_pos)
    for joint, body in enumerate(bones.figure.joint_bodies):
        path, value = _in_own_mode(posed[body], hinges[joint])
        if path == "rotation_euler":
            value = np.eye(3)[bones.channels[joint]] * pose.joint_pos[joint] * bones.signs[joint]
        values.append((posed[body], path, value))
    return _by_channel(values)


def _control_channels(obj: Any, bones: Bones, pose: Pose) -> dict[Channel, float]:
    root_pos, root_quat, joint_pos = (each[None] for each in pose)
    still = replace(
        bones.figure.standing(), root_pos=root_pos, root_quat=root_quat, joint_pos=joint_pos
    )
    values = []
    layout = control_layout.controls_of(bones)
    for name, (location, turn) in control_layout.follow(bones, layout, still).items():
        bone = obj.pose.bones[name]
        values += [(bone, "location", location[0]), (bone, *_in_own_mode(bone, turn[0]))]
    return _by_channel(values)


def _by_channel(values: list[tuple[Any, str, Any]]) -> dict[Channel, float]:
    return {(bone, path, i): float(x) for bone, path, value in values for i, x in enumerate(value)}


def _in_own_mode(bone: Any, quat: Array) -> tuple[str, Any]:
    """Next to the rotation that the bone has, so that a key does not spin it round."""
    turn = Quaternion(quat.tolist())
    if bone.rotation_mode == "QUATERNION":
        return "rotation_quaternion", quat if turn.dot(bone.rotation_quaternion) >= 0 else -quat
    if bone.rotation_mode == "AXIS_ANGLE":
        axis, angle = turn.to_axis_angle()
        sign = 1 if axis.dot(bone.rotation_axis_angle[1:]) >= 0 else -1
        return "rotation_axis_angle", sign * np.array([angle, *axis])
    return "rotation_euler", turn.to_euler(bone.rotation_mode, bone.rotation_euler)


def _set(values: dict[Channel, float]) -> dict[Channel, float]:
    """Gives the former values of the channels that have changed."""
    old = {}
    for (bone, path, index), value in values.items():
        if abs(getattr(bone, path)[index] - value) > _UNCHANGED:
            old[bone, path, index] = getattr(bone, path)[index]
            getattr(bone, path)[index] = value
    return old


def _auto_key(channels: list[Channel]) -> None:
    tools = bpy.context.scene.tool_settings
    if not tools.use_keyframe_insert_auto:
        return
    wishes = {
        "INSERTKEY_REPLACE": tools.auto_keying_mode == "REPLACE_KEYS",
        "INSERTKEY_AVAILABLE": bpy.context.preferences.edit.use_keyframe_insert_available,
        "INSERTKEY_CYCLE_AWARE": tools.use_keyframe_cycle_aware,
    }
    options = {name for name, wished in wishes.items() if wished}
    for bone, path, index in channels:
        bone.keyframe_insert(
            path, index=index, group=bone.name, options=options, keytype=tools.keyframe_type
        )
