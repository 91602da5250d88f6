"""The figures of a finished gait, on motions whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest

from gaitwright.core.motion import FPS, concatenate
from gaitwright.evaluate.findings import at_least, at_most, report_lines, to_report
from gaitwright.evaluate.nominal import jitter
from gaitwright.evaluate.style import style_errors
from gaitwright.motion.liveliness import liveliness
from gaitwright.motion.styles import style_motion
from gaitwright.task.travel import own_velocity, travelling


@pytest.fixture(scope="module")
def swagger(mascot):
    return style_motion("swagger", mascot)


def lively(motion, figure, cycle):
    return liveliness(motion, figure, cycle, np.ones(len(motion), dtype=bool))


def test_style_error_ignores_timing_and_counts_degrees(swagger, figure):
    reference, travels, _ = travelling(swagger, figure)
    later = swagger.tiled(5)[17:]
    assert style_errors(later, reference, travels)[0] == pytest.approx(0, abs=1e-6)
    bent = replace(later, joint_pos=later.joint_pos + np.radians(1))
    assert style_errors(bent, reference, travels)[0] == pytest.approx(20 / 22, abs=0.02)
    frozen = replace(later, joint_pos=0 * later.joint_pos + swagger.joint_pos.mean(axis=0))
    error, frozen_error = style_errors(frozen, reference, travels)
    assert error == pytest.approx(frozen_error, rel=0.1)


def test_standing_around_is_no_part_of_the_style(swagger, figure):
    take = concatenate([figure.standing(200), swagger.tiled(4)])
    _, travels, _ = travelling(take, figure)
    assert not travels[:170].any()
    assert travels[230:].all()
    assert own_velocity(take, figure) == pytest.approx(own_velocity(swagger, figure), abs=0.02)
    swaying = replace(swagger, contacts=np.ones_like(swagger.contacts))
    assert not own_velocity(swaying, figure).any()


def test_liveliness_is_the_amplitude_in_any_direction(figure):
    wave = np.sin(2 * np.pi * np.arange(400) / FPS)
    still = figure.standing(400)
    path = np.stack([np.arange(400) * 0.01, 0.03 * wave, 0.01 * wave], axis=1)
    moving = replace(
        still,
        root_pos=still.root_pos + path,
        joint_pos=still.joint_pos + np.radians(10) * wave[:, None] * (np.arange(20) < 5),
    )
    found = lively(moving.moved(2.0, np.zeros(3)), figure, FPS)
    wanted = {"left_leg": 10, "right_leg": 0, "arms": 0, "pelvis_sway": 30, "pelvis_bounce": 10}
    assert {part: found[part] for part in wanted} == pytest.approx(wanted, abs=0.1)


def test_a_limp_shows_in_the_stance_times(mascot, figure, swagger):
    limp = style_motion("limp", mascot)
    assert abs(lively(limp.tiled(5), figure, len(limp))["stance_difference"]) > 80
    assert abs(lively(swagger.tiled(5), figure, len(swagger))["stance_difference"]) < 21


def test_jitter_is_the_share_of_quick_shaking(figure):
    time, still = np.arange(401)[:, None] / FPS, figure.standing(401)
    slow, quick = (np.sin(2 * np.pi * hz * time) / np.sin(np.pi * hz / FPS) for hz in (1, 12))
    assert jitter(replace(still, joint_pos=3 * slow + quick)) == pytest.approx(10, abs=0.1)


def test_one_miss_is_unfinished_and_is_named():
    findings = {"first_walk": at_least(100, 90, "%", "falls"), "slip": at_most(3, 4, "cm/s", "")}
    assert to_report(findings)["finished"]
    for value in (5, None):
        report = to_report(findings | {"slip": at_most(value, 4, "cm/s", "slides its feet")})
        assert not report["finished"]
        assert report["verdict"] == "It walks, but it slides its feet."
        assert report_lines(report)[1].startswith("MISS slip")
