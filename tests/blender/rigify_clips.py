"""Run by Blender's Python: saves a walk on a generated Rigify rig, and a wolf, into a folder."""

import math
import os
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler, Vector

FOLDER = Path(sys.argv[1])
# After Rigify has run, the module can hang on its way out, so every exit is abrupt.
sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))


def save(name, armature, frames):
    bones = sorted(armature.pose.bones, key=lambda bone: len(bone.parent_recursive))
    names = [bone.name for bone in bones]
    poses = [[bone.bone.matrix_local for bone in bones]]
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        poses.append([bone.matrix.copy() for bone in bones])
    parts = [[(armature.matrix_world @ matrix).decompose() for matrix in pose] for pose in poses]
    pos, quat = ([[bone[part] for bone in pose] for pose in parts] for part in (0, 1))
    parents = [names.index(bone.parent.name) if bone.parent else -1 for bone in bones]
    np.savez(FOLDER / name, names=names, parents=parents, pos=pos, quat=quat)


def key(bone, frame, shift=(0, 0, 0), pitch=0.0):
    axes = bone.bone.matrix_local.to_3x3()
    bone.location = axes.inverted() @ Vector(shift)
    bone.rotation_mode = "QUATERNION"
    turn = axes.inverted() @ Euler((pitch, 0, 0)).to_matrix() @ axes
    bone.rotation_quaternion = turn.to_quaternion()
    for path in ("location", "rotation_quaternion"):
        bone.keyframe_insert(path, frame=frame)


bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_wolf_metarig_add()
save("wolf", bpy.context.object, [1])
bpy.ops.object.armature_human_metarig_add()
bpy.ops.pose.rigify_generate()
rig, frames = bpy.context.object, range(1, 26)
for frame in frames:
    controls = rig.pose.bones
    key(controls["torso"], frame, (0, 0, -0.08))
    key(controls["chest"], frame, pitch=0.2)
    key(controls["head"], frame, pitch=-0.3)
    for side, lag in (("L", 0), ("R", math.pi)):
        phase = 2 * math.pi * (frame - 1) / 24 + lag
        step = (0, 0.28 * math.cos(phase), max(0, 0.12 * math.sin(phase)))
        key(controls[f"foot_ik.{side}"], frame, step)
save("controls", rig, frames)

exported = str(FOLDER / "rig.glb")
bpy.ops.export_scene.gltf(filepath=exported, export_def_bones=True, use_selection=True)
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=exported)
save("deform_only", next(obj for obj in bpy.data.objects if obj.type == "ARMATURE"), frames)
os._exit(0)
