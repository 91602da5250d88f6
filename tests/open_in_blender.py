"""Run by Blender's Python: import each file, and save where its bones and vertices end up."""

import sys
from pathlib import Path

import bpy
import numpy as np

frames = int(sys.argv[1])
for path in map(Path, sys.argv[2:]):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = 50
    if path.suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    else:
        bpy.ops.import_anim.bvh(filepath=str(path))
    (armature,) = (each for each in scene.objects if each.type == "ARMATURE")
    heads = []
    for frame in range(frames):
        scene.frame_set(frame + (path.suffix == ".bvh"))  # Blender starts a BVH at frame 1.
        heads.append([armature.matrix_world @ bone.head for bone in armature.pose.bones])
    graph = bpy.context.evaluated_depsgraph_get()
    skins = [each.evaluated_get(graph) for each in scene.objects if each.type == "MESH"]
    np.savez(
        f"{path}.npz",
        names=[bone.name for bone in armature.pose.bones],
        heads=heads,
        last_vertices=[skin.matrix_world @ v.co for skin in skins for v in skin.data.vertices],
        colours=[
            material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value[:3]
            for material in bpy.data.materials
        ],
    )
