import numpy as np
import pytest
from strangers import stranger

from gaitwright.core import quaternions
from gaitwright.core.parts import LEG, SIDES
from gaitwright.motion.legs import place_feet
from gaitwright.rigging.model import rig_figure

ROOT = np.array([0.3, -0.2, 0.6]), quaternions.from_euler(np.array([0.1, -0.2, 2.0]))


def feet(figure, angles):
    pos, quat = figure.poses(*ROOT, angles)
    return pos[..., figure.feet, :], quat[..., figure.feet, :]


def angle_between(first, second):
    turn = quaternions.multiply(first, quaternions.inverse(second))
    return np.linalg.norm(quaternions.to_rotation_vector(turn), axis=-1)


def some_poses(figure, shape):
    """Around the stance, with knees from all but straight to deeply bent."""
    random = np.random.default_rng(0)
    angles = figure.stance + random.uniform(-0.35, 0.35, (*shape, len(figure.stance)))
    for side in SIDES:
        knee = figure.chain(figure.parts[f"{side}_shin"])[-1]
        angles[..., knee] = np.sign(figure.joint_range[knee].sum()) * random.uniform(0.06, 2, shape)
    return np.clip(angles, *figure.joint_range.T)


@pytest.mark.parametrize("six_joints", [False, True])
def test_finds_reachable_poses_from_straight_legs(figure, six_joints):
    figure = rig_figure(stranger()) if six_joints else figure
    target_pos, target_quat = feet(figure, some_poses(figure, (10, 20)))
    angles = place_feet(figure, *ROOT, np.zeros_like(figure.stance), target_pos, target_quat)
    pos, quat = feet(figure, angles)
    assert angles.shape == (10, 20, len(figure.stance))
    assert np.linalg.norm(pos - target_pos, axis=-1).max() < 0.001
    assert angle_between(quat, target_quat).max() < 0.01


def test_changes_only_the_legs_and_not_its_input(figure):
    guess = some_poses(figure, (5,))
    before = guess.copy()
    angles = place_feet(figure, *ROOT, guess, *feet(figure, figure.stance))
    legs = [joint for side in SIDES for joint in figure.limb_joints(side, LEG)]
    assert (guess == before).all()
    assert (np.delete(angles, legs, axis=1) == np.delete(guess, legs, axis=1)).all()
    assert np.allclose(angles[:, legs], figure.stance[legs], atol=0.002)


def test_position_wins_over_a_roll_that_the_ankle_lacks(figure):
    target_pos, level = feet(figure, figure.stance)
    rolled = quaternions.multiply(level, quaternions.from_euler(np.array([0.4, 0.0, 0.0])))
    pos, _ = feet(figure, place_feet(figure, *ROOT, figure.stance, target_pos, rolled))
    assert np.linalg.norm(pos - target_pos, axis=-1).max() < 0.001


def test_a_leg_stretches_smoothly_toward_what_it_cannot_reach(figure):
    start, level = feet(figure, figure.stance)
    away = quaternions.rotate(ROOT[1], np.array([0.15, 0.0, -0.2]))
    targets = start + np.linspace(0, 1, 400)[:, None, None] * away
    angles = place_feet(figure, *ROOT, figure.stance, targets, level)
    assert np.abs(np.diff(angles, axis=0)).max() < 0.1
    assert np.abs(np.diff(angles[100:], axis=0)).max() < 0.01

    pos, quat = figure.poses(*ROOT, angles[-1])
    hip, knee, ankle = (pos[figure.parts[f"left_{part}"]] for part in LEG)
    length = np.linalg.norm(knee - hip) + np.linalg.norm(ankle - knee)
    nearest = hip + length * quaternions.normalise(targets[-1, 0] - hip)
    assert np.linalg.norm(ankle - nearest) < 0.002
    assert angle_between(quat[figure.feet], level).max() < 0.02


def test_limits_hold_for_any_target(figure):
    random = np.random.default_rng(1)
    targets = (
        random.normal(size=(200, 2, 3)),
        quaternions.normalise(random.normal(size=(200, 2, 4))),
    )
    angles = place_feet(figure, *ROOT, figure.stance, *targets)
    low, high = figure.joint_range.T
    assert ((low <= angles) & (angles <= high)).all()
