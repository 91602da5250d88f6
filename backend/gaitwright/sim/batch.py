"""Many copies of one scene, stepped at the control rate on all cores with `mujoco.batch`."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
import torch
from mujoco.batch import Batch
from torch import Tensor

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.sim.scene import FOOT_LOADS, SOLE_SITES

_ROOT_BODY = 1
# MuJoCo times each stage of a step, which costs a tenth of it. Its Python API can only replace
# the clock, and every new MjData puts one back.
_LIBRARY = ctypes.CDLL(str(next(Path(mujoco.__file__).parent.glob("*mujoco.*"))))
_CLOCK = ctypes.c_void_p.in_dll(_LIBRARY, "mjcb_time")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Physics:
    """How each of N simulations differs from the rig as built. Every field is (N,)."""

    friction: Tensor
    extra_mass: Tensor  # on the root, as a share of the total
    gain: Tensor  # factor on stiffness and damping of all motors
    lag: Tensor  # seconds from a target to its effect, at most one control step
    strength: Tensor | None = None  # factor on the torque limits


class Simulations:
    """`qpos` (N, 7 + J) and `qvel` (N, 6 + J) are live: write to them to reset or push."""

    def __init__(
        self, model: mujoco.MjModel, count: int, physics: Physics | None = None, threads: int = 0
    ) -> None:
        self._batch = batch = Batch(model, count, min(count, threads or cores()))
        self.qpos = torch.from_numpy(batch.qpos)
        self.qvel = torch.from_numpy(batch.qvel)
        self._warm_start = torch.from_numpy(batch.qacc_warmstart)
        self._time = torch.from_numpy(batch.time)
        self._sites = batch.site_xpos
        self._sole_sites = [model.site(name).id for name in SOLE_SITES]
        if model.nsensor:  # copying these out would slow the others down
            self._readings, self._centres = batch.sensordata, batch.xipos
        self._held_targets = torch.zeros(count, model.nu)
        self._substeps = round(1 / (FPS * model.opt.timestep))
        lag = torch.zeros(count) if physics is None else physics.lag
        # The share of each substep during which the newest target has already arrived.
        ends = torch.arange(1, self._substeps + 1)
        self._arrived = (ends - lag[:, None] / model.opt.timestep).clamp(0, 1)[..., None]
        if physics is not None:
            self._vary(model, physics)
        _CLOCK.value = None

    def reset(self, ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        self.qpos[ids] = qpos.double()
        self.qvel[ids] = qvel.double()
        self._warm_start[ids] = 0
        self._held_targets[ids] = qpos[:, 7:].float()

    def step(
        self, targets: Tensor, ids: Tensor | None = None, record: tuple[str, ...] = ()
    ) -> dict[str, Array]:
        """Advance all simulations, or only `ids`, by one control step toward (N, J) `targets`.

        Returns the MjData fields named in `record` for those, each (n, substeps, ...).
        """
        controls = torch.lerp(self._held_targets[:, None], targets[:, None], self._arrived)
        self._held_targets = targets.clone()
        self._time[:] = 1
        return self._batch.rollout(
            self._substeps,
            (controls if ids is None else controls[ids]).double().numpy(),
            record=record,
            ids=None if ids is None else ids.numpy(),
        )

    @property
    def exploded(self) -> Tensor:
        """(N,) those that blew up in the last step, which MuJoCo answers by starting again."""
        return self._time < 1

    def soles(self) -> Tensor:
        """(3, 4, 2, N) by axis, corner and foot: the soles one physics step before `qpos`."""
        corners = self._sites[:, self._sole_sites].reshape(-1, 2, 4, 3).T
        return torch.from_numpy(np.ascontiguousarray(corners, dtype=np.float32))

    def foot_loads(self) -> Tensor:
        """(N, 2) newtons that the floor carries, in a model that senses it."""
        return torch.from_numpy(self._readings[:, FOOT_LOADS]).float().abs()

    def mass_centres(self, bodies: list[int]) -> Tensor:
        """(N, bodies, 3) in the world, in a model that senses the floor."""
        return torch.from_numpy(self._centres[:, np.add(bodies, _ROOT_BODY)]).float()

    def press(self, body: int, forces: Tensor) -> None:
        """Push on one of the figure's bodies with (N, 3) newtons from now on."""
        self._batch.xfrc_applied[:, body + _ROOT_BODY, :3] = forces.numpy()

    def _vary(self, model: mujoco.MjModel, physics: Physics) -> None:
        batch = self._batch
        # MuJoCo takes the larger friction of two shapes, so all get the same.
        batch.expand("geom_friction")[..., 0] = physics.friction[:, None].numpy()
        gain = physics.gain[:, None, None].numpy()
        batch.expand("actuator_gainprm")[..., :1] *= gain
        batch.expand("actuator_biasprm")[..., 1:3] *= gain
        if physics.strength is not None:
            batch.expand("actuator_forcerange")[:] *= physics.strength[:, None, None].numpy()
        extra = physics.extra_mass.numpy() * model.body_mass.sum()
        root_mass = model.body_mass[_ROOT_BODY]
        # A featherweight root must not go negative.
        batch.expand("body_mass")[:, _ROOT_BODY] = np.maximum(root_mass + extra, 0.1 * root_mass)
        batch.set_const()
