"""Animation as Blender evaluates it: constraints, IK, drivers, NLA and object transforms.

Frames are stepped in a scene of our own, so the user's frame stays and no skin is deformed.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from gaitwright.core import footwork, quaternions, requests
from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.errors import ClipError, MotionError
from gaitwright.core.motion import FPS, Motion

from . import scratch
from .bones import split
from .character import bone_indices, character_of, is_rig, pose_matrices
from .controls import follow_action, is_control
from .handles import Handle
from .keying import frame_rate, play
from .link import ask
from .playback import frame_span as frame_span
from .playback import has_animation as has_animation
from .playback import own_action as own_action
from .playback import playing_actions, uncover
from .tasks import Busy, Steps, Waiting

NO_ANIMATION = "The rig has no action yet. Retarget a style, a file or an action first."
MAX_POSES = 12_000_000  # frames times bones, which one message can still carry
_CLOSED = 1e-3  # radians and metres between the first and last pose of a loop


def sample_clip(armature: Handle, scene: Handle, action: Handle | None = None) -> Steps[Clip]:
    """Any armature as a source. With `action`, that plays in place of its own animation."""
    obj, rate = armature.get(), frame_rate(scene.get())
    played = action.get() if action else own_action(obj)
    name = (played or obj).name
    first, last = frame_span(obj, scene.get(), played)
    body = [bone for bone in obj.pose.bones if not (is_rig(obj) and is_control(bone.bone))]
    ordered = sorted(body, key=lambda bone: len(bone.parent_recursive))
    names = [bone.name for bone in ordered]
    index = {name: i for i, name in enumerate(names)}
    parents = [index[bone.parent.name] if bone.parent else -1 for bone in ordered]
    rest = np.array([bone.bone.matrix_local for bone in ordered])
    picked = [obj.pose.bones.find(name) for name in names]
    # Whole frames only: between two keys, a quaternion's flip or an Euler's wrap shows as a spin.
    frames = first + np.arange(int(last - first + 1e-3) + 1)

    # A last bone's tail is all that marks a wrist or a toe in a rig with no hands or toes.
    tips = sorted(set(range(len(names))) - set(parents)) if tails_tell(ordered) else []
    offsets = np.tile(np.eye(4), (len(names) + len(tips), 1, 1))
    offsets[len(names) :, 1, 3] = [ordered[tip].bone.length for tip in tips]
    carriers = [*range(len(names)), *tips]

    def convert(matrices: Array) -> tuple[Array, Array]:
        return split(matrices[..., carriers, :, :] @ offsets)

    placed, pos, quat = yield from sample_bones(armature, scene, action, frames, picked, convert)
    names += [f"{names[tip]}_end" + "_" * (f"{names[tip]}_end" in index) for tip in tips]
    skeleton = Skeleton(tuple(names), np.array([*parents, *tips]), *convert(placed @ rest))
    return Clip(name, skeleton, rate, pos, quat)


def tails_tell(posed: list[Any]) -> bool:
    """Whether bones point along their limbs. Other programs' joints may point anywhere."""
    aims = [
        (bone.tail_local - bone.head_local).angle(step)
        for child in (each.bone for each in posed)
        if (bone := child.parent)
        and (step := child.head_local - bone.head_local).length > 0.1 * bone.length > 0
    ]
    return bool(aims and np.median(aims) < 0.3)


def sample_as_seen(rig: Handle, scene: Handle, action: Handle | None = None) -> Steps[Motion]:
    """The motion to train on: what the rig does, with the travel and planted feet that it lacks.

    An `action` that is not the rig's own plays alone. A bake stands for what it was learned from.
    """
    if action is None and (own := own_action(rig.get())) and own.gaitwright.learned_from:
        action = Handle(own.gaitwright.learned_from)
    if action is None and not has_animation(rig.get()):
        raise MotionError(NO_ANIMATION)
    motion = yield from sample_motion(rig, scene, action)
    yield Waiting("Planting the feet", pause=0.0)  # packing the request needs a tick of its own
    request = requests.Plant(character_of(rig.get()).rig.files, motion)
    return (yield from ask(request, "Planting the feet")).motion


def sample_motion(rig: Handle, scene: Handle, action: Handle | None) -> Steps[Motion]:
    """What a rig does with an action; with its own, or none, NLA layers play too.

    If it ends in the pose that it began with, it is a loop.
    """
    character = character_of(rig.get())
    figure, bones = character.figure, character.bones
    first, last = frame_span(rig.get(), scene.get(), action and action.get())
    step = frame_rate(scene.get()) / FPS
    frames = np.linspace(first, last, round((last - first) / step) + 1)

    def convert(matrices: Array) -> tuple[Array, ...]:
        pos, quat = bones.body_poses(matrices)
        heights = footwork.foot_heights(figure.soles(pos, quat))
        return pos[:, 0], quat[:, 0], bones.joint_angles(quat), heights

    picked = bone_indices(rig.get(), bones)
    _, root_pos, root_quat, joint_pos, heights = yield from sample_bones(
        rig, scene, action, frames, picked, convert, relative=True
    )
    touching = heights < footwork.TOUCH_HEIGHT * figure.scale
    root_quat = quaternions.continuous(root_quat)
    motion = Motion(figure.joint_names, root_pos, root_quat, joint_pos, touching)
    tilt = quaternions.to_euler(motion.root_quat[[0, -1]])[:, :2]
    ends = np.hstack([motion.joint_pos[[0, -1]], motion.root_pos[[0, -1], 2:], tilt])
    if len(motion) > 1 and np.abs(ends[1] - ends[0]).max() < _CLOSED:
        motion = replace(motion[:-1], loop=True)
    for played in [action.get()] if action else playing_actions(rig.get()):
        motion = _with_known_contacts(motion, heights[: len(motion)], played)
    return motion


def remember_contacts(action: Any, motion: Motion, heights: Array) -> None:
    """Keys cannot say which foot bears weight, so the action keeps that beside them."""
    action.gaitwright["footing"] = np.hstack([heights, motion.contacts]).astype("<f4").tobytes()


def _with_known_contacts(motion: Motion, heights: Array, action: Any) -> Motion:
    """The remembered contacts, wherever a foot has not been moved since."""
    footing = np.frombuffer(action.gaitwright.get("footing", b""), "<f4").reshape(-1, 4)
    if len(footing) != len(motion):
        return motion
    unmoved = np.abs(footing[:, :2] - heights) < footwork.TOUCH_HEIGHT / 2
    return replace(motion, contacts=np.where(unmoved, footing[:, 2:] > 0, motion.contacts))


def sample_bones(
    armature: Handle,
    scene: Handle,
    action: Handle | None,
    frames: Array,
    picked: list[int],
    convert: Callable[[Array], tuple[Array, ...]],
    *,
    relative: bool = False,
) -> Steps[tuple[Array, ...]]:
    """The object's first world matrix, and `convert` of its bones' matrices at all frames.

    The matrices are in world space, or `relative` to where the object first is.
    """
    if not picked:
        raise ClipError(f"{armature.get().name} has no bones. Choose another armature.")
    if len(frames) * len(picked) > MAX_POSES:
        raise ClipError(
            f"{len(frames)} frames of {len(picked)} bones are more than {MAX_POSES:,} poses. "
            "Give the action a shorter manual frame range."
        )
    bone_count = len(armature.get().pose.bones)
    poses: list[list[Array]] = []
    made: list[Handle] = []
    placed, chunk = None, []
    try:
        for done, frame in enumerate(frames.tolist()):
            if not made or not all(handle.find() for handle in made):
                scratch.remove(made)
                subject = _set_stage(armature.get(), scene.get(), action and action.get(), made)
            stage = made[0].get()
            stage.frame_set(int(frame // 1), subframe=frame % 1)
            posed = subject.get().evaluated_get(stage.view_layers[0].depsgraph)
            if len(posed.pose.bones) != bone_count:
                raise ClipError(f"The bones of {posed.name} were changed meanwhile. Try again.")
            world = np.array(posed.matrix_world)
            placed = world if placed is None else placed
            chunk.append(world @ pose_matrices(posed)[picked])
            if len(chunk) * len(picked) > 1000 or done == len(frames) - 1:
                matrices = np.linalg.pinv(placed) @ chunk if relative else np.array(chunk)
                poses.append([each.astype(np.float32) for each in convert(matrices)])
                chunk = []
            yield Busy("Reading the animation", done / len(frames))
    finally:
        scratch.remove(made)
    return np.asarray(placed), *map(np.concatenate, zip(*poses, strict=True))


def _set_stage(obj: Any, scene: Any, action: Any, made: list[Handle]) -> Handle:
    """Adds the stage and its objects to `made`, and returns the object to read."""
    if obj.mode == "EDIT":
        raise ClipError(f"{obj.name} is in Edit Mode, where it has no pose. Leave Edit Mode.")
    stage = bpy.data.scenes.new(".Gaitwright")
    made.append(scratch.mark(stage))
    stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
    if action and action != own_action(obj):
        obj = obj.copy()
        made.append(scratch.mark(obj))
        obj.animation_data_create().use_tweak_mode = False
        obj.animation_data.action, obj.animation_data.use_nla = None, False
        play(obj, action)
        uncover(obj)
    follow_action(obj)
    # Blender evaluates the bones that something in the scene depends on, even if they are hidden.
    hook = bpy.data.objects.new(".Gaitwright", None)
    made.append(scratch.mark(hook))
    targets = hook.constraints.new("ARMATURE").targets
    for bone in obj.pose.bones:
        follow = targets.new()
        follow.target, follow.subtarget = obj, bone.name
    stage.collection.objects.link(hook)
    return Handle(obj)
