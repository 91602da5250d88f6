"""Directing a learned gait, and baking it."""

import math
import subprocess
import warnings
from pathlib import Path

import bpy
import numpy as np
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
    settings,
    until,
)


def bake(*args, **options):
    return part("studio").bake(rig(), *args, **options).wait()


def whole_frames():
    first, last = action().frame_range
    return range(round(first), round(last) + 1)


def markers(name):
    return [marker.frame for marker in action().pose_markers if marker.name == name]


def curves(made):
    return part("playback").curves_of(made)


def channels(made, frames):
    return np.array([[curve.evaluate(frame) for curve in curves(made)] for frame in frames])


def a_rig_that_walks():
    part("studio").add_rig().wait()
    with refused("Train it first"):
        ops.bake()
    script = Path(__file__).parent.parent / "base_run.py"
    subprocess.run([BACKENDS[0].args[0], script, "base"], check=True)
    rig().gaitwright.run = "base"
    rig().location, rig().rotation_euler.z = (2, -1, 0), math.pi / 2
    bpy.context.scene.render.fps = 24


def a_frame_range_from_where_it_stands():
    bake(frames=(10, 106), command=(0.4, 0, 0))
    assert tuple(action().frame_range) == (10, 106) and not action().gaitwright.bake_notes
    start, end = heads(rig(), (10, 106))[:, 0, :2]
    assert np.abs(start - (2, -1)).max() < 0.01 and np.abs(end - (2, 0.4)).max() < 0.25
    for side in ("left", "right"):
        landings = markers(f"{side}_footfall")
        assert len(landings) in (3, 4)
        foot = part("character").character_of(rig()).rig.parts[f"{side}_foot"]
        for frame in landings:
            before, down, after = heads(rig(), (frame - 4, frame + 1, frame + 5), [foot])[:, 0]
            assert np.linalg.norm(down - before) > 3 * np.linalg.norm(after - down)


def fewer_keys_within_the_tolerance():
    full, frames = bake(4.0), np.arange(1, 97)
    thin = bake(4.0, tolerance=math.radians(1))
    counts = [sum(len(curve.keyframe_points) for curve in curves(each)) for each in (full, thin)]
    assert counts[1] < counts[0] / 3
    apart = np.abs(channels(full, frames) - channels(thin, frames))
    turning = [curve.data_path.endswith("quaternion") for curve in curves(full)]
    assert math.radians(0.5) < apart.max() <= math.radians(1.001)
    assert 2 * np.linalg.norm(apart[:, turning], axis=1).max() < math.radians(1)


def loops_have_no_seam():
    for in_place, tolerance in ((False, 0.0), (True, 0.0), (True, 0.005)):
        bake(loop=True, in_place=in_place, tolerance=tolerance)
        count = len(whole_frames()) - 1
        places = heads(rig(), range(1, 2 * count + 2))
        steps = np.linalg.norm(np.diff(places, axis=0), axis=-1).max(axis=1)
        assert steps[[count - 1, count]].max() <= steps[1 : count - 1].max()
        travel = places[count:] - places[: count + 1]
        np.testing.assert_allclose(travel, np.broadcast_to(travel[0, 0], travel.shape), atol=1e-4)
        np.testing.assert_allclose(travel[0, 0], (0, 0 if in_place else 0.46, 0), atol=0.04)
        assert len(markers("left_footfall")) == len(markers("right_footfall")) == 1


def a_fall_is_told():
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        bake(3.0, shoves=[(25, (0.0, 3.0))])
    (frame,) = markers("fall")
    assert 25 < frame < 49 and f"falls at frame {frame}" in action().gaitwright.bake_notes
    assert "It falls" in str(told[0].message)


def key(owner, field, values):
    for frame, value in values.items():
        setattr(owner.gaitwright, field, value)
        owner.keyframe_insert(f"gaitwright.{field}", frame=frame)


def places():
    return heads(rig(), whole_frames())[:, 0, :2]


def a_keyed_command_and_a_shove():
    scene = bpy.context.scene
    settings().own_speed, settings().bake_length, scene.frame_end = False, "LOOP", 168
    key(scene, "forward", {1: 0.0, 24: 0.0, 30: 0.6, 84: 0.6, 90: 0.0})
    key(scene, "sideways", {1: 0.0, 200: 0.0, 201: 5.0})
    with refused("A loop needs one steady speed"):
        ops.bake()
    settings().bake_length = "RANGE"
    ops.bake()
    assert not finish("bake").gaitwright.bake_notes
    calm = places()
    assert len(calm) == 168 and np.ptp(calm[:24], axis=0).max() < 0.01
    assert 1.2 < calm[-1, 1] - calm[0, 1] < 1.7 and np.ptp(calm[-12:], axis=0).max() < 0.02

    scene.frame_set(60)
    ops.add_shove()
    scene.frame_end = 210
    ops.bake()
    assert "leftward speed goes beyond" in finish("bake").gaitwright.bake_notes
    apart = places()[:168] - calm
    assert np.abs(apart[:59]).max() < 1e-4 and apart[64, 0] < -0.02  # to the rig's left
    ops.remove_shove(index=0)
    settings().bake_length = "SECONDS"


def a_curve_with_a_stop():
    rig().gaitwright.course = "CURVE"
    with refused("Choose a curve"):
        ops.bake()
    ops.add_goal()
    path = rig().gaitwright.course_curve
    path.scale.y = -1
    bpy.context.view_layer.update()
    line = np.array([path.matrix_world @ vertex.co for vertex in path.to_mesh().vertices])[:, :2]
    line = np.linspace(line[:-1], line[1:], 20).reshape(-1, 2)
    path.data.bevel_depth = 0.3
    key(path, "pace", {96: 0.5, 110: 0.0, 200: 0.0, 210: 0.6})
    before = inventory(), len(bpy.data.curves)
    ops.bake()
    finish("bake")
    assert (inventory(), len(bpy.data.curves)) == before
    walked = places()
    assert np.linalg.norm(walked[:, None] - line, axis=-1).min(axis=1).max() < 0.1
    assert np.linalg.norm(walked[-1] - line[-1]) < 0.06
    assert np.ptp(walked[175:199], axis=0).max() < 0.02
    assert not [frame for frame in markers("left_footfall") if 175 < frame < 199]

    path.data.splines.new("POLY")
    path.data.update_tag()
    with refused("2 separate lines"):
        bake(follow=path)
    bpy.data.objects.remove(path)
    with refused("Choose a curve"):
        ops.bake()


def a_target():
    rig().gaitwright.course = "EMPTY"
    ops.add_goal()
    target = rig().gaitwright.course_target
    target.location, target.rotation_euler.z = (1, 0.5, 0), math.pi
    ops.bake()
    finish("bake")
    assert np.linalg.norm(places()[-1] - (1, 0.5)) < 0.06
    root = rig().pose.bones[0]
    turn = rig().matrix_world @ root.matrix @ root.bone.matrix_local.inverted()
    assert turn.col[0].x < -math.cos(math.radians(6))


def driving():
    studio, before, actions = part("studio"), inventory(), len(bpy.data.actions)
    with refused("Press Drive first"):
        studio.steer(1)
    ops.drive()
    session, shown = part("driving").current(), {}

    def after(seconds):
        if session.puppet.find():
            shown[session.seconds] = session.place.copy()
        return session.seconds > seconds

    until(lambda: after(0.2))
    studio.steer(1)
    until(lambda: after(1.2))
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "driving.blend"), copy=True)
    assert inventory() == before and rig().children[0].visible_get()
    studio.steer(1, turn=1)
    until(lambda: after(2.0))
    assert not rig().children[0].visible_get()
    studio.end_drive(keep=True)
    assert finish("drive") == action() and inventory() == before and rig().children[0].visible_get()
    kept = heads(rig(), 1 + 24 * np.array(list(shown)[:-4]))[:, 0]
    seen = np.array([*shown.values()][:-4]) @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]] + (2, -1, 0)
    assert np.abs(kept - seen).max() < 0.005 and kept[-1, 1] > -0.6 and markers("left_footfall")

    before = inventory()
    ops.drive()
    session = part("driving").current()
    studio.shove(0, 3)
    until(lambda: session.fallen)
    session.restart()
    until(lambda: session.seconds > 0.1)
    assert not session.fallen and np.abs(session.place[:2]).max() < 0.01
    studio.end_drive()
    assert finish("drive") is None and len(bpy.data.actions) == actions + 1
    assert inventory() == before


def a_game_set():
    settings().bake_in_place = True
    ops.bake_game_set()
    made = finish("bake")
    assert list(made) == ["idle", "start", "walk", "turn_left", "turn_right", "back", "stop"]
    assert action() == made["walk"]
    ends = {name: channels(each, each.frame_range) for name, each in made.items()}
    joins = [("idle", "start"), ("start", "walk"), ("walk", "stop"), ("stop", "idle")]
    for before, after in joins + [(name, name) for name in made if made[name].use_cyclic]:
        np.testing.assert_allclose(ends[before][1], ends[after][0], atol=1e-5)
    assert [name for name in made if not made[name].use_cyclic] == ["start", "stop"]


STAGES = [
    a_rig_that_walks,
    a_frame_range_from_where_it_stands,
    fewer_keys_within_the_tolerance,
    loops_have_no_seam,
    a_fall_is_told,
    a_keyed_command_and_a_shove,
    a_curve_with_a_stop,
    a_target,
    driving,
    a_game_set,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
