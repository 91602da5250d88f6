"""Dressing a rig, and finding its stance."""

import shutil
import webbrowser

import bpy
import numpy as np
from mathutils import Vector
from session import (
    FOLDER,
    action,
    blender_stays_light,
    finish,
    live,
    ops,
    part,
    refused,
    rig,
    sampled,
)


def body():
    return part("character").character_of(rig())


def costume():
    return part("studio").costume_of(rig())


def centre():
    bpy.context.view_layer.update()
    figure, bones, character = body().figure, body().bones, part("character")
    matrices = character.pose_matrices(rig())[character.bone_indices(rig(), bones)]
    return figure.centre_of_mass(*bones.body_poses(matrices))


def ball(name, location, scale):
    bpy.ops.mesh.primitive_uv_sphere_add(location=rig().matrix_world @ Vector(location))
    obj = bpy.context.object
    obj.name, obj.scale = name, scale
    bpy.context.view_layer.update()
    return obj


def a_shell_weighs_where_it_is_seen():
    part("studio").add_rig().wait()
    BARE.update(body().rig.files)
    rig().location, rig().rotation_euler.z = (1, 2, 0), 0.7
    rig().pose.bones["head"].rotation_euler.x = 0.4
    before, hat = centre(), ball("hat", (0.1, 0.05, 1.3), (0.1, -0.1, 0.1))
    placed = np.array(hat.matrix_world)
    ops.attach_shell(mesh="hat", bone="head", mass=5)
    assert finish("costume") == []
    np.testing.assert_allclose(
        centre(), (25 * before + 5 * np.array([0.1, 0.05, 1.3])) / 30, atol=1e-4
    )
    np.testing.assert_allclose(hat.matrix_world, placed, atol=1e-5)

    rig().pose.bones["head"].rotation_euler.x = 0
    bpy.context.view_layer.update()
    assert np.linalg.norm(np.array(hat.matrix_world) - placed) > 0.1
    assert not part("shell_objects").has_changed(hat)


def a_moved_shell_is_read_again_and_a_copy_is_a_new_one():
    hat = bpy.data.objects["hat"]
    hat.name = "cap"
    hat.location.z += 0.1
    assert part("shell_objects").has_changed(hat)
    before = centre()
    part("studio").attach_shell(rig(), hat, "head", 5).wait()
    assert list(costume().shells) == ["hat"] and centre()[2] > before[2] + 0.01
    assert not part("shell_objects").has_changed(hat)

    copy = hat.copy()
    bpy.context.collection.objects.link(copy)
    part("studio").attach_shell(rig(), copy, "head", 1, solid=False).wait()
    assert list(costume().shells) == ["cap.001", "hat"]
    bpy.data.objects.remove(copy)
    ops.take_off(kind="shells", item="cap.001")
    finish("costume")
    assert list(costume().shells) == ["hat"]


def bones_change_and_retargeting_sees_it():
    ops.change_bone(bone="left_hip_socket", limits=(-0.3, 0.5), strength=30)
    finish("costume")
    ops.change_bone(bone="left_shin", limits=(0, 0.9))
    finish("costume")
    ops.change_bone(mass=8, bone="head")
    finish("costume")
    assert costume().ranges["right_hip_roll"] == (-0.5, 0.3)
    assert costume().strengths == {"left_hip_roll": 30, "right_hip_roll": 30}
    assert costume().masses == {"head": 8} and round(body().figure.masses.sum(), 3) == 34
    part("studio").retarget(rig(), "walk").wait()
    assert 0.7 < sampled().joint_pos[:, body().figure.joint_names.index("right_knee")].max() < 0.901
    bpy.data.actions.remove(action())


def what_cannot_be_worn_changes_nothing():
    studio, before = part("studio"), body()
    far = ball("far", (40, 0, 0), (1, 1, 1))
    with refused("reaches more than"):
        studio.attach_shell(rig(), far, "head", 1).wait()
    with refused("a shell is rigid"):
        ops.attach_shell(mesh="mascot skin", bone="head")
    with refused("from a mesh object"):
        ops.attach_shell(mesh="", bone="head")
    with refused("no physical bone 'tail'"):
        ops.change_bone(bone="tail", mass=1)
    with refused("no joint of its own"):
        studio.change_bone(rig(), "pelvis", strength=1)
    with refused("not been analysed"):
        studio.use_stance(rig())
    assert body() is before and far.parent is None


def a_run_belongs_to_the_body_that_it_was_trained_on():
    from gaitwright.core.home import runs_root

    folder, stale = runs_root() / "client" / "run", part("wardrobe").run_is_of_another_body
    assert not stale(rig())
    body().rig.save(folder / "rig")
    rig().gaitwright.folder, trained = str(folder), costume()
    assert not stale(rig())
    part("studio").change_bone(rig(), "head", mass=7).wait()
    assert stale(rig())
    part("studio").dress(rig(), trained).wait()
    assert not stale(rig())
    shutil.rmtree(folder)


def it_comes_off_after_saving_and_opening():
    path = str(FOLDER / "dressed.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    part("character")._by_digest.clear()
    bpy.ops.wm.open_mainfile(filepath=path)
    cap = bpy.data.objects["cap"]
    placed = np.array(cap.matrix_world)
    assert costume().masses == {"head": 8} and not part("shell_objects").has_changed(cap)
    ops.take_off()
    finish("costume")
    bpy.context.view_layer.update()
    assert body().rig.files == BARE and not costume() and cap.parent is None
    np.testing.assert_allclose(cap.matrix_world, placed, atol=1e-5)


def a_better_stance_is_found_and_used():
    studio = part("studio")
    part("wardrobe")._stand(rig())
    studio.attach_shell(rig(), ball("pack", (-0.25, 0, 0.8), (0.1,) * 3), "pelvis", 8).wait()
    ring = ball("ring", (0, 0, 0.59), (0.2, 0.24, 0.07))
    assert (
        "pelvis and left_forearm overlap" in studio.attach_shell(rig(), ring, "pelvis", 1).wait()[0]
    )
    ops.analyse_stance()
    analysis, before = finish("stance").analysis, centre()
    assert analysis.choice and not analysis.own.drop.passed

    opened = []
    webbrowser.open = lambda address: opened.append(address) or True
    ops.open_stance_page()
    page = studio.open_stance_page(rig())
    assert opened == [page.as_uri()] * 2 and "<svg" in page.read_text("utf-8")

    ops.use_stance()
    assert finish("costume") == []
    assert body().rig.stance == analysis.chosen.angles
    standing = body().figure.centre_of_mass(*body().figure.play(body().figure.standing()))[0]
    np.testing.assert_allclose(centre(), standing, atol=1e-4)
    assert np.linalg.norm(standing - before) > 0.002
    assert studio.analyse_stance(rig()).wait().analysis.choice == 0


BARE = {}
STAGES = [
    a_shell_weighs_where_it_is_seen,
    a_moved_shell_is_read_again_and_a_copy_is_a_new_one,
    bones_change_and_retargeting_sees_it,
    what_cannot_be_worn_changes_nothing,
    a_run_belongs_to_the_body_that_it_was_trained_on,
    it_comes_off_after_saving_and_opening,
    a_better_stance_is_found_and_used,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
