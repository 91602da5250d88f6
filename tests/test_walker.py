"""The model-based walker, judged by MuJoCo's kinematics and momentum rather than its own maths."""

import functools

import mujoco
import numpy as np
import pytest
from scipy.linalg import expm
from scipy.spatial import ConvexHull
from strangers import stranger

from gaitwright.core.errors import MotionError
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.motion.quality import inspect
from gaitwright.motion.walker import model_based_walk
from gaitwright.rigging.model import rig_figure, rig_model

RIGS = {"mascot": Rig.load("mascot"), "stranger": stranger()}
VELOCITIES = [(0, 0, 0), (0.5, 0, 0), (-0.3, 0, 0), (0, 0.3, 0), (0, 0, -0.3), (-0.3, -0.3, 0.3)]
CASES = [(name, velocity) for name in RIGS for velocity in VELOCITIES]
CASES += [("mascot", (0.9, 0, 0)), ("mascot", (0.9, 0.3, -0.3)), ("stranger", (0.5, 0.5, 0.5))]
every_case = pytest.mark.parametrize(("name", "velocity"), CASES, ids=str)


@functools.cache
def walk(name, velocity):
    return model_based_walk(RIGS[name], velocity)


def replayed(rig, motion):
    """Soles (T, 2, 4, 3) and zero-moment points (T, 2) of the middle one of three cycles."""
    model, figure, played = rig_model(rig), rig_figure(rig), motion.tiled(3)
    data, feet = mujoco.MjData(model), np.array(figure.feet) + 1
    rows = np.column_stack([played.root_pos, played.root_quat, played.joint_pos])
    own = range(len(motion), 2 * len(motion))
    momenta, soles = [], []
    for frame in range(own.start - 1, own.stop):
        # Momentum about the origin, halfway to the next frame.
        mujoco.mj_differentiatePos(model, data.qvel, 1 / FPS, rows[frame], rows[frame + 1])
        data.qpos = rows[frame]
        mujoco.mj_integratePos(model, data.qpos, data.qvel, 0.5 / FPS)
        mujoco.mj_forward(model, data)
        mujoco.mj_subtreeVel(model, data)
        linear = model.body_subtreemass[1] * data.subtree_linvel[1]
        momenta.append([linear, data.subtree_angmom[1] + np.cross(data.subtree_com[1], linear)])
    force, moment = (np.diff(momenta, axis=0) * FPS).swapaxes(0, 1)
    weight = -model.body_subtreemass[1] * model.opt.gravity
    for index, frame in enumerate(own):
        data.qpos = rows[frame]
        mujoco.mj_forward(model, data)
        force[index] += weight
        moment[index] += np.cross(data.subtree_com[1], weight)
        to_world = data.xmat[feet].reshape(2, 3, 3).swapaxes(1, 2)
        soles.append(data.xpos[feet, None] + figure.sole_corners @ to_world)
    assert force[:, 2].min() > 0
    return np.array(soles), np.column_stack([-moment[:, 1], moment[:, 0]]) / force[:, 2:]


def margins(rig, motion):
    """(T,) how far the zero-moment point is inside the outline of the planted soles."""
    inside = []
    for soles, point, planted in zip(*replayed(rig, motion), motion.contacts, strict=True):
        edges = ConvexHull(soles[planted].reshape(-1, 3)[:, :2]).equations
        inside.append(-(edges @ [*point, 1]).max())
    return np.array(inside)


@every_case
def test_a_cycle_travels_at_the_velocity(name, velocity):
    motion, (forward, left, turn) = walk(name, velocity), velocity
    arc = expm(motion.seconds * np.array([[0, -turn, forward], [turn, 0, left], [0, 0, 0]]))
    turned, offset = motion.cycle_travel()
    assert motion.loop
    assert turned == pytest.approx(turn * motion.seconds, abs=1e-9)
    assert offset == pytest.approx([*arc[:2, 2], 0], abs=1e-6)
    assert motion.heading == pytest.approx(turn * np.arange(len(motion)) / FPS, abs=0.01)


@every_case
def test_the_zero_moment_point_stays_under_the_planted_soles(name, velocity):
    assert margins(RIGS[name], walk(name, velocity)).min() > 0.005


@every_case
def test_it_is_a_clean_motion(name, velocity):
    report = inspect(walk(name, velocity), RIGS[name])
    assert report.clean, report.lines()


@every_case
def test_the_feet_take_turns_from_the_left_touchdown(name, velocity):
    motion = walk(name, velocity)
    soles, _ = replayed(RIGS[name], motion)
    left, right = motion.contacts.T
    assert np.flatnonzero(left & ~np.roll(left, 1)).tolist() == [0]
    assert (right == np.roll(left, len(motion) // 2)).all()
    heights = soles[..., 2].min(axis=2)
    assert np.abs(heights[motion.contacts]).max() < 0.001
    assert heights.max(axis=0).min() > 0.04
    heel_to_toe = (soles[:, :, 0] - soles[:, :, 1])[motion.contacts]
    assert np.abs(heel_to_toe[:, 2] / np.linalg.norm(heel_to_toe, axis=1)).max() < np.radians(1)


@pytest.mark.parametrize("velocity", [(0.5, 0, 0), (0, 0.3, 0)], ids=str)
def test_a_sole_that_must_tip_is_pressed_near_its_low_edge(velocity):
    motion = walk("mascot", velocity)
    soles, points = replayed(RIGS["mascot"], motion)
    for frame in np.flatnonzero(motion.contacts.sum(axis=1) == 1):
        corners = soles[frame, motion.contacts[frame].argmax()]
        plane = np.linalg.lstsq(np.c_[corners[:, :2], np.ones(4)], corners[:, 2])[0]
        assert plane @ [*points[frame], 1] < 0.005


def test_steps_quicken_with_speed_and_slow_with_size():
    assert 2 / walk("mascot", (0, 0, 0)).seconds == pytest.approx(1.9, abs=0.05)
    assert walk("mascot", (0.9, 0, 0)).seconds < walk("mascot", (0.5, 0, 0)).seconds
    giant = model_based_walk(stranger(2.0), (0, 0, 0))
    assert giant.seconds / walk("stranger", (0, 0, 0)).seconds == pytest.approx(2**0.5, rel=0.05)


@pytest.mark.parametrize("forward", [0.5, -0.3])
def test_an_arm_swings_against_its_leg(figure, forward):
    pos, _ = figure.play(walk("mascot", (forward, 0, 0)))
    ahead = pos[:, [figure.parts["left_forearm"], figure.parts["left_foot"]], 0] - pos[:, :1, 0]
    assert np.corrcoef(ahead.T)[0, 1] < -0.7


@pytest.mark.parametrize("build", [(0.5, False), (1.0, True, 4.0)], ids=["small", "slow joints"])
def test_it_adapts_to_the_build(build):
    rig = stranger(*build)
    motion = model_based_walk(rig, (0.2, 0.05, 0.2))
    assert inspect(motion, rig).clean
    assert margins(rig, motion).min() > 0


@pytest.mark.parametrize(
    ("rig", "velocity", "message"),
    [
        (RIGS["mascot"], (5, 0, 0), "5 m/s forward.*legs can reach. Ask for a lower speed"),
        (RIGS["mascot"], (0, 1.6, 0), "1.6 m/s left.*cannot reach their places"),
        (RIGS["mascot"], (0, 0, 30), "30 rad/s.*legs can reach"),
        (stranger(speed_limit=0.5), (0.4, 0, 0), "cannot turn fast enough"),
        (RIGS["mascot"], (0.3, 0), "three finite numbers"),
        (RIGS["mascot"], (np.nan, 0, 0), "three finite numbers"),
    ],
)
def test_an_impossible_velocity_is_refused(rig, velocity, message):
    with pytest.raises(MotionError, match=message):
        model_based_walk(rig, velocity)
