"""One iteration of AMP: practise, let the discriminator judge, and improve both."""

import copy
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gaitwright.core.figure import Figure
from gaitwright.core.files import pack_arrays, unpack_arrays
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.learn.autoencoder import reference_codes
from gaitwright.learn.discriminator import Discriminator
from gaitwright.learn.estimation import Estimation
from gaitwright.learn.ppo import Experience, Mirrors, Ppo
from gaitwright.learn.recipe import Recipe
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import cores
from gaitwright.sim.devices import CPU, Device, Twins
from gaitwright.task import senses, upgrade
from gaitwright.task.controller import Controller, Design
from gaitwright.task.environment import SECRETS_MIRROR, Environment
from gaitwright.task.guide import Guide
from gaitwright.task.guide_builder import build_guide, build_moves
from gaitwright.task.looks import LOOKS
from gaitwright.task.material import Material
from gaitwright.task.mirror import Mirror
from gaitwright.task.networks import Normaliser
from gaitwright.task.references import References
from gaitwright.task.rewards import most_reward
from gaitwright.task.views import guided_mirrors

FORMAT_VERSION = 2
_ENVIRONMENTS = 2  # so that one's Python runs beside the other's physics
_LEAST_INHERITED_NOISE = (
    -0.85
)  # its logarithm: a polished policy explores too little for a new clip
_ESTIMATOR = "controller.estimator."
_NORMALISER_STRIDE = 8  # neighbouring steps tell it nothing new


@dataclass(frozen=True)
class Lesson:
    """How one iteration's practice went."""

    samples: int
    task_reward: float  # mean a step, as a share of the most
    style_reward: float
    falls_per_second: float  # of one character
    exploded: float  # share of the steps
    pace: float  # share of the commanded travel that was made; 1 if none was asked for
    noise: float  # radians of exploration


class _Practice(NamedTuple):
    """T steps of N characters; what they see has one step more."""

    seen: Tensor
    secrets: Tensor
    observations: Tensor  # `seen`, normalised
    examples: Tensor  # for the estimator
    means: Tensor
    actions: Tensor
    rewards: Tensor
    style_rewards: Tensor
    fell: Tensor
    exploded: Tensor
    travel: Tensor  # (T, N, 2) along the command, and commanded; both times its speed
    looks: Tensor
    ideal_looks: Tensor  # of the last step alone


def moved_joints(figure: Figure, design: Design) -> list[int]:
    """With a guide, legs and spine: exploring arms and head would only add noise."""
    if not design.guided:
        return list(range(len(figure.joint_names)))
    ends = [*figure.feet, figure.parts.get("chest", 0)]
    return sorted({joint for body in ends for joint in figure.chain(body)})


def new_controller(
    material: Material, rig: Rig, design: Design, guide: Guide | None = None
) -> Controller:
    material = material if design.guided else material.as_one_gait()
    # Without a guide there are no steps to borrow, so a standing clip teaches only standing.
    commands = material.command_range * (material.steps or design.guided)
    return Controller(
        guide or build_guide(material, rig),
        design,
        joints=torch.tensor(moved_joints(rig_figure(rig), design)),
        command_range=torch.tensor(commands).float(),
        scale=torch.tensor(rig_figure(rig).scale).float(),
        repertoire=material.repertoire,
        moves=build_moves(material, rig),
    )


def _tamed(values: Tensor) -> Tensor:
    """Without the wild values of a simulation that is about to blow up."""
    return values.nan_to_num().clamp_(-100, 100)


class Learner(nn.Module):
    """Its `controller` is on the host, wherever it learns, and is up to date between iterations."""

    # () samples so far, with those of a run that it trains on from. Schedules follow it, so a GPU's
    # larger iterations count as the processor's do.
    experience: Tensor

    def __init__(
        self,
        material: Material,
        rig: Rig,
        recipe: Recipe,
        seed: int,
        guide: Guide | None = None,
        device: Device = CPU,
    ) -> None:
        super().__init__()
        torch.set_num_threads(min(max(cores() // 2, 1), 4))  # actor and critic learn side by side
        torch.manual_seed(seed)
        self.recipe, design, task = recipe, recipe.controller, recipe.task
        self.halvings = 0  # of the physics step, where it would explode otherwise
        self.device, self._random = device, device.generator(seed)
        self.controller = new_controller(material, rig, design, guide)
        self._twins = Twins(self.controller, device)
        controller = self._twins.there
        references = References(material, rig, task.references) if task.references else None
        if references and recipe.autoencoder:
            references.codes = reference_codes(references, recipe.autoencoder)
        parts, count = _ENVIRONMENTS, recipe.ppo.simulations // _ENVIRONMENTS
        self.crowd = 1.0  # its simulations against the processor's
        if device.warp:
            parts, count = 1, recipe.ppo.gpu_simulations
            self.crowd = count / recipe.ppo.simulations
        seeds = torch.randint(2**31, (parts,), generator=self._random, device=device.tensors)
        references, threads = device.holding(references), max(cores() - 1, 1)
        self._environments = [
            Environment(rig, controller, task, references, count, own_seed, threads, device)
            for own_seed in seeds.tolist()
        ]
        self.register_buffer("experience", torch.tensor(0))
        self._mirrors = None
        joints = Mirror.of_joints(rig_figure(rig), controller.joints.tolist())
        if joints and recipe.ppo.symmetric and design.view == "guided" and design.guided:
            observation, action = guided_mirrors(joints)
            mirrors = None if references else Mirrors(observation, SECRETS_MIRROR, action)
            self._mirrors = device.holding(mirrors)
        step = self._environments[0].step(controller.initial_state(count).action)
        seen, secrets = (view.shape[1] for view in self._environments[0].observe())
        actor, features = copy.deepcopy(controller.actor), LOOKS[task.look](*step.frames).shape[1]
        with device.tensors:
            self.secrets_normaliser = Normaliser(secrets)
            self.ppo = Ppo(
                actor,
                controller.actions,
                seen + secrets,
                design.activation,
                recipe.ppo,
                self._mirrors,
            )
            self.discriminator = Discriminator(features, recipe.style, design.activation)
            self._estimation = Estimation(controller.estimator) if controller.estimator else None

    def to_bytes(self) -> bytes:
        # Whoever trains on from here starts with the steadier actor.
        learned = self._learned() | self.controller.actor.state_dict(prefix="ppo.actor.")
        arrays = {name: value.cpu().numpy() for name, value in learned.items()}
        return pack_arrays({"format_version": FORMAT_VERSION, **arrays})

    def inherit(self, content: bytes) -> None:
        """Take over what another learner knew. Raises ValueError if that does not fit."""
        tensors = {name: torch.tensor(value) for name, value in unpack_arrays(content).items()}
        if int(tensors.get("format_version", 1)) > FORMAT_VERSION:
            raise ValueError("it is from a newer Gaitwright")
        try:
            if "format_version" not in tensors:
                tensors = upgrade.learner_from_1(tensors)
            # One that had every sensor has no estimator to hand down.
            tensors = {k: v for k, v in self._learned().items() if _ESTIMATOR in k} | tensors
            pairs = [(value, tensors[name]) for name, value in self._learned().items()]
        except KeyError as error:
            raise ValueError("its networks have other layers") from error
        if any(own.shape != stored.shape for own, stored in pairs):
            raise ValueError("its networks have another shape")
        for own, stored in pairs:
            own.copy_(stored)
        self._follow_the_actor(0.0)
        self._twins.agree()
        self.ppo.log_noise.data.clamp_(min=_LEAST_INHERITED_NOISE)

    def iterate(self, patience: float = 1.0) -> Lesson:
        """`patience` caps the recipe's own, for when time runs out."""
        recipe, samples = self.recipe, int(self.experience)
        self._twins.agree()  # the coach may have changed the guide
        for environment in self._environments:
            environment.mature(samples, self.halvings)
        with ThreadPoolExecutor(min(_ENVIRONMENTS, cores())) as pool:
            each_of = map if len(self._environments) == 1 else pool.map
            parts = list(each_of(self._practise, self._environments))
        done = _Practice(*(torch.cat(each, dim=1) for each in zip(*parts, strict=True)))
        critic_observations = torch.cat(
            [done.observations, self.secrets_normaliser(done.secrets)], dim=-1
        )
        rewards = torch.lerp(done.rewards, done.style_rewards, recipe.style.weight)
        rewards.masked_fill_(done.fell, -recipe.task.fall_cost)
        experience = Experience(
            done.observations, critic_observations, done.means, done.actions, rewards, done.fell
        )
        patience = min(patience, recipe.ppo.patience.at(samples))
        self.ppo.learn(experience, patience, self._random)
        if self._estimation:
            self._estimation.learn(_tamed(done.examples.flatten(0, 1)), patience, self._random)
        self._follow_the_actor(recipe.ppo.averaging.at(samples))
        looks, ideal_looks = done.looks.flatten(0, 1), done.ideal_looks.flatten(0, 1)
        updates = recipe.ppo.epochs * recipe.ppo.minibatches
        self.discriminator.learn(looks, ideal_looks, updates, self._random)
        self._update_normalisers(done.seen, done.secrets)
        self._twins.agree()
        self.experience += round(rewards.numel() / self.crowd)
        made, commanded = done.travel.sum(dim=(0, 1)).tolist()
        return Lesson(
            samples=rewards.numel(),
            task_reward=float(done.rewards.mean()) / most_reward(recipe.task.rewards, samples),
            style_reward=float(done.style_rewards.mean()),
            falls_per_second=float(done.fell.float().mean()) * FPS,
            exploded=float(done.exploded.float().mean()),
            pace=made / commanded if commanded else 1.0,
            noise=float(self.ppo.log_noise.detach().exp().mean()) * recipe.controller.action_scale,
        )

    @torch.no_grad()
    def _practise(self, environment: Environment) -> _Practice:
        look, normaliser = LOOKS[self.recipe.task.look], self._twins.there.normaliser
        views, rows = [], []
        for index in range(self.recipe.ppo.steps + 1):
            seen, secrets = environment.observe()
            views.append((seen, secrets, normaliser(seen), environment.example()))
            if index == self.recipe.ppo.steps:
                break
            mean, action = self.ppo.explore(views[-1][2], environment.random)
            step = environment.step(action)
            looks, asked = _tamed(look(*step.frames)), step.velocity[:, :2]
            made = step.frames[0].sensors[:, senses.TWIST][:, :2]
            travel = torch.stack([(made * asked).sum(dim=1), asked.square().sum(dim=1)], dim=1)
            style = self.discriminator.reward(looks)
            rows.append((mean, action, step.reward, style, step.fell, step.exploded, travel, looks))
        columns = (*zip(*views, strict=True), *zip(*rows, strict=True), [look(*step.ideal_frames)])
        return _Practice(*map(torch.stack, columns))

    @torch.no_grad()
    def _follow_the_actor(self, inertia: float) -> None:
        """The controller's weights are a running mean, which evens out the jolts of learning."""
        pairs = zip(self._twins.there.actor.parameters(), self.ppo.actor.parameters(), strict=True)
        for mean, latest in pairs:
            mean.lerp_(latest, 1 - inertia)

    def _update_normalisers(self, *views: Tensor) -> None:
        normalisers = self._twins.there.normaliser, self.secrets_normaliser
        for index, normaliser in enumerate(normalisers):
            rows = _tamed(views[index][::_NORMALISER_STRIDE].flatten(0, 1))
            # Symmetric networks need symmetric scaling.
            both_ways = torch.cat([rows, self._mirrors[index](rows)]) if self._mirrors else rows
            normaliser.update(both_ways)

    def _learned(self) -> dict[str, Tensor]:
        """All networks and normalisers, without the guide, which belongs to the motions."""
        parts = ("ppo.", "discriminator.", "secrets_", "controller.normaliser.", "experience")
        return {
            name: value
            for name, value in self.state_dict().items()
            if name.startswith((*parts, _ESTIMATOR))
        }
