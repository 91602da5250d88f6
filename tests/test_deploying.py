"""The stress test and the gain-tuning report."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from base_run import base_run

from gaitwright.cli import main
from gaitwright.evaluate.bench import Setup, play_setups
from gaitwright.evaluate.ranges import Level, standing_range
from gaitwright.evaluate.tuning import Attempt, advise, tune_gains
from gaitwright.report.robot_pages import tuning_lines, tuning_page
from gaitwright.task import senses


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return base_run(tmp_path_factory.mktemp("deploying") / "run")


def reported(command, run, tmp_path, capsys):
    page = tmp_path / "page.html"
    assert main([command, str(run.folder), "--episodes=1", "-o", str(page), "--json"]) == 0
    return json.loads(capsys.readouterr().out), page.read_text(encoding="utf-8")


def test_stress_finds_where_it_stands_and_where_it_falls(run, tmp_path, capsys):
    found, page = reported("stress", run, tmp_path, capsys)
    ranges = found["ranges"]
    for name, usual, hopeless in (("gain", 100, 0), ("lag", 10, -1)):
        least, most = ranges[name]["stands"]
        assert least <= usual <= most
        assert ranges[name]["levels"][hopeless]["survival"] == 0
    required = [level["value"] for level in ranges["friction"]["levels"] if level["required"]]
    assert (required[0], required[-1]) == (0.2, 1.1)
    assert found["verdict"] in page and page.count("✗") >= 3


def test_gains_show_in_tracking_and_vibration(run, tmp_path, capsys):
    found, page = reported("gains", run, tmp_path, capsys)
    legs = {(a["stiffness"], a["damping"]): a for a in found["groups"]["legs"]["attempts"]}
    arms = {(a["stiffness"], a["damping"]): a for a in found["groups"]["arms"]["attempts"]}
    assert legs[1, 0.5]["vibration"] > legs[1, 1]["vibration"] > legs[1, 2]["vibration"]
    assert arms[0.5, 1]["tracking"] > 2 * arms[1, 1]["tracking"]
    knee = next(each for each in found["joints"] if each["joint"] == "left_knee")
    assert 3 < knee["rms_torque"] < knee["peak_torque"] <= knee["torque_limit"] == 33
    assert "left_knee" in page


def test_a_policy_that_falls_has_nothing_to_tune(run):
    controller = run.controller().requires_grad_(False)
    controller.actor[-1].bias += 20
    tuning = tune_gains(run.rig, controller, 1)
    assert "It falls" in tuning_lines(tuning)[-1]
    assert "It falls" in (page := tuning_page("<b>rig", tuning)) and "<b>rig" not in page


def test_a_lag_of_several_steps_holds_the_targets_back(run):
    setups = [Setup(lag=lag) for lag in (0.0, 0.04, 0.06, 0.2)]
    played = play_setups(run.rig, run.controller(), setups, torch.full((6, 1, 3), 0.3), [])
    angles = np.stack([instant.sensors[:, senses.ROOT_WIDTH :] for instant in played])
    unmoved = (angles == angles[:, -1:]).all(axis=2).sum(axis=0)
    assert (unmoved - unmoved[0]).tolist() == [0, 2, 3, 6 - unmoved[0]]


def test_a_push_adds_its_speed_from_every_side(run):
    setups = [Setup(), Setup(push_speed=1.0)]
    (instant,) = play_setups(run.rig, run.controller(), setups, torch.zeros(1, 4, 3), [0.0])
    calm, pushed = instant.sensors[:, senses.TWIST][:, :2].reshape(2, 4, 2)
    assert np.linalg.norm(pushed - calm, axis=1) == pytest.approx(1, abs=0.2)
    assert (pushed - calm).mean(axis=0) == pytest.approx(0, abs=0.1)


def test_the_range_ends_at_the_first_fall():
    levels = [Level(value, up, 0.0, True) for value, up in enumerate([100, 90, 95, 100, 0, 100])]
    assert standing_range(levels, 3) == (2, 3)
    assert standing_range(levels, 1) is None


def test_other_gains_are_advised_only_without_a_cost():
    own = Attempt(1, 1, 100, tracking=2, vibration=20, rms_torque=5, time_at_limit=0)
    calmer = replace(own, damping=2, vibration=10)
    costs = [{"survival": 90}, {"tracking": 3}, {"time_at_limit": 9}, {"tracking": None}]
    costly = [replace(calmer, vibration=1, **cost) for cost in costs]
    assert advise([own, *costly]).best == 0
    assert advise([own, *costly, calmer]).advice == "Try 2 times the damping: 50% less vibration."


def test_a_page_is_not_overwritten_and_episodes_are_bounded(run, capsys):
    assert main(["stress", str(run.folder), "-o", str(run.folder / "run.json")]) == 1
    assert main(["gains", str(run.folder), "--episodes=0"]) == 1
    assert "Give 1 to 200" in capsys.readouterr().err
