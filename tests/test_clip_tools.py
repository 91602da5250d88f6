from dataclasses import replace

import numpy as np
import performers
import pytest

from gaitwright.core import footwork, quaternions
from gaitwright.core.errors import MotionError
from gaitwright.core.motion import FPS, concatenate
from gaitwright.motion.cycles import best_cycle
from gaitwright.motion.edit import exaggerate, mirror, retime, trim
from gaitwright.motion.liveliness import liveliness
from gaitwright.motion.quality import inspect
from gaitwright.motion.retarget import retarget
from gaitwright.rigging.model import rig_figure


@pytest.fixture(scope="module")
def walk(mascot):
    return retarget(performers.walk(lift=(0.2, 0.06)), mascot).motion


@pytest.fixture(scope="module")
def loop(walk, figure):
    return best_cycle(walk, figure)


def test_the_best_cycle_is_one_straight_stride_from_a_left_touchdown(loop, mascot):
    assert loop.loop and len(loop) == 60
    assert loop.contacts[0, 0] and not loop.contacts[-1, 0]
    turn, offset = loop.cycle_travel()
    assert abs(turn) < 0.005 and offset == pytest.approx([0.58, 0, 0], abs=0.02)
    assert inspect(replace(loop.tiled(3), loop=False), mascot).clean


def test_a_drifting_stride_closes_within_the_limits(walk, figure, mascot):
    # The elbow rests on its limit at one end, where closing pushes it further.
    elbow = figure.joint_names.index("left_elbow")
    angles = walk.joint_pos.copy()
    time = np.arange(len(walk))
    angles[:, elbow] = np.minimum(0.6 * np.sin(2 * np.pi * time / 60) - 0.004 * time + 0.2, 0)
    closed = best_cycle(replace(walk, joint_pos=angles), figure, rig=mascot)
    assert inspect(closed, mascot).clean
    steps = np.abs(np.diff(closed.tiled(2).joint_pos[:, elbow]))
    assert steps.max() < 1.3 * np.abs(np.diff(angles[:, elbow])).max()


def test_marking_time_does_not_outvote_the_travelling_part(walk, mascot, figure):
    spot = retarget(performers.walk(430, stride=0.0), mascot).motion[:420]
    assert best_cycle(concatenate([spot, walk]), figure).cycle_travel()[1][0] > 0.5


def test_a_walk_round_a_circle_keeps_its_turn(loop, figure, mascot):
    cycles = replace(loop.tiled(4), loop=False)
    bend = quaternions.from_yaw(0.4 * np.arange(len(cycles)) / 60)
    steps = quaternions.rotate(bend, np.diff(cycles.root_pos, axis=0, prepend=np.zeros((1, 3))))
    root_quat = quaternions.multiply(bend, cycles.root_quat)
    circle = replace(cycles, root_pos=np.cumsum(steps, axis=0), root_quat=root_quat)
    closed = best_cycle(circle, figure, rig=mascot)
    assert closed.cycle_travel()[0] == pytest.approx(0.4, abs=0.02)
    assert inspect(closed, mascot).clean


def test_no_stride_is_refused(walk, figure):
    with pytest.raises(MotionError, match="no whole stride"):
        best_cycle(walk[:45], figure)


def test_trim_cuts_and_starts_at_the_origin(walk):
    part = trim(walk, 1.0, 2.5)
    assert np.array_equal(part.joint_pos, walk.joint_pos[50:125])
    assert np.allclose([*part.root_pos[0, :2], part.heading[0]], 0)


@pytest.mark.parametrize("ends", [(2, 1), (-1, 1), (0, 99), (1, 1.01), (np.nan, 1), (0, np.inf)])
def test_trim_refuses_what_is_not_there(walk, ends):
    with pytest.raises(MotionError, match="Cannot trim"):
        trim(walk, *ends)


@pytest.mark.parametrize("tall", [False, True])
def test_mirror_reflects_every_body(mascot, tall):
    rig = performers.tall_rig() if tall else mascot
    figure, motion = rig_figure(rig), retarget(performers.walk(80), rig).motion
    mirrored = mirror(motion, rig)
    other = {"left": "right", "right": "left"}
    twins = [
        figure.body_names.index("_".join(other.get(word, word) for word in name.split("_")))
        for name in figure.body_names
    ]
    assert np.allclose(figure.play(mirrored)[0], figure.play(motion)[0][:, twins] * [1, -1, 1])
    assert np.array_equal(mirrored.contacts, motion.contacts[:, ::-1])
    assert np.allclose(mirror(mirrored, rig).joint_pos, motion.joint_pos)


@pytest.mark.parametrize("speed", [0.5, 1.3])
def test_retime_changes_the_tempo_and_stays_clean(walk, loop, mascot, speed):
    for motion in (walk, loop):
        timed = retime(motion, mascot, speed)
        assert timed.loop == motion.loop
        assert len(timed) == pytest.approx(len(motion) / speed, abs=1.5)
        assert inspect(timed, mascot).clean
    assert timed.cycle_travel()[1] == pytest.approx(loop.cycle_travel()[1], abs=0.01)


def test_retime_breaks_no_speed_limit(walk, mascot, figure):
    speeds = np.abs(np.diff(retime(walk, mascot, 4).joint_pos, axis=0)) * FPS / figure.speed_limits
    assert 0.99 < speeds.max() <= 1
    with pytest.raises(MotionError, match="Choose from"):
        retime(walk, mascot, 0)


def test_a_slower_jump_goes_higher(mascot, figure):
    jump = retarget(performers.jump(), mascot).motion
    slow = retime(jump, mascot, 0.8)
    assert inspect(slow, mascot).clean
    tops = [footwork.foot_heights(figure.soles(*figure.play(each))).max() for each in (jump, slow)]
    assert tops[1] > 1.3 * tops[0]


@pytest.mark.parametrize("factor", [0.7, 1.15])
def test_exaggeration_scales_every_swing_and_stays_clean(walk, loop, mascot, figure, factor):
    for motion in (walk, loop):
        bolder = exaggerate(motion, mascot, factor)
        assert (len(bolder), bolder.loop) == (len(motion), motion.loop)
        assert inspect(bolder, mascot).clean
        before, after = (
            liveliness(each, figure, len(loop), np.ones(len(each), dtype=bool))
            for each in (motion.lasting(6), bolder.lasting(6))
        )
        for part in ("left_leg", "right_leg", "arms", "pelvis_sway", "left_foot_lift"):
            assert after[part] / before[part] == pytest.approx(factor, abs=0.08)
    with pytest.raises(MotionError, match=r"from 0\.5 to 1\.5"):
        exaggerate(loop, mascot, 4)
