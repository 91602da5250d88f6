"""The short performance that a report shows: the gait at its own speed, calm and shoved."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.stage import Stage, Take
from gaitwright.export.pictures import UNDER_WAY, frame_in_step
from gaitwright.rigging.model import rig_figure
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller
from gaitwright.task.travel import travelling

SHOVES = {"from behind": 0, "from the side": 1}  # the axis along which each acts
_SHOVE_SPEED = Conditions().push_speed  # the hardest that a finished gait must take
_SHOWN_STRIDES = 2
_LEAST_RECOVERY = round(2.5 * FPS)


@dataclass(frozen=True, eq=False)
class Episode:
    """One character from standing, up to the end or to its fall."""

    motion: Motion
    torques: Array  # (T, J)
    foot_forces: Array  # (T, 2)
    fell: bool


@dataclass(frozen=True, eq=False)
class Trial:
    figure: Figure
    stands: bool  # its clip does not travel
    cycle: int  # frames of a stride
    clip: Motion  # a few typical strides of the reference
    calm: Episode
    shown: slice  # the frames of `calm` that are in step with `clip`, or all if it fell
    shoved: dict[str, Episode]  # by the keys of `SHOVES`
    shove_frame: int
    shove_speed: float


def play_trial(rig: Rig, controller: Controller, motions: list[Motion]) -> Trial:
    figure, command = rig_figure(rig), np.array(controller.own_command)
    cycle = controller.cycle_frames(command)
    shove_frame, shove_speed = UNDER_WAY + cycle // 2, _SHOVE_SPEED * figure.scale
    frames = max(shove_frame + _LEAST_RECOVERY, UNDER_WAY + (1 + _SHOWN_STRIDES) * cycle)
    count = 1 + len(SHOVES)
    pushes = torch.zeros(frames, count, 6)
    for character, axis in enumerate(SHOVES.values(), 1):
        pushes[shove_frame, character, axis] = shove_speed
    velocities = torch.tensor(command).expand(frames, count, 3)
    take = Stage(rig, controller, count).play(velocities, pushes)
    calm, *shoved = (_episode(take, character) for character in range(count))

    length = len(calm.motion) if calm.fell else _SHOWN_STRIDES * cycle
    clip = _typical_stretch(motions, figure, command, length)
    start = 0 if calm.fell else frame_in_step(calm.motion, clip[:cycle])
    return Trial(
        figure=figure,
        stands=not command.any(),
        cycle=cycle,
        clip=clip,
        calm=calm,
        shown=slice(start, start + length),
        shoved=dict(zip(SHOVES, shoved, strict=True)),
        shove_frame=shove_frame,
        shove_speed=shove_speed,
    )


def _episode(take: Take, character: int) -> Episode:
    upright = take.upright[:, character]
    kept = slice(int(upright.sum()) + 1)
    # The frame in which physics gives up holds no numbers.
    torques, forces = (
        np.nan_to_num(each[kept, character], posinf=0) for each in (take.torques, take.foot_forces)
    )
    return Episode(take.motion(character)[kept], torques, forces, fell=not upright[-1])


def _typical_stretch(motions: list[Motion], figure: Figure, command: Array, frames: int) -> Motion:
    """Where the first clip that travels is nearest to the commanded velocity."""
    for motion in motions:
        whole, travels, velocity = travelling(motion, figure)
        if travels.any():
            misses = np.linalg.norm(velocity - command[:2], axis=1) + ~travels
            by_start = sliding_window_view(misses, min(frames, len(whole))).mean(axis=1)
            return whole[int(by_start.argmin()) :][:frames]
    return motions[0].lasting(frames / FPS)[:frames]
