"""What a training is for, its verdict in plain words, and what physics changed."""

from dataclasses import replace

import numpy as np
import pytest

from gaitwright import api
from gaitwright.core.errors import RunError
from gaitwright.core.strides import matching_frames, on_the_spot
from gaitwright.evaluate.appraisal import appraise
from gaitwright.evaluate.causes import Evidence, Part
from gaitwright.evaluate.findings import Finding, at_least, so_far, to_report
from gaitwright.evaluate.pupil import Pupil
from gaitwright.evaluate.randomised import randomised_findings
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.intent import intended
from gaitwright.learn.presets import RECIPES, changed
from gaitwright.learn.recipe import Recipe
from gaitwright.task.material import Material
from gaitwright.task.rewards import most_reward

TINY = changed(Recipe(), {"ppo": {"simulations": 16, "steps": 4}})
WALKS = {"first_walk": at_least(100, 90, "%", "falls"), "own_speed": Finding(0.5, "m/s")}


@pytest.fixture(scope="module")
def walk(mascot):
    return api.reference("walk", mascot)


def base_policy(clip, rig):
    return new_learner(Material.of([clip], rig), rig, TINY, 0, None)[0].controller


def changes(clip, rig):
    found = appraise(rig, base_policy(clip, rig), [clip])
    return {change.part: change for change in found.changes}


def with_joint(clip, joint, angles):
    joint_pos = clip.joint_pos.copy()
    joint_pos[:, clip.joint_names.index(joint)] = angles
    return replace(clip, joint_pos=joint_pos)


@pytest.mark.parametrize("recipe", RECIPES.values())
def test_the_default_intent_changes_no_recipe(recipe):
    assert intended(recipe) == recipe
    leaning = intended(recipe, "screen", 1)
    assert changed(leaning, {}) == leaning
    most = most_reward(recipe.task.rewards, 0)
    assert most_reward(leaning.task.rewards, 0) == pytest.approx(most)


def test_the_slider_trades_caution_for_likeness():
    safer, usual, bolder = (intended(Recipe(), "robot", lean) for lean in (-1, 0, 1))
    poses = [each.task.rewards["following"].terms["pose"] for each in (safer, usual, bolder)]
    assert poses[0] < poses[1] < poses[2]
    assert safer.task.fall_cost > usual.task.fall_cost > bolder.task.fall_cost
    assert bolder.task.conditions.push_speed >= 0.5  # or it could never pass
    for purpose, lean in (("film", 0), ("robot", 1.1), ("robot", float("nan"))):
        with pytest.raises(RunError):
            intended(usual, purpose, lean)


def test_the_check_for_the_screen_is_milder(walk, mascot):
    controller = base_policy(walk, mascot)
    controller.actor[-1].weight.data *= 0.4
    robot, screen = (
        randomised_findings(mascot, controller, 10, 1, purpose=purpose)["survival"].value
        for purpose in ("robot", "screen")
    )
    assert screen > robot


def test_a_gait_for_the_screen_says_so_and_is_never_called_finished():
    robot, screen = (to_report(WALKS, purpose) for purpose in ("robot", "screen"))
    assert robot["finished"] and robot["ready"] and "robot" not in robot["verdict"]
    assert screen["ready"] and not screen["finished"] and "mild randomisation" in screen["verdict"]


def test_a_foot_that_barely_lifts_is_said_to_drag():
    lift = Finding(8.0, "mm", "within 8", False, "has less left foot lift than the clip", 40.0)
    findings = WALKS | {"liveliness.left_foot_lift": lift}
    assert so_far(findings) == "Walks, still drags its left foot"
    assert to_report(findings)["verdict"] == "It walks, but it drags its left foot."
    findings["liveliness.left_foot_lift"] = replace(lift, value=30.0)
    assert "less left foot lift" in so_far(findings)


def test_a_stride_is_kept_in_step_and_on_the_spot(walk):
    frames = 17 + 1.12 * np.arange(50)
    found = matching_frames(walk.tiled(3)[np.rint(frames).astype(int)], walk)
    assert found == pytest.approx(frames, abs=1)
    spot = on_the_spot(walk.moved(2.0, np.array([3.0, 1.0, 0.0])))
    assert np.abs(spot.root_pos[:, :2]).max() < 0.1 and np.abs(spot.heading).max() < 0.2
    assert spot.root_pos[-1] == pytest.approx(spot.root_pos[0])


def test_the_pupil_takes_on_what_is_learned_without_a_jump_and_gets_up_again(walk, mascot, figure):
    controller = base_policy(walk, mascot)
    pupil, bias = Pupil(mascot, controller), controller.actor[-1].bias.data
    before = pupil.walk(4)
    bias += 6
    after = pupil.walk(2)
    assert np.abs(after.root_pos[0] - before.root_pos[-1]).max() < 0.02
    assert after.root_pos[-1, 2] < 0.6 * figure.stance_height
    bias -= 6
    assert pupil.walk(1).root_pos[:, 2].min() > 0.9 * figure.stance_height


def test_an_arm_is_held_back_by_a_shell_or_a_stop(walk, mascot):
    found = changes(
        with_joint(with_joint(walk, "left_shoulder_roll", -0.39), "right_elbow", 0.4), mascot
    )
    assert found["Left arm"].cause == "shell" and "overlap" in found["Left arm"].why
    assert found["Right arm"].cause == "range" and "23° past" in found["Right arm"].why


def test_an_arm_is_held_back_by_torque_or_speed(walk, mascot):
    arm = b'kp="25" kv="0.8" forcerange="-18 18"'
    weak = mascot.files["model.xml"].replace(arm, arm.replace(b"18", b"0.4"))
    rig = replace(mascot, files=mascot.files | {"model.xml": weak})
    flutter = -1.2 + 0.9 * np.sin(np.linspace(0, 14 * np.pi, len(walk), endpoint=False))
    clip = with_joint(with_joint(walk, "left_shoulder_pitch", -1.2), "right_elbow", flutter)
    found = changes(clip, rig)
    assert found["Left arm"].cause == "torque" and "left elbow" in found["Left arm"].why
    assert found["Right arm"].cause == "speed" and "right elbow" in found["Right arm"].why


def test_a_clip_that_would_tip_is_changed_for_balance(walk, mascot):
    found = changes(
        with_joint(with_joint(walk, "left_hip_roll", 0.1), "right_hip_roll", -0.1), mascot
    )
    assert any(change.cause == "balance" and "sideways" in change.why for change in found.values())


def test_a_movement_that_grew_is_not_blamed_on_a_weak_motor(walk, mascot, figure):
    flat_out = np.tile(figure.torque_limits, (len(walk), 1))
    evidence, leg = Evidence(mascot, walk, walk, flat_out), Part("Left leg", [0, 1, 2, 3, 4], True)
    assert evidence.explain(leg, "Swings less.").cause == "torque"
    assert evidence.explain(leg, "Swings more.", overdone=True).cause == "practice"


def test_a_fall_and_a_stand_are_appraised(walk, mascot):
    clumsy = base_policy(walk, mascot)
    clumsy.actor[-1].bias.data += 6
    (fall,) = (found := appraise(mascot, clumsy, [walk])).changes
    assert fall.what.startswith("Falls after") and not found.learned.loop
    assert "Stylish" not in fall.remedy
    stand = api.reference("stand", mascot)
    assert "Left leg" in appraise(mascot, base_policy(stand, mascot), [stand]).kept
