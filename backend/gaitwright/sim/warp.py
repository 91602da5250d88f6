"""The GPU's engine: MuJoCo Warp, with a whole control step captured as one graph.

Warp's own stream is a blocking one, so CUDA orders its work against torch's default stream without
the host waiting. On Warp's CPU device the same calls record and replay a graph too.
"""

import mujoco
import mujoco_warp
import torch
import warp
from torch import Tensor

from gaitwright.sim.engine import ROOT_BODY, Engine, Physics, with_newton
from gaitwright.sim.scene import FOOT_LOADS

warp.config.log_level = warp.LOG_WARNING  # it would print into a command's output
warp.init()

_VARIED = ("geom_friction", "geom_solref", "body_mass")
_MOTORS = ("actuator_gainprm", "actuator_biasprm", "actuator_forcerange")
_DERIVED = ("body_subtreemass", "body_invweight0", "dof_invweight0")
_CONTACTS_A_SHAPE = 6  # on average. A box on the floor has four, and most shapes have none
_ROWS_A_STEP = 64  # the solver is compiled anew for each number of rows
_WILD = 1e6  # m/s or rad/s
_FLAGS = mujoco_warp.OverflowType
# A step that ran out of room has dropped contacts, and is no better than one that blew up.
_SPOILT = int(_FLAGS.ALL & ~(_FLAGS.ITERATIONS | _FLAGS.LS_ITERATIONS))


class WarpSimulations(Engine):
    def __init__(
        self, model: mujoco.MjModel, count: int, physics: Physics | None, device: torch.device
    ) -> None:
        model = with_newton(model)
        contacts = _CONTACTS_A_SHAPE * model.ngeom
        # The edges of each contact's friction pyramid; joint limits, joint friction and equalities.
        edges = max(2 * int(model.geom_condim.max()) - 2, 1)
        rows = contacts * edges + 2 * model.nv + 6 * model.neq
        rows += -rows % _ROWS_A_STEP
        sizes = dict.fromkeys((*_VARIED, *_MOTORS, *_DERIVED), count)
        with warp.ScopedDevice(warp.device_from_torch(device)):
            self._model = mujoco_warp.put_model(model, sizes)
            self._model.opt.warn_overflow = 0
            self._data = data = mujoco_warp.make_data(model, count, nconmax=contacts, njmax=rows)
            self.qpos, self.qvel = warp.to_torch(data.qpos), warp.to_torch(data.qvel)
            self._warm_start = warp.to_torch(data.qacc_warmstart)
            self._flags, self._sites = warp.to_torch(data.overflow), warp.to_torch(data.site_xpos)
            self._centres = warp.to_torch(data.xipos)
            if model.nsensor:
                self._readings = warp.to_torch(data.sensordata)
            if model.nmocap:
                self.mocap_pos = warp.to_torch(data.mocap_pos)
                self.mocap_quat = warp.to_torch(data.mocap_quat)
            super().__init__(model, physics)
            self._start = self.qpos[0].clone()
            self._exploded = self._flags != 0
            self._sole_ids = self._flags.new_tensor(self._sole_sites)
            # The graph holds only the addresses of the arrays that it was captured with.
            self._plan = warp.zeros((self._substeps, count, model.nu), dtype=float)
            self._planned = warp.to_torch(self._plan).transpose(0, 1)
            with warp.ScopedCapture() as capture:
                for substep in range(self._substeps):
                    warp.copy(data.ctrl, self._plan[substep])
                    mujoco_warp.step(self._model, data)
            self._graph = capture.graph

    def step(self, targets: Tensor) -> None:
        self._planned.copy_(self._controls(targets))
        self._flags.zero_()
        warp.capture_launch(self._graph)
        # Warp leaves NaN where MuJoCo starts again, and a NaN used as an index would end CUDA.
        self._exploded = (self._flags & _SPOILT).bool() | ~(self.qvel.abs().amax(dim=1) < _WILD)
        lost = self._exploded[:, None]
        self.qpos.copy_(torch.where(lost, self._start, self.qpos))
        self.qvel.masked_fill_(lost, 0)
        self._warm_start.masked_fill_(lost, 0)
        self._sites.masked_fill_(lost[..., None], 0)

    @property
    def exploded(self) -> Tensor:
        return self._exploded

    def soles(self) -> Tensor:
        corners = self._sites.index_select(1, self._sole_ids).view(-1, 2, 4, 3)
        return corners.permute(3, 2, 1, 0).contiguous()

    def foot_loads(self) -> Tensor:
        loads = torch.stack([self._readings[:, column] for column in FOOT_LOADS], dim=1)
        return loads.abs_().nan_to_num_()

    def mass_centres(self, bodies: list[int]) -> Tensor:
        # Indexing by a list would copy it from the host.
        centres = [self._centres[:, body + ROOT_BODY] for body in bodies]
        return torch.stack(centres, dim=1).nan_to_num_()

    def _own(self, field: str) -> Tensor:
        return warp.to_torch(getattr(self._model, field))

    def _derive(self) -> None:
        mujoco_warp.set_const(self._model, self._data)
