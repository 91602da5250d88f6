import re
from pathlib import Path

import msgspec
import mujoco
import numpy as np
import pytest
from strangers import ROBOTS, robot, stranger

from gaitwright.core import footwork, quaternions
from gaitwright.core.errors import ClipError, MotionError
from gaitwright.core.motion import FPS
from gaitwright.core.parts import SIDES
from gaitwright.motion.gait import Gait
from gaitwright.motion.generator import generate
from gaitwright.motion.quality import inspect
from gaitwright.motion.styles import bundled_styles, style_motion
from gaitwright.motion.torque import torque_demand
from gaitwright.rigging.model import rig_figure, rig_model

WALKS = ["walk", "swagger", "march", "sneak", "limp"]


def assert_clean_walk(motion, rig):
    report = inspect(motion, rig)
    assert report.clean, report.lines()
    figure = rig_figure(rig)
    soles = figure.soles(*figure.play(motion))
    assert (soles[:, 0, :, 1].min(1) - soles[:, 1, :, 1].max(1)).min() >= 0.02 * figure.scale
    heights = footwork.foot_heights(soles)
    assert np.abs(heights[motion.contacts]).max() < 0.002 * figure.scale
    assert heights.max(axis=0).min() > 0.015 * figure.scale
    assert motion.loop and motion.contacts[0].all() and not motion.contacts[-3, 0]

    speeds = np.roll(motion.joint_pos, -1, axis=0) - motion.joint_pos
    power = np.abs(np.fft.rfft(speeds, axis=0)) ** 2
    assert power[np.fft.rfftfreq(len(motion), 1 / FPS) > 8].sum() < 0.03 * power.sum()


def degrees(rig, motion, part):
    """(T, 3) world roll, pitch and yaw."""
    figure = rig_figure(rig)
    return np.degrees(quaternions.to_euler(figure.play(motion)[1][:, figure.parts[part]]))


def test_the_promised_styles_are_bundled():
    assert {"stand", "walk", "swagger", "march", "sneak", "limp"} <= set(bundled_styles())


@pytest.mark.parametrize("name", WALKS)
def test_styles_are_clean_on_the_mascot(mascot, name):
    assert_clean_walk(style_motion(name, mascot), mascot)


@pytest.mark.parametrize("name", WALKS)
@pytest.mark.parametrize("build", [(1.6, True, None), (0.6, False, 5.0)], ids=["tall", "slow legs"])
def test_styles_are_clean_on_other_builds(build, name):
    assert_clean_walk(style_motion(name, stranger(*build)), stranger(*build))


@pytest.mark.parametrize("name", ROBOTS)
def test_styles_are_clean_on_real_robots(data, name):
    for style in WALKS:
        assert_clean_walk(style_motion(style, robot(data, name)), robot(data, name))


@pytest.mark.parametrize("name", WALKS)
def test_one_foot_can_carry_the_motion(mascot, figure, name):
    """By MuJoCo's inverse dynamics, the floor presses within the standing sole, and can grip."""
    cycle = style_motion(name, mascot)
    motion, model = cycle.tiled(3), rig_model(mascot)
    data, soles = mujoco.MjData(model), figure.soles(*figure.play(motion))
    qpos = np.column_stack([motion.root_pos, motion.root_quat, motion.joint_pos])
    for frame in len(cycle) + np.flatnonzero(~cycle.contacts.all(axis=1)):
        before, after, forces = np.zeros((3, model.nv))
        mujoco.mj_differentiatePos(model, before, 1 / FPS, qpos[frame - 1], qpos[frame])
        mujoco.mj_differentiatePos(model, after, 1 / FPS, qpos[frame], qpos[frame + 1])
        data.qpos, data.qvel = qpos[frame], (before + after) / 2
        mujoco.mj_forward(model, data)
        data.qacc = (after - before) * FPS
        mujoco.mj_rne(model, data, 1, forces)
        middle = soles[frame, motion.contacts[frame].argmax()].mean(axis=0)
        moment = quaternions.rotate(qpos[frame, 3:7], forces[3:6])
        moment += np.cross(qpos[frame, :3] - middle * [1, 1, 0], forces[:3])
        assert (np.abs(moment[:2]) / forces[2] < [0.02, 0.05]).all()
        assert np.linalg.norm(forces[:2]) < 0.25 * forces[2]


def test_stand_keeps_both_feet_where_they_are(mascot, figure):
    motion = style_motion("stand", mascot).tiled(3)
    assert motion.contacts.all() and inspect(motion, mascot).clean
    assert np.ptp(figure.soles(*figure.play(motion)), axis=0).max() < 0.001


def test_stride_and_cadence_are_met_and_scale_with_the_rig(mascot):
    for rig in (mascot, stranger(1.6)):
        motion, scale = generate(Gait(stride=0.4, cadence=100), rig), rig_figure(rig).scale
        turn, travel = motion.cycle_travel()
        assert motion.seconds == pytest.approx(1.2 * scale**0.5, abs=0.021)
        assert [turn, *travel] == pytest.approx([0, 0.4 * scale, 0, 0], abs=0.002)


def test_a_waist_turns_hips_and_shoulders_apart():
    rig = stranger()
    gait = Gait(hip_sway=4, hip_twist=6, shoulder_roll=7, shoulder_twist=12, lean=0)
    hips, chest = (degrees(rig, generate(gait, rig), part) for part in ("pelvis", "chest"))
    assert np.abs(hips).max(axis=0) == pytest.approx([4, 0, 6], abs=0.5)
    assert np.abs(chest[:, [0, 2]]).max(axis=0) == pytest.approx([7, 12], abs=1)
    # The left foot has just landed ahead, with its hip; the right shoulder leads.
    assert hips[0, 2] < 0 < chest[0, 2]


def test_arms_hang_and_swing_against_the_legs_even_from_a_t_pose(mascot):
    for rig in (mascot, stranger()):
        figure = rig_figure(rig)
        pos, _ = figure.play(style_motion("walk", rig))
        for side in SIDES:
            shoulder, elbow, foot = (
                pos[:, figure.parts[f"{side}_{part}"]] for part in ("upper_arm", "forearm", "foot")
            )
            assert quaternions.normalise(elbow - shoulder)[:, 2].max() < -0.9
            assert np.corrcoef((elbow - shoulder)[:, 0], (foot - pos[:, 0])[:, 0])[0, 1] < -0.7


def test_each_style_has_its_mark(mascot, figure):
    walk, swagger, march, sneak, limp = (
        style_motion(name, mascot) for name in ("walk", "swagger", "march", "sneak", "limp")
    )
    plain, proud = (degrees(mascot, motion, "pelvis") for motion in (walk, swagger))
    assert (np.ptp(proud, axis=0) > 3 * np.ptp(plain, axis=0))[[0, 2]].all()
    assert proud[:, 1].mean() < -5
    assert footwork.foot_heights(figure.soles(*figure.play(march))).max() > 0.14
    assert sneak.root_pos[:, 2].max() < walk.root_pos[:, 2].min() - 0.04
    assert limp.contacts[:, 0].sum() - limp.contacts[:, 1].sum() > 0.15 * FPS
    for motion in (walk, swagger):
        assert 0.4 < motion.cycle_travel()[1][0] / motion.seconds < 0.6


def test_negative_asymmetry_spares_the_left_leg(mascot):
    motion = generate(Gait(asymmetry=-0.8, lurch=10), mascot)
    assert motion.contacts[:, 0].sum() < motion.contacts[:, 1].sum() - 5
    assert motion.contacts[degrees(mascot, motion, "pelvis")[:, 1].argmax(), 0]


def test_any_parameters_give_a_clean_motion_or_a_refusal(mascot):
    random, made = np.random.default_rng(0), 0
    fields = msgspec.inspect.type_info(Gait).fields
    for _ in range(16):
        chosen = random.choice(len(fields), 5, replace=False)
        values = {
            fields[i].name: random.uniform(fields[i].type.ge, fields[i].type.le) for i in chosen
        }
        try:
            motion = generate(Gait(**values), mascot)
        except MotionError as error:
            assert "less extreme" in str(error)
            continue
        assert inspect(motion, mascot).clean, values
        made += 1
    assert made >= 12


def test_a_rig_that_cannot_bend_its_knees_is_told_why(data):
    with pytest.raises(MotionError, match=r"Hip_Roll_\w+ runs into Shank"):
        style_motion("walk", robot(data, "t1", nested_excluded=False))


def test_a_users_own_file(mascot, tmp_path):
    path = tmp_path / "größe.toml"
    path.write_bytes("\ufeffformat_version = 1\r\nstride = 0.3\r\n".encode())
    for name in (path, str(path)):
        assert style_motion(name, mascot).cycle_travel()[1][0] == pytest.approx(0.3, abs=0.002)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"stride = 0.3", "lacks the line `format_version"),
        (b"format_version = 2", "newer Gaitwright"),
        (b"format_version = 1\nstrid = 0.3", "unknown field `strid`"),
        (b"format_version = 1\ncadence = 0", ">= 20.*cadence"),
        (b"format_version = 1\nlean = nan", "lean"),
        (b"format_version = 1\nlean = 'back'", "lean"),
        (b"format_version = 1\nstep_height = 0", "needs a step_height"),
        (b"format_version = 1\nlean = = 3", "line 2"),
        (b"\xff\xfe\x00", "not a usable style"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(mascot, tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(ClipError, match=cause):
        style_motion(tmp_path / "bad.toml", mascot)


def test_an_unknown_name_lists_the_styles(mascot):
    with pytest.raises(ClipError, match="swagger"):
        style_motion("swager", mascot)


def test_the_manual_has_every_parameter_with_its_default_and_range():
    manual = (Path(__file__).parents[1] / "docs" / "styles.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (\S+) \| (\S+) to (\S+) \|", manual, re.MULTILINE)
    assert {name: tuple(map(float, numbers)) for name, *numbers in rows} == {
        field.name: (field.default, field.type.ge, field.type.le)
        for field in msgspec.inspect.type_info(Gait).fields
    }


@pytest.mark.parametrize("name", [*WALKS, "stand", "run"])
def test_the_mascots_motors_are_strong_enough(mascot, figure, name):
    cycle = style_motion(name, mascot)
    torques = torque_demand(cycle.tiled(3), mascot)[len(cycle) : 2 * len(cycle)]
    assert (np.abs(torques) <= figure.torque_limits).all()
