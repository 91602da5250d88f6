"""Blender's exporters, each set up for the double, and what they leave to be put right."""

import json
import re
import struct
from pathlib import Path

import bpy
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.errors import OutputError

from .double import Double
from .order import Preset


def write_fbx(double: Double, path: Path, preset: Preset) -> None:
    # With the unit as the file's own, no node needs a scale.
    bpy.context.scene.unit_settings.scale_length = preset.fbx_unit
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        apply_scale_options="FBX_SCALE_ALL",
        axis_up=preset.fbx_up or "Y",
        axis_forward="Y" if preset.fbx_up == "Z" else "-Z",
        use_space_transform=not preset.fbx_up,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        path_mode="COPY",
        embed_textures=True,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0.0,
    )


def write_glb(double: Double, path: Path, _: Preset) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path), export_animation_mode="SCENE", export_anim_scene_split_object=False
    )
    content = bytearray(path.read_bytes())
    (length,) = struct.unpack_from("<I", content, 12)
    about = json.loads(content[20 : 20 + length])
    for take in about.get("animations", ()):
        for channel in take["channels"]:
            if channel["target"]["path"] == "rotation":
                keys = about["accessors"][take["samplers"][channel["sampler"]]["output"]]
                view = about["bufferViews"][keys["bufferView"]]
                start = 28 + length + view.get("byteOffset", 0) + keys.get("byteOffset", 0)
                turns = np.frombuffer(content, "<f4", 4 * keys["count"], start).reshape(-1, 4)
                turns[:] = quaternions.continuous(turns)
    path.write_bytes(content)


def write_bvh(double: Double, path: Path, _: Preset) -> None:
    scene, bones = bpy.context.scene, double.obj.data.bones
    names = bones.keys()
    for bone in bones:
        bone.name = re.sub(r"[\s{}]", "_", bone.name)  # a joint's name is one word
    bpy.ops.export_anim.bvh(
        filepath=str(path),
        frame_start=scene.frame_start,
        frame_end=scene.frame_end,
        rotate_mode="ZXY",
        root_transform_only=not double.slides,
    )
    for bone, name in zip(bones, names, strict=True):
        bone.name = name


def write_usd(double: Double, path: Path, _: Preset) -> None:
    if bpy.app.version >= (4, 4):
        bpy.utils.expose_bundled_modules()  # Blender as a module hides them
    try:
        from pxr import Usd, UsdSkel, UsdUtils, Vt
    except ImportError as error:
        raise OutputError(
            "This Blender was built without USD. Use one from blender.org, or another format."
        ) from error
    packed = path.suffix.lower() == ".usdz"
    layer = Path("usd", f"{path.stem}.usdc").absolute() if packed else path
    layer.parent.mkdir(exist_ok=True)
    bpy.ops.wm.usd_export(filepath=str(layer), export_animation=True)
    stage = Usd.Stage.Open(str(layer))
    for prim in stage.Traverse():
        if prim.IsA(UsdSkel.Animation):
            rotations = UsdSkel.Animation(prim).GetRotationsAttr()
            times = rotations.GetTimeSamples()
            turns = quaternions.continuous(np.array([np.array(rotations.Get(t)) for t in times]))
            for time, turn in zip(times, turns.astype(np.float32), strict=True):
                rotations.Set(Vt.QuatfArray.FromNumpy(turn), time)
    stage.Save()
    if packed and not UsdUtils.CreateNewUsdzPackage(str(layer), str(path)):
        raise OutputError(f"Cannot pack {path.name}. Export it as .usdc.")
