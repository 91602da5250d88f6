from dataclasses import replace

import numpy as np
import pytest
from puppets import (
    ARM,
    LEG,
    LEG_LENGTH,
    TRUNK,
    frames,
    rotation,
    skeleton,
    transformed,
    unnamed,
    walk,
    wxyz,
)
from scipy.spatial.transform import Rotation

from gaitwright.core.errors import ClipError
from gaitwright.motion.performance import read_performance
from gaitwright.motion.readers import read_clip
from gaitwright.motion.retarget import retarget


def degrees_apart(a, b):
    return np.degrees((rotation(a) * rotation(b).inv()).magnitude())


def pitch(performance, role):
    return rotation(performance.quat[role]).as_euler("xyz")[:, 1]


def assert_alike(a, b, legs=1e-3, degrees=0.1):
    assert len(a) == len(b)
    for role in a.pos:
        assert np.abs(a.pos[role] - b.pos[role]).max() < legs, role
    for role in a.quat:
        assert degrees_apart(a.quat[role], b.quat[role]).max() < degrees, role


def test_a_walk_keeps_its_speed_lean_and_nod():
    clip = walk(fps=50, speed=1.2, lean=0.3, nod=-0.2)
    performance = read_performance(clip)
    assert len(performance) == 101
    assert np.allclose(performance.pos["pelvis"][-1, :2], (2.4 / LEG_LENGTH, 0), atol=0.01)
    for role, quat in performance.quat.items():
        assert degrees_apart(quat, clip.quat[:, clip.skeleton.names.index(role)]).max() < 0.1
    lower = np.minimum(performance.pos["left_foot"][:, 2], performance.pos["right_foot"][:, 2])
    assert np.allclose(lower, performance.ankle_height.mean(), atol=2e-3)
    assert np.allclose(performance.ankle_height, 0.08 / LEG_LENGTH, atol=0.01)


@pytest.mark.parametrize("degrees", [(0, 0, 180), (-90, 0, 0), (0, 90, 0), (180, 0, 37)])
@pytest.mark.parametrize("scale", [0.01, 100])
def test_units_axes_facing_and_names_do_not_matter(degrees, scale):
    clip = walk(lean=0.2)
    copy = unnamed(transformed(clip, degrees, scale, shift=3 * scale))
    assert_alike(read_performance(clip), read_performance(copy))


@pytest.mark.parametrize("fps", [24, 29.97, 120, 240])
def test_frame_rates_agree(fps):
    clip = walk(fps=fps, seconds=round(2 * fps) / fps)
    assert_alike(read_performance(walk(fps=50)), read_performance(clip), legs=0.02, degrees=0.5)


def test_bone_axes_do_not_matter():
    clip = walk(lean=0.2, nod=0.3)
    axes = Rotation.random(len(clip.skeleton.names), random_state=1)
    quat = np.stack([wxyz(rotation(frame) * axes) for frame in clip.quat])
    copy = replace(clip, quat=quat, skeleton=replace(clip.skeleton, rest_quat=wxyz(axes)))
    assert_alike(read_performance(clip), read_performance(copy))


@pytest.mark.parametrize("rest", ["along one axis", "a frame of the take"])
def test_a_rest_pose_that_is_no_stand_keeps_lean_and_nod(rest):
    clip = walk(lean=0.25, nod=-0.2)
    bones = replace(clip.skeleton, rest_pos=clip.pos[15], rest_quat=clip.quat[15])
    quat = clip.quat
    if rest == "along one axis":
        lying = Rotation.from_euler("y", 90, degrees=True)
        bones = replace(clip.skeleton, rest_pos=np.outer(np.arange(21), (0.3, 0, 0)))
        quat = wxyz(rotation(clip.quat) * lying.inv()).reshape(quat.shape)
    copy = replace(clip, skeleton=bones, quat=quat)
    assert_alike(read_performance(clip), read_performance(copy), degrees=1)


@pytest.mark.parametrize("fps", [24, 120])
@pytest.mark.parametrize("held", [1, 40])
def test_a_leading_t_pose_goes(fps, held):
    clip = walk(fps=fps, seconds=3)
    copy = frames(clip, [0] * held + list(range(len(clip.pos))))
    copy.pos[:held], copy.quat[:held] = clip.skeleton.rest_pos, clip.skeleton.rest_quat
    performance = read_performance(copy)
    assert held / fps <= performance.start <= held / fps + 0.15 * (held > 1)
    assert performance.pos["left_hand"][0, 1] < 0.5
    if held == 1:
        assert_alike(performance, read_performance(clip))


@pytest.mark.parametrize("frame", [0, 2, -1])
def test_a_glitch_at_either_end_goes(frame):
    clip = walk()
    clip.pos[frame] += (2.0, 1.0, 0.0)
    pelvis = read_performance(clip).pos["pelvis"]
    assert len(pelvis) > 90
    assert np.abs(np.diff(pelvis, axis=0)).max() < 0.04


@pytest.mark.parametrize("on_twos", [False, True])
def test_a_hand_keyed_cycle_in_place_stays_whole_and_closed(on_twos):
    clip = walk(fps=24, seconds=1, speed=0, swing=1.8)
    performance = read_performance(frames(clip, np.arange(25) // (1 + on_twos) * (1 + on_twos)))
    assert (len(performance), performance.start) == (51, 0)
    assert all(np.allclose(pos[0], pos[-1]) for pos in performance.pos.values())
    assert np.abs(pitch(performance, "left_foot")).max() < 0.01


def test_a_still_pose_of_two_frames():
    performance = read_performance(frames(walk(speed=0, swing=0), [0, 1]))
    assert len(performance) == 2
    assert degrees_apart(performance.quat["pelvis"], np.array([1.0, 0, 0, 0])).max() < 0.1


def test_a_jump_leaves_the_floor_where_it_is():
    clip = walk(speed=0, swing=0)
    time = np.linspace(0, 2, len(clip.pos))
    clip.pos[..., 2] += np.maximum(0.6 - 4.9 * (time - 1) ** 2, 0)[:, None]
    performance = read_performance(clip)
    lift = performance.pos["left_foot"][:, 2] - performance.ankle_height[0]
    assert np.allclose([lift[0], lift.max()], [0, 0.6 / LEG_LENGTH], atol=0.01)


def test_tiptoe_is_style_but_a_slightly_raised_heel_is_the_skeleton():
    assert np.allclose(pitch(read_performance(walk(heel=0.7)), "left_foot"), 0.7, atol=0.02)
    assert np.allclose(pitch(read_performance(walk(heel=0.2)), "left_foot"), 0, atol=0.02)


def test_a_foot_that_flips_onto_its_back_is_mended():
    clip = walk(fps=120)
    foot, toe = (clip.skeleton.names.index(name) for name in ("left_foot", "left_toe"))
    along = clip.skeleton.rest_pos[toe] - clip.skeleton.rest_pos[foot]
    flip = Rotation.from_rotvec(np.pi * along / np.linalg.norm(along))
    clip.quat[50:190, foot] = wxyz(rotation(clip.quat[50:190, foot]) * flip)
    assert_alike(read_performance(walk(fps=120)), read_performance(clip), degrees=1)


def test_a_tilted_floor_is_levelled():
    clip = walk(seconds=6, speed=1.35)
    performance = read_performance(transformed(clip, (0, 1.5, 0)))
    heights = performance.pos["pelvis"][::50, 2]  # once a stride; the tilt alone gives 0.25
    assert np.ptp(heights) < 0.02


@pytest.mark.parametrize(("built", "lost"), [(15, 15), (35, 0)])
def test_a_slight_bend_in_the_rest_pose_is_no_style(built, lost):
    forearm = 0.25 * np.array([np.sin(np.radians(built)), np.cos(np.radians(built)), 0])
    clip = walk(skeleton([*LEG, *ARM[:3], ("hand", "forearm", forearm)]), fps=50, swing=0)

    def bend(shoulder, elbow, wrist):
        return np.degrees(
            np.arccos(np.dot(*(v / np.linalg.norm(v) for v in (elbow - shoulder, wrist - elbow))))
        )

    arm = ("left_upper_arm", "left_forearm", "left_hand")
    before = bend(*(clip.pos[0, clip.skeleton.names.index(role)] for role in arm))
    after = bend(*(read_performance(clip).pos[role][0] for role in arm))
    assert before - after == pytest.approx(lost, abs=0.1)


def test_legs_alone():
    performance = read_performance(walk(skeleton(LEG[:3], TRUNK[:1])))
    assert np.array_equal(performance.quat["head"], performance.quat["pelvis"])
    assert degrees_apart(performance.quat["left_foot"], np.array([1.0, 0, 0, 0])).max() < 0.5
    assert not {"left_toe", "left_hand", "head"} & set(performance.pos)


def test_half_an_arm_is_left_out():
    performance = read_performance(walk(), {"left_hand": ""})
    assert "left_upper_arm" not in performance.pos
    assert "right_upper_arm" in performance.pos


def test_unusable_clips_are_refused():
    broken = walk(seconds=10)
    broken.pos[7, 5] = np.nan
    for clip, message in (
        (frames(walk(), [0]), "no motion"),
        (replace(walk(), fps=0.0), "frame rate"),
        (replace(walk(), fps=0.01), "longer than 2 hours"),
        (broken, "'left_thigh' in frame 8"),
    ):
        with pytest.raises(ClipError, match=message):
            read_performance(clip)


def test_real_takes_stand_on_the_floor_with_no_jumps(data):
    paths = [path for path in (data / "mocap").rglob("*") if path.suffix in (".bvh", ".amc")]
    assert paths
    for clip in map(read_clip, paths):
        performance = read_performance(clip)
        assert len(performance) / 50 > len(clip.pos) / clip.fps - 0.2, clip.name
        points = np.stack(list(performance.pos.values()), axis=1)
        assert np.linalg.norm(np.diff(points[:10], axis=0), axis=-1).max() < 0.2, clip.name
        ankles = np.minimum(performance.pos["left_foot"][:, 2], performance.pos["right_foot"][:, 2])
        assert abs(np.percentile(ankles, 25) - performance.ankle_height.mean()) < 0.04, clip.name


def test_one_take_in_three_formats_gives_one_motion(data, mascot):
    names = ("cmu/16_15.bvh", "cmu/asf_amc/16_15.amc", "other/daz_cmu_16_15.bvh")
    first, *others = (retarget(read_clip(data / "mocap" / name), mascot).motion for name in names)
    for other in others:
        assert len(other) == len(first)
        assert np.degrees(np.abs(other.joint_pos - first.joint_pos).mean()) < 3
