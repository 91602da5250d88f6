"""From an empty file to an exported gait."""

import shutil
import socket
import threading
from pathlib import Path
from unittest import mock

import bpy
import numpy as np
from ports import free_port
from session import (
    ADDON,
    DATA,
    FOLDER,
    PORT,
    action,
    blender_stays_light,
    degrees_apart,
    finish,
    heads,
    inventory,
    live,
    ops,
    part,
    refused,
    retarget_file,
    rig,
    sampled,
    settings,
    until,
)


def buttons_say_why_they_are_grey():
    for button, reason in [(ops.retarget, "no rig"), (ops.train, "no rig"), (ops.bake, "no rig")]:
        with refused(reason):
            button()


def add_rig():
    ops.add_rig()
    (skin,) = finish("rig").children
    assert len({tuple(material.diffuse_color) for material in skin.data.materials}) > 2
    bpy.context.view_layer.update()
    posed = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert abs(min(vertex.co.z for vertex in posed.data.vertices)) < 0.002
    with refused("no action"):
        ops.train()
    with refused("Train it first"):
        ops.open_report()


def retarget_style():
    rig().keyframe_insert("location", frame=1)
    own = action()
    ops.retarget()
    assert finish("motion") == action() != own and own.use_fake_user
    assert action().name == "swagger" and action().gaitwright.clean
    sampled().save(FOLDER / "reference.npz")
    first, last = action().frame_range
    one, two, three = heads(rig(), first + 3 + np.arange(3) * (last - first))
    assert np.allclose(three - two, two - one, atol=1e-3) and (two - one)[0, 0] > 0.2


def rotation_modes_are_kept():
    before, bones = sampled(), rig().pose.bones
    usual = {bone.name: bone.rotation_mode for bone in bones}
    for root in ("ZXY", "AXIS_ANGLE"):
        modes = {"pelvis": root, "left_shin": "QUATERNION", "head": "AXIS_ANGLE", "neck": "YZX"}
        for name, mode in modes.items():
            bones[name].rotation_mode = mode
        part("studio").retarget(rig(), "swagger").wait()
        assert {name: bones[name].rotation_mode for name in modes} == modes
        after = sampled()
        assert np.allclose(after.joint_pos, before.joint_pos, atol=1e-3)
        assert np.allclose(after.root_quat, before.root_quat, atol=1e-3)
    for name, mode in usual.items():
        bones[name].rotation_mode = mode
    part("keying").play(rig(), bpy.data.actions["swagger"])


def train_and_watch():
    before, training = inventory(), part("training")
    settings().minutes = 3
    ops.train()
    until(lambda: not part("tasks").running("train") or "Learner" in bpy.data.objects)
    poses = set()

    def moves():
        bpy.context.view_layer.update()
        skin = bpy.data.objects["Learner"].evaluated_get(bpy.context.evaluated_depsgraph_get())
        poses.add(tuple(skin.data.vertices[0].co))
        return len(poses) > 60

    until(moves)
    assert 0 < training.watched.job.progress.seconds_left < 180
    assert action().name == "swagger" and threading.active_count() == 1
    with refused("Wait for the training"):
        ops.bake()
    rig().name = "Renamed"
    until(lambda: rig().gaitwright.training)
    assert inventory() != before


def training_survives_undo_reopening_and_disabling():
    run = rig().gaitwright.run

    def watching():
        until(lambda: "Learner" in bpy.data.objects or not part("tasks").running("train"))
        assert part("training").watched.job.id == run

    bpy.ops.ed.undo_push()
    bpy.data.objects.remove(rig())
    bpy.ops.ed.undo_push()
    until(lambda: "Learner" not in bpy.data.objects)
    bpy.ops.ed.undo()
    watching()

    saved = str(FOLDER / "training.blend")
    bpy.ops.wm.save_as_mainfile(filepath=saved)
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "copy.blend"), copy=True)
    with bpy.data.libraries.load(str(FOLDER / "copy.blend")) as (contents, _):
        assert sorted(contents.objects) == ["Renamed", "mascot skin"]
    bpy.ops.wm.open_mainfile(filepath=saved)
    watching()

    bpy.ops.preferences.addon_disable(module=ADDON)
    assert "Learner" not in bpy.data.objects
    bpy.ops.preferences.addon_enable(module=ADDON)
    part("link").preferences().port = PORT
    ops.find_runs()
    assert finish("runs") == [run]
    ops.attach(run=run)
    watching()

    ops.stop()
    trained = finish("train")
    assert trained.interrupted and rig().gaitwright.verdict == trained.verdict
    assert sorted(bpy.data.objects.keys()) == ["Renamed", "mascot skin"]


def open_report():
    stored = Path(rig().gaitwright.folder) / "report.html"
    with mock.patch("webbrowser.open", return_value=True) as browser:
        ops.open_report()
        page = finish("report")
        assert page.read_bytes() == stored.read_bytes()
        browser.assert_called_once_with(page.as_uri())

        browser.return_value = False
        with refused(f"Open {page}"):
            part("studio").open_report(rig()).wait()
        stored.unlink()
        with refused("has no report"):
            part("studio").open_report(rig()).wait()
        assert browser.call_count == 2


def bake():
    settings().own_speed, settings().forward, settings().seconds = False, 0.3, 2.0
    ops.bake()
    assert finish("bake").name == "swagger learned"
    assert tuple(action().frame_range) == (1, 50)
    assert part("training").reference_of(rig()).name == "swagger"
    bones, moves = rig().pose.bones, []
    for frame in range(1, 51):
        bpy.context.scene.frame_set(frame)
        moves.append([(bone.matrix @ bone.bone.matrix_local.inverted()).to_3x3() for bone in bones])
    np.savez(
        FOLDER / "baked.npz",
        names=bones.keys(),
        heads=heads(rig(), range(1, 51)),
        turns=np.array(moves),
        run=rig().gaitwright.folder,
    )
    settings().forward = 9.0
    ops.bake()
    with refused("has not learned the command"):
        finish("bake")


def export_and_import_again():
    # A barely trained policy falls, so the walk that later stages need is the reference's.
    from gaitwright.core.motion import Motion

    walk = Motion.load(FOLDER / "reference.npz").lasting(5)
    walk[np.arange(len(walk) - 9)].save(FOLDER / "walk.npz")
    importers = {
        "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=1),
        "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
        "bvh": lambda path: bpy.ops.import_anim.bvh(filepath=path, frame_start=0),
    }
    before = inventory()
    for name in ("baked", "walk"):
        for suffix in importers:
            ops.export(filepath=str(FOLDER / f"{name}.{suffix}"))
            finish("export")
        if name == "baked":
            retarget_file(FOLDER / "walk.npz")
    assert inventory() == before
    ops.export(filepath=str(FOLDER / "walk.fbx"))
    with refused("already exists"):
        finish("export")

    baked = np.load(FOLDER / "baked.npz")
    bpy.ops.wm.save_mainfile()
    for suffix, importer in importers.items():
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 25
        importer(str(FOLDER / f"baked.{suffix}"))
        (back,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE")
        (take,) = bpy.data.actions
        first, last = take.frame_range
        assert round(last - first) == 49, (suffix, first, last)
        found = heads(back, first + np.arange(50), baked["names"].tolist())
        assert np.abs(found - baked["heads"]).max() < 1e-3, suffix
        assert suffix == "bvh" or back.children[0].data.materials
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "training.blend"))


def retarget_files():
    original = sampled()
    for suffix in ("fbx", "glb", "bvh"):
        retarget_file(FOLDER / f"walk.{suffix}")
        assert degrees_apart(sampled(), original) < 5, suffix


def retarget_an_action_as_evaluated():
    from_file, target = sampled(), rig()
    bpy.ops.import_anim.bvh(filepath=str(FOLDER / "walk.bvh"))
    performer = bpy.context.object
    take = performer.animation_data.action
    # The source has no keys: it follows a hidden armature that plays an NLA strip.
    puppet = performer.copy()
    puppet.animation_data_clear()
    bpy.context.collection.objects.link(puppet)
    for bone in puppet.pose.bones:
        copy = bone.constraints.new("COPY_TRANSFORMS")
        copy.target, copy.subtarget = performer, bone.name
    performer.animation_data.nla_tracks.new().strips.new("take", 1, take)
    performer.animation_data.action = None
    performer.scale, performer.rotation_euler.z = (0.01, 0.01, 0.01), 3.0
    performer.hide_viewport = True
    bpy.context.scene.frame_end = round(take.frame_range[1])

    settings().source = "ACTION"
    for armature, chosen in ((puppet, None), (performer, None), (performer, take)):
        settings().armature, settings().action = armature, chosen
        before = inventory()
        ops.retarget()
        assert finish("motion") == target.animation_data.action
        assert inventory() == before and performer.animation_data.action is None
        assert degrees_apart(sampled(), from_file) < 1


def bone_map():
    ops.match_bones()
    finish("motion")
    parts, whole = settings().bone_map, sampled()
    assert parts["left_shin"].bone == "left_shin" and parts["left_shin"].confidence > 0.8
    parts["left_shin"].bone = "right_shin"
    ops.retarget()
    with refused("is both"):
        finish("motion")
    parts["left_shin"].bone, parts["head"].bone = "left_shin", ""
    ops.save_bone_map(filepath=str(FOLDER / "map.json"))
    with refused("already exists"):
        ops.save_bone_map(filepath=str(FOLDER / "map.json"))
    parts.clear()
    ops.load_bone_map(filepath=str(FOLDER / "map.json"))
    finish("motion")
    ops.retarget()
    finish("motion")
    assert parts["head"].bone == "" and parts["head"].matched
    assert not np.allclose(sampled().joint_pos[:, -2:], whole.joint_pos[:, -2:], atol=0.01)


def clip_tools():
    whole, kept = sampled(), action()
    ops.trim(first=11, last=111)
    finish("motion")
    assert np.allclose(sampled().joint_pos, whole.joint_pos[20:221], atol=1e-3)
    ops.mirror()
    finish("motion")
    knees = [whole.joint_names.index(f"{side}_knee") for side in ("left", "right")]
    assert np.allclose(
        sampled().joint_pos[:, knees], whole.joint_pos[20:221, knees[::-1]], atol=1e-3
    )
    ops.retime(speed=1.25)
    finish("motion")
    assert abs(len(sampled()) - 161) <= 1
    ops.best_cycle()
    finish("motion")
    assert sampled().loop and kept.name in bpy.data.actions


def problem_frames_jump_the_timeline():
    part("studio").retarget(rig(), FOLDER / "walk.npz").wait()
    assert action().gaitwright.clean
    bpy.context.scene.frame_set(40)
    rig().pose.bones["pelvis"].location.y -= 0.05
    rig().keyframe_insert('pose.bones["pelvis"].location', frame=40)
    ops.check()
    review = finish("motion").gaitwright
    assert not review.clean
    bpy.context.scene.frame_set(1)
    review.problem_index = next(i for i, row in enumerate(review.problems) if "sinks" in row.name)
    assert bpy.context.scene.frame_current == 40
    ops.fit_timeline()
    assert bpy.context.scene.frame_preview_end >= action().frame_range[1]


def a_cycle_keyed_in_place_gets_its_travel():
    part("keying").play(rig(), bpy.data.actions.new("by hand"))
    poses = [(-0.45, 0.3), (-0.15, 0.35), (0.2, 0.3), (-0.4, 1.0)]
    for key in range(5):
        for side, lag in (("left", 0), ("right", 2)):
            hip, knee = poses[(key + lag) % 4]
            for name, angle in (("thigh", hip), ("shin", knee), ("foot", -0.8 * (hip + knee))):
                bone = rig().pose.bones[f"{side}_{name}"]
                bone.rotation_euler.x = angle
                bone.keyframe_insert("rotation_euler", frame=1 + 6 * key)
    assert sampled().loop and np.abs(sampled().cycle_travel()[1]).max() < 0.01
    assert part("studio").retarget(rig(), rig()).wait().gaitwright.clean
    assert sampled().loop and sampled().cycle_travel()[1][0] > 0.3


def cancelling_or_deleting_leaves_nothing():
    before, actions, tasks = inventory(), bpy.data.actions.keys(), part("tasks")
    settings().source = "ACTION"
    tasks.SLICE_SECONDS = 0
    for moment in ("Reading the animation", "Retargeting", "Setting keys"):
        ops.retarget()
        until(lambda: tasks.latest["motion"].status.text == moment)  # noqa: B023
        tasks.pump()
        ops.stop(which="motion")
        assert inventory() == before and bpy.data.actions.keys() == actions
    twin = rig().copy()
    task = part("studio").retarget(twin, "walk")
    tasks.pump()
    bpy.data.objects.remove(twin)
    with refused("was deleted"):
        task.wait()
    assert inventory() == before and bpy.data.actions.keys() == actions


def real_files():
    if DATA is None:
        return "needs the real mocap in ../shared/data"
    settings().ease = True
    for name in ("cmu/07_01.bvh", "cmu/asf_amc/16_15.amc", "other/CesiumMan.glb"):
        assert retarget_file(DATA / "mocap" / name).gaitwright.lines
        assert sampled().lasting(2).root_pos[-1, 0] > 0.5, name
        settings().ease = False
    assert retarget_file(DATA / "mocap/other/vrm_test.vrma").gaitwright.lines
    with refused("no animation"):
        retarget_file(DATA / "mocap/other/unreal_names_rig.glb")


def broken_files():
    for suffix in ("bvh", "fbx", "glb", "npz"):
        whole = (FOLDER / f"walk.{suffix}").read_bytes()
        (FOLDER / f"cut.{suffix}").write_bytes(whole[: len(whole) // 2])
        with refused(f"cut.{suffix}"):
            retarget_file(FOLDER / f"cut.{suffix}")
    with refused("There is no file"):
        retarget_file(FOLDER / "absent.bvh")
    with refused("not a motion capture file"):
        retarget_file(shutil.copy(FOLDER / "map.json", FOLDER / "notes.txt"))
    rig().data.bones["head"].name = "skull"
    with refused("was renamed"):
        part("studio").retarget(rig(), "walk").wait()
    rig().data.bones["skull"].name = "head"


def backend_faults():
    link, studio = part("link"), part("studio")
    link.preferences().port = free = free_port()
    studio.list_runs().wait()
    task = studio.train(rig(), minutes=3)
    until(lambda: part("training").watched or not task.running)
    link.client().process.kill()
    with refused("stopped unexpectedly"):
        task.wait()
    studio.retarget(rig(), "walk").wait()
    link.client().process.kill()
    link.client().process.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        link.preferences().port = listener.getsockname()[1]
        task = studio.list_runs()
        part("tasks").pump()
        listener.accept()[0].close()
        with refused("is taken"):
            task.wait()
    link.preferences().port, link.preferences().command = free, str(FOLDER / "absent")
    with refused("no program at"):
        studio.list_runs().wait()


STAGES = [
    buttons_say_why_they_are_grey,
    add_rig,
    retarget_style,
    rotation_modes_are_kept,
    train_and_watch,
    training_survives_undo_reopening_and_disabling,
    open_report,
    bake,
    export_and_import_again,
    retarget_files,
    retarget_an_action_as_evaluated,
    bone_map,
    clip_tools,
    problem_frames_jump_the_timeline,
    a_cycle_keyed_in_place_gets_its_travel,
    cancelling_or_deleting_leaves_nothing,
    real_files,
    broken_files,
    backend_faults,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
