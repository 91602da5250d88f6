"""The control rig: bones in the rig's own armature that pose its body through Blender's IK.

They are in force only while the rig plays keys of theirs, so that any other action plays as it is.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError

from . import control_layout as layout
from .bones import Bones
from .character import character_of, is_rig, limit_bones
from .control_layout import AXES, PREFIX, Control
from .playback import curves_of, hides_strips, playing_actions, top_action
from .scratch import is_scratch
from .widgets import dress

CONSTRAINT = "Gaitwright control"
_SHOWN, _HIDDEN = "Controls", "Control mechanism"
_CONTROL_PATH = f'pose.bones["{PREFIX}'
# Of a turn against a place, for a limb with too few joints to have both as it likes.
_SHORT_LIMB_WEIGHT = {"foot": 0.02, "hand": 0.01}


def constraints_of(obj: Any) -> list[Any]:
    return [each for bone in obj.pose.bones if (each := bone.constraints.get(CONSTRAINT))]


def has_controls(obj: Any) -> bool:
    return layout.HIPS in obj.data.bones and bool(constraints_of(obj))


def in_force(obj: Any) -> bool:
    return any(each.enabled for each in constraints_of(obj))


def is_control(bone: Any) -> bool:
    return bone.name.startswith(PREFIX) and not bone.use_deform


def add_controls(obj: Any) -> None:
    """Does nothing to a rig that has them."""
    bones = character_of(obj).bones
    if has_controls(obj):
        return
    controls = layout.controls_of(bones)
    if taken := [b.name for b in obj.data.bones if b.name.startswith(PREFIX) and b.use_deform]:
        raise RigError(f"The controls need the name of the bone {taken[0]}. Rename that bone.")
    # A linked duplicate has the bones already, but constraints belong to each object.
    with _editing(obj) as edit_bones:
        for control in controls:
            _add_bones(edit_bones, control, bones)
    limit_bones(obj, bones)  # a rig from an earlier version has no IK limits
    for control in controls:
        _constrain(obj, control, bones)
        dress(obj.pose.bones[control.name], control, bones)
    names = {control.name for control in controls}
    for title in (_SHOWN, _HIDDEN):
        collection = obj.data.collections.get(title) or obj.data.collections.new(title)
        collection.is_visible = title == _SHOWN
        for bone in filter(is_control, obj.data.bones):
            if (bone.name in names) == (title == _SHOWN):
                collection.assign(bone)
    follow_action(obj)


def remove_controls(obj: Any) -> None:
    """Actions keep their keys, and play again once controls are added."""
    with _editing(obj) as edit_bones:
        for bone in list(filter(is_control, edit_bones)):
            edit_bones.remove(bone)
    for bone in obj.pose.bones:
        if constraint := bone.constraints.get(CONSTRAINT):
            bone.constraints.remove(constraint)
    for title in (_SHOWN, _HIDDEN):
        if (collection := obj.data.collections.get(title)) and not collection.bones:
            obj.data.collections.remove(collection)


def keys_controls(action: Any) -> bool:
    return any(curve.data_path.startswith(_CONTROL_PATH) for curve in curves_of(action))


def follow_action(obj: Any) -> None:
    """Put the controls in force, or out of it, to suit what the rig plays."""
    if not (constraints := constraints_of(obj)):
        return
    actions = [top_action(obj)] if hides_strips(obj) else playing_actions(obj)
    paths = [curve.data_path for action in actions for curve in curves_of(action)]
    posed = [path.startswith(_CONTROL_PATH) for path in paths if path.startswith("pose.bones")]
    wanted = any(posed) or not posed
    for constraint in constraints:
        if constraint.enabled != wanted:
            constraint.enabled = wanted
            if not is_scratch(obj) and (shown := obj.data.collections.get(_SHOWN)):
                shown.is_visible = wanted


@bpy.app.handlers.persistent
def follow_actions(scene: Any, *_: Any) -> None:
    if any(layout.HIPS in armature.bones for armature in bpy.data.armatures):
        for obj in filter(is_rig, scene.objects):
            follow_action(obj)


def enter_mode(obj: Any, mode: str) -> None:
    context = bpy.context
    if not obj.visible_get() or obj.library or obj.data.library:
        raise RigError(f"{obj.name} is hidden or linked from a library. Show it, or make it local.")
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in list(context.view_layer.objects.selected):
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode=mode)


@contextmanager
def _editing(obj: Any) -> Iterator[Any]:
    mode, mirrored = obj.mode, obj.data.use_mirror_x
    enter_mode(obj, "EDIT")
    obj.data.use_mirror_x = False
    try:
        yield obj.data.edit_bones
    finally:
        bpy.ops.object.mode_set(mode="POSE" if mode == "POSE" else "OBJECT")
        obj.data.use_mirror_x = mirrored


def _add_bones(edit_bones: Any, control: Control, bones: Bones) -> None:
    figure = bones.figure

    def add(name: str, parent: str, head: Array, turn: Array = AXES) -> str:
        bone = edit_bones.get(name) or edit_bones.new(name)
        bone.head, bone.tail = (0.0, 0.0, 0.0), (0.0, 0.1 * figure.scale, 0.0)
        bone.matrix = Matrix.LocRotScale(head.tolist(), Quaternion(turn), None)
        bone.parent, bone.use_deform = edit_bones.get(parent), False
        return name

    last = add(control.name, control.parent, control.pivot)
    if control.kind == "foot":
        for part, ahead in (("level", 0), ("heel", -1), ("toe", 1)):
            edge = control.pivot + ahead * layout.sole_reach(figure) * np.eye(3)[0]
            last = add(f"{control.name} {part}", last, edge)
    pos, quat = layout.standing(figure)
    heads, tails = layout.bone_ends(bones, pos, quat)
    body = 0 if control.carries_root else control.body
    turn = quaternions.multiply(quat[body], bones.frames[body])
    add(f"{control.name} goal", last, (heads if control.carries_root else tails)[body], turn)


def _constrain(obj: Any, control: Control, bones: Bones) -> None:
    posed, figure = obj.pose.bones, bones.figure
    handle = posed[control.name]
    handle.rotation_mode, handle.lock_scale = "XYZ", (True,) * 3
    handle.lock_location = (control.kind in ("chest", "head"),) * 3
    if control.kind in ("chest", "head") and control.joints:
        _, quat = layout.standing(figure)
        axes = quaternions.rotate(quat[figure.joint_bodies], figure.joint_axes)[control.joints]
        free = np.abs(quaternions.rotate(quaternions.inverse(AXES), axes)).max(axis=0) > 0.3
        handle.lock_rotation = (~free).tolist()
    if control.kind == "foot":
        # Its pitch is undone, and done again about the heel or the toe, which stays on the floor.
        for part, least, most, sign in (("level", -1, 1, -1), ("heel", 0, 1, 1), ("toe", -1, 0, 1)):
            pivot = posed[f"{control.name} {part}"]
            roll = pivot.constraints.get("Roll") or pivot.constraints.new("TRANSFORM")
            roll.name, roll.target, roll.subtarget = "Roll", obj, control.name
            roll.target_space = roll.owner_space = "LOCAL"
            roll.map_from = roll.map_to = "ROTATION"
            roll.from_rotation_mode = "XYZ"
            roll.from_min_x_rot, roll.from_max_x_rot = least * np.pi, most * np.pi
            roll.to_min_x_rot, roll.to_max_x_rot = sign * least * np.pi, sign * most * np.pi

    if control.carries_root:
        constraint = posed[bones.names[0]].constraints.new("COPY_TRANSFORMS")
    elif control.joints:
        tip, top = (
            posed[bones.names[b]] for b in (control.body, figure.joint_bodies[control.joints[0]])
        )
        constraint = tip.constraints.new("IK")
        constraint.chain_count = len(tip.parent_recursive) - len(top.parent_recursive) + 1
        constraint.use_location = control.kind in _SHORT_LIMB_WEIGHT
        constraint.use_rotation, constraint.use_stretch = True, False
        if len(control.joints) < 6:
            constraint.orient_weight = _SHORT_LIMB_WEIGHT.get(control.kind, 1.0)
    else:
        return
    constraint.name, constraint.target = CONSTRAINT, obj
    constraint.subtarget = f"{control.name} goal"
