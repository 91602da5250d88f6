"""The body's bones as Blender evaluates them, in metres, standing at the origin."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from gaitwright.core import matching, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.clip import Skeleton
from gaitwright.core.errors import OutputError
from gaitwright.core.root_motion import root_track

from ..bones import split
from ..character import pose_matrices
from ..controls import follow_action
from ..keying import frame_rate, play
from ..physical.reading import carrying_bone
from ..playback import uncover
from .order import Order, Take

_CLOSED = 2e-3  # between the first and last pose of a loop


@dataclass(frozen=True, eq=False)
class Body:
    """Parents come before their children."""

    names: list[str]
    parents: list[int]
    rest: Array  # (B, 4, 4) with no scale
    lengths: Array  # (B,)
    deforms: list[bool]
    carriers: dict[str, str]  # for the name of a mesh with no weights, its parent bone
    hips: int
    facing: float  # about Z from +X, in whole quarter turns
    home: Array  # (4, 4) from the scene to the space of `rest`

    @property
    def hip_height(self) -> float:
        heights = self.rest[:, 2, 3]
        return float(max(heights[self.hips], np.ptp(heights) / 2, 1e-3))


@dataclass(frozen=True, eq=False)
class Poses:
    matrices: Array  # (T, B, 4, 4)
    shapes: dict[str, Array]  # for a skin's name, the (T, K) values of its shape keys
    loop: bool  # the last frame is the first again
    footfalls: list[tuple[float, str]]  # in frames from the first


def yawed(angle: Array | float, place: Array | float = 0.0) -> Array:
    """(..., 4, 4) a turn about Z, and then a move over the floor."""
    matrix = np.tile(np.eye(4), (*np.shape(angle), 1, 1))
    matrix[..., :3, :3] = quaternions.to_matrix(quaternions.from_yaw(angle))
    matrix[..., :2, 3] = place
    return matrix


def body_of(obj: Any, skins: list[Any], order: Order) -> Body:
    """The bones that deform or carry something, and those above them: no controls."""
    carriers = {skin.name: bone.name for skin in skins if (bone := carrying_bone(skin, obj))}
    used = [bone for bone in obj.data.bones if bone.use_deform or bone.name in carriers.values()]
    kept = {each.name for bone in used or obj.data.bones for each in (bone, *bone.parent_recursive)}
    bones = [bone for bone in obj.data.bones if bone.name in kept]
    names = [bone.name for bone in bones]
    parents = [names.index(bone.parent.name) if bone.parent else -1 for bone in bones]

    world = np.array(obj.matrix_world)
    if abs(np.linalg.det(world)) < 1e-18:
        raise OutputError(f"{obj.name} has a scale of zero. Give it a size.")
    placed = world @ np.array([bone.matrix_local for bone in bones])
    origin, heights = world[:3, 3].copy(), placed[:, 2, 3]
    if heights.min() < origin[2] - 0.2 * np.ptp(heights):
        origin[2] = 0.0  # the object's origin is not at its feet
    home = yawed(-_heading(world)) @ Matrix.Scale(order.metres, 4) @ Matrix.Translation(-origin)
    pos, quat = split(home @ placed)
    rest = np.tile(np.eye(4), (len(bones), 1, 1))
    rest[:, :3, :3], rest[:, :3, 3] = quaternions.to_matrix(quat), pos
    lengths = np.linalg.norm((home @ placed)[:, :3, 1], axis=1) * [bone.length for bone in bones]

    landmarks = order.landmarks
    if not landmarks:
        found = matching.propose(Skeleton(tuple(names), np.array(parents), pos, quat)).bones
        landmarks = [found.get(role, "") for role in ("pelvis", "left_thigh", "right_thigh")]
    hips, facing = 0, -np.pi / 2
    if set(landmarks) <= kept:
        hips, left, right = map(names.index, landmarks)
        across = pos[left] - pos[right]
        facing = round(np.arctan2(-across[0], across[1]) / (np.pi / 2)) * np.pi / 2
    deforms = [bone in used for bone in bones]
    return Body(names, parents, rest, lengths, deforms, carriers, hips, facing, home)


def sample(obj: Any, skins: list[Any], body: Body, bound: Array, take: Take) -> Poses:
    """`bound` is the object's world matrix when `body` was read."""
    scene = bpy.context.scene
    if take.action:
        obj.animation_data_create().use_tweak_mode = False
        obj.animation_data.use_nla = False
        play(obj, bpy.data.actions[take.action])
        uncover(obj)
    follow_action(obj)
    picked = [obj.pose.bones.find(name) for name in body.names]
    binds = np.array([obj.data.bones[name].matrix_local for name in body.names])
    undo_rest = np.linalg.inv(body.home @ bound @ binds) @ body.rest
    faces = [skin for skin in skins if shape_keys_move(skin)]

    def read(frames: Array) -> tuple[Array, dict[str, Array]]:
        rows: list[Array] = []
        values: dict[str, list[list[float]]] = {skin.name: [] for skin in faces}
        for frame in frames.tolist():
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            rows.append(np.array(obj.matrix_world) @ pose_matrices(obj)[picked])
            for skin in faces:
                values[skin.name].append([key.value for key in skin.data.shape_keys.key_blocks])
        return body.home @ rows @ undo_rest, {name: np.array(each) for name, each in values.items()}

    span = take.last - take.first
    ends = read(np.array([take.first, take.last]))[0]
    ends = np.linalg.inv(_ground(_hip_track(body, ends)))[:, None] @ ends
    loop = span >= 1 and bool(np.abs(ends[1] - ends[0]).max() < _CLOSED)
    # A loop that ends between two frames is stretched to the nearer, so that it still closes.
    step = span / round(span) if loop else 1.0
    matrices, shapes = read(take.first + step * np.arange(int(span / step + 1e-3) + 1))
    if not np.isfinite(matrices).all():
        raise OutputError(f"A pose of {take.name} is not a number. Look for a broken key.")
    falls = [((at - take.first) / step, foot) for at, foot in take.footfalls]
    return Poses(matrices, shapes, loop, [each for each in falls if 0 <= each[0] < len(matrices)])


def shape_keys_move(skin: Any) -> bool:
    return bool(skin.data.shape_keys and skin.data.shape_keys.animation_data)


def travel(body: Body, poses: Poses) -> Array:
    """(T, 3) x, y and heading of a root bone."""
    gaps = [
        np.diff([at for at, foot in poses.footfalls if foot == side]) for side in ("left", "right")
    ]
    stride = len(poses.matrices) - 1 if poses.loop else frame_rate(bpy.context.scene)
    if len(strides := np.concatenate(gaps)):
        stride = float(np.median(strides))
    hips = _hip_track(body, poses.matrices)
    return root_track(hips, round(stride), body.hip_height, loop=poses.loop)


def with_root(body: Body, takes: list[Poses]) -> tuple[Body, list[Poses]]:
    """One top bone on the floor carries the travel. Every other bone stays where it was."""
    tops = [bone for bone, parent in enumerate(body.parents) if parent < 0]
    grounded = tops == [0] and body.hips != 0 and abs(body.rest[0, 2, 3]) < 0.1 * body.hip_height
    paths = [_ground(travel(body, poses))[:, None] for poses in takes]
    if grounded:
        return (
            body,
            [
                poses
                if np.ptp(poses.matrices[:, 0], axis=0).max() > _CLOSED  # it has its own travel
                else replace(
                    poses, matrices=np.hstack([path @ body.rest[0], poses.matrices[:, 1:]])
                )
                for poses, path in zip(takes, paths, strict=True)
            ],
        )
    name = "root"
    while name in body.names:
        name += "_"
    rooted = replace(
        body,
        names=[name, *body.names],
        parents=[-1, *(parent + 1 for parent in body.parents)],
        rest=np.concatenate([np.eye(4)[None], body.rest]),
        lengths=np.array([0.3 * body.hip_height, *body.lengths]),
        deforms=[True, *body.deforms],
        hips=body.hips + 1,
    )
    return rooted, [
        replace(poses, matrices=np.hstack([path, poses.matrices]))
        for poses, path in zip(takes, paths, strict=True)
    ]


def repeated(body: Body, poses: Poses, frames: int) -> Poses:
    """A loop, walked on for at least this many frames."""
    ends = _ground(_hip_track(body, poses.matrices[[0, -1]]))
    step, times = ends[1] @ np.linalg.inv(ends[0]), -(-frames // (len(poses.matrices) - 1))
    cycles = [np.linalg.matrix_power(step, done) @ poses.matrices[:-1] for done in range(times)]
    shapes = {name: np.tile(values[:-1], (times, 1)) for name, values in poses.shapes.items()}
    period = len(poses.matrices) - 1
    falls = [(at + period * done, foot) for done in range(times) for at, foot in poses.footfalls]
    return Poses(np.concatenate(cycles), shapes, False, falls)


def _heading(matrices: Array) -> Array:
    """The part of a rotation that is about Z."""
    quat = split(matrices)[1]
    return np.angle((quat[..., 0] + 1j * quat[..., 3]) ** 2)


def _hip_track(body: Body, matrices: Array) -> Array:
    """(T, 3) where the rest pose would have to stand to have its hips under these."""
    rest, hips = body.rest[body.hips], matrices[:, body.hips]
    heading = np.unwrap(_heading(hips @ np.linalg.inv(rest)))
    place = hips[:, :2, 3] - (yawed(heading) @ rest)[:, :2, 3]
    return np.column_stack([place, heading])


def _ground(track: Array) -> Array:
    return yawed(track[:, 2], track[:, :2])
