"""The control rig, and what Train makes of a cycle that is keyed on it."""

import bpy
import numpy as np
from authoring import body_error, seen
from cycle import key_walk
from session import FOLDER, action, finish, heads, live, ops, part, refused, rig, sampled


def soles():
    bpy.context.view_layer.update()
    character = part("character").character_of(rig())
    matrices = part("character").pose_matrices(rig())
    picked = part("character").bone_indices(rig(), character.bones)
    return character.figure.soles(*character.bones.body_poses(matrices[picked]))


def controls_leave_the_stance_as_it_is():
    bpy.context.scene.render.fps = 24
    part("studio").add_rig("mascot").wait()
    with refused("no action"):
        ops.take_over()
    body = rig().pose.bones.keys()
    before = heads(rig(), [1], body)
    ops.new_cycle(frames=24)
    assert np.abs(heads(rig(), [1], body) - before).max() < 1e-4
    assert [bone.name for bone in rig().data.bones if bone.use_deform] == body
    assert len(rig().data.collections["Controls"].bones) == 7 and rig().mode == "POSE"


def feet_stay_put_and_roll_on_the_floor():
    bones, standing = rig().pose.bones, soles()
    bones["IK hips"].location = (0.0, 0.04, -0.08)
    bones["IK chest"].rotation_euler = (-0.3, 0.0, 0.2)
    assert np.abs(soles() - standing).max() < 0.002
    bones["IK hips"].location.z = -0.02
    for pitch, corners in ((0.4, [1, 2]), (-0.4, [0, 3])):
        bones["IK foot.L"].rotation_euler.x = pitch
        assert np.abs(soles() - standing)[0, corners].max() < 0.002
        assert soles()[0, :, 2].max() > 0.05


def a_cycle_of_a_few_keys_is_ready_to_train():
    key_walk(rig())
    keyed, sent = sampled(), seen()
    assert keyed.loop and np.abs(keyed.cycle_travel()[1]).max() < 0.001
    assert sent.loop and len(sent) == 50 and abs(sent.cycle_travel()[1][0] - 0.46) < 0.06
    assert np.abs(sent.joint_pos - keyed.joint_pos)[:, 10:].max() < 0.05
    assert sent.contacts.any(axis=1).all() and 0.1 < sent.contacts.all(axis=1).mean() < 0.35
    keyed.save(FOLDER / "keyed.npz")
    sent.save(FOLDER / "sent.npz")
    action().name = "by hand"
    ops.plant_feet()
    assert finish("motion").gaitwright.clean


def other_actions_play_as_they_are():
    from gaitwright.core.motion import Motion

    by_hand, keyed = bpy.data.actions["by hand"], Motion.load(FOLDER / "keyed.npz")
    ops.retarget()
    swagger = finish("motion")
    sampled().save(FOLDER / "swagger.npz")
    posed = heads(rig(), [7], ["left_foot"])
    assert body_error(seen(by_hand), Motion.load(FOLDER / "sent.npz")) < 1e-3
    rig().animation_data.action = by_hand
    assert not np.allclose(heads(rig(), [7], ["left_foot"]), posed, atol=0.01)
    assert body_error(sampled(), keyed) < 1e-4
    assert body_error(seen(swagger), Motion.load(FOLDER / "swagger.npz")) < 1e-4

    rig().animation_data.nla_tracks.new().strips.new("by hand", 1, by_hand)
    rig().animation_data.action = None
    assert body_error(seen(), Motion.load(FOLDER / "sent.npz")) < 1e-3
    rig().animation_data.action = swagger
    assert np.allclose(heads(rig(), [7], ["left_foot"]), posed, atol=1e-5)
    rig().animation_data.nla_tracks[0].mute = True


def take_over_keeps_the_motion():
    bpy.context.scene.render.fps = 50
    for name in ("mascot", "athlete"):
        obj = part("studio").add_rig(name).wait()
        original = part("studio").retarget(obj, "swagger").wait()
        before = sampled()
        ops.take_over(step=1)
        assert finish("controls") == action() != original
        assert part("controls").in_force(obj) and sampled().loop
        assert body_error(sampled(), before) < 0.001, (name, body_error(sampled(), before))
        ops.take_over(step=4)
        finish("controls")
        assert body_error(sampled(), before) < 0.02, (name, body_error(sampled(), before))


def controls_survive_reopening_and_removal():
    before = sampled()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "controls.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "controls.blend"))
    assert body_error(sampled(), before) < 1e-4
    assert part("studio").retarget(bpy.data.objects["mascot"], rig()).wait().gaitwright.clean
    ops.remove_controls()
    assert all(bone.use_deform for bone in rig().data.bones)
    with refused("has no controls"):
        ops.remove_controls()
    part("studio").add_controls(rig())
    assert body_error(sampled(), before) < 1e-4


STAGES = [
    controls_leave_the_stance_as_it_is,
    feet_stay_put_and_roll_on_the_floor,
    a_cycle_of_a_few_keys_is_ready_to_train,
    other_actions_play_as_they_are,
    take_over_keeps_the_motion,
    controls_survive_reopening_and_removal,
]

if __name__ == "__main__":
    live(STAGES)
