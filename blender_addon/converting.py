"""What the second Blender of `errands` does, in that errand's temporary folder."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import msgspec
import numpy as np

from gaitwright.core import wire
from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.errors import ClipError, GaitwrightError

from .bones import split
from .exporting.order import Order
from .exporting.working import carry_out
from .handles import Handle
from .keying import frame_rate
from .physical.colours import shrink_textures
from .sampling import own_action, sample_clip
from .tasks import Task

_GLTF_RATE = 60  # glTF keys are in seconds; an FBX file sets its own rate


def main(order: dict[str, Any]) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    try:
        result: object = None
        if "read" in order:
            result = _read(Path(order["read"]))
        elif "textures" in order:
            result = shrink_textures(order["textures"])
        else:
            carry_out(msgspec.convert(order["write"], Order), _tell)
        Path("part").write_bytes(wire.encode(result))
        Path("part").rename("result")
    except GaitwrightError as error:
        Path("refusal").write_text(str(error), "utf-8")


def _read(path: Path) -> Clip:
    scene = bpy.context.scene
    scene.render.fps = _GLTF_RATE
    try:
        if path.suffix.lower() == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(path), use_image_search=False)
        else:
            bpy.ops.import_scene.gltf(filepath=str(path))
    except RuntimeError as error:
        cause = [line for line in str(error).splitlines() if line and "Location:" not in line][-1]
        raise ClipError(
            f"Blender cannot import {path.name}: {cause.removeprefix('Error: ').rstrip('.')}. "
            "Export it again."
        ) from error
    moving = [obj for obj in scene.objects if own_action(obj)]
    if not moving:
        raise ClipError(f"{path.name} holds no animation. Choose a file with a moving skeleton.")
    armatures = [obj for obj in moving if obj.type == "ARMATURE"]
    if not armatures:
        return _object_clip(path.stem, scene, moving)
    largest = max(armatures, key=lambda obj: len(obj.pose.bones))
    sampling = Task("Reading", sample_clip(Handle(largest), Handle(scene)))
    while sampling.running:
        sampling.advance()
    return replace(sampling.wait(), name=path.stem)


def _object_clip(name: str, scene: Any, moving: list[Any]) -> Clip:
    """A skeleton with no skin arrives as a hierarchy of empties."""
    nodes = [obj for obj in scene.objects if obj.parent is None]
    for node in nodes:
        nodes.extend(node.children)
    index = {node: i for i, node in enumerate(nodes)}
    spans = np.array([own_action(obj).frame_range for obj in moving])
    matrices = []
    for frame in range(math.ceil(spans.min()), math.floor(spans.max()) + 1):
        scene.frame_set(frame)
        matrices.append(np.array([node.matrix_world for node in nodes]))
    pos, quat = split(np.array(matrices))
    parents = np.array([index.get(node.parent, -1) for node in nodes])
    skeleton = Skeleton(tuple(node.name for node in nodes), parents, pos[0], quat[0])
    return Clip(name, skeleton, frame_rate(scene), pos, quat)


def _tell(fraction: float) -> None:
    os.truncate("progress", round(100 * fraction))
