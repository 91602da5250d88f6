"""The GPU's path, on Warp's CPU device. One rig, since every other would compile more kernels."""

import importlib.util
from dataclasses import replace

import pytest
import torch
import warp
from pretend_gpu import PretendGpu

from gaitwright import api
from gaitwright.core.errors import RunError
from gaitwright.learn import device_choice, trainer
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.intent import on_ground
from gaitwright.learn.learner import Learner
from gaitwright.learn.presets import changed, find_recipe
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.styles import style_motion
from gaitwright.sim.devices import CPU, CUDA, WARP_CPU
from gaitwright.sim.engine import Physics, with_newton
from gaitwright.sim.scene import training_model
from gaitwright.sim.subsets import Masked, Subset
from gaitwright.sim.warp import WarpSimulations
from gaitwright.task import environment
from gaitwright.task.material import Material
from gaitwright.task.run import Run

warp.config.optimization_level = 0  # compiling is most of these tests' time

FEW = {"ppo": {"simulations": 8, "gpu_simulations": 16, "steps": 3, "epochs": 1, "minibatches": 2}}
TINY = changed(Recipe(), FEW)


@pytest.fixture(scope="module")
def walk(mascot):
    return style_motion("walk", mascot)


@pytest.fixture(scope="module")
def material(walk, mascot):
    return Material.of([walk], mascot)


@pytest.fixture(scope="module")
def walker(material, mascot):
    return new_learner(material, mascot, TINY, 0, None)[0].controller


@pytest.fixture
def gpu(monkeypatch):
    with PretendGpu(monkeypatch) as mode:
        yield mode


def standing(figure, count):
    pose = [0, 0, figure.stance_height - 0.001, 1, 0, 0, 0, *figure.stance]
    return torch.tensor(pose).float().expand(count, -1)


def test_each_simulation_has_its_own_physics_as_in_plain_mujoco(mascot, figure):
    usual, other = torch.tensor([[1, 0, 1, 0, 1, 0.005], [0.2, 0.2, 0.7, 0.015, 0.2, 0.1]])
    # The first is the rig as built, and each other differs from it in one way.
    physics = Physics(*torch.where(torch.eye(7)[:, 1:].bool(), other, usual).T)
    start, speeds = standing(figure, 7), torch.zeros(7, 26)
    speeds[:, 0] = 0.5
    model, results = with_newton(training_model(mascot, sense_floor=True)), []
    for device in (CPU, WARP_CPU):
        sims = device.simulations(model, 7, physics)
        sims.reset(torch.arange(7), start, speeds)
        for _ in range(5):
            sims.step(start[:, 7:] + 0.1)
        results.append(
            [sims.qpos, sims.soles(), sims.mass_centres([0, 5]), sims.foot_loads() / 250]
        )
    for plain, warped in zip(*results, strict=True):
        assert torch.allclose(plain.float(), warped, atol=1e-3)
    assert ((sims.qpos[1:] - sims.qpos[0]).abs().amax(dim=1) > 5e-3).all()


@pytest.mark.parametrize("ground", [(), ("uneven", "sloped", "soft")])
def test_states_and_rewards_agree_with_the_processor(mascot, walker, ground, monkeypatch):
    monkeypatch.setattr(
        environment, "training_model", lambda *a, **k: with_newton(training_model(*a, **k))
    )
    task = on_ground(TINY, ground).task
    # The two draw their changes of command and their pushes differently.
    calm = replace(task.conditions, command_seconds=1e9, push_seconds=1e9)
    task, results = replace(task, conditions=calm, standing_start_share=0), []
    for device in (CPU, WARP_CPU):
        world = environment.Environment(mascot, walker, task, None, 32, 0, 1, device)
        world.mature(6_000_000)
        with torch.no_grad():
            steps = [
                world.step(walker.actor(walker.normaliser(world.observe()[0]))) for _ in range(10)
            ]
        results.append((torch.stack([step.reward for step in steps], 1), *world.observe()))
    assert results[0][0].std() > 0.05
    for plain, warped in zip(*results, strict=True):
        assert (plain - warped).abs().amax(dim=1).median() < 0.01


def test_only_the_one_that_blows_up_starts_again(mascot, walker):
    world = environment.Environment(mascot, walker, TINY.task, None, 4, 0, 1, WARP_CPU)
    action = torch.zeros(4, walker.actions)
    world._sims.qpos[:, 0] = 5
    world._sims.qvel[1] = torch.nan
    step = world.step(action)
    assert step.exploded.tolist() == step.fell.tolist() == [False, True, False, False]
    assert world._sims.qpos[:, 0].round().tolist() == [5, 0, 5, 5]
    step = world.step(action)
    assert not step.fell.any()
    assert all(each.isfinite().all() for each in (step.reward, *world.observe()))


def test_a_masked_subset_does_what_a_listed_one_does():
    mask, results = torch.tensor([True, False, True]), []
    for some in (Subset(mask.nonzero()[:, 0]), Masked(mask)):
        whole, other = torch.arange(6.0).view(3, 2), torch.ones(3)
        total, copy = some.only(some.of(whole)).sum(), some.placed(whole, -some.of(whole))
        some.put(whole, some.of(whole) + 10)
        some.put(other, 0)
        results.append([each.tolist() for each in (total, copy, whole, other)])
    assert results[0] == results[1]
    assert results[0][2] == [[10, 11], [2, 3], [14, 15]]


def test_it_learns_and_the_hosts_controller_keeps_up(mascot, material):
    recipe = changed(TINY, {"controller": {"imu_only": True}})
    learner = Learner(material, mascot, recipe, 0, device=WARP_CPU)
    host, there = learner.controller, learner._twins.there
    untrained = host.to_bytes()
    lessons = [learner.iterate() for _ in range(3)]
    assert host is not there
    assert untrained != host.to_bytes() == there.to_bytes()
    assert all(0.1 < each.task_reward < 1 and not each.exploded for each in lessons)
    assert sum(each.samples for each in lessons) == 2 * learner.experience == 3 * 3 * 16
    host.guide.walking[0, 0, 0] += 0.01  # as the coach does
    coached = host.guide.walking.clone()
    learner.iterate()
    assert torch.equal(there.guide.walking, coached)


@pytest.mark.parametrize("kind", ["repertoire", "costume-quick", "agile-quick"])
def test_nothing_in_the_loop_is_on_the_host_or_waits_for_it(mascot, material, walk, kind, gpu):
    if kind == "repertoire":
        clips = {"walk": walk, **{name: style_motion(name, mascot) for name in ("march", "jump")}}
        material = Material.of([*clips.values()], mascot, [*clips], (), 0.0)
        recipe = on_ground(TINY, ("uneven", "soft", "slippery"))
        recipe = changed(recipe, {"controller": {"imu_only": True}})
    else:
        recipe = changed(find_recipe(kind), FEW | {"task": {"references": {"model_based": 0}}})
        recipe = changed(recipe, {"autoencoder": {"updates": 1}}) if recipe.autoencoder else recipe
    learner = Learner(material, mascot, recipe, 0, device=CUDA)
    learner.experience += 3_000_000
    learner.iterate()
    gpu.waits.clear()
    learner.iterate()
    # All that crosses is the policy, the learning rate and the figures, once an iteration.
    del gpu.waits["host.copy_(there)"]
    assert set(gpu.waits.values()) == {1}, gpu.waits


def test_a_run_moves_from_the_gpu_to_the_processor_and_back(
    mascot, walk, material, tmp_path, gpu, monkeypatch
):
    monkeypatch.setattr(trainer, "report_page", lambda *_: "")  # filming is slow in the stand-in
    run, said = tmp_path / "run", []
    outcome = api.train(
        [walk], mascot, run, recipe=TINY, should_stop=lambda: True, on_note=said.append
    )
    assert (outcome.device, outcome.samples, len(said)) == ("cuda", 3 * 16, 1)
    policy, start = Run.open(run).controller(), run
    for device in (CPU, CUDA):
        learner, _ = new_learner(material, mascot, TINY, 0, start, device)
        assert learner.controller.to_bytes() == policy.to_bytes()
        assert learner.iterate().task_reward > 0.3
        policy, start = learner.controller, tmp_path / "learner.npz"
        start.write_bytes(learner.to_bytes())


def test_wrong_physics_is_passed_over_unless_asked_for(mascot, material, gpu, monkeypatch):
    monkeypatch.setattr(WarpSimulations, "_vary", lambda *_: None)
    for wanted, used in (("auto", CPU), ("cuda", CUDA)):
        device, (note,) = device_choice.choose_device(wanted, material, mascot, TINY, print)
        assert device == used
        assert "physics is off" in note
        assert ("processor was used" in note) == (used == CPU)


def out_of_memory(*_):
    raise torch.OutOfMemoryError("CUDA out of memory")


@pytest.mark.parametrize(
    ("owner", "name", "fault", "cause"),
    [
        (WarpSimulations, "__init__", out_of_memory, "CUDA out of memory"),
        (importlib.util, "find_spec", lambda _: None, "MuJoCo Warp is missing"),
    ],
)
def test_a_gpu_that_fails_is_passed_over_or_refused(
    mascot, material, gpu, monkeypatch, owner, name, fault, cause
):
    monkeypatch.setattr(owner, name, fault)
    device, (note,) = device_choice.choose_device("auto", material, mascot, TINY, print)
    assert device == CPU
    assert cause in note
    with pytest.raises(RunError, match=cause):
        device_choice.choose_device("cuda", material, mascot, TINY, print)


@pytest.mark.parametrize(("device", "cause"), [("cuda", "PyTorch"), ("tpu", "no device 'tpu'")])
def test_a_device_that_is_not_there_is_refused(mascot, walk, tmp_path, monkeypatch, device, cause):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RunError, match=cause):
        api.train([walk], mascot, tmp_path / "run", device=device)
    assert not list(tmp_path.iterdir())
