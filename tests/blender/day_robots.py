"""Importing a robot, and rig folders."""

import sys
from pathlib import Path

import bpy
import numpy as np
from session import (
    FOLDER,
    blender_stays_light,
    finish,
    heads,
    inventory,
    live,
    ops,
    part,
    refused,
    rig,
    until,
)

sys.path.append(str(Path(__file__).parent.parent))
import robots


def character():
    return part("character").character_of(rig())


def a_robot_becomes_an_armature_with_its_skin():
    path = robots.save(robots.urdf(robots.humanoid(fingers=True)), FOLDER / "tin" / "tin.urdf")
    ops.import_robot(filepath=str(path))
    assert finish("rig") == rig() and rig().name == "tin"
    assert "left_finger0_joint" in rig().gaitwright.repairs
    assert not rig().gaitwright.import_problems
    figure, (skin,) = character().figure, rig().children
    standing = figure.pivots(*figure.play(figure.standing()))
    np.testing.assert_allclose(heads(rig(), [1], figure.body_names), standing, atol=1e-4)
    posed = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert abs(min(vertex.co.z for vertex in posed.vertices)) < 1e-3
    assert not skin.data.validate()
    # Its boxes are shaded flat.
    normals = np.array([each.vector for each in skin.data.corner_normals])
    assert np.abs(normals).max(axis=1).min() > 0.999


def each_joint_has_one_axis_and_its_limits():
    figure, bones = character().figure, character().bones
    for joint, body in enumerate(figure.joint_bodies):
        bone = rig().pose.bones[bones.names[body]]
        (axis,) = [
            name for name, locked in zip("xyz", bone.lock_rotation, strict=True) if not locked
        ]
        assert [name for name in "xyz" if not getattr(bone, f"lock_ik_{name}")] == [axis]
        (limit,) = bone.constraints
        assert limit.use_transform_limit and getattr(bone, f"use_ik_limit_{axis}")
        for owner, prefix in ((limit, ""), (bone, "ik_")):
            stops = [getattr(owner, f"{prefix}{end}_{axis}") for end in ("min", "max")]
            stops = sorted(np.array(stops) * bones.signs[joint])
            np.testing.assert_allclose(stops, figure.joint_range[joint], atol=1e-5)


def it_takes_a_style_and_survives_reopening():
    part("studio").retarget(rig(), "walk").wait()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "tin.blend"))
    part("character")._by_digest.clear()
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "tin.blend"))
    assert np.ptp(heads(rig(), range(1, 20), ["left_foot"])[:, 0, 2]) > 0.02
    assert character().rig.parts["left_hand"] == "left_palm"


def a_rig_goes_through_a_folder():
    first, files = rig(), character().rig.files
    ops.save_rig_folder(filepath=str(FOLDER / "saved"))
    with refused("already holds"):
        ops.save_rig_folder(filepath=str(FOLDER / "saved"))
    ops.add_rig_folder(filepath=str(FOLDER / "saved" / "rig.toml"))
    assert finish("rig") != first and character().rig.files == files


def a_body_is_replaced_in_place():
    def replace_body(obj, *body):
        steps = part("character").replace_body(part("handles").Handle(obj), *body)
        part("tasks").start("test", "Replace", steps).wait()

    old = character()
    text = old.rig.files["model.xml"].replace(b'range="0 2.4"', b'range="0 1.2"')
    text = text.replace(b'pos="0 0 0.08"', b'pos="0.05 0 0.08"')
    changed = type(old.rig).from_files(old.rig.files | {"model.xml": text})
    asking = part("link").ask(part("studio.rigs").requests.DescribeRig(changed.files), "")
    figure = part("tasks").start("test", "Describe", asking).wait().figure
    replace_body(rig(), changed, figure)
    assert character().figure.mass_centres[figure.parts["head"], 0] > 0.04
    (limit,) = rig().pose.bones["left_shin"].constraints
    assert abs(limit.max_x - limit.min_x - 1.2) < 1e-5
    with refused("other joints"):
        replace_body(part("studio").add_rig().wait(), changed, figure)


def a_bad_file_leaves_nothing_behind():
    objects = len(bpy.data.objects)
    (FOLDER / "lamp.urdf").write_text('<robot><link name="lamp"/></robot>')
    for name, words in (("lamp.urdf", "No link has a mass"), ("gone.urdf", "Cannot read")):
        ops.import_robot(filepath=str(FOLDER / name))
        with refused(words):
            finish("rig")
    assert len(bpy.data.objects) == objects


def half_a_rig_is_neither_kept_nor_saved():
    def half_built():
        """Its skin is made, and its bones are in the scene."""
        task, count = part("studio").add_rig(), len(bpy.data.armatures)
        until(lambda: len(bpy.data.armatures) > count)
        assert task.running
        return task

    before, path = inventory()[0], str(FOLDER / "half.blend")
    half_built().abandon()
    assert inventory()[0] == before

    bpy.ops.ed.undo_push(message="Before")
    task = half_built()
    bpy.ops.ed.undo_push(message="Meanwhile")
    bpy.ops.ed.undo()
    bpy.ops.ed.redo()
    assert inventory()[0] == before
    until(lambda: len(bpy.data.armatures) > len(before["armatures"]))
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    assert task.wait() == rig() and len(bpy.data.objects) == len(before["objects"]) + 2
    with bpy.data.libraries.load(path) as (saved, _):
        assert {kind: sorted(getattr(saved, kind)) for kind in before} == {
            kind: sorted(names) for kind, names in before.items()
        }


STAGES = [
    a_robot_becomes_an_armature_with_its_skin,
    each_joint_has_one_axis_and_its_limits,
    it_takes_a_style_and_survives_reopening,
    a_rig_goes_through_a_folder,
    a_body_is_replaced_in_place,
    a_bad_file_leaves_nothing_behind,
    half_a_rig_is_neither_kept_nor_saved,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
