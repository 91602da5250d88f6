"""Directing a learned gait, and baking it."""

import math
import subprocess
import warnings
from pathlib import Path

import bpy
import numpy as np
from session import BACKENDS, action, blender_stays_light, heads, live, part, refused, rig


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
        bpy.ops.gaitwright.bake()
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


def a_game_set():
    made = part("studio").bake_game_set(rig(), in_place=True).wait()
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
    a_game_set,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
