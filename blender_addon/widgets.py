"""The wire shapes by which controls are grabbed."""

from typing import Any

import bpy
import numpy as np

from gaitwright.core import quaternions

from . import control_layout as layout
from .bones import Bones
from .control_layout import Control

_COLOURS = {"L": (0.2, 0.55, 1.0), "R": (1.0, 0.25, 0.25), "": (1.0, 0.8, 0.1)}  # by side
_SELECTED, _ACTIVE = (0.6, 0.95, 1.0), (1.0, 1.0, 1.0)
_TURN = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN), np.zeros_like(_TURN)])
_LOOPS = {
    "ring": [_RING],
    "ball": [np.roll(_RING, axis, axis=1) for axis in range(3)],
    "plate": [np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [0, 1.25, 0], [-1, 1, 0]])],
}


def dress(bone: Any, control: Control, bones: Bones) -> None:
    figure, scale = bones.figure, bones.figure.scale
    pos, quat = layout.standing(figure)
    heads, _ = layout.bone_ends(bones, pos, quat)
    shoulders = heads[[body for role, body in figure.parts.items() if role.endswith("upper_arm")]]
    top = shoulders[:, 2].mean() if len(shoulders) else heads[0, 2] + 0.3 * scale
    mass = pos[control.body] + quaternions.rotate(
        quat[control.body], figure.mass_centres[control.body]
    )
    width = np.ptp(figure.soles(pos, quat)[0, :, 1]) / 2
    shape, size, height = {
        "hips": ("plate", [0.2 * scale] * 3, 0.0),
        "chest": ("ring", [0.2 * scale] * 3, 0.7 * (top - control.pivot[2])),
        "head": ("ring", [0.11 * scale] * 3, 2 * (mass - control.pivot)[2] + 0.08 * scale),
        "hand": ("ball", [0.07 * scale] * 3, 0.0),
        "foot": ("plate", [1.3 * width, 1.15 * layout.sole_reach(figure), 1.0], 0.0),
    }[control.kind]
    bone.custom_shape, bone.use_custom_shape_bone_size = _shape(shape), False
    bone.custom_shape_scale_xyz, bone.custom_shape_translation = size, (0.0, 0.0, height)
    if control.kind == "foot":
        # Drawn on the sole, which rolls about its heel or toe.
        bone.custom_shape_transform = bone.id_data.pose.bones[f"{control.name} toe"]
        bone.custom_shape_translation.y = -layout.sole_reach(figure)
    bone.custom_shape_wire_width = 2.5
    bone.bone.color.palette, colour = "CUSTOM", bone.bone.color.custom
    colour.normal = _COLOURS[control.name.partition(".")[2]]
    colour.select, colour.active = _SELECTED, _ACTIVE


def _shape(kind: str) -> Any:
    name = f"WGT-gaitwright-{kind}"
    if name not in bpy.data.objects:
        loops, mesh = _LOOPS[kind], bpy.data.meshes.new(name)
        size = len(loops[0])
        edges = [
            (n * size + i, n * size + (i + 1) % size)
            for n in range(len(loops))
            for i in range(size)
        ]
        mesh.from_pydata(np.concatenate(loops).tolist(), edges, [])
        bpy.data.objects.new(name, mesh)
    return bpy.data.objects[name]
