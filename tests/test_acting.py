"""Styles, moves and tempo in bakes and rollouts, with a repertoire that needs no training."""

import json

import numpy as np
import pytest
from base_run import base_run

from gaitwright.cli import main
from gaitwright.core import footwork
from gaitwright.core.acting import Acting, Tempo, Timed
from gaitwright.core.errors import RunError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.played import landings
from gaitwright.core.requests import directing as requests
from gaitwright.core.requests.directing import Curve, Delivery, Steady
from gaitwright.evaluate import baking
from gaitwright.evaluate.player import Player
from gaitwright.service.handlers import handle
from gaitwright.service.worker import Work

SWAGGER = (Timed("swagger"),)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return base_run(tmp_path_factory.mktemp("runs") / "base", "walk", "swagger", "wave")


@pytest.fixture(scope="module")
def player(run):
    return Player(run.rig, run.controller())


def perform(player, course, seconds, **acting):
    played, notes = baking.perform(player, course, seconds, [], lambda *_: None, Acting(**acting))
    assert played.fall is None
    return played, " ".join(notes)


def lean(motion):
    return np.degrees(2 * np.arcsin(motion.root_quat[:, 2])).mean()


def raised(motion):
    return motion.joint_pos[:, motion.joint_names.index("right_shoulder_pitch")] < -1.5


def test_a_loop_has_its_style_and_a_blend_lies_between(run):
    def loop(**acting):
        request = requests.BakeLoop("base", None, Delivery(25), Acting(**acting))
        return lean(handle(request, Work("job", run.folder.parent, None)).poses)

    walk, swagger = loop(), loop(styles=SWAGGER)
    assert swagger < walk - 6
    assert loop(other_styles=SWAGGER, blends=(0.5,)) == pytest.approx((walk + swagger) / 2, abs=2)


@pytest.mark.parametrize(
    "course", [Steady(None), Curve(np.array([[0, 0], [2.5, 0]]), False, np.zeros(0))]
)
def test_it_stops_in_time_for_a_move_and_walks_on(player, course):
    played, notes = perform(player, course, 10.0, moves=(Timed("wave", 4.0), Timed("wave", 99.0)))
    assert np.flatnonzero(player.state(played, "cursor") == 1).tolist() == [4 * FPS + 1]
    x = played.moments[:, 0]
    assert x[200] > 0.5 and np.ptp(x[200:340]) < 0.05 and x[-1] > x[340] + 0.6
    assert raised(played.motion())[250:300].all() and "comes after the end" in notes


def test_a_move_waits_for_the_one_before_it(player):
    moves = Timed("wave", 0.2), Timed("wave", 1.2)
    played, notes = perform(player, Steady((0, 0, 0)), 4.5, moves=moves)
    assert (player.state(played, "cursor") == 1).sum() == 2 and "1.9 s late" in notes


@pytest.mark.parametrize(("beats", "steps"), [(68, 2), (96, 1), (150, 1)])
def test_footfalls_are_on_the_beat(player, beats, steps):
    played, notes = perform(player, Steady(None), 7.0, tempo=Tempo(beats, 0.13))
    times, between = np.sort(np.concatenate(landings(played.loads))) / FPS, 60 / beats / steps
    times = times[times > 2.5] - 0.13
    assert np.diff(times).mean() == pytest.approx(between, rel=0.02)
    assert np.abs(times - between * np.round(times / between)).mean() < 0.025
    assert "ms off the beat" in notes


def test_a_game_set_has_the_other_styles_and_the_moves(player, figure):
    clips = {k: v.poses for k, v in baking.game_set(player, Delivery(50), lambda *_: None).items()}
    assert list(clips)[-2:] == ["swagger", "wave"] and clips["swagger"].loop
    wave = clips["wave"]
    assert raised(wave).any() and footwork.foot_slip(figure.soles(*figure.play(wave)), 1.0) < 0.01
    assert np.abs(wave.joint_pos[[0, -1]] - clips["idle"].joint_pos[0]).max() < 1e-6


@pytest.mark.parametrize(
    ("acting", "words"),
    [
        ({"styles": (Timed("tango"),)}, "Choose one of walk, swagger"),
        ({"moves": (Timed("wave", np.nan),)}, "Give a time"),
        ({"blends": (1.5,)}, "from 0 to 1"),
        ({"tempo": Tempo(0.0)}, "beats a minute"),
    ],
)
def test_what_cannot_be_acted_is_refused(player, acting, words):
    with pytest.raises(RunError, match=words):
        perform(player, Steady(None), 1.0, **acting)


def test_the_command_line_times_styles_and_moves(run, tmp_path, capsys):
    path, flags = tmp_path / "out.npz", "--style swagger@2 --move wave@6 --tempo 115 --seconds 8"
    assert main(["rollout", str(run.folder), *flags.split(), "-o", str(path), "--json"]) == 0
    assert "off the beat" in json.loads(capsys.readouterr().out)["notes"][-1]
    motion = Motion.load(path)
    assert lean(motion[140:200]) < lean(motion[40:100]) - 6
    assert raised(motion)[-1] and not raised(motion)[:300].any()
