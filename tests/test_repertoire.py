"""Several gaits and moves in one policy: sorting the clips, switching, and judging."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gaitwright import api, cli
from gaitwright.core import footwork
from gaitwright.core.errors import MotionError, RunError
from gaitwright.core.motion import FPS
from gaitwright.core.repertoire import BLEND, CADENCE, OTHER_STYLE, STYLE, TRIGGER
from gaitwright.core.rig import Rig
from gaitwright.evaluate.feats import move_findings
from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.evaluate.switching import switching_findings
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.learner import Learner, new_controller
from gaitwright.learn.presets import changed
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.cycles import best_cycle
from gaitwright.motion.running import runnable
from gaitwright.motion.styles import style_motion
from gaitwright.motion.torque import torque_demand
from gaitwright.rigging.model import rig_figure
from gaitwright.task import senses
from gaitwright.task.controller import Controller, Design
from gaitwright.task.material import Material
from gaitwright.task.run import Run

TINY = changed(Recipe(), {"ppo": {"simulations": 64, "steps": 4}})
NAMES = ["walk", "swagger", "run", "jump", "bow"]


@pytest.fixture(scope="module")
def athlete():
    return Rig.load("athlete")


@pytest.fixture(scope="module")
def clips(athlete):
    return {name: style_motion(name, athlete) for name in NAMES}


@pytest.fixture(scope="module")
def material(clips, athlete):
    return Material.of(list(clips.values()), athlete, NAMES, step=0.15)


@pytest.fixture(scope="module")
def controller(material, athlete):
    return Controller.from_bytes(new_controller(material, athlete, Design()).to_bytes())


@torch.no_grad()
def obey(controller, state, frames, velocity, columns=(), shove=0.0):
    """The last state, and all targets, of a character that does just what its guide says."""
    command = torch.tensor([[*velocity, 0, 0, 0, 0, 0]]).float()
    for column, value in dict(columns).items():
        command[0, column] = value
    targets = []
    for _ in range(frames):
        cue = controller.cue(state)
        sensors = cue.sensors.clone()
        sensors[:, senses.TWIST.start] += shove
        _, state = controller(sensors, command, state)
        targets.append(senses.joints(cue.sensors)[0][0])
        command[0, TRIGGER] = 0
    return state, torch.stack(targets).numpy()


def test_clips_become_named_gaits_and_moves(controller):
    repertoire = controller.repertoire
    assert (repertoire.styles, repertoire.moves) == (NAMES[:3], ["jump", "bow", "jump_up"])
    assert [gait.runs for gait in repertoire.gaits] == [False, False, True]
    assert [move.clearance > 0.12 for move in repertoire.feats] == [True, False, True]
    assert repertoire.feats[2].rise == pytest.approx(0.15, abs=1e-3)
    assert controller.command_range[0, 1] == pytest.approx(2.2)
    with pytest.raises(RunError, match="Choose one of jump, bow, jump_up"):
        repertoire.trigger("wave")


def test_a_run_alone_borrows_a_walk_and_a_walk_keeps_to_its_range(clips, athlete):
    runner = Material.of([clips["run"]], athlete, ["run"])
    assert [(gait.name, gait.clips) for gait in runner.repertoire.gaits] == [
        ("run", [0]),
        ("walk", []),
    ]
    assert Material.of([clips["walk"]], athlete).command_range[0, 1] == 1.0
    with pytest.raises(MotionError, match="no jump to take onto the step"):
        Material.of([clips["bow"]], athlete, step=0.15)


def test_it_goes_from_its_style_to_a_run_and_back_with_its_speed(controller):
    state = controller.initial_state(1)
    for speed, shares in ((0.6, [0, 1, 0]), (2.0, [0, 0, 1]), (1.0, [0, 1, 0])):
        state, _ = obey(controller, state, 2 * FPS, (speed, 0, 0), {STYLE: 1})
        assert state.shares[0].tolist() == pytest.approx(shares)


def test_a_switch_is_gradual_and_a_blend_lies_between(controller):
    walking, walk = obey(controller, controller.initial_state(1), 3 * FPS, (0.5, 0, 0))
    _, switch = obey(controller, walking, 3 * FPS, (0.5, 0, 0), {STYLE: 1})
    blend = {OTHER_STYLE: 1, BLEND: 0.5}
    _, blended = obey(controller, walking, 4 * FPS, (0.5, 0, 0), blend)
    steps = np.abs(np.diff(np.concatenate([walk[-1:], switch]), axis=0)).max(axis=1)
    assert steps[:FPS].max() < 1.3 * steps[FPS:].max()
    plain, bold, between = (each[-2 * FPS :].mean(axis=0) for each in (walk, switch, blended))
    assert np.linalg.norm(between - (plain + bold) / 2) < 0.2 * np.linalg.norm(plain - bold)


def test_a_trigger_stops_it_plays_the_move_and_sends_it_on(controller, material):
    walking, _ = obey(controller, controller.initial_state(1), FPS, (0.5, 0, 0))
    bow = material.moves[1].motion.joint_pos
    state, poses = obey(controller, walking, 3 * FPS + len(bow), (0.5, 0, 0), {TRIGGER: 2})
    errors = [np.abs(poses[at : at + len(bow)] - bow).max() for at in range(2 * FPS)]
    assert min(errors) < 1e-3
    assert (state.move, state.activity) == (0, 1) and state.velocity[0, 0] == pytest.approx(0.5)


def test_a_shove_calls_off_a_move_but_not_a_jump_in_the_air(controller):
    rest, top = controller.initial_state(1), int(controller.moves.flights[1, 0])
    bowing, _ = obey(controller, rest, 20, (0, 0, 0), {TRIGGER: 2})
    shoved, _ = obey(controller, bowing, 20, (0, 0, 0), shove=0.5)
    assert (bowing.cursor, shoved.move, shoved.activity) == (20, 0, 1)
    flying, _ = obey(controller, rest, top - 5, (0, 0, 0), {TRIGGER: 1})
    shoved, _ = obey(controller, flying, 5, (0, 0, 0), shove=0.5)
    assert (shoved.cursor, shoved.activity) == (top, 0)


def test_a_cadence_changes_the_steps_and_not_the_speed(controller):
    state, _ = obey(controller, controller.initial_state(1), 2 * FPS, (0.5, 0, 0))
    wanted = 1.2 * float(controller.cue(state).frequency)
    state, _ = obey(controller, state, 2 * FPS, (0.5, 0, 0), {CADENCE: wanted})
    cycle = type(state)(*(each.expand(100, -1) for each in state))
    cue = controller.cue(cycle._replace(phase=torch.arange(100)[:, None] / 100))
    assert cue.frequency.mean() == pytest.approx(wanted, rel=0.01)
    assert cue.sensors[:, senses.TWIST.start].mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("name", ["141_16", "16_01", "16_05_trimmed"])
def test_a_move_from_mocap_goes_from_stance_to_stance_on_planted_feet(data, athlete, name):
    figure = rig_figure(athlete)
    (move,) = Material.of([api.reference(data / f"mocap/cmu/{name}.bvh", athlete)], athlete).moves
    assert np.abs(move.motion.joint_pos[[0, -1]] - figure.stance).max() < 0.02
    soles = figure.soles(*figure.play(move.motion))
    assert footwork.foot_slip(soles, figure.scale) < 0.02 and footwork.sinking(soles) < 0.003
    assert (move.entry.clearance > 0.13) == name.startswith("16")


@pytest.mark.parametrize(
    ("clip", "kinds"), [("cmu/113_21", (0, 1)), ("other/rokoko_jesse_dance", (1, 0))]
)
def test_standing_about_is_a_stance_and_a_dance_is_a_move(data, mascot, clip, kinds):
    material = Material.of([api.reference(data / f"mocap/{clip}.bvh", mascot)], mascot)
    assert (len(material.moves), len(material.stands), material.steps) == (*kinds, False)


@pytest.mark.parametrize("name", ["35_17", "02_03"])
def test_a_run_from_mocap_is_brought_within_the_motors(data, athlete, name):
    figure = rig_figure(athlete)
    cycle = best_cycle(api.reference(data / f"mocap/cmu/{name}.bvh", athlete), figure)
    made = runnable(cycle, athlete)
    before, after = (
        (np.abs(torque_demand(each.tiled(3), athlete)) / figure.torque_limits)[5:-5].max()
        for each in (cycle, made)
    )
    assert before > 1 > after
    assert np.degrees(np.abs(made.joint_pos - cycle.joint_pos)).mean() < 2


def test_practice_covers_every_gait_and_move_and_an_unskilled_jump_fails(material, athlete):
    learner = Learner(material, athlete, changed(TINY, {"ppo": {"simulations": 600}}), 0)
    assert np.isfinite(learner.iterate().task_reward)
    states = [environment._state for environment in learner._environments]
    assert torch.cat([state.move for state in states]).unique().tolist() == [0, 1, 2, 3]
    assert (torch.cat([state.shares for state in states]).amax(dim=0) == 1).all()
    found = move_findings(athlete, learner.controller, 2)
    assert found["moves.jump_up.success"].value == 0 and not found["moves.jump_up.success"].ok


def test_the_base_policy_holds_styles_apart(mascot):
    names = ["walk", "swagger", "bow"]
    motions = [style_motion(name, mascot) for name in names]
    controller = new_learner(Material.of(motions, mascot, names), mascot, TINY, 0, None)[
        0
    ].controller
    found = nominal_findings(mascot, controller, motions, brief=True)
    for prefix in ("", "styles.swagger."):
        assert found[f"{prefix}first_walk"].ok
        own, other = found[f"{prefix}style_error_degrees"], found[f"{prefix}nearest_other_clip"]
        assert 2 * own.value < other.value
    swapped = nominal_findings(mascot, controller, [motions[1], motions[0]], brief=True)
    assert not swapped["nearest_other_clip"].ok
    assert switching_findings(mascot, controller, 2)["switching.pop"].ok


@pytest.mark.slow
def test_the_command_line_names_clips_and_forces_moves(mascot, tmp_path):
    steps = replace(style_motion("march", mascot).tiled(2), loop=False)
    steps.save(tmp_path / "a=b.npz")
    recipe = tmp_path / "tiny.toml"
    recipe.write_text("format_version = 1\nppo.simulations = 16\nppo.steps = 4")
    arguments = ["train", "stroll=walk", "--move", str(tmp_path / "a=b.npz"), "--rig", "mascot"]
    options = ["-o", str(tmp_path / "run"), "--minutes", "1e-4", "--recipe", str(recipe)]
    assert cli.main([*arguments, *options]) == 0
    run = Run.open(tmp_path / "run")
    repertoire = run.controller().repertoire
    assert (run.names, repertoire.styles, repertoire.moves) == (
        ["stroll", "a=b"],
        ["stroll"],
        ["a=b"],
    )
