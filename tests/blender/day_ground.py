"""Baking on the scene's own ground."""

import math
import subprocess
import warnings
from pathlib import Path

import bpy
import numpy as np
from session import (
    BACKENDS,
    action,
    blender_stays_light,
    finish,
    heads,
    live,
    ops,
    part,
    refused,
    rig,
    settings,
)

TILT = math.radians(2)


def hill():
    return bpy.data.objects["Hill"]


def bake(seconds=1.0, **options):
    return part("studio").bake(rig(), seconds, **{"ground": hill()} | options).wait()


def a_rig_under_a_tilted_mesh():
    part("studio").add_rig().wait()
    script = Path(__file__).parent.parent / "base_run.py"
    subprocess.run([BACKENDS[0].args[0], script, "base"], check=True)
    walker = rig()
    walker.gaitwright.run = "base"
    walker.location, walker.rotation_euler.z = (2, -1, 0), math.pi / 2
    bpy.ops.mesh.primitive_grid_add(size=1, location=(2, -1, 0), rotation=(TILT, 0, 0))
    ground = bpy.context.object
    ground.name, ground.scale = "Hill", (8, 8, 1)
    ground.modifiers.new("Raise", "DISPLACE").strength = 0.6  # by half of that
    ground.hide_set(True)
    bpy.context.view_layer.objects.active = walker


def its_feet_come_down_on_the_mesh():
    rig().gaitwright.ground, settings().seconds = hill(), 6.0
    ops.bake()
    finish("bake")
    assert not action().gaitwright.bake_notes
    character = part("character").character_of(rig())
    feet = [character.rig.parts[f"{side}_foot"] for side in ("left", "right")]
    ankles = heads(rig(), range(1, 150), feet)
    assert ankles[-1, 0, 1] > 1
    over = ankles[..., 2] - 0.3 - (ankles[..., 1] + 1) * math.tan(TILT)
    assert np.abs(over.min(axis=1) - 0.055).max() < 0.012
    assert 4 <= sum(marker.name == "left_footfall" for marker in action().pose_markers) <= 7


def a_wall_fells_it():
    walker = rig()
    bpy.ops.mesh.primitive_cube_add(size=1, location=(2, 0.2, -0.1), scale=(4, 1, 1))
    wall, bpy.context.view_layer.objects.active = bpy.context.object, walker
    with warnings.catch_warnings(record=True):
        bake(6.0, ground=wall)
    assert "It falls at" in action().gaitwright.bake_notes
    assert "rises 40 cm" in action().gaitwright.bake_notes


def what_cannot_be_walked_on_is_refused():
    with refused("is level"):
        bake(in_place=True)
    with refused("no part of the character"):
        bake(ground=rig().children[0])
    hill().hide_viewport = True
    with refused("disabled in viewports"):
        bake()
    hill().hide_viewport = False
    hill().location.x = 500
    with refused("no face to stand on"):
        bake()


def a_dense_mesh_is_read_in_short_steps():
    dense = hill().modifiers.new("Dense", "SUBSURF")
    dense.levels = 4
    bpy.context.view_layer.update()
    handle = part("handles").Handle
    assert len(list(part("scenery").read(handle(rig()), handle(hill())))) > 50
    dense.levels = 6
    with refused("819,200 triangles"):
        bake()


STAGES = (
    a_rig_under_a_tilted_mesh,
    its_feet_come_down_on_the_mesh,
    a_wall_fells_it,
    what_cannot_be_walked_on_is_refused,
    a_dense_mesh_is_read_in_short_steps,
    blender_stays_light,
)

if __name__ == "__main__":
    live(STAGES)
