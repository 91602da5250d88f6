"""The same episodes on many versions of one robot, in validation physics."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.evaluate.randomised import SEED
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import Simulations
from gaitwright.sim.engine import Physics
from gaitwright.sim.scene import validation_model
from gaitwright.task import senses
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller


@dataclass(frozen=True, eq=False)
class Setup:
    """The defaults are a usual robot on a usual floor."""

    friction: float = 0.8
    lag: float = 0.01  # seconds, which may be several control steps
    gain: float = 1.0
    push_speed: float = 0.0  # m/s, of every push
    extra_mass: float = 0.0
    sensor_noise: float = 0.0
    stiffness: Array | float = 1.0  # (J,) factors besides `gain`
    damping: Array | float = 1.0


class Instant(NamedTuple):
    """One control step of N characters: all episodes of the first setup, then of the next."""

    upright: Array  # (N,) bool, at its end
    sensors: Array  # (N, width) the truth, at its end
    wanted: Array  # (N, width) the same in the guide
    targets: Array  # (N, J) as the controller sent them
    records: dict[str, Array]  # fields of MjData, (N, substeps, ...); zero after a fall


@torch.inference_mode()
def play_setups(
    rig: Rig,
    controller: Controller,
    setups: Sequence[Setup],
    commands: Tensor,
    push_seconds: Sequence[float],
    record: tuple[str, ...] = (),
) -> Iterator[Instant]:
    """From standing, through (T, episodes, 3 or more) commands, and pushes at those times."""
    figure, (frames, episodes, _) = rig_figure(rig), commands.shape
    random, count = torch.Generator().manual_seed(SEED), len(setups) * episodes

    def each(name: str, *shape: int) -> Tensor:
        values = np.stack([np.broadcast_to(getattr(setup, name), shape) for setup in setups])
        return torch.tensor(values).float().repeat_interleave(episodes, dim=0)

    late = (each("lag") * FPS + 1e-4).floor()  # whole steps; the simulations do the rest
    physics = Physics(each("friction"), each("extra_mass"), each("gain"), each("lag") - late / FPS)
    sims = _Retunable(validation_model(rig), count, physics)
    sims.retune(each("stiffness", len(figure.stance)), each("damping", len(figure.stance)))
    state, everyone = controller.initial_state(count), torch.arange(count)
    rest = controller.cue(state)
    sims.reset(everyone, *senses.pose(rest.sensors))
    sensors, sent = rest.sensors, [rest.targets] * (int(late.max()) + 1)
    upright = torch.ones(count, dtype=torch.bool)
    noise, push_speed = each("sensor_noise", 1), each("push_speed", 1)
    pushed = {round(seconds * FPS) for seconds in push_seconds}
    for frame in range(frames):
        errors = Conditions(sensor_noise=1.0).blurred(torch.zeros_like(sensors[:episodes]), random)
        readings = sensors + noise * errors.repeat(len(setups), 1)
        targets, state = controller(readings, commands[frame].repeat(len(setups), 1), state)
        sent = [targets, *sent[:-1]]
        if frame in pushed:
            sims.qvel[:, :2] += push_speed * _directions(episodes, random).repeat(len(setups), 1)
        live, records = upright.nonzero()[:, 0], {}
        if not len(live):
            return
        for name, rows in sims.step(torch.stack(sent)[late.long(), everyone], live, record).items():
            records[name] = np.zeros((count, *rows.shape[1:]))
            records[name][live.numpy()] = rows
        sensors, _ = senses.sense(sims.qpos, sims.qvel)
        upright = upright & ~(senses.has_fallen(sensors, figure.stance_height) | sims.exploded)
        wanted = controller.cue(state).sensors
        yield Instant(upright.numpy(), sensors.numpy(), wanted.numpy(), targets.numpy(), records)


def _directions(count: int, random: torch.Generator) -> Tensor:
    """(count, 2) evenly around the compass, in a random order."""
    angles = torch.randperm(count, generator=random) * (math.tau / count)
    return torch.stack([angles.cos(), angles.sin()], dim=1)


class _Retunable(Simulations):
    def retune(self, stiffness: Tensor, damping: Tensor) -> None:
        """Multiply the servos' gains by (N, J) factors."""
        self._own("actuator_gainprm")[..., 0] *= stiffness
        self._own("actuator_biasprm")[..., 1:3] *= torch.stack([stiffness, damping], dim=-1)
