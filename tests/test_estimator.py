"""A controller for a robot with only an IMU and joint encoders."""

from dataclasses import replace

import onnxruntime
import pytest
import torch

from gaitwright.export.policy import Onboard, policy_onnx
from gaitwright.learn.estimation import Estimation
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.styles import style_motion
from gaitwright.sim.devices import WARP_CPU, Twins
from gaitwright.task.controller import Design
from gaitwright.task.environment import Environment
from gaitwright.task.estimator import UNMEASURED
from gaitwright.task.material import Material
from gaitwright.task.run import LEARNER, POLICY, Run

USUAL = Recipe(ppo=replace(Recipe().ppo, simulations=128))


@pytest.fixture(scope="module")
def run(mascot, tmp_path_factory):
    """A few iterations from the base policy."""
    motions = [style_motion("walk", mascot)]
    recipe = replace(USUAL, controller=Design(imu_only=True))
    learner, _ = new_learner(Material.of(motions, mascot), mascot, recipe, 0, None)
    assert learner.experience > 0
    for _ in range(16):
        learner.iterate()
    run = Run.create(tmp_path_factory.mktemp("estimator") / "run", mascot, motions, {})
    run.write(POLICY, learner.controller.to_bytes())
    run.write(LEARNER, learner.to_bytes())
    return run


@torch.no_grad()
def test_its_estimate_beats_believing_the_guide(run):
    controller = run.controller()
    environment = Environment(run.rig, controller, USUAL.task, None, 64, 1, 1)
    examples = []
    for _ in range(60):
        seen, _ = environment.observe()
        examples.append(environment.example())
        environment.step(controller.actor(controller.normaliser(seen)))
    clues, answers = torch.cat(examples).tensor_split([-len(UNMEASURED)], dim=1)
    told = controller.estimator.network(controller.estimator.normaliser(clues))
    assert (told - answers).abs().mean() < 0.9 * answers.abs().mean()


@pytest.mark.parametrize("view", ["costume", "agile"])
def test_the_papers_views_do_not_read_the_missing_sensors(run, controller_for, view):
    controller = controller_for(*run.motions, view=view, guided=False, imu_only=True)
    state = controller.under_way(torch.full((1, 3), 0.2))
    sensors = controller.cue(state).sensors
    sensors[:, UNMEASURED] = torch.nan
    targets, following = controller(sensors, torch.zeros(1, 3), state)
    assert torch.cat([targets, *following], dim=1).isfinite().all()


@torch.no_grad()
def test_its_onnx_file_does_without_them(run):
    session, onboard = onnxruntime.InferenceSession(policy_onnx(run)), Onboard(run.controller())
    inputs, random = onboard.needed_inputs(), torch.Generator().manual_seed(0)
    assert not {"base_lin_vel", "base_height"} & {each.name for each in session.get_inputs()}
    for _ in range(20):
        inputs = {k: v + 0.02 * torch.randn(v.shape, generator=random) for k, v in inputs.items()}
        inputs["state"] = inputs["state"].abs()
        got = session.run(None, {name: value.numpy() for name, value in inputs.items()})
        for own, wanted in zip(got, onboard(**inputs), strict=True):
            assert own == pytest.approx(wanted.numpy(), abs=1e-4)


def test_training_on_keeps_the_estimator(run):
    learner, _ = new_learner(Material.of(run.motions, run.rig), run.rig, USUAL, 1, run.folder)
    kept, earlier = learner.controller.estimator, run.controller().estimator
    torch.testing.assert_close(kept.state_dict(), earlier.state_dict())


def test_what_it_learns_on_a_gpu_reaches_the_host(run):
    host = run.controller().estimator
    twins, random = Twins(host, WARP_CPU), torch.Generator().manual_seed(0)
    examples = torch.randn(64, len(host.normaliser.mean) + len(UNMEASURED), generator=random)
    Estimation(twins.there).learn(examples, 1.0, random)
    twins.agree()
    torch.testing.assert_close(host.state_dict(), twins.there.state_dict(), rtol=0, atol=0)
