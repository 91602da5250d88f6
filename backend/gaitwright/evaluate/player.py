"""One character in validation physics, stepped as quickly as one can be, from any saved moment.

A `Stage` of one gives the same poses, but spends most of its time between torch's operations.
"""

import copy
import warnings

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.ground import Ground, rise_onto
from gaitwright.core.motion import FPS
from gaitwright.core.played import Played
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import Simulations
from gaitwright.sim.scene import validation_model
from gaitwright.task import senses
from gaitwright.task.controller import COMMAND_WIDTH, Controller
from gaitwright.task.state import State

MAX_SHOVE = 20
_ONLY = torch.arange(1)


class Player:
    def __init__(self, rig: Rig, controller: Controller, ground: Ground | None = None) -> None:
        self.controller, self.figure = controller, rig_figure(rig)
        self.command_range = controller.command_range.double().numpy()
        self._sims = Simulations(validation_model(rig, ground), 1)
        self._ground, self._under = ground, torch.zeros(1)  # its height under the root
        rest = controller.initial_state(1)
        qpos, qvel = senses.pose(controller.cue(rest).sensors)
        if ground:
            qpos[:, 2] += float(rise_onto(ground, self.figure, qpos.numpy())[0])
        self._state = torch.cat(rest, dim=1)
        self._phase_column = sum(each.shape[1] for each in rest[: State._fields.index("phase")])
        self._standing = torch.cat([qpos, self._state, qvel], dim=1)[0].double().numpy()
        self._command = torch.zeros(1, COMMAND_WIDTH)
        self.go_to()
        self._copy = copy.deepcopy(controller).requires_grad_(False)
        self._think = _traced(self._copy, self.figure.stance_height, self._inputs())

    @torch.inference_mode()
    def go_to(self, moment: Array | None = None) -> None:
        """One of `Played.moments`, or else standing at the origin."""
        moment = self._standing if moment is None else moment
        if moment.shape != self._standing.shape or not np.isfinite(moment).all():
            raise RunError("That moment is not one of this run. Start again from standing.")
        widths = [self._sims.qpos.shape[1], self._state.shape[1], self._sims.qvel.shape[1]]
        qpos, state, qvel = torch.tensor(moment[None]).split(widths, dim=1)
        self._state = state.float()
        self._sims.reset(_ONLY, qpos, qvel)

    def catch_up(self) -> None:
        """Take on what the controller has learned since. The trace shares the copy's tensors."""
        self._copy.load_state_dict(self.controller.state_dict())

    def rehearse(self, commands: Array) -> Played:
        """What `play` would give, while it stays where it is."""
        played = self.play(commands)
        self.go_to(played.moments[0])
        return played

    def shove(self, velocity: ArrayLike) -> None:
        """Add (2,) m/s along the floor."""
        if not np.linalg.norm(velocity) <= MAX_SHOVE:
            raise RunError(f"A shove is at most {MAX_SHOVE} m/s. Make it weaker.")
        self._sims.qvel.numpy()[0, :2] += velocity

    def hold(self, command: ArrayLike, seconds: float) -> Played:
        return self.play(np.tile(command, (round(seconds * FPS), 1)))

    @torch.inference_mode()
    def play(self, commands: Array) -> Played:
        """Go on for (T, 3) of forward, sideways and turn."""
        sims, frames = self._sims, len(commands)
        qpos, qvel, command = (each.numpy()[0] for each in self._inputs()[:3])
        moments, loads = np.empty((frames, len(self._standing))), np.empty((frames, 2))
        fallen = np.empty(frames, dtype=bool)
        with torch.jit.optimized_execution(False):  # its profiling costs more than it gains
            for frame in range(frames):
                command[:3] = commands[frame]
                if self._ground:
                    self._under.numpy()[:] = self._ground.under(qpos[None, :2])
                np.concatenate([qpos, self._state.numpy()[0], qvel], out=moments[frame])
                targets, self._state, down = self._think(*self._inputs())
                sims.step(targets)
                loads[frame] = sims.foot_loads().numpy()
                fallen[frame] = down.item() or sims.exploded.item()
        phases = moments[:, len(qpos) + self._phase_column]
        weight = GRAVITY * self.figure.masses.sum()
        return Played(self.figure.joint_names, moments, phases, loads / weight, fallen)

    def _inputs(self) -> tuple[Tensor, ...]:
        return self._sims.qpos, self._sims.qvel, self._command, self._state, self._under


def _traced(
    controller: Controller, height: float, inputs: tuple[Tensor, ...]
) -> torch.jit.ScriptFunction:
    """The controller's own operations, replayed without Python between them."""
    widths = [field.shape[1] for field in controller.initial_state(1)]

    def think(
        qpos: Tensor, qvel: Tensor, command: Tensor, state: Tensor, under: Tensor
    ) -> tuple[Tensor, ...]:
        sensors, _ = senses.sense(qpos, qvel, under)
        targets, following = controller(sensors, command, State(*state.split(widths, dim=1)))
        return targets, torch.cat(following, dim=1), senses.has_fallen(sensors, height)

    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # that shapes become constants, which they are here
        return torch.jit.trace(think, inputs, check_trace=False)
