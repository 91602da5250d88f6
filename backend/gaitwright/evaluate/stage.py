"""Characters under a controller in validation physics: 2 ms steps, all shells colliding."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.ground import Ground, rise_onto
from gaitwright.core.motion import Motion
from gaitwright.core.repertoire import COMMAND_WIDTH
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import Physics, Simulations
from gaitwright.sim.scene import FOOT_LOADS, training_model, validation_model
from gaitwright.task import senses
from gaitwright.task.controller import Controller

_model = functools.lru_cache(maxsize=2)(validation_model)
_quick_model = functools.lru_cache(maxsize=2)(training_model)


@dataclass(frozen=True, eq=False)
class Take:
    """T frames of N characters. One that has fallen holds its last pose."""

    joint_names: tuple[str, ...]
    qpos: Array  # (T, N, 7 + J) at the start of each frame
    upright: Array  # (T, N) bool, at the end of each frame
    contacts: Array  # (T, N, 2) bool
    torques: Array  # (T, N, J) the largest within the frame
    foot_forces: Array  # (T, N, 2) the largest within the frame
    scraping: Array  # (T, N) bool: a shell other than a foot is on the floor
    phases: Array  # (T, N) of the controller's clock

    def motion(self, character: int = 0) -> Motion:
        qpos = self.qpos[:, character]
        root_quat = quaternions.continuous(qpos[:, 3:7])
        contacts = self.contacts[:, character]
        return Motion(self.joint_names, qpos[:, :3], root_quat, qpos[:, 7:], contacts)


class Stage:
    """`count` characters, standing at the origin to begin with.

    A `quick` stage has the physics of training instead, with a level floor whatever the `ground`,
    and records no contacts or loads.
    """

    def __init__(
        self,
        rig: Rig,
        controller: Controller,
        count: int = 1,
        physics: Physics | None = None,
        *,
        quick: bool = False,
        ground: Ground | None = None,
    ) -> None:
        self.controller = controller
        self._figure = rig_figure(rig)
        self._recorded = () if quick else ("actuator_force", "sensordata")
        self._ground = None if quick else ground
        model = _quick_model(rig) if quick else _model(rig, ground)
        self._sims = Simulations(model, count, physics)
        self.press = self._sims.press
        self.stand_up()

    @torch.inference_mode()
    def stand_up(self, nudges: Tensor | float = 0.0, places: Tensor | None = None) -> None:
        """Stand where they are, or at (N, 3) `places`: x, y and heading.

        `nudges` (N, J) are added to the joints.
        """
        sims, count = self._sims, len(self._sims.qpos)
        heading = (
            senses.sense(sims.qpos, sims.qvel)[1] if places is None else places[:, 2]
        ).numpy()
        self._state = self.controller.initial_state(count)
        cue = self.controller.cue(self._state)
        qpos, qvel = senses.pose(cue.sensors)
        qpos[:, :2] = (sims.qpos if places is None else places)[:, :2]
        facing = quaternions.multiply(quaternions.from_yaw(heading), qpos[:, 3:7].numpy())
        qpos[:, 3:7] = torch.from_numpy(facing)
        qpos[:, 7:] += nudges
        if self._ground:
            qpos[:, 2] += torch.from_numpy(rise_onto(self._ground, self._figure, qpos.numpy()))
        sims.reset(torch.arange(count), qpos, qvel)
        self.upright = torch.ones(count, dtype=torch.bool)

    @torch.inference_mode()
    def play(
        self,
        velocities: Tensor,
        pushes: Tensor | None = None,
        *,
        freeze_fallen: bool = True,
        meanwhile: Callable[[], None] | None = None,
    ) -> Take:
        """Go on for T frames of (T, N, 3 or more) commands and (T, N, 6) changes of root velocity.

        `meanwhile` is called every frame, and cancels by raising.
        """
        sims, (frames, count, width) = self._sims, velocities.shape
        commands = torch.nn.functional.pad(velocities.float(), (0, COMMAND_WIDTH - width))
        qpos = np.empty((frames, *sims.qpos.shape))
        upright = np.zeros((frames, count), dtype=bool)
        torques = np.zeros((frames, count, len(self._figure.joint_names)), dtype=np.float32)
        forces, touches = np.zeros((frames, count, 2)), np.zeros((frames, count, 3))
        phases = np.zeros((frames, count), dtype=np.float32)
        sensors = self._sense()
        for frame in range(frames):
            if meanwhile:
                meanwhile()
            qpos[frame] = sims.qpos.numpy()
            phases[frame] = self._state.phase[:, 0].numpy()
            live = self.upright.nonzero()[:, 0] if freeze_fallen else torch.arange(count)
            if not len(live):
                qpos[frame:] = qpos[frame]
                break
            targets, self._state = self.controller(sensors, commands[frame], self._state)
            if pushes is not None:
                sims.qvel[:, :6] += pushes[frame]
            if records := sims.step(targets, live, self._recorded):
                rows, readings = live.numpy(), records["sensordata"]
                torques[frame, rows] = np.abs(records["actuator_force"]).max(axis=1)
                forces[frame, rows] = np.abs(readings[..., FOOT_LOADS]).max(axis=1)
                touches[frame, rows] = readings[:, :3, 6:].max(axis=1)
            sensors = self._sense()
            fallen = senses.has_fallen(sensors, self._figure.stance_height) | sims.exploded
            self.upright = self.upright & ~fallen
            upright[frame] = self.upright.numpy()
        scraping = touches[..., 2] > touches[..., :2].sum(axis=-1)
        return Take(
            self._figure.joint_names,
            qpos,
            upright,
            touches[..., :2] > 0,
            torques,
            forces,
            scraping,
            phases,
        )

    def _sense(self) -> Tensor:
        qpos, ground = self._sims.qpos, self._ground
        under = torch.from_numpy(ground.under(qpos.numpy()[:, :2])) if ground else None
        return senses.sense(qpos, self._sims.qvel, under)[0]
