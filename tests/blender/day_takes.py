"""Takes: training two rigs, going on from a take, comparing, restoring, and losing nothing."""

import json
from pathlib import Path

import bpy
import numpy as np
from session import (
    ADDON,
    FOLDER,
    PORT,
    action,
    finish,
    heads,
    inventory,
    live,
    ops,
    part,
    refused,
    rig,
    settings,
    until,
)


def takes():
    return rig().gaitwright.takes


def head_keys(of):
    curves = part("playback").curves_of(of)
    return next(curve for curve in curves if '"head"' in curve.data_path).keyframe_points


def activate(obj):
    bpy.context.view_layer.objects.active = obj


def given(take):
    """The motion and the recipe that a take's run got."""
    from gaitwright.core.motion import Motion

    folder = Path(take.folder)
    return Motion.load(folder / "motions/0.npz"), json.loads((folder / "run.json").read_bytes())


def thighs(name):
    bones = bpy.data.objects[f"{name} bones"].pose.bones
    return bones["left_thigh"].rotation_quaternion.x - bones["right_thigh"].rotation_quaternion.x


def stop_once_begun():
    until(lambda: rig().gaitwright.training or not part("training").running())
    ops.stop()
    return finish("train")


def buttons_say_why_they_are_grey():
    ops.add_rig()
    finish("rig").name = "First"
    with refused("no action"):
        ops.retrain()
    ops.retarget()
    finish("motion")
    for button in (ops.continue_take, ops.retrain, ops.restore_take, ops.remove_take):
        with refused("Train it first"):
            button()
    with refused("Give -1 (safer) to 1"):
        part("studio").train(rig(), stylishness=float("nan"))


def stopping_at_once_leaves_nothing():
    actions = bpy.data.actions.keys()
    ops.train()
    ops.stop()
    assert bpy.data.actions.keys() == actions and not takes()


def the_learner_walks_in_step_with_a_ghost():
    settings().purpose, settings().stylishness = "SCREEN", 0.5
    ops.train()
    with refused("Wait for the training"):
        ops.train()
    until(lambda: "Reference" in bpy.data.objects or not part("training").running())
    swings = {}

    def watched_long_enough():
        swings[thighs("Learner")] = thighs("Reference")
        return len(swings) > 120

    until(watched_long_enough)
    assert np.corrcoef(np.array(list(swings.items()))[30:].T)[0, 1] > 0.8
    ghost, skin = bpy.data.objects["Reference"], bpy.data.objects["mascot skin"]
    assert ghost.data == skin.data
    assert all(slot.material.diffuse_color[3] < 1 for slot in ghost.material_slots)
    assert all(slot.material.diffuse_color[3] == 1 for slot in skin.material_slots)
    settings().show_learner = False
    until(lambda: "Learner" not in bpy.data.objects)


def a_second_rig_waits_its_turn():
    first = rig()
    second = part("studio").add_rig().wait()
    part("keying").play(second, first.animation_data.action)
    activate(second)
    ops.train()
    session = part("training").session_of(second)
    until(lambda: "Waiting" in session.task.status.text)
    assert len(takes()) == 1 and not second.gaitwright.run
    ops.stop(which=session.task.section)
    assert session.task.wait() is None and not takes()
    assert part("training").session_of(first)
    bpy.data.batch_remove([second, *second.children])


def a_training_that_ends_while_its_rig_is_deleted_is_not_lost():
    bpy.ops.ed.undo_push()
    bpy.data.objects.remove(rig())
    bpy.ops.ed.undo_push()
    ops.stop()
    trained = finish("train")
    bpy.ops.ed.undo()
    assert finish("train") == trained
    (take,) = takes()
    assert take.name == "Take 1: swagger" and not take.training
    assert rig().gaitwright.verdict == trained.verdict and "not for a robot" in trained.verdict
    assert (rig().gaitwright.run, rig().gaitwright.reference) == (take.run, action())
    recipe = given(take)[1]["recipe"]
    assert recipe["purpose"] == "screen" and recipe["task"]["fall_cost"] < 50


def an_edit_is_retrained_from_the_take():
    for key in head_keys(action()):
        key.co.y += 0.3
    settings().purpose, settings().stylishness = "ROBOT", 0.0
    ops.retrain()
    stop_once_begun()
    old, new = takes()
    assert new.follows == old.name and rig().gaitwright.run == new.run
    assert np.isclose(np.abs(given(new)[0].joint_pos - given(old)[0].joint_pos).max(), 0.3, 0.01)


def a_take_is_continued_on_its_own_clip():
    rig().gaitwright.take_index = 0
    assert rig().gaitwright.run == takes()[0].run
    ops.continue_take()
    stop_once_begun()
    first, _, third = takes()
    assert np.allclose(given(third)[0].joint_pos, given(first)[0].joint_pos)
    assert third.layers[0].action == first.layers[0].action


def takes_are_compared_side_by_side():
    before = inventory()
    ops.appraise_take()
    found = finish(part("takes").appraisal_section(rig().gaitwright.run))
    assert len(found.changes) + len(found.kept) >= 7 or found.changes[0].part == "Whole body"
    names = [take.name for take in takes()[:2]]
    for take in takes()[:2]:
        ops.compare_take(run=take.run)
    until(lambda: all(name in bpy.data.objects for name in (*names, "Clip")))
    poses = set()
    until(lambda: poses.add(thighs(names[1])) or len(poses) > 15)
    places = [bpy.data.objects[f"{name} bones"].location.y for name in ("Clip", *names)]
    assert (np.diff([0, *places]) > 0.5).all()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "takes.blend"))
    part("studio").compare_takes(rig(), [])
    finish("compare")
    assert inventory() == before


def takes_outlast_disabling_and_need_no_backend_to_be_compared():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "takes.blend"))
    names = takes().keys()
    until(lambda: names[0] in bpy.data.objects)
    bpy.ops.preferences.addon_disable(module=ADDON)
    assert sorted(bpy.data.objects.keys()) == ["First", "mascot skin"]
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    bpy.ops.preferences.addon_enable(module=ADDON)
    part("link").preferences().port = PORT
    part("training").resume()
    until(lambda: names[1] in bpy.data.objects)
    assert takes().keys() == names and all(take.layers[0].action for take in takes())
    assert not part("link").client().connected
    part("studio").compare_takes(rig(), [])
    finish("compare")


def a_take_restores_its_keys_and_sliders():
    edited, nod = action(), head_keys(action())[0].co.y
    attitude = edited.gaitwright.sliders.attitude
    edited.gaitwright.sliders["attitude"] = attitude + 0.5
    rig().gaitwright.take_index = 0
    ops.restore_take()
    finish("restore")
    assert action().name == "swagger (Take 1)" and action() != takes()[0].layers[0].action
    assert np.isclose(head_keys(action())[0].co.y, nod - 0.3, atol=1e-5)
    assert action().gaitwright.sliders.attitude == attitude
    assert (settings().purpose, settings().stylishness) == ("SCREEN", 0.5)
    assert edited.use_fake_user and head_keys(edited)[0].co.y == nod


def nla_layers_are_restored():
    animation, snapshots = rig().animation_data, part("snapshots")
    strip = animation.nla_tracks.new().strips.new("walk", 5, action())
    strip.repeat, strip.scale, strip.blend_in = 2.0, 1.2, 3.0
    animation.action = None
    rig().pose.bones["left_thigh"].rotation_euler.x = 0.2
    rig().keyframe_insert('pose.bones["left_thigh"].rotation_euler', index=0, frame=1)
    animation.action_blend_type = "ADD"
    frames = range(5, 70, 3)
    before, layers = heads(rig(), frames), snapshots.capture(rig())
    strip.scale, animation.action_influence = 2.0, 0.3
    assert not np.allclose(heads(rig(), frames), before, atol=1e-2)
    snapshots.restore(rig(), layers, "then")
    assert np.allclose(heads(rig(), frames), before, atol=1e-5)
    assert animation.nla_tracks[0].mute and strip.scale == 2.0
    animation.nla_tracks[1].mute = True


def the_bake_of_a_layered_take_plays_alone_and_is_not_learned():
    animation = rig().animation_data
    animation.nla_tracks[1].mute = False
    ops.retrain()
    stop_once_begun()
    layered = takes()[-1].run
    assert takes()[-1].reference is None and animation.action_blend_type == "ADD"
    part("studio").bake(rig(), 1.0).wait()
    over_strips = heads(rig(), range(5, 25, 3))
    animation.nla_tracks[1].mute = True
    assert np.allclose(heads(rig(), range(5, 25, 3)), over_strips, atol=1e-5)
    ops.retrain()
    stop_once_begun()
    old, new = takes()[-2:]
    assert old.run == layered and np.allclose(given(new)[0].joint_pos, given(old)[0].joint_pos)
    assert [each.action for each in new.layers] == [each.action for each in old.layers]
    for run in (new.run, layered):
        part("studio").remove_take(rig(), run)


def a_take_is_removed_with_its_keys():
    state, (first, second, third) = rig().gaitwright, [take.run for take in takes()]
    copy = takes()[1].layers[0].action.name
    part("studio").choose_take(rig(), third)
    part("studio").remove_take(rig(), second)
    assert state.run == third and copy not in bpy.data.actions
    ops.remove_take()
    assert state.run == first and takes()[0].layers[0].action


def the_run_of_a_released_file_is_a_take():
    state = rig().gaitwright
    run, verdict, wanted = state.run, state.verdict, given(takes()[0])[0]
    for name in ("takes", "take_index"):
        state.property_unset(name)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    (take,) = takes()
    assert (take.run, take.verdict, take.reference.name) == (run, verdict, "swagger")
    ops.restore_take()
    finish("restore")
    keyed = part("sampling").sample_motion(
        *map(part("handles").Handle, (rig(), bpy.context.scene)), None
    )
    assert np.allclose(
        part("tasks").start("test", "", keyed).wait().joint_pos, wanted.joint_pos, atol=1e-3
    )
    ops.remove_take()
    assert not rig().gaitwright.run and not rig().gaitwright.reference


STAGES = [
    buttons_say_why_they_are_grey,
    stopping_at_once_leaves_nothing,
    the_learner_walks_in_step_with_a_ghost,
    a_second_rig_waits_its_turn,
    a_training_that_ends_while_its_rig_is_deleted_is_not_lost,
    an_edit_is_retrained_from_the_take,
    a_take_is_continued_on_its_own_clip,
    takes_are_compared_side_by_side,
    takes_outlast_disabling_and_need_no_backend_to_be_compared,
    a_take_restores_its_keys_and_sliders,
    nla_layers_are_restored,
    the_bake_of_a_layered_take_plays_alone_and_is_not_learned,
    a_take_is_removed_with_its_keys,
    the_run_of_a_released_file_is_a_take,
]

if __name__ == "__main__":
    live(STAGES)
