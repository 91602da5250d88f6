"""The processor's engine: `mujoco.batch`, on all cores."""

import ctypes
import os
from pathlib import Path

import mujoco
import numpy as np
import torch
from mujoco.batch import Batch
from torch import Tensor

from gaitwright.core.arrays import Array
from gaitwright.sim.engine import ROOT_BODY, Engine, Physics
from gaitwright.sim.scene import FOOT_LOADS

# MuJoCo times each stage of a step, which costs a tenth of it. Its Python API can only replace
# the clock, and every new MjData puts one back.
_LIBRARY = ctypes.CDLL(str(next(Path(mujoco.__file__).parent.glob("*mujoco.*"))))
_CLOCK = ctypes.c_void_p.in_dll(_LIBRARY, "mjcb_time")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Simulations(Engine):
    def __init__(
        self, model: mujoco.MjModel, count: int, physics: Physics | None = None, threads: int = 0
    ) -> None:
        self._batch = batch = Batch(model, count, min(count, threads or cores()))
        self.qpos = torch.from_numpy(batch.qpos)
        self.qvel = torch.from_numpy(batch.qvel)
        self._warm_start = torch.from_numpy(batch.qacc_warmstart)
        self._time = torch.from_numpy(batch.time)
        self._sites = batch.site_xpos
        if model.nsensor:  # copying these out would slow the others down
            self._readings, self._centres = batch.sensordata, batch.xipos
        if model.nmocap:
            self.mocap_pos = torch.from_numpy(batch.mocap_pos)
            self.mocap_quat = torch.from_numpy(batch.mocap_quat)
        super().__init__(model, physics)
        _CLOCK.value = None

    def step(
        self, targets: Tensor, ids: Tensor | None = None, record: tuple[str, ...] = ()
    ) -> dict[str, Array]:
        """Advance all simulations, or only `ids`.

        Returns the MjData fields named in `record` for those, each (n, substeps, ...).
        """
        controls = self._controls(targets)
        self._time[:] = 1
        return self._batch.rollout(
            self._substeps,
            (controls if ids is None else controls[ids]).double().numpy(),
            record=record,
            ids=None if ids is None else ids.numpy(),
        )

    @property
    def exploded(self) -> Tensor:
        return self._time < 1

    def soles(self) -> Tensor:
        corners = self._sites[:, self._sole_sites].reshape(-1, 2, 4, 3).T
        return torch.from_numpy(np.ascontiguousarray(corners, dtype=np.float32))

    def foot_loads(self) -> Tensor:
        return torch.from_numpy(self._readings[:, FOOT_LOADS]).float().abs()

    def mass_centres(self, bodies: list[int]) -> Tensor:
        return torch.from_numpy(self._centres[:, np.add(bodies, ROOT_BODY)]).float()

    def press(self, body: int, forces: Tensor) -> None:
        """Push on one of the figure's bodies with (N, 3) newtons from now on."""
        self._batch.xfrc_applied[:, body + ROOT_BODY, :3] = forces.numpy()

    def _own(self, field: str) -> Tensor:
        return torch.from_numpy(self._batch.expand(field))

    def _derive(self) -> None:
        self._batch.set_const()
