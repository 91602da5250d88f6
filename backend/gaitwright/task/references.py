"""The papers' reference set: standing, model-based and styled cycles, as they are."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gaitwright.core import quaternions
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure
from gaitwright.task import senses
from gaitwright.task.looks import Frame, end_bodies
from gaitwright.task.material import Material
from gaitwright.task.schedule import Schedule, steady

# Shares of the rig's command range: forward, sideways, turn.
_MODEL_BASED = (
    *((ahead, 0, 0) for ahead in (0.15, 0.3, 0.5, 0.7, -0.4, -0.8)),
    *((0, way * 0.6, 0) for way in (1, -1)),
    *((ahead, 0, way) for ahead in (0, 0.4) for way in (1, -1)),
)


@dataclass(frozen=True)
class Mix:
    """The weight of each kind of reference. `steady(0)` leaves a kind out."""

    standing: Schedule = steady(1.0)
    model_based: Schedule = steady(0.0)
    styled: Schedule = steady(1.0)
    by_speed: bool = False  # take the one nearest to the command, instead of drawing by weight


class References:
    """C cycles of F frames in all. A cursor is a cycle and a phase."""

    def __init__(self, material: Material, rig: Rig, mix: Mix) -> None:
        figure = rig_figure(rig)
        walks = [walk.cycle for walk in material.walks if material.steps]
        kinds = [
            (mix.standing, [stand[:1] for stand in material.stands] or [figure.standing()]),
            (mix.styled, walks),
        ]
        if walks and _used(mix.model_based):
            kinds.append((mix.model_based, _model_based(rig)))
        kinds = [(weight, cycles) for weight, cycles in kinds if _used(weight) and cycles]
        if not kinds:
            raise MotionError("The recipe uses none of these clips. Give it a weight for them.")
        self._by_speed = mix.by_speed
        self._weights = [(weight, len(cycles)) for weight, cycles in kinds]
        frames = [_frames(cycle, figure) for _, cycles in kinds for cycle in cycles]
        self.frames = Frame(*map(torch.cat, zip(*frames, strict=True)))
        self.velocities = torch.stack([each.sensors[:, senses.TWIST].mean(0) for each in frames])
        self._lengths = torch.tensor([len(each.sensors) for each in frames])
        self._starts = self._lengths.cumsum(0) - self._lengths
        self.codes = torch.zeros(len(self.frames.sensors), 0)  # of each frame, for the critic

    def choose(self, commands: Tensor, samples: int, random: torch.Generator) -> Tensor:
        """(N,) cycles for (N, 3) commands, after this much practice."""
        weights = torch.cat(
            [commands.new_full([among], kind.at(samples) / among) for kind, among in self._weights]
        )
        if self._by_speed:
            return (torch.cdist(commands, self.velocities) + 1e3 * (weights == 0)).argmin(dim=1)
        draws = torch.rand(len(commands), generator=random, device=commands.device)
        shares = (weights + 1e-9).cumsum(0)
        return torch.searchsorted(shares[:-1] / shares[-1], draws)

    def rows(self, cycles: Tensor, phases: Tensor, later: Tensor | int = 0) -> Tensor:
        """Of `frames`, at cursors or some frames `later`. The shapes broadcast."""
        lengths = self._lengths[cycles]
        return self._starts[cycles] + ((phases * lengths).long() + later) % lengths

    def at(self, rows: Tensor) -> Frame:
        return Frame(*(each[rows] for each in self.frames))

    def windows(self, reach: int) -> Tensor:
        """(F, 2 x reach + 1) the rows around each frame."""
        cycles = torch.repeat_interleave(self._lengths)
        within = torch.arange(len(cycles)) - self._starts[cycles]
        later = within[:, None] + torch.arange(-reach, reach + 1)
        return self.rows(cycles[:, None], torch.zeros(1), later)


def _used(weight: Schedule) -> bool:
    return bool(weight.first or weight.last)


def _model_based(rig: Rig) -> list[Motion]:
    from gaitwright.motion.walker import model_based_walk  # loads Pink, which styles do not need

    shares = np.array(_MODEL_BASED)
    least, most = rig.command_range.T
    return [model_based_walk(rig, each) for each in np.where(shares < 0, -least, most) * shares]


def _frames(cycle: Motion, figure: Figure) -> Frame:
    thrice, middle = cycle.tiled(3), slice(len(cycle), 2 * len(cycle))
    linear, spin, speeds = (
        np.gradient(each, 1 / FPS, axis=0)
        for each in (thrice.root_pos, thrice.root_quat, thrice.joint_pos)
    )
    angular = 2 * quaternions.multiply(quaternions.inverse(thrice.root_quat), spin)[:, 1:]
    qpos = np.column_stack([thrice.root_pos, thrice.root_quat, thrice.joint_pos])[middle]
    qvel = np.column_stack([linear, angular, speeds])[middle]
    sensors, heading = senses.sense(torch.tensor(qpos), torch.tensor(qvel))
    pos, quat = figure.play(thrice[middle])
    ends = (pos + quaternions.rotate(quat, figure.mass_centres))[:, end_bodies(figure)]
    offsets = torch.tensor(ends - qpos[:, None, :3]).float()
    return Frame(sensors, senses.along_heading(offsets, heading).flatten(1))
