"""A preview video: the double on a tiled floor, with a camera that travels along."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from gaitwright.core.arrays import Array
from gaitwright.core.errors import OutputError

from ..keying import frame_rate
from .double import Double
from .poses import Poses, repeated, travel

SIZE = (960, 540)
LOOP_SECONDS = 4.0
_VIEW = np.radians(-50)  # from the way that it faces
_MOST_TILES = 200  # a side


def film(
    double: Double, name: str, poses: Poses, path: Path, tell: Callable[[float], None]
) -> None:
    scene, body = bpy.context.scene, double.body
    if not double.skins:
        raise OutputError(f"{double.obj.name} has no mesh to film. Give it one that renders.")
    if poses.loop:
        poses = repeated(body, poses, round(LOOP_SECONDS * frame_rate(scene)))
    double.play(name, poses)
    track = travel(body, poses)
    corners = np.array([corner for skin in double.skins for corner in skin.bound_box])
    height = max(float(corners[:, 2].max()), body.hip_height)
    _lay_floor(track[:, :2], height)

    camera = scene.camera = _added("Camera", bpy.data.cameras.new("Camera"))
    camera.data.clip_start, camera.data.clip_end = 0.1 * height, 100 * height
    angle = body.facing + track[0, 2] + _VIEW
    away = Vector((np.cos(angle), np.sin(angle), 0.2)) * 3.5 * height
    camera.rotation_euler = away.to_track_quat("Z", "Y").to_euler()

    def follow(*_: Any) -> None:
        frame = max(scene.frame_current, 0)
        camera.location = Vector((*track[frame, :2], 0.48 * height)) + away
        tell(frame / len(track))

    _set_look(scene)
    scene.render.filepath = str(path)
    bpy.app.handlers.frame_change_pre.append(follow)
    bpy.ops.render.render(animation=True)


def _set_look(scene: Any) -> None:
    render, shading = scene.render, scene.display.shading
    render.engine, render.use_file_extension = "BLENDER_WORKBENCH", False
    render.resolution_x, render.resolution_y = SIZE
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
    render.ffmpeg.constant_rate_factor = "HIGH"
    scene.view_settings.view_transform = "Standard"
    scene.view_settings.exposure = 0.5
    scene.display.render_aa = "5"
    scene.display.light_direction = (0.3, 0.9, 0.3)  # here Y is up
    shading.color_type, shading.show_shadows, shading.shadow_intensity = "TEXTURE", True, 0.3
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.4, 0.47, 0.55)


def _lay_floor(path: Array, height: float) -> None:
    """The tiles show whether a foot slides."""
    low, high = path.min(axis=0) - 10 * height, path.max(axis=0) + 10 * height
    tile = max(height / 2, (high - low).max() / _MOST_TILES)
    xs, ys = (np.arange(start, end, tile) for start, end in zip(low, high, strict=True))
    cells = [(i, j) for i in range(len(xs) - 1) for j in range(len(ys) - 1)]
    square = ((0, 0), (1, 0), (1, 1), (0, 1))
    faces = [[(i + a) * len(ys) + j + b for a, b in square] for i, j in cells]
    mesh = bpy.data.meshes.new("Floor")
    mesh.from_pydata([(x, y, 0.0) for x in xs for y in ys], [], faces)
    for grey in (0.9, 0.75):
        mesh.materials.append(bpy.data.materials.new("Tile"))
        mesh.materials[-1].diffuse_color = (grey, grey, grey, 1.0)
    mesh.polygons.foreach_set("material_index", [(i + j) % 2 for i, j in cells])
    _added("Floor", mesh)


def _added(name: str, data: Any) -> Any:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj
