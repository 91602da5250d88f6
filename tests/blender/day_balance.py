"""The stability preview. After the first stage, there is no backend."""

import bpy
import numpy as np
from session import (
    BACKENDS,
    FOLDER,
    action,
    blender_stays_light,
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

FEET = ["left_foot", "right_foot"]


def now():
    return part("studio").read_balance(rig())


def posed(name):
    return rig().pose.bones[name]


def hinge(name):
    return list(posed(name).lock_rotation).index(False)


def places(names=None):
    bpy.context.view_layer.update()
    return np.array([posed(name).matrix for name in names or rig().pose.bones.keys()])


def stand():
    rig().animation_data.action = None
    for bone, basis in zip(rig().pose.bones, STANCE, strict=True):
        bone.matrix_basis = basis


def bow():
    """Lean the whole body about its ankles, on flat feet."""
    stand()
    character = part("character").stored_character(rig())
    figure, bones = character.figure, character.bones
    angles = figure.stance - 0.35 * np.char.endswith(figure.joint_names, "ankle")
    turn = np.array([np.cos(0.175), 0, np.sin(0.175), 0])
    root = -figure.soles(*figure.poses(np.zeros(3), turn, angles)).mean(axis=(0, 1))
    posed("pelvis").location, posed("pelvis").rotation_quaternion = bones.root_channels(root, turn)
    for name in FEET:
        joint = figure.chain(figure.body_names.index(name))[-1]
        posed(name).rotation_euler[hinge(name)] = angles[joint] * bones.signs[joint]


def refreshed():
    """As the window does it: a redraw asks, and timers do the rest."""
    surveys = part("surveys")
    bpy.context.view_layer.update()

    def fresh():
        surveys.refresh()
        bpy.context.view_layer.update()
        return not surveys.watch(rig(), bpy.context.scene).stale

    until(fresh)
    return surveys.watch(rig(), bpy.context.scene).survey


STANCE = []


def a_saved_walk_opens_with_no_backend():
    part("studio").add_rig().wait()
    STANCE.extend(bone.matrix_basis.copy() for bone in rig().pose.bones)
    part("studio").retarget(rig(), "swagger").wait().name = "walk"
    bpy.context.scene.frame_end = 80
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "walk.blend"))
    BACKENDS[0].kill()
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "walk.blend"))


def a_walk_is_balanced_though_it_could_not_be_held():
    before = inventory()
    assert now().verdict == "Checking balance"
    survey = refreshed()
    assert inventory() == before and len(survey.frames) > 75 and not survey.found.marks.any()
    readings = {False: [], True: []}
    for held, found in readings.items():
        settings().judge_held = held
        for frame in range(5, 45):
            bpy.context.scene.frame_set(frame)
            found.append(now())
    settings().judge_held = False
    assert all(each.moving and each.balance.holds for each in readings[False])
    assert not all(each.balance.holds for each in readings[True])
    assert refreshed() is survey, "scrubbing is no edit"


def an_unkeyed_pose_is_judged_as_held_and_stays():
    posed("head").rotation_euler[hinge("head")] += 0.3
    before = places()
    assert not now().moving and not now().pending
    refreshed()
    assert not now().moving and np.array_equal(places(), before)


def the_strip_follows_edits():
    rig().animation_data.action = action().copy()
    refreshed()
    for bone, angle, frame in (("head", 1.0, 10), ("left_shoulder_socket", -0.39, 20)):
        bpy.context.scene.frame_set(frame)
        sign = np.sign(posed(bone).rotation_euler[hinge(bone)])
        posed(bone).rotation_euler[hinge(bone)] = angle * sign
        assert not refreshed().notes(frame)
        posed(bone).keyframe_insert("rotation_euler", index=hinge(bone))
        assert refreshed().notes(frame)
    survey = refreshed()
    assert "head_pitch" in survey.notes(10)["limits"] and "limits" not in survey.notes(15)
    assert "overlap" in survey.notes(20)["clipping"] and "clipping" not in survey.notes(15)
    bpy.context.scene.frame_set(1)
    ops.jump_to_mark(lane="clipping")
    assert bpy.context.scene.frame_current == 20

    rig().animation_data.action = bpy.data.actions["walk"]
    assert not refreshed().found.marks.any()
    bpy.context.scene.render.fps = 60
    assert refreshed().found.marks[:, 0].mean() > 0.3
    bpy.context.scene.render.fps = 25


def a_moved_rig_brings_its_floor():
    rig().location, rig().rotation_euler, rig().scale = (3, 1, 2), (0, 0, 1), (2, 2, 2)
    bpy.context.scene.frame_set(12)
    assert not refreshed().found.marks.any() and now().moving
    rig().matrix_basis = np.eye(4).tolist()


def too_long_an_animation_is_refused():
    bpy.context.scene.frame_end = 1_000_000
    with refused("preview range"):
        part("studio").check_stability(rig()).wait()
    assert refreshed() is None
    bpy.context.scene.frame_end = 80


def the_overlay_is_saved_for_mujoco():
    stand()
    assert refreshed() is None and now().verdict.startswith("Stands")
    character, random = part("character").stored_character(rig()), np.random.default_rng(0)
    figure, bones = character.figure, character.bones
    poses, centres = [], []
    for _ in range(20):
        angles, turn = random.uniform(*figure.joint_range.T), random.normal(size=4)
        root, turn = random.uniform(-2, 2, 3), turn / np.linalg.norm(turn)
        pelvis = posed("pelvis")
        pelvis.location, pelvis.rotation_quaternion = bones.root_channels(root, turn)
        for joint, body in enumerate(figure.joint_bodies):
            name = bones.names[body]
            posed(name).rotation_euler[hinge(name)] = angles[joint] * bones.signs[joint]
        poses.append([*root, *turn, *angles])
        centres.append(now().balance.centre)
    np.savez(FOLDER / "centres.npz", poses=poses, centres=centres)


def fix_balance_keeps_the_feet_and_sets_no_keys():
    bow()
    posed("left_thigh").rotation_mode, posed("right_shin").rotation_mode = (
        "QUATERNION",
        "AXIS_ANGLE",
    )
    feet, tipping = places(FEET), places()
    assert now().verdict.startswith("Tips")
    bpy.ops.ed.undo_push(message="Bow")
    ops.fix_balance("EXEC_DEFAULT", True)
    assert 0.019 < now().balance.margin < 0.021 and action() is None
    np.testing.assert_allclose(places(FEET), feet, atol=5e-4)
    assert part("studio").fix_balance(rig()) == 0
    bpy.ops.ed.undo()
    np.testing.assert_allclose(places(), tipping, atol=1e-6)
    posed("left_thigh").rotation_mode = posed("right_shin").rotation_mode = "XYZ"


def fix_balance_keys_under_auto_keying():
    bpy.context.scene.frame_set(7)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    for only_available in (True, False):  # Blender's default depends on its version
        bpy.context.preferences.edit.use_keyframe_insert_available = only_available
        bow()
        ops.fix_balance()
        assert (action() is None) == only_available
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
    assert action().frame_range[0] == 7
    posed("pelvis").location.x += 1
    heads(rig(), [8, 7])
    assert now().balance.holds


def fix_balance_leaves_a_constrained_pose_alone():
    bow()
    lock = posed("pelvis").constraints.new("LIMIT_ROTATION")
    lock.use_limit_x = lock.use_limit_y = lock.use_limit_z = True
    lock.owner_space, lock.min_x, lock.max_x = "LOCAL", 0.4, 0.4
    before = places()
    with refused("constraints"):
        ops.fix_balance()
    assert np.array_equal(places(), before)
    posed("pelvis").constraints.remove(lock)


def fix_balance_moves_the_controls():
    stand()
    part("controls").add_controls(rig())
    posed("IK hips").location = (0.0, 0.15, -0.05)
    feet = places(FEET)
    assert now().verdict.startswith("Tips")
    ops.fix_balance()
    assert now().balance.margin > 0.018 and 0 < posed("IK hips").location.y < 0.14
    np.testing.assert_allclose(places(FEET)[:, :3, 3], feet[:, :3, 3], atol=1e-3)


def the_backend_was_never_needed():
    assert len(BACKENDS) == 1


STAGES = [
    a_saved_walk_opens_with_no_backend,
    a_walk_is_balanced_though_it_could_not_be_held,
    an_unkeyed_pose_is_judged_as_held_and_stays,
    the_strip_follows_edits,
    a_moved_rig_brings_its_floor,
    too_long_an_animation_is_refused,
    the_overlay_is_saved_for_mujoco,
    fix_balance_keeps_the_feet_and_sets_no_keys,
    fix_balance_keys_under_auto_keying,
    fix_balance_leaves_a_constrained_pose_alone,
    fix_balance_moves_the_controls,
    the_backend_was_never_needed,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
