import pytest
import torch
from strangers import stranger

from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.learn.learner import Learner
from gaitwright.learn.optimiser import Optimiser, orthogonalised
from gaitwright.learn.ppo import advantages
from gaitwright.learn.recipe import PpoSettings, Recipe
from gaitwright.motion.styles import style_motion
from gaitwright.task.material import Material
from gaitwright.task.mirror import Mirror
from gaitwright.task.networks import Normaliser, perceptron

TINY = Recipe(ppo=PpoSettings(simulations=16, steps=8))


@pytest.mark.slow
def test_learning_turns_a_faller_into_a_swaggerer(mascot):
    swagger = style_motion("swagger", mascot)
    learner = Learner(Material.of([swagger], mascot), mascot, Recipe(), seed=0)
    before = nominal_findings(mascot, learner.controller, [swagger])
    lessons = [learner.iterate(patience=1.0) for _ in range(60)]
    after = nominal_findings(mascot, learner.controller, [swagger])
    assert before["first_walk"].value == 0
    assert after["first_walk"].ok
    assert after["style_error"].value < 60
    assert lessons[-1].falls_per_second < lessons[4].falls_per_second / 3


def test_a_seed_repeats_its_training(mascot):
    material = Material.of([style_motion("walk", mascot)], mascot)

    def lessons(seed):
        learner = Learner(material, mascot, TINY, seed)
        return [learner.iterate(1.0) for _ in range(3)]

    assert lessons(1) == lessons(1) != lessons(2)


def test_another_rig_trains_its_legs_and_spine():
    rig = stranger()
    learner = Learner(Material.of([style_motion("walk", rig)], rig), rig, TINY, seed=0)
    assert learner.controller.actions > 13
    assert 0.3 < learner.iterate(1.0).task_reward < 1


def test_advantages_follow_their_equation():
    rewards, values = torch.tensor([[1.0], [2], [3]]), torch.tensor([[0.5], [1], [4], [2]])
    ended = torch.tensor([[False], [True], [False]])
    surprises = [1 + 0.9 * 1 - 0.5, 2 - 1, 3 + 0.9 * 2 - 4]
    wanted = [surprises[0] + 0.9 * 0.5 * surprises[1], *surprises[1:]]
    assert advantages(rewards, values, ended, 0.9, 0.5)[:, 0].tolist() == pytest.approx(wanted)


def test_a_tied_network_learns_both_sides_from_one():
    torch.manual_seed(0)
    inputs, outputs = Mirror.pair(1, -1) + Mirror.of(-1), Mirror.pair(-1)
    network = perceptron([5, 16, 16, 2])
    optimiser = Optimiser(network, 3e-3, (inputs, outputs))
    seen, wanted = torch.randn(1, 5), torch.tensor([[0.5, -0.2]])
    for _ in range(200):
        optimiser.descend((network(seen) - wanted).square().sum())
    assert torch.allclose(network(inputs(seen)), outputs(wanted), atol=0.05)


def test_muon_evens_out_the_singular_values():
    torch.manual_seed(0)
    matrix = torch.linalg.qr(torch.randn(16, 16)).Q * torch.linspace(1, 10, 16)
    values = torch.linalg.svdvals(orthogonalised(matrix[None]))
    assert values.min() > 0.6
    assert values.max() < 1.3


def test_the_normaliser_tracks_all_that_it_was_shown():
    values = 3 + 2 * torch.randn(900, 2, generator=torch.manual_seed(0)).cumsum(0)
    normaliser = Normaliser(2)
    for part in values.split(250):
        normaliser.update(part)
    assert torch.allclose(normaliser.mean, values.mean(0), rtol=1e-4)
    assert torch.allclose(normaliser.variance, values.var(0, correction=0), rtol=1e-4)
