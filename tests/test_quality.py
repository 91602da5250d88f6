import json
from dataclasses import asdict, replace

import mujoco
import numpy as np
import pytest

from gaitwright.core.errors import MotionError
from gaitwright.core.motion import FPS
from gaitwright.motion.quality import inspect
from gaitwright.motion.torque import torque_demand
from gaitwright.rigging.model import rig_model


@pytest.fixture
def standing(figure):
    return replace(figure.standing(50), loop=False)


def failed(report):
    return {key for key, measure in report.figures.items() if not measure.ok}


def marked(report, kind):
    return [(problem.first, problem.last) for problem in report.problems if problem.kind == kind]


@pytest.mark.parametrize("frames", [1, 2, 50])
def test_standing_is_clean(figure, mascot, frames):
    report = inspect(replace(figure.standing(frames), loop=False), mascot)
    assert report.clean and report.problems == [] and report.lines()[0] == "A clean motion."


def test_sinking_is_measured_marked_and_storable(standing, mascot):
    standing.root_pos[10:20, 2] -= 0.004
    report = inspect(standing, mascot)
    assert failed(report) == {"sinking"} and marked(report, "sinking") == [(10, 19)]
    assert json.loads(json.dumps(asdict(report)))["figures"]["sinking"]["value"] == pytest.approx(4)
    assert report.lines()[0] == "Not clean: sinking."


def test_skating_is_slip_unless_it_is_marked_as_a_drag(standing, mascot):
    standing.root_pos[:, 0] = 0.03 * np.arange(50) / FPS
    report = inspect(standing, mascot)
    assert failed(report) == {"foot_slip"}
    assert report.figures["foot_slip"].value == pytest.approx(3)
    standing.contacts[:] = False
    report = inspect(standing, mascot)
    assert report.clean and [(drag.first, drag.last) for drag in report.drags] == [(0, 49)]


def test_hovering_is_floating_and_free_fall_is_not(standing, mascot):
    seconds = np.arange(16) / FPS
    floor = standing.root_pos[0, 2]
    standing.contacts[11:25] = False
    for gravity, faults in ((9.81, set()), (0.6 * 9.81, {"floating"})):
        standing.root_pos[10:26, 2] = floor + gravity / 2 * seconds * (seconds[-1] - seconds)
        assert failed(inspect(standing, mascot)) == faults


def test_joint_limits_and_overlap_name_the_culprit(standing, mascot, figure):
    joint = figure.joint_names.index("left_shoulder_roll")
    standing.joint_pos[30:, joint] = figure.joint_range[joint, 0] - 0.1
    report = inspect(standing, mascot)
    assert failed(report) == {"joint_range", "joint_speed", "shell_overlap"}
    assert report.figures["joint_range"].value == pytest.approx(np.degrees(0.1))
    assert marked(report, "joint_speed") == [(30, 30)]
    assert marked(report, "shell_overlap") == [(30, 49)]
    assert all("left_" in problem.text for problem in report.problems if problem.kind != "torque")


def test_a_loop_is_checked_across_its_seam(figure, mascot):
    loop = figure.standing(50)
    loop.joint_pos[:, figure.joint_names.index("head_yaw")] = np.linspace(0, 1, 50)
    assert marked(inspect(loop, mascot), "joint_speed") == [(0, 0)]
    assert inspect(replace(loop, loop=False), mascot).clean


def test_standing_torque_balances_gravity_and_the_floor(standing, mascot, figure):
    model = rig_model(mascot)
    data = mujoco.MjData(model)
    data.qpos = np.concatenate([standing.root_pos[0], standing.root_quat[0], figure.stance])
    mujoco.mj_forward(model, data)
    floor, half = np.zeros(model.nv), np.array([0, 0, figure.masses.sum() * 9.81 / 2])
    for foot in figure.feet:
        point = np.array([data.subtree_com[1, 0], data.xpos[foot + 1, 1], 0])
        mujoco.mj_applyFT(model, data, half, np.zeros(3), point, foot + 1, floor)
    assert np.allclose(torque_demand(standing, mascot), (data.qfrc_bias - floor)[6:], atol=1e-3)


def test_a_whipped_head_overloads_its_motor(standing, mascot, figure):
    wave = 0.3 * np.sin(2 * np.pi * 5 * np.arange(50) / FPS)
    standing.joint_pos[:, figure.joint_names.index("head_pitch")] = wave
    report = inspect(standing, mascot)
    assert report.clean and any("head_pitch" in problem.text for problem in report.problems)


def test_another_rigs_motion_is_refused(standing, mascot):
    with pytest.raises(MotionError, match="other joints"):
        inspect(replace(standing, joint_names=standing.joint_names[::-1]), mascot)
