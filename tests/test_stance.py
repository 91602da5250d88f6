import json
import re
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from strangers import stranger
from test_costume import ball

from gaitwright.core.costume import Costume, worn
from gaitwright.core.rig import Rig
from gaitwright.report.stance_page import stance_page
from gaitwright.rigging.check import check_rig
from gaitwright.rigging.dressing import dress
from gaitwright.rigging.drop import DropTest
from gaitwright.rigging.model import posed, rig_figure, rig_model
from gaitwright.rigging.stance import analyse_stance


@pytest.fixture(scope="module")
def sweeps(mascot):
    return {sweep.joint: sweep for sweep in analyse_stance(mascot).own.sweeps}


@pytest.fixture(scope="module")
def laden(mascot):
    pack = ball("pelvis", 0.1, (-0.25, 0, 0.2), 8.0)
    return dress(mascot, Costume({"pack": pack, "ring": ball("pelvis", (0.2, 0.24, 0.07))}))


def turned(rig, joint, angle):
    figure = rig_figure(rig)
    data = posed(
        rig_model(rig), np.where(np.array(figure.joint_names) == joint, angle, figure.stance)
    )
    mujoco.mj_forward(rig_model(rig), data)
    return data


def test_the_deviation_is_that_of_mujocos_centre_of_mass(mascot, sweeps):
    for joint in ("left_shoulder_pitch", "head_pitch"):
        sweep = sweeps[joint]
        centres = np.array([turned(mascot, joint, angle).subtree_com[1] for angle in sweep.angles])
        expected = np.linalg.norm(centres - centres[sweep.start], axis=1)
        np.testing.assert_allclose(sweep.deviations, expected, atol=1e-9)
        assert expected.max() > 0.005 and not sweep.falls


def test_a_free_range_ends_where_shells_meet(mascot, sweeps):
    sweep = sweeps["left_hip_roll"]
    assert sweep.blockers == ("left_foot and right_foot", "") and sweep.angles[-1] == 0.7
    depths = [
        -turned(mascot, sweep.joint, sweep.angles[0] - np.radians(further)).contact.dist.min(
            initial=0
        )
        for further in (0, 0.25)
    ]
    assert depths[0] <= 0.002 < depths[1]
    assert sweeps["left_knee"].summary()["free_range"] == [0, 2.3]


def test_it_falls_in_physics_where_the_sweep_says():
    rig = stranger()
    figure, drop = rig_figure(rig), DropTest(rig)
    waist = max(analyse_stance(rig).own.upper_sweeps, key=lambda sweep: -sweep.margins.min())
    joint = np.array(figure.joint_names) == waist.joint
    for margin in (waist.margins.min(), 0.04):
        angle = waist.angles[np.abs(waist.margins - margin).argmin()]
        leaning = replace(figure, stance=np.where(joint, angle, figure.stance))
        assert drop.run(leaning).passed == (margin > 0)


def test_a_leg_joint_leans_the_body_on_both_feet(sweeps):
    sweep = sweeps["left_ankle"]
    held = sweep.angles[sweep.standing]
    # Soles 0.21 m long, under a centre of mass about 0.55 m above the ankles.
    assert np.ptp(held) == pytest.approx(0.21 / 0.55, abs=np.radians(6))
    assert sweep.falls and not sweeps["left_hip_roll"].falls


def test_a_top_heavy_rig_deviates_more_and_can_be_toppled(mascot, sweeps):
    nose = ball("head", 0.03, (0.9, 0, 0.1), 6.0, solid=False)
    heavy = analyse_stance(dress(mascot, Costume(masses={"head": 8.0}))).own
    assert heavy.sweeps[-1].deviations.max() == pytest.approx(
        sweeps["head_pitch"].deviations.max() * (8 / 29) / (4 / 25)
    )
    assert "head_yaw" in analyse_stance(dress(mascot, Costume({"nose": nose}))).chosen.toppled_by


def test_the_mascot_keeps_its_stance(mascot):
    found = json.loads(json.dumps(check_rig(mascot), allow_nan=False))["stance"]
    assert found["chosen"] == "as it is" and found["candidates"][0]["sound"]
    assert list(found["candidates"][0]["sweeps"]) == list(rig_figure(mascot).joint_names)


def test_a_costume_that_spoils_the_stance_gets_a_new_one(laden):
    analysis = analyse_stance(laden)
    own, chosen = analysis.own, analysis.chosen
    assert own.faults and not own.drop.passed
    assert chosen.sound and chosen.least_margin > own.least_margin + 0.04
    report = check_rig(laden, analysis)
    assert not report["ok"] and any("for [stance] in rig.toml" in note for note in report["notes"])

    assert check_rig(dress(laden, worn(laden) | Costume(stance=chosen.angles)))["ok"]


def test_with_weak_motors_no_stance_is_offered(mascot, figure):
    analysis = analyse_stance(
        dress(mascot, Costume(strengths=dict.fromkeys(figure.joint_names, 0.5)))
    )
    assert analysis.choice == 0 and "No stance" in analysis.verdict


@pytest.mark.parametrize("upper_body", [True, False])
def test_any_build_gets_four_level_stances_and_a_page(upper_body):
    rig = stranger(1.5, upper_body)
    analysis = analyse_stance(rig)
    assert [each.name for each in analysis.candidates] == ["as it is", "centred", "wide", "tall"]
    assert all(each.sound for each in analysis.candidates)
    assert ("joint number" in stance_page(rig, analysis)) == upper_body


def test_the_page_stands_alone_and_keeps_names_as_text(laden):
    renamed = laden.files["rig.toml"].replace(b'"mascot"', b'"<b>&"')
    rig = Rig.from_files(laden.files | {"rig.toml": renamed})
    analysis = analyse_stance(rig)
    page = stance_page(rig, analysis)
    assert (
        "&lt;b&gt;&amp;" in page
        and "<script" not in page
        and "nan" not in re.sub(r'src=".*?"', "", page)
    )
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="(.*?)"', page))
    assert page.count('class="plot"') == len(analysis.candidates) + 20
    assert "[stance]" in page and "left_foot and right_foot" in page
