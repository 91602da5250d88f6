"""Sliders, mixes, and what Train samples."""

import bpy
import numpy as np
from authoring import body_error, seen
from session import FOLDER, action, finish, live, ops, part, refused, rig, sampled


def knobs():
    return bpy.context.window_manager.gaitwright_style


def stride():
    return sampled().cycle_travel()[1][0]


def head(motion):
    return motion.joint_pos[:, motion.joint_names.index("head_yaw")]


def drag(name, values):
    for value in values:
        setattr(knobs(), name, value)
        assert abs(getattr(knobs(), name) - value) < 1e-3
        part("tasks").pump()
    return finish("style")


def dragging_leaves_one_action():
    part("studio").add_rig("mascot").wait()
    with refused("no action"):
        ops.reset_sliders()
    ops.retarget()
    finish("motion")
    plain = sampled()
    assert body_error(seen(), plain) < 1e-6
    ops.fit_timeline()
    drag("stride", range(100, 121))
    drag("tempo", [80])
    assert bpy.data.actions.keys() == ["swagger"] and action().gaitwright.clean
    assert abs(stride() - 0.6) < 0.005 and len(sampled()) == 68
    assert bpy.context.scene.frame_preview_end == 35
    assert action().gaitwright.sliders.pace == "0.44 m/s, 88 steps a minute"
    ops.reset_sliders()
    finish("style")
    assert body_error(sampled(), plain) < 1e-6


def a_copy_restores_keys_and_sliders():
    take = drag("attitude", [150]).copy()
    take.name, take.use_fake_user, bold = "take", True, sampled()
    drag("attitude", [50])
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "sliders.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "sliders.blend"))
    part("keying").play(rig(), bpy.data.actions["take"])
    assert knobs().attitude == 150 and body_error(sampled(), bold) < 1e-6
    drag("attitude", [140, 150])
    assert body_error(sampled(), bold) < 1e-6 and len(bpy.data.actions) == 2


def hand_edits_are_kept_and_carried_on():
    edited, before = action(), sampled()
    for curve in part("playback").curves_of(edited):
        if "neck" in curve.data_path:
            for key in curve.keyframe_points:
                key.co.y += 0.5
    turned = sampled()
    assert abs(np.mean(head(turned) - head(before))) > 0.49
    drag("stride", [105])
    drag("stride", [110])
    assert action().name == "take styled" and len(bpy.data.actions) == 3
    assert knobs().attitude == 150 and np.abs(head(sampled()) - head(turned)).max() < 0.01
    assert abs(stride() / turned.cycle_travel()[1][0] - 1.1) < 0.01 and action().gaitwright.clean
    assert body_error(seen(edited), turned) < 1e-6


def clips_mix_by_weight():
    part("studio").retarget(rig(), "sneak").wait()
    count = len(bpy.data.actions)
    ops.add_to_mix(style="march")
    assert finish("style").name == "sneak + march" and action().gaitwright.clean
    lengths = []
    for weights in ((1, 0), (1, 1), (0, 1)):
        knobs().weights[:2] = weights
        assert finish("style").gaitwright.clean and sampled().loop
        lengths.append(len(sampled()))
    assert lengths[0] > lengths[1] > lengths[2]
    knobs().weights[1] = 0
    with refused("Raise a weight"):
        finish("style")
    assert knobs().weights[1] == 1

    seen().lasting(4)[:170].save(FOLDER / "long.npz")
    ops.add_to_mix(filepath=str(FOLDER / "long.npz"))
    finish("style")
    ops.add_to_mix(action="take")
    finish("style")
    ops.remove_from_mix(index=0)
    assert finish("style").name == "march + long + take" and len(bpy.data.actions) == count
    with refused("has only 3 clips"):
        part("studio").remove_from_mix(rig(), 3).wait()
    assert part("studio").mix(rig(), [("walk", 2), ("limp", 1)]).wait().name == "walk + limp"


def an_action_in_use_is_not_replaced():
    kept, before = action(), sampled()
    strip = rig().animation_data.nla_tracks.new().strips.new("kept", 1, kept)
    drag("attitude", [130])
    assert strip.action == kept != action() and body_error(seen(kept), before) < 1e-6


def layers_and_constraints_are_trained():
    animation, neck = rig().animation_data, rig().pose.bones["neck"]
    below = seen(animation.nla_tracks[0].strips[0].action)
    animation.action = None
    assert part("sampling").has_animation(rig()) and body_error(seen(), below) < 1e-4

    neck.rotation_euler.y = 0.3
    neck.keyframe_insert("rotation_euler", frame=200)
    animation.action_blend_type = "ADD"
    part("playback").curves_of(action())[1].keyframe_points[0].co.y = 0.3
    layered = seen()
    assert layered.loop and np.allclose(np.abs(head(layered) - head(below)), 0.3, atol=1e-3)
    drag("tempo", [101])
    assert abs(np.mean(head(sampled())) - np.mean(head(layered))) < 0.01

    limit = neck.constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_y, limit.min_y, limit.max_y = "LOCAL", True, -0.1, -0.1
    assert np.allclose(np.abs(head(seen())), 0.1, atol=1e-3)


STAGES = [
    dragging_leaves_one_action,
    a_copy_restores_keys_and_sliders,
    hand_edits_are_kept_and_carried_on,
    clips_mix_by_weight,
    an_action_in_use_is_not_replaced,
    layers_and_constraints_are_trained,
]

if __name__ == "__main__":
    live(STAGES)
