"""Drawn in the viewport: each rig's balance, and the floor that passes under the learner."""

from contextlib import suppress
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError

from . import training
from .character import is_rig, stored_character
from .learner import Learner
from .readings import Reading, held_reading, reading

STANDS = (0.25, 0.9, 0.4)
TIPS = (1.0, 0.6, 0.15)
UNJUDGED = (0.85, 0.85, 0.85)
_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], axis=1)

_handlers: list[Any] = []
# Left for the pass in pixels: each text, the points that it goes below, and its colour.
_labels: list[tuple[str, Array, tuple[float, ...]]] = []


def show() -> None:
    for draw, stage in ((_draw, "POST_VIEW"), (_draw_labels, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def hide() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


def _draw() -> None:
    context = bpy.context
    _labels.clear()
    if not context.space_data.overlay.show_overlays:
        return
    learner = training.watched.learner if training.watched else None
    twin = learner.find() if learner else None
    shown = context.scene.gaitwright.show_balance
    gpu.state.blend_set("ALPHA")
    try:
        if learner and twin and context.scene in twin.users_scene:
            twin = twin.evaluated_get(context.evaluated_depsgraph_get())
            _draw_floor(twin, learner)
            # Physics itself judges the learner.
            if shown and (found := held_reading(twin, learner.bones)):
                _draw_balance(found, learner.bones.figure.scale, UNJUDGED)
        for obj in filter(is_rig, context.visible_objects if shown else ()):
            with suppress(RigError):  # the panel says what is wrong with it
                _draw_rig(obj, context.scene)
    finally:
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")


def _draw_rig(obj: Any, scene: Any) -> None:
    if found := reading(obj, scene):
        colour = UNJUDGED if found.pending else STANDS if found.balance.holds else TIPS
        _draw_balance(found, stored_character(obj).figure.scale, colour)
        floor = np.vstack([found.balance.centre[:2], found.balance.polygon])
        _labels.append((found.verdict, floor @ found.world[:3, :2].T + found.world[:3, 3], colour))


def _draw_balance(found: Reading, scale: float, colour: tuple[float, ...]) -> None:
    world, centre, polygon = found.world, found.balance.centre, found.balance.polygon
    below, size = centre * [1.0, 1.0, 0.0], 0.022 * scale
    gpu.state.depth_test_set("NONE")
    if len(polygon):
        outline = np.pad(polygon, ((0, 0), (0, 1)))
        _fill(world, outline[None], (*colour, 0.3))
        _stroke(world, np.vstack([outline, outline[:1]]), (*colour, 1.0))
    _stroke(world, np.array([centre, below]), (*colour, 0.5 if found.moving else 0.9))
    view = np.array(bpy.context.region_data.view_matrix) @ world
    axes = view[:3, :3] / np.maximum(np.linalg.norm(view[:3, :3], axis=1, keepdims=True), 1e-12)
    dots = [centre + size * _CIRCLE @ axes, below + size * _CIRCLE / (1 + found.moving)]
    _fill(world, np.array(dots), (*colour, 1.0))
    if found.moving and len(polygon):
        point = np.append(found.balance.point, 0.0)
        _stroke(world, np.array([centre, point]), (*colour, 0.9))
        _stroke(world, point + size * np.vstack([_CIRCLE, _CIRCLE[:1]]), (1.0, 1.0, 1.0, 1.0))


def _draw_labels() -> None:
    context = bpy.context
    scale, view = context.preferences.system.ui_scale, (context.region, context.region_data)
    blf.size(0, 12 * scale)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 3, 0.0, 0.0, 0.0, 1.0)
    for text, points, colour in _labels:
        spots = [location_3d_to_region_2d(*view, point) for point in points.tolist()]
        if all(spot is not None for spot in spots):
            x, y = spots[0].x, min(spot.y for spot in spots)
            blf.color(0, *colour, 1.0)
            blf.position(0, x - blf.dimensions(0, text)[0] / 2, y - 20 * scale, 0)
            blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
    _labels.clear()


def _draw_floor(obj: Any, learner: Learner) -> None:
    leg = learner.bones.figure.leg_length
    spacing = leg / 2
    steps = np.arange(-4, 5) * spacing
    spots = np.stack(np.meshgrid(steps, steps, [0.001]), axis=-1).reshape(-1, 3)
    turn = quaternions.from_yaw(-learner.heading)
    spots = quaternions.rotate(turn, spots - learner.floor % spacing)
    sizes = 0.035 * leg * (1 - (np.linalg.norm(spots, axis=1) / (1.6 * leg)) ** 2).clip(0)
    gpu.state.depth_test_set("LESS_EQUAL")
    discs = spots[:, None] + sizes[:, None, None] * _CIRCLE
    _fill(np.array(obj.matrix_world), discs, (1.0, 1.0, 1.0, 0.45))


def _fill(world: Array, polygons: Array, rgba: tuple[float, ...]) -> None:
    """(N, V, 3) convex polygons."""
    fan = [corner for i in range(1, polygons.shape[1] - 1) for corner in (0, i, i + 1)]
    if fan:
        shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        _paint(world, shader, "TRIS", polygons[:, fan].reshape(-1, 3), rgba)


def _stroke(world: Array, points: Array, rgba: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", 2.0 * bpy.context.preferences.system.ui_scale)
    _paint(world, shader, "LINE_STRIP", points, rgba)


def _paint(world: Array, shader: Any, kind: str, points: Array, rgba: tuple[float, ...]) -> None:
    placed = np.ascontiguousarray(points @ world[:3, :3].T + world[:3, 3], dtype=np.float32)
    shader.bind()
    shader.uniform_float("color", rgba)
    batch_for_shader(shader, kind, {"pos": placed}).draw(shader)
