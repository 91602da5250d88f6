"""Train `amp-rsl-rl` on Gaitwright's simulation, for `training.py --peer`.

It gets the usual AMP set-up: the costume paper's observation, all joints, a reward for velocity and
smoothness, starts on the reference, and networks sized for a processor. In its favour, it practises
only what a first walk asks: the clip's own speed, with no pushes and mild randomisation.
"""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from amp_rsl_rl.runners import AMPOnPolicyRunner
from tensordict import TensorDict
from torch import Tensor

from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.randomised import EXAMS
from gaitwright.learn.learner import new_controller
from gaitwright.sim.batch import cores
from gaitwright.task import senses
from gaitwright.task.controller import Controller, Design
from gaitwright.task.environment import Environment
from gaitwright.task.material import Material
from gaitwright.task.references import Mix, References
from gaitwright.task.rewards import Group
from gaitwright.task.schedule import steady
from gaitwright.task.settings import TaskSettings

SIMULATIONS, STEPS = 512, 24
DESIGN = Design("costume", False, False, (256, 128), "elu", action_scale=0.25)
TERMS = {"linear_velocity": 0.65, "angular_velocity": 0.25, "joint_rate": 0.1}
TASK = TaskSettings(
    {"task": Group(steady(1.0), TERMS)},
    habit_cost=steady(0.0),
    conditions=replace(EXAMS["screen"], push_speed=0.0, push_spin=0.0),
    own_speed_share=1.0,
    retry_share=0.0,
    episode_seconds=20.0,
    references=Mix(by_speed=True),
)


class Adapter:
    """An environment as `rsl_rl` expects one."""

    num_envs, device = SIMULATIONS, "cpu"
    cfg = SimpleNamespace(sim=SimpleNamespace(dt=1 / FPS), decimation=1)

    def __init__(self, environment: Environment, actions: int) -> None:
        self._environment, self.num_actions = environment, actions
        self._sensors = environment.step(torch.zeros(SIMULATIONS, actions)).frames[1].sensors

    def get_observations(self) -> TensorDict:
        linear, angular, _ = senses.in_root_frame(self._sensors)
        amp = torch.cat([*senses.joints(self._sensors), linear, angular], dim=1)
        return TensorDict({"policy": self._environment.observe()[0], "amp": amp}, [SIMULATIONS])

    def step(self, actions: Tensor) -> tuple[TensorDict, Tensor, Tensor, dict[str, Any]]:
        step = self._environment.step(actions)
        self._sensors = step.frames[1].sensors
        return self.get_observations(), step.reward, step.fell, {}


class Runner(AMPOnPolicyRunner):
    """Spends no time on logs or checkpoints."""

    def log(self, *_: Any, **__: Any) -> None:
        return

    save = log


def train_peer(
    motion: Motion, rig: Rig, deadline: float, seed: int, keep: Callable[[Controller], None]
) -> tuple[Controller, float]:
    """The last policy, and the samples a second."""
    torch.manual_seed(seed)
    torch.set_num_threads(cores())
    material = Material.of([motion], rig)
    controller = new_controller(material, rig, DESIGN)
    references = References(material, rig, Mix(by_speed=True))
    environment = Environment(rig, controller, TASK, references, SIMULATIONS, seed, cores())
    with tempfile.TemporaryDirectory() as folder:
        _write_dataset(material.walks[0].cycle.lasting(10), Path(folder) / "clip.npy")
        settings = _settings(Path(folder), list(motion.joint_names))
        runner = Runner(Adapter(environment, controller.actions), settings, folder)
        runner.git_status_repos = []
        began, samples = time.monotonic(), 0
        while time.monotonic() < deadline:
            runner.learn(1)
            samples += SIMULATIONS * STEPS
            _copy_policy(runner.alg.actor_critic, controller)
            keep(controller)
        runner.writer.close()
    return controller, samples / (time.monotonic() - began)


def _copy_policy(policy: Any, controller: Controller) -> None:
    controller.actor.load_state_dict(policy.actor.state_dict())
    scaling = policy.actor_obs_normalizer
    controller.normaliser.mean.copy_(scaling.mean)
    controller.normaliser.variance.copy_((scaling.std + scaling.eps) ** 2 - 1e-4)


def _write_dataset(motion: Motion, path: Path) -> None:
    content: Any = {
        "joints_list": list(motion.joint_names),
        "joint_positions": list(motion.joint_pos),
        "root_position": list(motion.root_pos),
        "root_quaternion": list(np.roll(motion.root_quat, -1, axis=1)),
        "fps": float(FPS),
    }
    np.save(path, content)


def _settings(folder: Path, joints: list[str]) -> dict[str, Any]:
    return {
        "num_steps_per_env": STEPS,
        "save_interval": 1,
        "style_weight": 0.5,
        "obs_groups": {"policy": ["policy"], "critic": ["policy"]},
        "policy": {
            "class_name": "ActorCritic",
            "actor_hidden_dims": list(DESIGN.hidden),
            "critic_hidden_dims": list(DESIGN.hidden),
            "actor_obs_normalization": True,
            "critic_obs_normalization": True,
        },
        "algorithm": {
            "class_name": "AMP_PPO",
            "num_learning_epochs": 5,
            "num_mini_batches": 4,
            "gamma": 0.99,
            "entropy_coef": 0.005,
            "schedule": "adaptive",
            "desired_kl": 0.02,
        },
        "discriminator": {
            "hidden_dims": [128, 128],
            "reward_scale": 1.0,
            "loss_type": "BCEWithLogits",
            "empirical_normalization": True,
        },
        "dataset": {
            "amp_data_path": folder,
            "datasets": {"clip": 1.0},
            "slow_down_factor": 1,
            "amp_joint_names": joints,
        },
    }
