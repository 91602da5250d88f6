"""Each part of the two papers' recipes against its equation."""

import math
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from gaitwright.learn.autoencoder import Autoencoder, reference_codes, reference_windows
from gaitwright.learn.discriminator import Discriminator, Replay
from gaitwright.learn.learner import Learner
from gaitwright.learn.presets import AGILE, COSTUME, changed
from gaitwright.learn.recipe import AutoencoderSettings, StyleSettings
from gaitwright.motion.styles import style_motion
from gaitwright.sim.batch import Simulations
from gaitwright.sim.scene import training_model
from gaitwright.task import looks, senses
from gaitwright.task import paper_rewards as rewards
from gaitwright.task.conditions import Conditions
from gaitwright.task.environment import Environment
from gaitwright.task.material import Material
from gaitwright.task.moment import Moment
from gaitwright.task.references import Mix, References
from gaitwright.task.rewards import task_reward, term_weights
from gaitwright.task.schedule import steady
from gaitwright.task.state import State

FEW = {"ppo": {"simulations": 16, "steps": 4}, "style": {"batch": 16}}
QUICK_CODES = AutoencoderSettings(layers=1, updates=2)


@pytest.fixture(scope="module")
def swagger(mascot):
    return style_motion("swagger", mascot)


@pytest.fixture(scope="module")
def material(swagger, mascot):
    return Material.of([swagger], mascot)


@pytest.fixture(scope="module")
def mix(material, mascot):
    return References(material, mascot, COSTUME.task.references)


def tensor(*values):
    return torch.tensor([values], dtype=torch.float32)


def moment(state=None, **known):
    """Of one character with two joints."""
    rest = State(*(torch.zeros(1, width) for width in (*[1] * 10, 3, 3, 4, 2)))
    blank = dict.fromkeys(field.name for field in fields(Moment))
    usual = {"scale": 1.0, "calm": torch.ones(1), "resting": torch.tensor([False])}
    return Moment(**blank | usual | known | {"state": rest._replace(**state or {})})


def soles(left=0.0, right=0.0, left_pitch=0.0):
    corners = np.array([[0.1, 0.05, 0], [-0.1, 0.05, 0], [-0.1, -0.05, 0], [0.1, -0.05, 0]])
    up = np.array([0, 0, 1])
    feet = [Rotation.from_euler("y", left_pitch).apply(corners) + left * up, corners + right * up]
    return torch.tensor(np.array([feet]).T, dtype=torch.float32)


def widths(network):
    return [layer.out_features for layer in network if isinstance(layer, torch.nn.Linear)]


@pytest.fixture(scope="module")
def sensed(figure):
    """A tumbling state, and what MuJoCo's own conventions make of it."""
    random, turn = np.random.default_rng(0), Rotation.from_euler("xyz", [0.3, -0.4, 1.0])
    angles, qvel = random.normal(size=20), random.normal(size=26)
    qpos = np.concatenate([[1, 2, 0.6], turn.as_quat(scalar_first=True), angles])
    sensors, _ = senses.sense(torch.tensor(qpos[None]), torch.tensor(qvel[None]))
    linear, gravity = turn.inv().apply([qvel[:3], [0, 0, -1]])
    return sensors, {"v": linear, "w": qvel[3:6], "q": angles, "dq": qvel[6:], "g": gravity}


def test_both_observations_are_the_papers(controller_for, swagger, figure, sensed):
    sensors, s = sensed
    action, command, offset = np.linspace(-1, 1, 20), [0.3, 0.1, -0.2], s["q"] - figure.stance
    clock = [math.sin(math.tau * 0.1), math.cos(math.tau * 0.1)]
    wanted = {
        "costume": [s["v"], s["w"], offset, s["dq"], s["g"], action, [0.6], command],
        "agile": [clock, command, offset, s["dq"], action, s["w"], s["g"]],
    }
    for view, parts in wanted.items():
        controller = controller_for(swagger, view=view, guided=False)
        state = controller.initial_state(1)._replace(
            phase=tensor(0.1), activity=tensor(1), velocity=tensor(*command), action=tensor(*action)
        )
        seen = controller.observe(sensors, state, controller.cue(state))[0]
        assert seen.numpy() == pytest.approx(np.concatenate(parts), abs=1e-5)
    assert len(seen) == 71


def test_without_a_guide_actions_move_all_joints_from_the_stance(controller_for, swagger, sensed):
    controller = controller_for(swagger, view="costume", guided=False, action_scale=0.25)
    rest = controller.initial_state(1)
    state, action = rest._replace(phase=tensor(0.3), activity=tensor(1)), torch.randn(1, 20)
    targets, _ = controller.act(action, sensed[0], torch.ones(1, 5), state, controller.cue(state))
    assert torch.allclose(targets, controller.cue(rest).targets + 0.25 * action)


def test_the_discriminators_features_are_the_papers(sensed):
    sensors, s = sensed
    before, after = looks.Frame(0 * sensors, tensor(0, 0)), looks.Frame(sensors, tensor(7, 8))
    state = np.concatenate([s["v"], s["w"], s["g"], [0.6], s["q"], s["dq"]])
    assert looks.costume(before, after)[0].numpy() == pytest.approx(state, abs=1e-5)
    frame = np.concatenate([s["v"], s["w"], [0.6], s["q"], s["dq"], [7, 8]])
    assert looks.agile(before, after)[0].numpy() == pytest.approx([*0 * frame, *frame], abs=1e-5)


def test_the_networks_are_the_papers(material, mascot):
    wanted = {
        "costume": ([512, 256, 128, 20], [256, 128, 1], [256, 128, 1]),
        "agile": ([512, 256, 128, 20], [768, 256, 128, 1], [1024, 512, 1]),
    }
    for recipe in (COSTUME, replace(AGILE, autoencoder=QUICK_CODES)):
        learner = Learner(material, mascot, changed(recipe, FEW), 0)
        networks = learner.controller.actor, learner.ppo.critic, learner.discriminator.network
        assert tuple(map(widths, networks)) == wanted[recipe.controller.view]
        assert all(isinstance(network[1], torch.nn.ELU) for network in networks)
        assert 0 < learner.iterate().task_reward <= 1


def linear_judge(**settings):
    judge = Discriminator(2, StyleSettings(hidden=(), **settings), "elu")
    judge.network[0].weight.data = tensor(1.0, -2.0)
    return judge


def test_the_least_squares_discriminator():
    judge, learned, real = linear_judge(gradient_penalty=3.0), tensor(1, 1), tensor(2, 0.25)
    assert judge.loss(learned + 1, real).item() == pytest.approx(0.5**2 + (-1) ** 2 + 3 * 5)
    scores = torch.tensor([[-2.0, 0], [-1, 0], [0, 0], [1, 0]])
    assert judge.reward(scores).tolist() == pytest.approx([0, 0, 0.75, 1], abs=0.01)


def test_the_cross_entropy_discriminator():
    judge = linear_judge(loss="cross_entropy", gradient_penalty=0.0)
    fake, real = (1 / (1 + math.exp(-score)) for score in (-1, 1.5))
    loss = judge.loss(tensor(1, 1), tensor(2, 0.25))
    assert loss.item() == pytest.approx(-math.log(1 - fake) - math.log(real))
    got = judge.reward(torch.cat([tensor(1, 1), tensor(2, 0.25)])).tolist()
    assert got == pytest.approx([-math.log(1 - fake), -math.log(1 - real)], rel=0.01)


@pytest.mark.parametrize("loss", ["least_squares", "cross_entropy"])
def test_the_style_reward_rises_with_likeness(loss):
    random = torch.manual_seed(0)
    settings = StyleSettings(loss=loss, batch=64, rate=3e-3, policy_updates=1, gradient_penalty=1)
    judge, reference = Discriminator(4, settings, "elu"), torch.randn(500, 4)
    judge.learn(reference + 6, reference, 150, random)
    near, middle, far = (float(judge.reward(reference + off).mean()) for off in (0, 3, 6))
    assert near > middle > far and near - far > 0.3


def test_the_discriminator_learns_once_for_five_policy_updates_from_its_replay():
    judge, shown = linear_judge(policy_updates=5, replay=6, batch=64), []
    judge.normaliser.update = shown.append
    for value in (1.0, 2.0, 3.0):
        judge.learn(torch.full((4, 2), value), torch.zeros(4, 2), 20, torch.manual_seed(0))
    assert len(shown) == 3 * 4
    assert shown[-1].unique().tolist() == [0, 2, 3]
    none = Replay(0)
    assert [none.add(torch.tensor([each])).tolist() for each in (1, 2)] == [[1], [2]]


@pytest.mark.parametrize(("recipe", "task_share"), [(COSTUME, 0.6), (AGILE, 0.8)])
def test_task_and_style_are_blended(swagger, mascot, recipe, task_share):
    recipe = changed(
        recipe, FEW | {"autoencoder": False, "task": {"references": {"model_based": 0}}}
    )
    learner, taught = Learner(Material.of([swagger], mascot), mascot, recipe, 0), []
    learner.ppo.learn = lambda experience, *_: taught.append(experience.rewards.mean())
    lesson = learner.iterate()
    task = lesson.task_reward * sum(term_weights(recipe.task.rewards, 0).values())
    assert taught == [pytest.approx(task_share * task + (1 - task_share) * lesson.style_reward)]


def test_the_command_reward_is_equation_8():
    sensors = torch.zeros(1, 13)
    sensors[:, senses.TWIST] = tensor(0.3, 0.1, -0.1)
    now = moment({"velocity": tensor(0.5, 0, 0.2)}, sensors=sensors)
    weights = term_weights({"command": AGILE.task.rewards["command"]}, 0)
    wanted = 1.2 * math.exp(-0.05 / 0.3**2) + 0.4 * math.exp(-0.09 / 0.5**2)
    assert task_reward(now, weights).item() == pytest.approx(wanted)


def test_motion_quality_and_safety():
    sensors = torch.cat([torch.zeros(1, 11), tensor(1, 2)], dim=1)
    now = moment(sensors=sensors, target_speeds=tensor(5, -4))
    assert rewards.joint_rate(now).item() == pytest.approx(math.exp(-26 / 8**2))
    assert rewards.stumble(moment(foot_loads=tensor(1.1, 0))).item() == 1
    hard = rewards.stumble(moment(foot_loads=tensor(1.8, 0.2)))
    assert hard.item() == pytest.approx(math.exp(-(0.6**2) / 0.4**2), rel=1e-5)
    off = math.sin(0.2) ** 2 + (1 - math.cos(0.2)) ** 2
    tipped = rewards.foot_orientation(moment(soles=soles(left_pitch=0.2)))
    assert tipped.item() == pytest.approx((1 + math.exp(-off / 0.25**2)) / 2, rel=1e-4)
    low = rewards.foot_height(moment(soles=soles(right=0.03)))
    assert low.item() == pytest.approx(math.exp(-(0.02**2) / 0.035**2))
    assert rewards.foot_height(moment(soles=soles(), resting=torch.tensor([True]))).item() == 1


def test_group_weights_follow_their_schedule():
    early, late = (term_weights(COSTUME.task.rewards, samples) for samples in (0, 10**8))
    assert (early["stumble"], late["stumble"]) == pytest.approx((0.2 / 3, 0.4 / 3))
    assert early["joint_rate"] == late["joint_rate"] == 0.35
    without = changed(COSTUME, {"task": {"rewards": {"safety": {"terms": {"stumble": 0}}}}})
    assert term_weights(without.task.rewards, 0).keys() == early.keys() - {"stumble"}


def test_the_gait_clock_wraps_and_its_stance_falls_with_speed():
    phases = torch.arange(1000) / 1000
    for speed, share, fewest in ((0.0, 0.66, 1), (1.0, 0.55, 1), (2.0, 0.44, 0)):
        left, right = mask = rewards.stance_mask(phases, torch.full_like(phases, speed))
        assert left.float().mean() == pytest.approx(share, abs=0.002)
        assert (left != right.roll(500)).sum() <= 2
        assert mask.sum(dim=0).min() == fewest


def test_contact_distance_and_smoothness():
    one_down, both_down = ({"phase": tensor(at), "activity": tensor(1)} for at in (0.3, 0.05))
    cases = [(one_down, 0.05), (one_down, 0), (both_down, 0), ({}, 0), ({}, 0.05)]
    got = [rewards.contact_number(moment(state, soles=soles(right=h))).item() for state, h in cases]
    assert got == [1, 0, 1, 1, 0]
    apart = [rewards.feet_distance(moment(foot_places=tensor(x, 0.1, 0, 0))) for x in (0, 0.2, 0.6)]
    assert torch.cat(apart).tolist() == [0, 1, 0]
    now = moment({"action": tensor(3, 1)}, earlier_actions=(tensor(1, 0), tensor(2, 3)))
    assert rewards.action_smoothness(now).item() == pytest.approx(math.exp(-5))


def test_randomisation_spans_the_papers_tables():
    random, sensors = torch.manual_seed(0), torch.full((4000, 13), 2.0)
    costume, agile = (each.task.conditions for each in (COSTUME, AGILE))

    def span(values):
        return pytest.approx((values.min().item(), values.max().item()), abs=0.004)

    physics = costume.draw_physics(4000, random)
    assert [
        *map(span, (physics.friction, 25 * physics.extra_mass / 10, physics.gain, physics.lag))
    ] == [*((0.2, 1.1), (-0.15, 0.15), (0.75, 1.13), (0, 0.02))]
    pushes = costume.draw_pushes(4000, 1, random)
    assert (span(pushes[:, :2].norm(dim=1)), span(pushes[:, 3:])) == ((0, 0.5), (-0.2, 0.2))
    assert span(senses.joints(costume.blurred(sensors, random))[0]) == (1.99, 2.01)
    physics = agile.draw_physics(4000, random)
    assert (span(physics.friction), span(physics.strength)) == ((0.1, 2.0), (0.9, 1.1))
    assert span(agile.blurred(sensors, random) / sensors) == (0.95, 1.05)


@pytest.mark.parametrize(
    ("conditions", "factor"),
    [
        ({}, 1),
        ({"gain": (0.5, 0.5), "gain_scales_limits": True}, 0.5),
        ({"torque_clamps": False}, 0),
    ],
)
def test_torques_are_clamped(mascot, figure, conditions, factor):
    physics = Conditions(**conditions).draw_physics(1, torch.manual_seed(0))
    sims = Simulations(training_model(mascot), 1, physics)
    torques = sims.step(torch.full((1, 20), 9.0), record=("actuator_force",))["actuator_force"]
    loads = np.abs(torques[0]).max(axis=0) / figure.torque_limits
    assert loads == pytest.approx(factor) if factor else loads.min() > 2


def test_references_go_from_standing_over_slow_to_expressive(mix, swagger):
    def shares(samples):
        cycles = mix.choose(torch.zeros(4000, 3), samples, torch.manual_seed(0))
        return [float(each.float().mean()) for each in (cycles == 0, cycles > 1, cycles == 1)]

    assert shares(0) == [1, 0, 0]
    assert shares(400_000) == pytest.approx([0.18, 0.82, 0], abs=0.03)
    assert shares(10**8) == pytest.approx([0.1, 0.45, 0.45], abs=0.03)
    reach = COSTUME.task.command_reach
    assert reach.at(0) == 0 < reach.at(400_000) <= 0.5 < reach.at(10**8) == 1
    assert (mix.velocities.min(dim=0).values < -0.15).all()  # backward, to the right, turning


def test_references_are_chosen_by_speed(mascot, swagger):
    material = Material.of([swagger, style_motion("limp", mascot)], mascot)
    references = References(material, mascot, AGILE.task.references)
    commands = torch.tensor([[0.0, 0, 0], [0.8, 0, 0], [0.25, 0, 0]])
    assert references.choose(commands, 0, torch.manual_seed(0)).tolist() == [0, 1, 2]


def test_simulated_hands_and_feet_are_where_the_references_has_them(
    controller_for, swagger, material, mascot
):
    task = replace(AGILE.task, references=Mix(standing=steady(0.0)), standing_start_share=0.0)
    controller = controller_for(swagger, view="agile", guided=False)
    references = References(material, mascot, task.references)
    step = Environment(mascot, controller, task, references, 32, 0, 1).step(torch.zeros(32, 20))
    moving = step.velocity.any(dim=1)
    assert step.frames[1].ends.shape[1] == 4 * 3
    assert (step.frames[1].ends - step.ideal_frames[1].ends)[moving].abs().max() < 0.06


def test_the_autoencoder_squeezes_21_frames_through_its_cls_token(material, mascot, swagger):
    torch.manual_seed(0)
    references = References(material, mascot, Mix(standing=steady(0.0)))
    assert references.windows(10)[3].tolist() == [(3 + i) % len(swagger) for i in range(-10, 11)]
    windows = reference_windows(references, 10)
    full = Autoencoder(windows.shape[-1], AGILE.autoencoder)
    assert len(full.encoder.layers) == len(full.decoder.layers) == 6
    settings = AutoencoderSettings(layers=1, updates=120, rate=5e-3)
    autoencoder = Autoencoder(windows.shape[-1], settings)
    before = autoencoder.loss(windows).item()
    autoencoder.fit(windows, settings)
    codes = autoencoder.encode(windows)
    after = ((autoencoder.decode(codes) - windows) ** 2).mean().item()
    assert autoencoder.loss(windows).item() == pytest.approx(after) and after < before / 3
    assert codes.shape == (len(swagger), 32) and not codes.requires_grad


def test_the_code_goes_to_the_critic_alone(controller_for, swagger, material, mascot):
    references = References(material, mascot, AGILE.task.references)
    controller = controller_for(swagger, view="agile", guided=False)
    views = []
    for codes in (references.codes, reference_codes(references, QUICK_CODES)):
        references.codes = codes
        views.append(Environment(mascot, controller, AGILE.task, references, 8, 0, 1).observe())
    (seen, secrets), (seen_too, more_secrets) = views
    assert torch.equal(seen, seen_too) and torch.equal(secrets, more_secrets[:, :-32])
    assert all((row == codes).all(dim=1).any() for row in more_secrets[:, -32:])
