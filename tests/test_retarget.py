from dataclasses import replace

import mujoco
import numpy as np
import performers
import pytest

from gaitwright.core import footwork, quaternions
from gaitwright.core.motion import FPS
from gaitwright.motion.anatomy import Anatomy
from gaitwright.motion.cycles import best_cycle
from gaitwright.motion.kinematics import Kinematics
from gaitwright.motion.quality import inspect
from gaitwright.motion.readers import read_clip
from gaitwright.motion.retarget import retarget
from gaitwright.rigging.model import rig_figure, rig_model, shells

HUMAN_LEG = performers.THIGH + performers.SHIN


@pytest.fixture(scope="module")
def walked(mascot):
    return retarget(performers.walk(), mascot)


def soles_of(motion, figure):
    return figure.soles(*figure.play(motion))


def speed_of(motion):
    return np.linalg.norm((motion.root_pos[-1] - motion.root_pos[0])[:2]) * FPS / (len(motion) - 1)


def foot_gap(motion, rig):
    """Measured by MuJoCo's own distance query, which the retargeter does not use."""
    model = rig_model(rig)
    data = mujoco.MjData(model)
    left, right = (shells(model, foot + 1)[0] for foot in rig_figure(rig).feet)
    gaps = []
    for data.qpos in np.column_stack([motion.root_pos, motion.root_quat, motion.joint_pos]):
        mujoco.mj_kinematics(model, data)
        gaps.append(mujoco.mj_geomDistance(model, data, left, right, 1.0, None))
    return min(gaps)


def test_pinocchio_markers_and_jacobians_agree_with_the_figure():
    anatomy = Anatomy(rig_figure(performers.tall_rig()))
    kinematics, random = Kinematics(anatomy), np.random.default_rng(0)
    pose = random.normal(size=7 + len(anatomy.figure.stance))
    pose[3:7] = quaternions.normalise(pose[3:7])
    kinematics.update(pose)
    expected = anatomy.measure(*anatomy.figure.poses(pose[:3], pose[3:7], pose[7:]))
    assert np.allclose(anatomy.mix @ kinematics.markers, expected)
    step = 1e-6 * random.normal(size=len(pose) - 1)
    predicted = kinematics.markers + kinematics.jacobians @ step
    kinematics.update(kinematics.moved(step))
    assert np.allclose(kinematics.markers, predicted, rtol=0, atol=1e-10)


def test_a_walk_is_clean_and_keeps_its_timing_and_scaled_speed(walked, figure):
    motion = walked.motion
    assert walked.report.clean, walked.report.lines()
    assert len(motion) == 230 and not motion.loop
    assert np.allclose(walked.source_seconds, np.arange(230) / FPS)
    scale = Anatomy(figure).leg / HUMAN_LEG
    assert speed_of(motion) == pytest.approx(scale / 1.2, rel=0.05)
    phase = (np.arange(230)[:, None] / 60 + [0, 0.5]) % 1
    assert (motion.contacts == (phase < 0.6)).mean() > 0.9
    assert motion.contacts.any(axis=1).all()


def test_planted_feet_are_flat_then_roll_and_swinging_feet_clear_the_floor(mascot, figure):
    motion = retarget(performers.walk(lift=(0.035, 0.035)), mascot).motion
    soles = soles_of(motion, figure)
    heights = footwork.foot_heights(soles)
    assert np.abs(heights[motion.contacts]).max() < 5e-4
    heel = soles[:, 0, 1:3, 2].min(axis=1)
    assert heel[65:80].max() < 1e-3 and heel[95] > 0.03 and motion.contacts[95, 0]
    for foot in range(2):
        for start, end in footwork.spans(~motion.contacts[:, foot])[:-1]:
            assert heights[(start + end) // 2, foot] > 0.019


def test_feet_that_cross_get_a_wider_track_and_no_jerk(walked, mascot):
    result = retarget(performers.walk(track=-0.04), mascot)
    assert result.report.clean
    assert foot_gap(result.motion, mascot) > 0.0195
    jerks = [np.abs(np.diff(each.motion.joint_pos, 2, axis=0)).max() for each in (result, walked)]
    assert jerks[0] < 1.5 * jerks[1]


def test_sway_twist_bounce_and_nod_reach_a_rig_with_no_spine(walked, figure):
    motion, wave = walked.motion[30:210], 2 * np.pi * np.arange(30, 210) / 60

    def amplitude(values, shape):
        return 2 * np.mean(values * shape)

    roll, _, yaw = quaternions.to_euler(motion.root_quat).T
    nod = quaternions.to_euler(figure.play(motion)[1][:, figure.parts["head"]])[:, 1]
    assert amplitude(roll, np.sin(wave)) > 0.5 * 0.08
    assert amplitude(yaw, np.cos(wave)) == pytest.approx(0.15, rel=0.2)
    assert amplitude(nod, np.sin(2 * wave)) == pytest.approx(0.15, rel=0.2)
    assert amplitude(motion.root_pos[:, 2], -np.cos(2 * wave - 0.6)) > 0.7 * 0.015 * 0.58


def test_a_rig_with_a_waist_and_ankle_roll_and_no_arms():
    rig = performers.tall_rig()
    figure, result = rig_figure(rig), retarget(performers.walk(), rig)
    assert result.report.clean, result.report.lines()
    waist = result.motion.joint_pos[:, figure.joint_names.index("pelvis")]
    assert np.ptp(waist) == pytest.approx(0.3, rel=0.2)
    assert soles_of(result.motion, figure)[65:80, 0, :, 2].max() < 2e-3
    assert inspect(best_cycle(result.motion, figure), rig).clean


def test_slow_joints_are_never_outrun(mascot):
    slow = replace(mascot, speed_limits=dict.fromkeys(mascot.speed_limits, 2.5))
    motion = retarget(performers.walk(), slow).motion
    fastest = np.abs(np.diff(motion.joint_pos, axis=0)).max() * FPS
    assert 2.4 < fastest <= 2.5
    assert footwork.sinking(soles_of(motion, rig_figure(slow))) < 0.002


def test_arms_through_the_body_stop_at_its_shell(mascot):
    clip = performers.walk()
    names, pos = clip.skeleton.names, clip.pos.copy()
    reach = np.minimum(np.arange(len(pos)) / 60, 1)[:, None]
    for side in ("Left", "Right"):
        hand = names.index(f"{side}Hand")
        pos[:, hand] += reach * (pos[:, names.index("Spine")] - pos[:, hand])
    report = retarget(replace(clip, pos=pos), mascot).report
    assert report.figures["shell_overlap"].value < 0.5
    assert report.clean, report.lines()


def test_a_dragged_foot_stays_down_and_is_marked(mascot, figure):
    result = retarget(performers.walk(lift=(0.08, 0.0)), mascot)
    assert result.report.clean, result.report.lines()
    assert {drag.text for drag in result.report.drags} == {"The right foot drags"}
    assert footwork.foot_heights(soles_of(result.motion, figure))[:180, 1].max() < 0.003
    assert inspect(best_cycle(result.motion, figure), mascot).drags


def test_a_jump_falls_at_one_g_at_the_rigs_size(mascot, figure):
    result = retarget(performers.jump(flight=0.44), mascot)
    motion = result.motion
    assert result.report.clean, result.report.lines()
    ((start, end),) = footwork.spans(~motion.contacts.any(axis=1))
    height = figure.centre_of_mass(*figure.play(motion))[start:end, 2]
    fall = -2 * np.polyfit(np.arange(end - start) / FPS, height, 2)[0]
    assert fall == pytest.approx(9.81, rel=0.05)
    shrunk = np.sqrt(Anatomy(figure).leg / HUMAN_LEG)
    assert (end - start) / FPS == pytest.approx(0.44 * shrunk, abs=0.05)


def test_a_walk_in_place_travels_as_its_feet_push(walked, mascot):
    result = retarget(performers.in_place(performers.walk()), mascot)
    assert result.report.clean
    assert speed_of(result.motion) == pytest.approx(speed_of(walked.motion), rel=0.05)


@pytest.mark.parametrize("frames", [24, 25], ids=["open", "last frame repeats the first"])
@pytest.mark.parametrize("travels", [False, True])
def test_a_keyed_cycle_of_one_stride_becomes_a_loop(mascot, figure, frames, travels):
    clip = performers.walk(frames, fps=24, period=1.0)
    result = retarget(clip if travels else performers.in_place(clip, 1.0), mascot)
    loop = result.motion
    assert loop.loop and len(loop) == 50
    assert result.report.clean, result.report.lines()
    turn, offset = loop.cycle_travel()
    assert abs(turn) < 0.005
    assert offset == pytest.approx([Anatomy(figure).leg / HUMAN_LEG, 0, 0], abs=0.03)
    assert best_cycle(loop, figure) is loop


def test_a_crude_cycle_of_four_keys_walks(mascot):
    result = retarget(performers.four_keys(), mascot)
    loop = result.motion
    assert loop.loop and len(loop) == 50 and loop.cycle_travel()[1][0] > 0.7
    assert result.report.clean and not result.report.drags
    assert loop.contacts.any(axis=1).all() and loop.contacts.all(axis=1).any()


@pytest.mark.parametrize("frames", [2, 3, 7])
def test_the_shortest_clips_work(mascot, frames):
    result = retarget(performers.walk(frames), mascot)
    assert len(result.motion) == frames and result.report.figures["sinking"].ok


def test_ease_brings_the_torque_down(walked, mascot):
    eased = retarget(performers.walk(), mascot, ease=True)
    assert walked.report.figures["torque"].value > 15
    assert eased.report.figures["torque"].value < 3
    assert eased.report.clean, eased.report.lines()
    assert eased.source_seconds[-1] == pytest.approx(walked.source_seconds[-1], abs=0.2)


def test_progress_rises_to_one_and_raising_cancels(mascot):
    shares = []
    retarget(performers.walk(490), mascot, on_progress=shares.append)
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] == 1
    assert np.diff(shares).max() < 0.25

    def cancel(share):
        if share > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        retarget(performers.walk(490), mascot, on_progress=cancel)


@pytest.mark.slow
def test_every_real_clip_is_clean(data, mascot):
    paths = [
        path for path in sorted((data / "mocap").rglob("*")) if path.suffix in (".bvh", ".amc")
    ]
    reports = {path.name: retarget(read_clip(path), mascot).report for path in paths}
    assert len(reports) > 30
    assert {name: report.lines() for name, report in reports.items() if not report.clean} == {}


@pytest.mark.parametrize("name", ["137_38", "138_01"])
def test_real_cycles_suit_training(data, mascot, figure, name):
    motion = retarget(read_clip(data / "mocap" / "cmu" / f"{name}.bvh"), mascot).motion
    loop = best_cycle(motion, figure)
    assert inspect(loop, mascot).clean
    assert loop.contacts.any(axis=1).all() and loop.contacts.all(axis=1).any()
    assert foot_gap(loop, mascot) > 0.0195
    assert footwork.foot_heights(soles_of(loop, figure)).max(axis=0).min() > 0.02
    assert np.abs(np.diff(loop.tiled(2).joint_pos, 2, axis=0)).max() * FPS**2 < 250


def test_one_take_in_three_formats_gives_the_same_angles(data, mascot):
    names = ("cmu/16_15.bvh", "other/daz_cmu_16_15.bvh", "cmu/asf_amc/16_15.amc")
    angles = [retarget(read_clip(data / "mocap" / name), mascot).motion.joint_pos for name in names]
    frames = min(map(len, angles))
    for other in angles[1:]:
        assert np.degrees(np.abs(other[:frames] - angles[0][:frames]).mean()) < 3
