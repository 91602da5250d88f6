from dataclasses import replace

import mujoco
import numpy as np
import pytest
from blender_days import needs_blender
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial import ConvexHull

from gaitwright.core import quaternions
from gaitwright.core.balance import balance, convex_hull, margin
from gaitwright.core.errors import MotionError
from gaitwright.core.mjcf import read_solids
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.core.slices import at_once
from gaitwright.core.stability import survey
from gaitwright.core.steadying import Pose, steady
from gaitwright.evaluate.player import Player
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.styles import bundled_styles, style_motion
from gaitwright.rigging.floor import add_floor
from gaitwright.rigging.model import compile_spec, rig_figure, rig_model, rig_spec
from gaitwright.rigging.overlaps import shell_overlaps
from gaitwright.task.material import Material

SQUARE = np.array([[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]])


@given(st.integers(0, 1000))
def test_hull_and_margin_agree_with_qhull(seed):
    points = np.random.default_rng(seed).normal(size=(8, 2))
    theirs, ours = ConvexHull(points), convex_hull(points)
    assert sorted(ours.tolist()) == sorted(points[theirs.vertices].tolist())
    inside = points.mean(axis=0)
    assert margin(inside, ours) == pytest.approx(-(theirs.equations @ [*inside, 1]).max())


@pytest.mark.parametrize(("corners", "expected"), [(4, -1.0), (2, -(2**0.5)), (1, -(10**0.5))])
def test_margin_outside_an_area_an_edge_and_a_point(corners, expected):
    assert margin(np.array([3.0, 1.0]), convex_hull(SQUARE[:corners])) == pytest.approx(expected)


def test_the_stance_stands_and_a_lean_or_a_leap_does_not(mascot, figure):
    root = np.array([0.0, 0.0, figure.stance_height])
    standing = balance(figure, *figure.poses(root, quaternions.IDENTITY, figure.stance))
    data = mujoco.MjData(rig_model(mascot))
    data.qpos = [*root, *quaternions.IDENTITY, *figure.stance]
    mujoco.mj_forward(rig_model(mascot), data)
    np.testing.assert_allclose(standing.centre, data.subtree_com[1], atol=1e-9)
    assert standing.margin > 0.03

    pos, quat = figure.poses(root, quaternions.from_euler(np.array([0, 0.5, 0])), figure.stance)
    pos[:, 2] -= figure.soles(pos, quat)[..., 2].min()
    assert -1 < balance(figure, pos, quat).margin < 0
    assert balance(figure, pos + np.array([0, 0, 0.1]), quat).margin == -np.inf


@needs_blender
@pytest.mark.xdist_group("day_balance")
def test_the_overlays_centre_of_mass_is_mujocos(blender_day, mascot):
    shown, model = np.load(blender_day("day_balance") / "centres.npz"), rig_model(mascot)
    data = mujoco.MjData(model)
    for pose, centre in zip(shown["poses"], shown["centres"], strict=True):
        data.qpos = pose
        mujoco.mj_forward(model, data)
        assert np.linalg.norm(centre - data.subtree_com[1]) < 1e-3


def held_poses(rig, count):
    """Random poses with a flat left foot; the right leg does the same, or lifts its foot."""
    figure, random = rig_figure(rig), np.random.default_rng(0)
    left, right = (figure.chain(foot) for foot in figure.feet)
    pitching = np.abs(figure.joint_axes[left, 1]) > 0.9
    while count:
        angles = figure.stance + random.normal(0, 0.3, len(figure.stance))
        lifted = random.random() < 0.5
        if not lifted:
            angles[left] = angles[right] = np.where(pitching, angles[left], figure.stance[left])
        angles = angles.clip(*figure.joint_range.T)
        _, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, angles)
        turn = quaternions.inverse(quat[figure.feet[0]])
        soles = figure.soles(*figure.poses(np.zeros(3), turn, angles))
        root = -soles[0].mean(axis=0)
        gap = (soles[1] + root)[:, 2].min()
        if (gap > 0.03 or not lifted) and not shell_overlaps(rig, angles[None]):
            count -= 1
            yield Pose(root, turn, angles)


def stays_up(rig, pose):
    """Whether it is still where it was after 2 s in physics, with its joints locked."""
    spec, posed = rig_spec(rig), mujoco.MjData(rig_model(rig))
    posed.qpos = np.concatenate(pose)
    mujoco.mj_kinematics(rig_model(rig), posed)
    for body, parent in zip(spec.bodies[2:], rig_model(rig).body_parentid[2:], strict=True):
        own, back = posed.body(body.name), quaternions.inverse(posed.xquat[parent])
        body.pos = quaternions.rotate(back, own.xpos - posed.xpos[parent])
        body.quat = quaternions.multiply(back, own.xquat)
    for each in (*spec.actuators, *spec.joints[1:]):
        spec.delete(each)
    add_floor(spec)
    model = compile_spec(spec, rig)
    data = mujoco.MjData(model)
    data.qpos = posed.qpos[:7]
    mujoco.mj_step(model, data, 1000)
    return np.linalg.norm(data.qpos[:3] - pose.root_pos) < 0.02


@pytest.fixture(scope="module", params=["mascot", "athlete"])
def rig(request):
    return Rig.load(request.param)


def test_the_verdict_on_held_poses_is_that_of_physics(rig):
    figure, verdicts = rig_figure(rig), []
    for pose in held_poses(rig, 50):
        found = balance(figure, *figure.poses(*pose))
        if abs(found.margin) > 0.01:
            assert found.holds == stays_up(rig, pose), found.margin
            verdicts.append(found.holds)
    assert min(sum(verdicts), len(verdicts) - sum(verdicts)) >= 8


def test_a_steadied_pose_stands_in_physics_on_the_same_feet(rig):
    figure, fixed = rig_figure(rig), 0
    shells, _ = at_once(read_solids(rig, figure))
    for pose in held_poses(rig, 14):
        before, after = figure.poses(*pose), steady(figure, shells, pose)
        if balance(figure, *before).margin > 0.025:
            np.testing.assert_allclose(np.concatenate(after), np.concatenate(pose), atol=1e-12)
            continue
        fixed += 1
        soles, moved = figure.soles(*before), figure.soles(*figure.poses(*after))
        planted = soles[..., 2].min(axis=1) < 0.01
        np.testing.assert_allclose(moved[planted], soles[planted], atol=2e-4)
        assert (after.joint_pos == after.joint_pos.clip(*figure.joint_range.T)).all()
        assert max(shell_overlaps(rig, after.joint_pos[None]).values(), default=0) < 0.0025
        assert stays_up(rig, after)
    assert fixed >= 5


def test_no_smaller_change_steadies_a_pose(mascot, figure):
    pose = next(
        each for each in held_poses(mascot, 20) if balance(figure, *figure.poses(*each)).margin < 0
    )
    soles = figure.soles(*figure.poses(*pose))
    planted = soles[..., 2].min(axis=1) < 0.01
    polygon = convex_hull(soles[planted].reshape(-1, 3)[:, :2])

    def poses(change):
        turn = quaternions.multiply(quaternions.from_rotation_vector(change[3:6]), pose.root_quat)
        root = pose.root_pos + change[:3] * figure.leg_length
        return figure.poses(root, turn, pose.joint_pos + change[6:])

    def conditions(change):
        moved = poses(change)
        off = (figure.soles(*moved) - soles)[planted].ravel()
        inside = margin(figure.centre_of_mass(*moved)[:2], polygon)
        return np.hstack([1e-5 - off, 1e-5 + off, inside - 0.02])

    bounds = [(-1, 1)] * 6 + (figure.joint_range - pose.joint_pos[:, None]).tolist()
    constraint = {"type": "ineq", "fun": conditions}
    best = minimize(lambda x: x @ x, np.zeros(len(bounds)), bounds=bounds, constraints=constraint)
    after = steady(figure, None, pose)
    turn = quaternions.multiply(after.root_quat, quaternions.inverse(pose.root_quat))
    shift = (after.root_pos - pose.root_pos) / figure.leg_length
    change = [*shift, *quaternions.to_rotation_vector(turn), *after.joint_pos - pose.joint_pos]
    assert best.success and np.linalg.norm(change) == pytest.approx(best.fun**0.5, rel=0.03)


@pytest.mark.parametrize(("lift", "lean"), [(0.2, 0.0), (-0.1, 0.0), (0.0, 0.4)])
def test_feet_above_below_or_aslant_are_put_on_the_floor(figure, lift, lean):
    turn = quaternions.from_euler(np.array([0, lean, 0]))
    pose = Pose(np.array([0, 0, figure.stance_height + lift]), turn, figure.stance)
    after = figure.poses(*steady(figure, None, pose))
    assert np.abs(figure.soles(*after)[..., 2]).max() < 2e-4
    assert balance(figure, *after).margin > 0.019


def test_frames_of_a_walk_are_steadied_with_a_toe_left_as_it_is(mascot, figure):
    walk, tiptoes = style_motion("swagger", mascot)[::3], 0
    for pose in map(Pose, walk.root_pos, walk.root_quat, walk.joint_pos):
        after = steady(figure, None, pose)
        soles, moved = (figure.soles(*figure.poses(*each)) for each in (pose, after))
        assert balance(figure, *figure.poses(*after)).margin > 0.019
        planted = soles[..., 2].min(axis=1) < 0.01
        tiptoes += soles[planted, :, 2].max() > 0.02
        assert np.abs(moved - soles)[planted].max() < 0.02
    assert tiptoes


def test_a_pose_that_the_limits_do_not_let_stand_is_refused(mascot, figure):
    pose = min(held_poses(mascot, 10), key=lambda p: balance(figure, *figure.poses(*p)).margin)
    stiff = replace(figure, joint_range=pose.joint_pos[:, None] + [-0.01, 0.01])
    with pytest.raises(MotionError, match="No pose near this one stands"):
        steady(stiff, None, pose)


def surveyed(rig, motion, rate=FPS):
    figure = rig_figure(rig)
    poses = *figure.play(motion), motion.joint_pos
    return at_once(survey(figure, *at_once(read_solids(rig, figure)), poses, rate))


@pytest.mark.parametrize("style", sorted({*bundled_styles()} - {"jump", "bow", "wave"}))
def test_bundled_styles_are_unmarked(mascot, style):
    assert not surveyed(mascot, style_motion(style, mascot).lasting(3)[::2], FPS / 2).notes


def test_a_walk_too_fast_too_slow_or_leaning_loses_balance(mascot):
    walk = style_motion("swagger", mascot).lasting(3)
    front_heavy = replace(
        rig_figure(mascot), mass_centres=rig_figure(mascot).mass_centres + 0.2 * np.eye(3)[0]
    )
    poses = *front_heavy.play(walk), walk.joint_pos
    leaning = at_once(
        survey(front_heavy, None, np.zeros((len(front_heavy.masses), 3, 3)), poses, FPS)
    )
    for found in (surveyed(mascot, walk, 2 * FPS), surveyed(mascot, walk, FPS / 8), leaning):
        assert found.marks[:, 0].mean() > 0.25
    assert not leaning.slight.any()
    hurried = surveyed(mascot, walk, 1.4 * FPS)
    assert hurried.slight.any() and (hurried.slight == hurried.marks[:, 0]).all()


def test_a_learned_gait_is_balanced(mascot):
    material = Material.of([style_motion("walk", mascot)], mascot)
    controller = new_learner(material, mascot, Recipe(), 0, None)[0].controller
    gait = Player(mascot, controller).hold((0.4, 0.1, 0.2), 4).motion()
    assert gait.root_pos[-1, 0] > 0.5
    found = surveyed(mascot, gait[::2], FPS / 2)
    assert found.moving.mean() > 0.9 and not found.marks[:, 0].any()


@pytest.mark.parametrize(("gravity", "lost"), [(9.81, False), (3.0, True), (0.0, True)])
def test_only_a_free_fall_may_be_in_the_air(mascot, figure, gravity, lost):
    leap, seconds = figure.standing(30), np.arange(30) / FPS
    leap.root_pos[:, 2] += 0.1 + gravity * seconds * (0.6 - seconds) / 2
    assert (surveyed(mascot, leap).marks[:, 0] == lost).all()
