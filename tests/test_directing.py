"""Directing and baking in the backend, with a gait that needs no training."""

from dataclasses import replace
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
import torch
from base_run import base_run
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial import KDTree

from gaitwright import api
from gaitwright.core import footwork, thinning
from gaitwright.core.errors import RunError
from gaitwright.core.requests import directing as requests
from gaitwright.core.requests.directing import Curve, Delivery, Keyed, Shove, Steady, Target
from gaitwright.evaluate import baking
from gaitwright.evaluate.player import Player
from gaitwright.evaluate.stage import Stage
from gaitwright.motion import routes
from gaitwright.motion.styles import style_motion
from gaitwright.service.handlers import handle
from gaitwright.service.worker import Work

OWN_SPEED = np.zeros(0)


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return base_run(tmp_path_factory.mktemp("runs") / "base")


@pytest.fixture(scope="module")
def player(run):
    return Player(run.rig, run.controller())


def perform(player, course, seconds=None, shoves=()):
    played, notes = baking.perform(player, course, seconds, list(shoves), quiet)
    return played, " ".join(notes)


def strays(played, points):
    return KDTree(routes.evenly(points)).query(played.moments[:, :2])[0]


def test_the_player_gives_the_poses_of_validation(run, player):
    """Its trace would miss a branch on a value, so this stands, walks, turns and is shoved."""
    commands = np.repeat([[0, 0, 0], [0.6, 0.1, 0.25], [0, 0, 0]], [10, 80, 80], axis=0)
    stage, pieces = Stage(run.rig, run.controller()), torch.tensor(commands)[:, None].split(106)
    before = stage.play(pieces[0]).qpos
    stage._sims.qvel[0, 0] += 0.5
    staged = np.concatenate([before, stage.play(pieces[1]).qpos])[:, 0]
    played, _ = perform(player, Keyed(commands), 3.4, [Shove(106 / 50, (0.5, 0.0))])
    np.testing.assert_allclose(played.moments[:, : staged.shape[1]], staged, atol=1e-5)


def test_a_bake_is_a_rollout_at_the_scenes_rate(run):
    request = requests.Bake("base", Steady((0.3, 0.0, 0.0)), 2.0, [], Delivery(25))
    poses = handle(request, Work("job", run.folder.parent, mock.Mock())).poses
    rolled = api.rollout(run.folder, (0.3, 0.0, 0.0), 2.0)[::2]
    for name in ("root_pos", "root_quat", "joint_pos"):
        np.testing.assert_allclose(getattr(poses, name), getattr(rolled, name), atol=1e-6)


def test_driving_in_pieces_is_one_walk(run, player):
    work, moment = Work("job", run.folder.parent, None), np.zeros(0)
    for _ in range(5):
        piece = handle(requests.Drive("base", moment, (0.4, 0.0, 0.1), (0.0, 0.0), 11), work)
        moment = piece.moments[-1]
    whole, _ = perform(player, Steady((0.4, 0.0, 0.1)), 1.02)
    np.testing.assert_allclose(moment, whole.moments[-1], atol=1e-3)
    with pytest.raises(RunError, match="not one of this run"):
        handle(requests.Drive("base", moment[1:], (0.0, 0.0, 0.0), (0.0, 0.0), 1), work)
    with pytest.raises(RunError, match="is broken"):
        handle(requests.BakePlayed(replace(piece, loads=piece.loads[1:]), Delivery(24)), work)


def test_corners_that_are_too_tight_and_fast_are_slowed_for(player):
    points = np.array([[0, 0], [1.5, 0], [1.5, -1.0]])
    played, notes = perform(player, Curve(points, False, np.array([3.0])))
    assert strays(played, points).max() < 0.1 and played.fall is None
    assert np.linalg.norm(played.moments[-1, :2] - points[-1]) < 0.06
    assert "faster than it has learned" in notes and "tight bends" in notes


def test_a_ring_is_joined_where_it_is_nearest_and_walked_for_as_long_as_asked(player):
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    ring = np.column_stack([4 * np.cos(angles), 4 + 4 * np.sin(angles)])
    played, notes = perform(player, Curve(ring, True, OWN_SPEED), 6.0)
    assert strays(played, ring).max() < 0.1 and played.moments[-1, 0] > 2 and not notes


def test_what_keeps_it_from_arriving_is_told(player):
    line = np.array([[0.0, 0], [5, 0]])
    assert "the time is up" in perform(player, Curve(line, False, OWN_SPEED), 1.0)[1]
    halting = np.repeat([0.4, 0.0], 60)
    assert "keyed to zero" in perform(player, Curve(line, False, halting))[1]
    played, _ = perform(player, Curve(line, False, OWN_SPEED), None, [Shove(0.5, (0.0, 4.0))])
    assert played.fall is not None and len(played) < 200


@pytest.mark.parametrize(
    ("course", "words"),
    [
        (Curve(np.zeros((2, 2)), False, OWN_SPEED), "under 10 cm"),
        (Curve(np.array([[0, 0], [np.nan, 1]]), False, OWN_SPEED), "no number"),
        (Target((1e6, 0, 0), OWN_SPEED), "the most is"),
        (Target((1, 0, 0), np.zeros(3)), "never above zero"),
        (Steady(None), "how long"),
    ],
)
def test_a_course_that_cannot_be_walked_is_refused(player, course, words):
    with pytest.raises(RunError, match=words):
        perform(player, course)


@pytest.mark.parametrize("rate", [12, 29.97, 120])
def test_a_loop_closes_at_any_frame_rate(player, rate):
    poses = baking.loop(player, (0.3, 0.0, 0.2), Delivery(rate, in_place=True)).poses
    values = np.hstack([poses.root_pos, poses.root_quat, poses.joint_pos])
    np.testing.assert_allclose(values[0], values[-1], atol=1e-9)
    ring = np.vstack([values[-2], values])
    bends = np.abs(np.diff(ring, 2, axis=0)).max(axis=1)
    assert bends[0] <= bends[1:].max()


def test_a_game_set_moves_as_named_and_keeps_its_feet_planted(player, figure):
    clips = {
        name: each.poses for name, each in baking.game_set(player, Delivery(50), quiet).items()
    }
    travel = {name: each.root_pos[-1] - each.root_pos[0] for name, each in clips.items()}
    turn = {name: each.heading[-1] - each.heading[0] for name, each in clips.items()}
    assert travel["walk"][0] > 0.4 and travel["back"][0] < -0.15
    assert np.abs([*travel["idle"], travel["walk"][1], turn["walk"], turn["back"]]).max() < 1e-6
    assert turn["turn_left"] > 0.2 and turn["turn_right"] < -0.2
    for before, after in pairwise(["idle", "start", "walk", "stop", "idle"]):
        last, first = clips[before], clips[after]
        np.testing.assert_allclose(last.root_quat[-1], first.root_quat[0], atol=1e-6)
        np.testing.assert_allclose(last.joint_pos[-1], first.joint_pos[0], atol=1e-6)
    for clip in clips.values():
        soles = figure.soles(*figure.play(clip))
        assert footwork.foot_slip(soles, 1.0) < 0.04 and footwork.sinking(soles) < 0.005


def test_a_gait_that_falls_gives_no_loop(mascot, controller_for):
    untrained = Player(mascot, controller_for(style_motion("march", mascot)))
    with pytest.raises(RunError, match="falls at this speed"):
        baking.loop(untrained, (0.9, 0.3, 0.3), Delivery(24))


def test_thinned_keys_keep_within_their_tolerance():
    frames = np.arange(2000)
    values = np.sin(frames / 9) + np.random.default_rng(0).normal(0, 0.002, 2000) + (frames > 700)
    slopes = thinning.slopes_of(values, repeats=False)
    *_, kept = thinning.choose_keys(values, slopes, 0.02)
    cubic = CubicHermiteSpline(kept, values[kept], slopes[kept])
    assert np.abs(cubic(frames) - values).max() <= 0.02 and len(kept) < 200
