"""Generated runs, jumps and moves, judged by MuJoCo's own momenta."""

import functools
from itertools import pairwise

import mujoco
import numpy as np
import pytest
from strangers import stranger

from gaitwright import api
from gaitwright.core import footwork
from gaitwright.core.errors import ClipError, MotionError
from gaitwright.core.motion import FPS
from gaitwright.core.requests import Ingredient
from gaitwright.core.rig import Rig
from gaitwright.motion.authoring import author
from gaitwright.motion.jumping import heightened, is_jump, onto_step
from gaitwright.motion.quality import inspect
from gaitwright.motion.shells import pose_rows
from gaitwright.motion.styles import parse_style, style_motion
from gaitwright.rigging.model import rig_figure, rig_model

ATHLETE = Rig.load("athlete")
FIGURE = rig_figure(ATHLETE)
made = functools.cache(lambda name: style_motion(name, ATHLETE))


def soles_of(motion):
    return FIGURE.soles(*FIGURE.play(motion))


def assert_possible(motion, faults=()):
    """No push or spin from the air; on the floor, a push within the soles that can grip."""
    report = inspect(motion, ATHLETE)
    assert report.faults() == list(faults) and report.figures["torque_peak"].value < 100
    model, qpos = rig_model(ATHLETE), pose_rows(motion)
    data, momenta, mass = mujoco.MjData(model), [], FIGURE.masses.sum()
    for before, after in pairwise(qpos):
        mujoco.mj_differentiatePos(model, data.qvel, 1 / FPS, before, after)
        data.qpos = (before + after) / 2
        mujoco.mj_forward(model, data)
        mujoco.mj_subtreeVel(model, data)
        momenta.append([*data.subtree_linvel[1], *data.subtree_angmom[1] / mass])
    changes = np.diff(momenta, axis=0) * FPS / 9.81 + [0, 0, 1, 0, 0, 0]
    centres = FIGURE.centre_of_mass(*FIGURE.play(motion))
    inner = centres[1:-1], soles_of(motion)[1:-1], motion.contacts[1:-1]
    for change, centre, soles, down in zip(changes, *inner, strict=True):
        force, torque = change[:3], change[3:]
        if not down.any():
            assert np.abs(force).max() < 0.05 and np.abs(torque).max() < 0.01
            continue
        corners = soles[down].reshape(-1, 3)
        moment = torque + np.cross(centre - corners[0], force)
        pressure = corners[0, :2] + np.array([-moment[1], moment[0]]) / force[2]
        assert (corners.min(0)[:2] < pressure).all() and (pressure < corners.max(0)[:2]).all()
        assert np.abs(force[:2]).max() < 0.5 * force[2] < 1.6


def assert_stands_at_both_ends(motion):
    assert not motion.loop and np.abs(motion.joint_pos[[0, 1, -2, -1]] - FIGURE.stance).max() < 0.01


def test_the_run_flies_at_two_metres_a_second():
    run = made("run")
    assert_possible(run)
    assert run.loop and run.cycle_travel()[1][0] / run.seconds == pytest.approx(2.0, abs=0.05)
    assert (soles_of(run)[..., 2].min(axis=(1, 2)) > 0.003).mean() > 0.25
    assert not is_jump(run.tiled(3), FIGURE)


def test_a_run_keeps_within_the_rigs_range(mascot):
    run = style_motion("run", mascot)
    assert run.cycle_travel()[1][0] / run.seconds == pytest.approx(mascot.fastest_run, abs=0.01)


@pytest.mark.parametrize(("name", "metres"), [("jump", 0.0), ("jump_forward", 0.4)])
def test_a_jump_is_high_short_and_possible(name, metres):
    jump = made(name)
    assert_possible(jump)
    assert_stands_at_both_ends(jump)
    assert is_jump(jump, FIGURE) and jump.seconds < 2
    assert footwork.foot_heights(soles_of(jump)).min(axis=1).max() > 0.14
    assert jump.root_pos[-1] - jump.root_pos[0] == pytest.approx([metres, 0, 0], abs=0.005)


@pytest.mark.parametrize("name", ["bow", "wave"])
def test_a_gesture_keeps_its_feet_planted(name):
    move = made(name)
    assert_possible(move)
    assert_stands_at_both_ends(move)
    assert np.ptp(soles_of(move), axis=0).max() < 0.001 and np.ptp(move.joint_pos, axis=0).max() > 1
    with pytest.raises(MotionError, match="no jump"):
        heightened(move, ATHLETE, 0.1)


@pytest.mark.parametrize("name", ["run", "jump"])
def test_they_are_clean_on_another_build(name):
    motion = style_motion(name, stranger(1.6))
    assert inspect(motion, stranger(1.6)).clean and not motion.contacts.any(axis=1).all()


def test_a_jump_onto_a_step_clears_its_edge():
    jump, edge = onto_step(made("jump"), ATHLETE, 0.15)
    assert_possible(jump, faults=["floating"])  # on the step, which the report does not know
    assert_stands_at_both_ends(jump)
    x, _, z = soles_of(jump).reshape(len(jump), 8, 3).T
    assert x[:, 0].max() < edge - 0.1 and x[:, -1].min() > edge + 0.08
    assert z[:, (x.max(axis=0) > edge + 0.001) & (x.min(axis=0) < edge)].min() > 0.2
    assert z[:, -1] == pytest.approx(0.15, abs=0.001)
    with pytest.raises(MotionError, match="below the legs"):
        onto_step(made("jump"), ATHLETE, np.nan)


def test_a_low_mocap_jump_is_heightened(data):
    jump = heightened(api.reference(next(data.rglob("16_01.bvh")), ATHLETE), ATHLETE, 0.14)
    assert_possible(jump)
    assert footwork.foot_heights(soles_of(jump)).min(axis=1).max() > 0.139


def test_sliders_restyle_a_move():
    nod = Ingredient("nod", True, b"format_version = 1\nseconds = 1\npose = [{at = 0.5, lean = 9}]")
    plain, spread = (author([nod], {"arm_spread": x}, ATHLETE).motion for x in (0, 20))
    assert np.abs(spread.joint_pos - plain.joint_pos).max() == pytest.approx(0.35, abs=0.02)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("pose = []", "missing required field `seconds`"),
        ("seconds = 1\npose = [{at = 0.6}, {at = 0.4}]", "after the one before"),
        ("seconds = 1\nleap = {at = 0.6}", "on the floor before it and after"),
        ("seconds = 1\nstride = 0.3", "unknown field `stride`"),
    ],
)
def test_a_bad_move_is_refused_with_its_cause(content, cause):
    with pytest.raises(ClipError, match=cause):
        parse_style(f"format_version = 1\n{content}".encode())
