"""What both engines share: the interface, the lag of targets and each simulation's own physics."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass

import mujoco
import numpy as np
import torch
from torch import Tensor

from gaitwright.core.motion import FPS
from gaitwright.sim.scene import SOLE_SITES
from gaitwright.sim.subsets import Subset

ROOT_BODY = 1


@dataclass(frozen=True)
class Physics:
    """How each of N simulations differs from the rig as built. Every field is (N,)."""

    friction: Tensor
    extra_mass: Tensor  # on the root, as a share of the total
    gain: Tensor  # factor on stiffness and damping of all motors
    lag: Tensor  # seconds from a target to its effect, at most one control step
    strength: Tensor | None = None  # factor on the torque limits
    softness: Tensor | None = None  # seconds: the time constant of the floor's contacts


def with_newton(model: mujoco.MjModel) -> mujoco.MjModel:
    """A copy as Warp runs it, which has no PGS. Validation uses this solver too."""
    model = copy.copy(model)
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    return model


class Engine(ABC):
    """N copies of one scene, stepped at the control rate.

    The tensors below are live: write to them to push, or to move the ground. They are float64 on
    `mujoco.batch` and float32 on Warp. All that goes in or out is on their device.
    """

    qpos: Tensor  # (N, 7 + J)
    qvel: Tensor  # (N, 6 + J)
    mocap_pos: Tensor  # (N, M, 3), in a model with mocap bodies
    mocap_quat: Tensor  # (N, M, 4)
    _warm_start: Tensor

    def __init__(self, model: mujoco.MjModel, physics: Physics | None) -> None:
        """Call it once the state exists."""
        count, device = len(self.qpos), self.qpos.device
        self._sole_sites = [model.site(name).id for name in SOLE_SITES]
        self._held_targets = torch.zeros(count, model.nu, device=device)
        self._substeps = round(1 / (FPS * model.opt.timestep))
        lag = torch.zeros(count, device=device) if physics is None else physics.lag
        # The share of each substep during which the newest target has already arrived.
        ends = torch.arange(1, self._substeps + 1, device=device)
        self._arrived = (ends - lag[:, None] / model.opt.timestep).clamp(0, 1)[..., None]
        if physics is not None:
            self._vary(model, physics)

    def reset(self, which: Tensor | Subset, qpos: Tensor, qvel: Tensor) -> None:
        """Put some simulations, given by their ids or as a subset, into a new state."""
        which = which if isinstance(which, Subset) else Subset(which)
        which.put(self.qpos, qpos.to(self.qpos.dtype))
        which.put(self.qvel, qvel.to(self.qvel.dtype))
        which.put(self._warm_start, 0)
        which.put(self._held_targets, qpos[:, 7:].float())

    @abstractmethod
    def step(self, targets: Tensor) -> object:
        """Advance by one control step toward (N, J) `targets`."""

    @property
    @abstractmethod
    def exploded(self) -> Tensor:
        """(N,) those that blew up in the last step, and were put back at the model's start."""

    @abstractmethod
    def soles(self) -> Tensor:
        """(3, 4, 2, N) by axis, corner and foot: the soles one physics step before `qpos`."""

    @abstractmethod
    def foot_loads(self) -> Tensor:
        """(N, 2) newtons that the floor carries, in a model that senses it."""

    @abstractmethod
    def mass_centres(self, bodies: list[int]) -> Tensor:
        """(N, bodies, 3) in the world, in a model that senses the floor."""

    @abstractmethod
    def _own(self, field: str) -> Tensor:
        """(N, ...) a field of the model, live, with a copy for each simulation."""

    @abstractmethod
    def _derive(self) -> None:
        """Work out all that follows from the masses."""

    def _controls(self, targets: Tensor) -> Tensor:
        """(N, substeps, J) what the motors get in the coming step."""
        controls = torch.lerp(self._held_targets[:, None], targets[:, None], self._arrived)
        self._held_targets = targets.clone()
        return controls

    def _vary(self, model: mujoco.MjModel, physics: Physics) -> None:
        character = model.body_rootid == ROOT_BODY
        # MuJoCo takes the larger friction of two shapes, so all get the same.
        self._own("geom_friction")[..., 0] = physics.friction[:, None]
        if physics.softness is not None:
            for floor in np.flatnonzero(~character[model.geom_bodyid]).tolist():
                self._own("geom_solref")[:, floor, 0] = physics.softness
        gain = physics.gain[:, None, None]
        self._own("actuator_gainprm")[..., :1] *= gain
        self._own("actuator_biasprm")[..., 1:3] *= gain
        if physics.strength is not None:
            self._own("actuator_forcerange").mul_(physics.strength[:, None, None])
        extra = physics.extra_mass.to(self.qpos.dtype) * model.body_mass[character].sum()
        root_mass = model.body_mass[ROOT_BODY]
        # A featherweight root must not go negative.
        self._own("body_mass")[:, ROOT_BODY] = (extra + root_mass).clamp(min=0.1 * root_mass)
        self._derive()
