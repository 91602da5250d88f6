"""Drawn in the viewport: each rig's balance, and the floor that passes under the learner."""

from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.balance import Balance, balance
from gaitwright.core.errors import RigError

from . import training
from .bones import Bones
from .character import bone_indices, is_rig, pose_matrices, stored_character
from .learner import Learner

STANDS = (0.25, 0.9, 0.4)
TIPS = (1.0, 0.6, 0.15)
_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], axis=1)

_handler: Any = None


def show() -> None:
    global _handler
    _handler = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def hide() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handler, "WINDOW")


def rig_balance(obj: Any, bones: Bones | None = None) -> Balance | None:
    """Of the pose that a rig now has, in its own space. None if it has lost a bone."""
    bones = bones or stored_character(obj).bones
    indices = bone_indices(obj, bones)
    if -1 in indices:
        return None
    return balance(bones.figure, *bones.body_poses(pose_matrices(obj)[indices]))


def _draw() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays:
        return
    learner = training.watched.learner if training.watched else None
    twin = learner.find() if learner else None
    gpu.state.blend_set("ALPHA")
    try:
        if learner and twin and context.scene in twin.users_scene:
            twin = twin.evaluated_get(context.evaluated_depsgraph_get())
            _draw_floor(twin, learner)
            if context.scene.gaitwright.show_balance:
                _draw_balance(twin, learner.bones)
        if context.scene.gaitwright.show_balance:
            for obj in filter(is_rig, context.visible_objects):
                _draw_balance(obj, stored_character(obj).bones)
    except RigError:
        pass  # the panel says what is wrong with it
    finally:
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")


def _draw_balance(obj: Any, bones: Bones) -> None:
    if obj.mode == "EDIT" or (found := rig_balance(obj, bones)) is None:
        return
    colour, size = STANDS if found.margin > 0 else TIPS, 0.022 * bones.figure.scale
    below = found.centre * [1.0, 1.0, 0.0]
    gpu.state.depth_test_set("NONE")
    if len(found.polygon):
        outline = np.pad(found.polygon, ((0, 0), (0, 1)))
        _fill(obj, outline[None], (*colour, 0.3))
        _stroke(obj, np.vstack([outline, outline[:1]]), (*colour, 1.0))
    _stroke(obj, np.array([found.centre, below]), (*colour, 0.9))
    facing = np.array((bpy.context.region_data.view_matrix @ obj.matrix_world).to_quaternion())
    marker = found.centre + size * quaternions.rotate(quaternions.inverse(facing), _CIRCLE)
    _fill(obj, np.array([marker, below + size * _CIRCLE]), (*colour, 1.0))


def _draw_floor(obj: Any, learner: Learner) -> None:
    leg = learner.bones.figure.leg_length
    spacing = leg / 2
    steps = np.arange(-4, 5) * spacing
    spots = np.stack(np.meshgrid(steps, steps, [0.001]), axis=-1).reshape(-1, 3)
    turn = quaternions.from_yaw(-learner.heading)
    spots = quaternions.rotate(turn, spots - learner.floor % spacing)
    sizes = 0.035 * leg * (1 - (np.linalg.norm(spots, axis=1) / (1.6 * leg)) ** 2).clip(0)
    gpu.state.depth_test_set("LESS_EQUAL")
    _fill(obj, spots[:, None] + sizes[:, None, None] * _CIRCLE, (1.0, 1.0, 1.0, 0.45))


def _fill(obj: Any, polygons: Array, rgba: tuple[float, ...]) -> None:
    """(N, V, 3) convex polygons."""
    fan = [corner for i in range(1, polygons.shape[1] - 1) for corner in (0, i, i + 1)]
    if fan:
        shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        _paint(obj, shader, "TRIS", polygons[:, fan].reshape(-1, 3), rgba)


def _stroke(obj: Any, points: Array, rgba: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", 2.0 * bpy.context.preferences.system.ui_scale)
    _paint(obj, shader, "LINE_STRIP", points, rgba)


def _paint(obj: Any, shader: Any, kind: str, points: Array, rgba: tuple[float, ...]) -> None:
    world = np.array(obj.matrix_world)
    placed = np.ascontiguousarray(points @ world[:3, :3].T + world[:3, 3], dtype=np.float32)
    shader.bind()
    shader.uniform_float("color", rgba)
    batch_for_shader(shader, kind, {"pos": placed}).draw(shader)
