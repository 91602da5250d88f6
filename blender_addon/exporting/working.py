"""The second Blender's side of an export, in its errand's folder. It writes all files or none."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from gaitwright.core.arrays import Array
from gaitwright.core.files import refuse_existing, write_file

from ..keying import frame_rate
from . import poses, writers
from .double import Double
from .film import film
from .order import PRESETS, SIDE_FILE, VIDEO, Order, Preset, Take
from .poses import Body, Poses
from .sending import refuse_side_file

SIDE_FILE_VERSION = 1
_WRITERS = {".fbx": writers.write_fbx, ".glb": writers.write_glb, ".bvh": writers.write_bvh}
_Y_UP = np.array(Matrix.Rotation(-np.pi / 2, 4, "X")).round()


def carry_out(order: Order, tell: Callable[[float], None]) -> None:
    preset, suffix = PRESETS[order.choices.preset], Path(order.takes[0].path).suffix.lower()
    original, skins = _load(order)
    bpy.context.scene.frame_set(int(order.takes[0].first))
    body, bound = poses.body_of(original, skins, order), np.array(original.matrix_world)
    for skin in skins:  # deforming them at each frame would be most of the work
        skin.hide_viewport = not poses.shape_keys_move(skin)
    takes = [poses.sample(original, skins, body, bound, take) for take in order.takes]
    for skin in skins:
        skin.hide_viewport = False
    original.data.pose_position = "REST"
    bpy.context.scene.frame_set(int(order.takes[0].first))

    space = _space(body, preset, suffix)
    if preset.engine:
        # glTF's exporter makes the turn to Y up itself.
        body, takes = _for_engine(body, takes, _Y_UP @ space if suffix == ".glb" else space)
    original.name = "~original"
    double = Double(preset.armature_name or order.armature, body, skins, space)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj not in (double.obj, *skins)])
    if not preset.engine and suffix != VIDEO:
        placed = Matrix.Scale(order.metres, 4) @ Matrix(np.linalg.inv(body.home).tolist())
        double.obj.matrix_world = placed

    out = Path("out").absolute()
    out.mkdir()
    for done, (take, played) in enumerate(zip(order.takes, takes, strict=True)):
        tell(done / len(takes))
        path = out / Path(take.path).name
        if suffix == VIDEO:
            film(double, take.name, played, out / "video", tell)  # a # would become a number
            (out / "video").rename(path)
            continue
        double.play(take.name, played)
        _WRITERS.get(suffix, writers.write_usd)(double, path, preset)
        if preset.engine:
            Path(f"{path}{SIDE_FILE}").write_text(_side_file(take, played), "utf-8")
    _deliver(out, order)


def _load(order: Order) -> tuple[Any, list[Any]]:
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = order.rate
    bpy.context.preferences.filepaths.use_scripts_auto_execute = order.run_scripts
    with bpy.data.libraries.load(str(Path("rig.blend").absolute())) as (_, wanted):
        wanted.objects = [order.armature, *order.skins]
        wanted.actions = list({take.action for take in order.takes if take.action})
    for obj in wanted.objects:
        scene.collection.objects.link(obj)
        obj.hide_viewport = False
    wanted.objects[0].data.pose_position = "POSE"
    return wanted.objects[0], wanted.objects[1:]


def _space(body: Body, preset: Preset, suffix: str) -> Array:
    """From the body's space to the double's. Both engines import Blender's -Y as their front."""
    space = poses.yawed(-np.pi / 2 - body.facing).round() if preset.engine else np.eye(4)
    if suffix == ".bvh" or (suffix == ".fbx" and preset.fbx_up == "Y"):
        space = _Y_UP @ space
    return np.diag([1 / preset.fbx_unit] * 3 + [1.0]) @ space if suffix == ".fbx" else space


def _for_engine(body: Body, takes: list[Poses], space: Array) -> tuple[Body, list[Poses]]:
    rooted, takes = poses.with_root(body, takes)
    if len(rooted.names) == len(body.names):
        return rooted, takes
    # A new root has the file's own axes.
    axes = np.tile(np.eye(4), (len(rooted.names), 1, 1))
    axes[0, :3, :3] = np.sign(space[:3, :3].T)
    # Blender's importer would fasten hips that lie exactly at the root's tail, and lose their sway.
    axes[0, 0, 3] = 5e-6
    turned = [replace(each, matrices=each.matrices @ axes) for each in takes]
    return replace(rooted, rest=rooted.rest @ axes), turned


def _side_file(take: Take, played: Poses) -> str:
    rate = frame_rate(bpy.context.scene)
    content = {
        "format_version": SIDE_FILE_VERSION,
        "clip": take.name,
        "frame_rate": rate,
        "seconds": round((len(played.matrices) - 1) / rate, 5),
        "loop": played.loop,
        "footfalls": [
            {"foot": foot, "frame": round(frame), "seconds": round(frame / rate, 5)}
            for frame, foot in played.footfalls
        ],
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _deliver(out: Path, order: Order) -> None:
    """Checked again, since time has passed, and since only now are the textures known."""
    asked, folder = {Path(take.path) for take in order.takes}, Path(order.takes[0].path).parent
    files = {folder / each.relative_to(out): each for each in out.rglob("*") if each.is_file()}
    for target, made in list(files.items()):
        if target in asked:
            if not order.choices.replace:
                refuse_existing(target)
        elif target.is_file() and target.read_bytes() == made.read_bytes():
            del files[target]
        elif not order.choices.replace_side_files:
            refuse_side_file(target)
    for target, made in files.items():
        write_file(target, made.read_bytes(), overwrite=True)
