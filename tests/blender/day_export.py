"""Each format and preset, imported again. test_exported_files.py reads them with other readers."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path
from unittest import mock

import bpy
import dolls
import numpy as np
from mathutils import Matrix
from session import (
    BACKENDS,
    FOLDER,
    action,
    blender_stays_light,
    finish,
    heads,
    inventory,
    live,
    ops,
    part,
    refused,
    rig,
    sampled,
    settings,
)

FRAMES = 1 + np.arange(30)
TO_FRONT = np.array(Matrix.Rotation(-np.pi / 2, 4, "Z"))  # the rig faces +X, and engines -Y
PLACED = Matrix.LocRotScale((2.0, -1.0, 0.5), Matrix.Rotation(0.7, 3, "Z"), None)
EXPECTED = {}  # a file's name -> its bones' names, and what `watch` should find


def watch(obj, names, frames):
    """Rest heads (B, 3), heads (T, B, 3), turns from rest (T, B, 3, 3) and the last skin's box."""
    scene, bones = bpy.context.scene, [obj.pose.bones[name] for name in names]
    posed = []
    for frame in frames:
        scene.frame_set(int(frame))
        posed.append([obj.matrix_world @ bone.matrix for bone in bones])
    rest = np.array([obj.matrix_world @ bone.bone.matrix_local for bone in bones])
    posed, graph = np.array(posed), bpy.context.evaluated_depsgraph_get()
    skins = [each.evaluated_get(graph) for each in scene.objects if each.type == "MESH"]
    points = [skin.matrix_world @ each.co for skin in skins for each in skin.data.vertices]
    turns = (posed @ np.linalg.inv(rest))[..., :3, :3]
    return rest[:, :3, 3], posed[..., :3, 3], turns, np.array(points).reshape(-1, 3)


def expect(name, names, seen, space):
    turn, (rest, places, turns, points) = space[:3, :3], seen
    rest, places, points = (each @ turn.T + space[:3, 3] for each in (rest, places, points))
    EXPECTED[name] = names, (rest, places, turn @ turns @ turn.T, points)
    np.savez(
        FOLDER / f"{name}.npz", names=names, rest=rest, heads=places, turns=EXPECTED[name][1][2]
    )


def write(name, preset, **options):
    settings().export_preset = preset
    ops.export(filepath=str(FOLDER / name), **options)
    return finish("export")


def a_loop_gets_root_motion_and_footfalls():
    part("studio").add_rig().wait()
    with refused("no "):
        ops.export_video(filepath=str(FOLDER / "early.mp4"))
    part("studio").retarget(rig(), "swagger").wait()
    bpy.context.scene.render.fps = 24
    write("loop.glb", "unity")
    side = json.loads((FOLDER / "loop.glb.footfalls.json").read_bytes())
    assert side["loop"] and side["frame_rate"] == 24
    left, right = sorted(side["footfalls"], key=lambda each: each["foot"])
    assert abs(abs(left["seconds"] - right["seconds"]) / side["seconds"] - 0.5) < 0.1
    np.save(FOLDER / "loop_travel.npy", sampled().cycle_travel()[1])
    bpy.context.scene.render.fps = 25


def a_spinning_walk_with_a_control_bone():
    from gaitwright.core import quaternions

    walk, obj = sampled().lasting(2)[:60], rig()
    spin = quaternions.from_yaw(np.linspace(0, 7.5, len(walk)))  # more than a whole turn
    walk = replace(walk, root_quat=quaternions.multiply(spin, walk.root_quat), loop=False)
    walk.save(FOLDER / "spin.npz")
    part("studio").retarget(obj, FOLDER / "spin.npz").wait()
    action().pose_markers.new("left_footfall").frame = 11
    names = obj.pose.bones.keys()
    bpy.ops.object.mode_set(mode="EDIT")
    control = obj.data.edit_bones.new("reach")
    control.head, control.tail, control.use_deform = (0.4, 0.2, 0.9), (0.4, 0.2, 1.0), False
    bpy.ops.object.mode_set(mode="OBJECT")
    reach = obj.pose.bones["left_forearm"].constraints.new("DAMPED_TRACK")
    reach.target, reach.subtarget, reach.influence = obj, "reach", 0.3
    obj.matrix_world = PLACED

    seen, home = watch(obj, names, FRAMES), np.linalg.inv(PLACED)
    before = inventory(), bpy.data.actions.keys()
    for name, preset, space in (
        ("plain.fbx", "plain", np.eye(4)),
        ("plain.usdz", "plain", np.eye(4)),
        ("plain.bvh", "plain", home),
        ("unity.fbx", "unity", TO_FRONT @ home),
        ("unreal.fbx", "unreal", TO_FRONT @ home),
        ("unreal.glb", "unreal", TO_FRONT @ home),
    ):
        assert write(name, preset) == FOLDER / name
        expect(name, names, seen, space)
    assert (inventory(), bpy.data.actions.keys()) == before
    side = json.loads((FOLDER / "unity.fbx.footfalls.json").read_bytes())
    assert side["footfalls"] == [{"foot": "left", "frame": 10, "seconds": 0.4}]
    assert not side["loop"] and not (FOLDER / "plain.fbx.footfalls.json").exists()


def nothing_is_overwritten_unasked():
    (side := FOLDER / "kept.bvh.footfalls.json").write_text("mine")
    with refused("Replace Other Files"):
        write("kept.bvh", "unity", overwrite=True)
    assert side.read_text() == "mine" and not (FOLDER / "kept.bvh").exists()

    task = part("studio").export(rig(), late := FOLDER / "late.bvh", preset="unity")
    part("tasks").pump()
    late.write_text("mine")  # while the export is under way
    with refused("already exists"):
        task.wait()
    assert late.read_text() == "mine" and not list(FOLDER.glob("late.bvh.*"))
    with refused("Use .fbx"):
        part("studio").export(rig(), FOLDER / "walk.obj").wait()
    with refused("a name of its own"):
        part("studio").export_actions(
            rig(), {"a": action(), "A": action()}, FOLDER / "x.glb"
        ).wait()
    with refused("no preset"):
        part("studio").export(rig(), FOLDER / "walk.fbx", preset="godot")


def a_video_shows_it_moving():
    action().use_frame_range, action().frame_start, action().frame_end = True, 1, 3
    ops.export_video(filepath=str(FOLDER / "take #1"))
    clip = bpy.data.movieclips.load(str(finish("export")))
    assert clip.name == "take #1.mp4" and clip.frame_duration == 3 and clip.size[0] == 960
    action().use_frame_range = False


def a_game_set_leaves_the_scene_as_it_was():
    rig().pose.bones["left_forearm"].constraints["Damped Track"].enabled = False
    part("controls").add_controls(rig())
    with refused("Train it first"):
        ops.export_game_set(filepath=str(FOLDER / "set" / "hero.bvh"))
    script = Path(__file__).parent.parent / "base_run.py"
    subprocess.run([BACKENDS[0].args[0], script, "base"], check=True)
    rig().gaitwright.run = "base"
    before = heads(rig(), [7]).tolist(), inventory(), bpy.data.actions.keys(), action()
    settings().export_preset = "unity"
    ops.export_game_set(filepath=str(FOLDER / "set" / "hero.glb"))
    clips = ("idle", "start", "walk", "turn_left", "turn_right", "back", "stop")
    assert [path.name for path in finish("export")] == [f"hero@{clip}.glb" for clip in clips]
    assert (heads(rig(), [7]).tolist(), inventory(), bpy.data.actions.keys(), action()) == before
    with refused("already exists"):
        ops.export_game_set(filepath=str(FOLDER / "set" / "hero.glb"), overwrite=True)


def a_character_goes_on_its_own_bones():
    bpy.data.batch_remove([*bpy.data.objects])
    space = Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Scale(100, 4)  # as Mixamo's arrive
    doll = dolls.doll(space=space)
    doll.matrix_world = PLACED @ space.inverted()
    dolls.put_on_hat(doll)
    face = bpy.data.objects["Trunk"]
    face.shape_key_add(name="Basis")
    smile = face.shape_key_add(name="Smile")
    for point in smile.data:
        point.co.y += 30
    for frame, smile.value in ((1, 0.0), (12, 1.0)):
        smile.keyframe_insert("value", frame=frame)
    bpy.context.view_layer.update()
    made = part("studio").make_physical(doll).wait()
    settings().export_armature = "CHARACTER"
    with refused("Put on Character"):
        write("doll.fbx", "unreal")
    part("studio").retarget(made, "walk").wait()
    part("studio").put_on_character(made).wait().frame_end = 12
    write("doll.fbx", "unreal")
    a_set_of(made, doll)
    bpy.data.batch_remove([made, *made.children])
    names = doll.pose.bones.keys()[1:]  # its own root bone now has the travel
    expect("doll.fbx", names, watch(doll, names, FRAMES[:12]), np.linalg.inv(PLACED))


def a_set_of(made, doll):
    """Its rig's own walk stands in for the bake, since nobody has trained this doll."""

    def bake(*_, **__):
        yield from ()
        return {"walk": made.animation_data.action.copy()}

    def state():
        return bpy.data.actions.keys(), [obj.animation_data.action for obj in (made, doll)]

    before, made.gaitwright.run = state(), "any"
    with mock.patch.object(part("directing"), "bake_game_set", bake):
        ops.export_game_set(filepath=str(FOLDER / "dolls.bvh"))
        (path,) = finish("export")
    assert state() == before and "JOINT Finger.L" in path.read_text()


def files_import_again():
    importers = {
        "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
        "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True),
        "bvh": lambda path: bpy.ops.import_anim.bvh(filepath=path),
        "usdz": lambda path: bpy.ops.wm.usd_import(filepath=path),
    }
    assert len(EXPECTED) >= 6
    for name, (names, (rest, places, turns, points)) in EXPECTED.items():
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 25
        importers[name.rpartition(".")[2]](str(FOLDER / name))
        (back,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE")
        roots = {"plain": set(), "doll": {"Root"}}.get(name.partition(".")[0], {"root"})
        assert set(back.data.bones.keys()) == {*names} | roots
        first = int(name.endswith(".bvh"))  # Blender starts a BVH at frame 1
        found = watch(back, names, first + np.arange(len(places)))
        metres = max(
            np.abs(found[0] - rest).max(), np.linalg.norm(found[1] - places, axis=-1).max()
        )
        degrees = np.degrees(np.linalg.norm(found[2] - turns, axis=(-2, -1)).max() / np.sqrt(2))
        print(f"{name}: {1000 * metres:.4f} mm, {degrees:.4f} degrees")
        assert metres < 1e-3 and degrees < 0.5, (name, metres, degrees)
        if not name.endswith(".bvh"):
            for end in (np.min, np.max):
                assert np.abs(end(found[3], axis=0) - end(points, axis=0)).max() < 1e-3, name


def usd_rotations_do_not_flip():
    bpy.utils.expose_bundled_modules()
    from pxr import Usd, UsdSkel

    stage = Usd.Stage.Open(str(FOLDER / "plain.usdz"))
    (take,) = (UsdSkel.Animation(each) for each in stage.Traverse() if each.IsA(UsdSkel.Animation))
    turns = np.array([np.array(take.GetRotationsAttr().Get(frame - 1.0)) for frame in FRAMES])
    assert (turns[1:] * turns[:-1]).sum(axis=-1).min() > 0.9


STAGES = [
    a_loop_gets_root_motion_and_footfalls,
    a_spinning_walk_with_a_control_bone,
    nothing_is_overwritten_unasked,
    a_video_shows_it_moving,
    a_game_set_leaves_the_scene_as_it_was,
    a_character_goes_on_its_own_bones,
    files_import_again,
    usd_rotations_do_not_flip,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
