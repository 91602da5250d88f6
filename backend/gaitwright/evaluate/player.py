"""One character in validation physics, stepped as quickly as one can be, from any saved moment.

A `Stage` of one gives the same poses, but spends most of its time between torch's operations.
"""

import copy
import warnings
from itertools import accumulate, pairwise, starmap

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.ground import Ground, rise_onto
from gaitwright.core.motion import FPS
from gaitwright.core.played import Played
from gaitwright.core.repertoire import COMMAND_WIDTH
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import Simulations
from gaitwright.sim.scene import validation_model
from gaitwright.task import senses
from gaitwright.task.controller import Controller
from gaitwright.task.state import State

MAX_SHOVE = 20
_ONLY = torch.arange(1)


class Player:
    def __init__(self, rig: Rig, controller: Controller, ground: Ground | None = None) -> None:
        self.controller, self.figure = controller, rig_figure(rig)
        self.command_range = controller.command_range.double().numpy()
        self.rig, self.ground = rig, ground
        self._sims = Simulations(validation_model(rig, ground), 1)
        self._under = torch.zeros(1)  # the ground's height under the root
        rest = controller.initial_state(1)
        qpos, qvel = senses.pose(controller.cue(rest).sensors)
        if ground:
            qpos[:, 2] += float(rise_onto(ground, self.figure, qpos.numpy())[0])
        self._state = torch.cat(rest, dim=1)
        edges = pairwise(accumulate(each.shape[1] for each in (qpos, *rest)))
        self._columns = dict(zip(State._fields, starmap(slice, edges), strict=True))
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
        """Go on for (T, 3 or more) commands."""
        sims, frames = self._sims, len(commands)
        qpos, qvel, command = (each.numpy()[0] for each in self._inputs()[:3])
        moments, loads = np.empty((frames, len(self._standing))), np.empty((frames, 2))
        fallen, command[:] = np.empty(frames, dtype=bool), 0
        with torch.jit.optimized_execution(False):  # its profiling costs more than it gains
            for frame in range(frames):
                command[: commands.shape[1]] = commands[frame]
                if self.ground:
                    self._under.numpy()[:] = self.ground.under(qpos[None, :2])
                np.concatenate([qpos, self._state.numpy()[0], qvel], out=moments[frame])
                targets, self._state, down = self._think(*self._inputs())
                sims.step(targets)
                loads[frame] = sims.foot_loads().numpy()
                fallen[frame] = down.item() or sims.exploded.item()
        phases = moments[:, self._columns["phase"].start]
        weight = GRAVITY * self.figure.masses.sum()
        return Played(self.figure.joint_names, moments, phases, loads / weight, fallen)

    def state(self, played: Played, field: str) -> Array:
        """(T, width) one field of the controller's `State`."""
        return played.moments[:, self._columns[field]]

    @torch.inference_mode()
    def frames_to_stand(self, velocity: Array) -> int:
        """From a steady (3,) velocity, if nothing upsets it."""
        controller, zero = self.controller, torch.zeros(1, COMMAND_WIDTH)
        state, frames = controller.under_way(zero.new_tensor(velocity[None])), 0
        while state.activity.item() > 0:
            cue, frames = controller.cue(state), frames + 1
            state = controller.act(state.action, cue.sensors, zero, state, cue)[1]
        return frames

    @torch.inference_mode()
    def step_rate(self, command: ArrayLike, haste: float = 0.0) -> float:
        """Steps a second under a command, with a haste as in `State`."""
        state = self.controller.under_way(self._command.new_tensor(np.array([command])))
        return 2 * float(self.controller.cue(state._replace(haste=state.haste + haste)).frequency)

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
