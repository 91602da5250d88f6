"""Fill the guide's table from the reference motions."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion.cycles import best_cycle, stride_frames
from gaitwright.motion.liveliness import liveliness
from gaitwright.motion.styles import style_motion
from gaitwright.rigging.model import rig_figure
from gaitwright.task.cues import standing_cue, walking_cues
from gaitwright.task.emphasis import Emphasis
from gaitwright.task.guide import Guide
from gaitwright.task.stride import Stride
from gaitwright.task.travel import own_velocity, travelling

_NODES = (6, 5)  # of forward and sideways speed
_MOST_PHASES = 128
_MATCHING_PASSES = 2
_MATCHED_CYCLES = 7


@dataclass(frozen=True, eq=False)
class Walk:
    """What the guide takes from a clip that steps."""

    cycle: Motion
    velocity: Array  # (3,) the clip's own, within the rig's range
    emphasis: Emphasis  # that makes the cycle as lively as the whole take


@dataclass(frozen=True, eq=False)
class Material:
    """The clips of one gait, sorted. The first walk is the one that it is judged by."""

    walks: list[Walk]
    stands: list[Motion]
    steps: bool  # whether any clip does; if none, the walk is borrowed, to catch itself with

    @staticmethod
    def of(motions: list[Motion], rig: Rig) -> "Material":
        figure = rig_figure(rig)
        stands = [motion for motion in motions if not _steps(motion, figure)]
        walks = [_walk(motion, rig) for motion in motions if motion not in stands]
        walks.sort(key=lambda walk: not walk.velocity.any())
        return Material(walks or [_walk(style_motion("walk", rig), rig)], stands, bool(walks))

    @property
    def own_velocity(self) -> Array:
        return self.walks[0].velocity * self.steps


def build_guide(material: Material, rig: Rig, phases: int = 0, exact: bool = True) -> Guide:
    """Each command follows the clip nearest to it in velocity; one that stands sets the stance.

    Guides with the same `phases` that are not `exact` at their clips' velocities share a grid.
    """
    figure, walks = rig_figure(rig), material.walks
    phases = phases or min(max(len(walk.cycle) for walk in walks), _MOST_PHASES)
    own = np.array([walk.velocity for walk in walks])
    forward, sideways = (
        _nodes(np.linspace(least, most, count), [0, *speeds * exact])
        for (least, most), count, speeds in zip(rig.command_range, _NODES, own.T, strict=False)
    )
    grid = np.array([[x, y, 0.0] for x in forward for y in sideways])
    nearest = np.linalg.norm(grid[:, None, :2] - own[:, :2], axis=-1).argmin(axis=1)
    standing = standing_cue(material.stands[0] if material.stands else figure.standing(), rig)
    walking = torch.empty(len(grid), phases, 3, len(standing))
    for index in np.unique(nearest):
        stride = Stride(walks[index].cycle, figure, phases, walks[index].emphasis)
        walking[nearest == index] = walking_cues(stride, grid[nearest == index], rig)
    # Standing keeps the clock of stepping on the spot, for starts and stops.
    standing[-1] = walking[np.abs(grid).sum(axis=1).argmin(), 0, 0, -1]
    return Guide(
        torch.tensor(forward).float(),
        torch.tensor(sideways).float(),
        walking.view(1, len(forward), len(sideways), *walking.shape[1:]),
        standing[None],
    )


def restage(guide: Guide, walk: Walk, rig: Rig) -> None:
    """Change a guide in place at the walk's own velocity. Other commands are left as they are."""
    x, y = (
        int((nodes - speed).abs().argmin())
        for nodes, speed in zip(
            (guide.forward_speeds, guide.sideways_speeds), walk.velocity, strict=False
        )
    )
    stride = Stride(walk.cycle, rig_figure(rig), guide.walking.shape[3], walk.emphasis)
    guide.walking[0, x, y] = walking_cues(stride, walk.velocity[None], rig)[0]


def _steps(motion: Motion, figure: Figure) -> bool:
    """Whether it does more than stand: travels, marches on the spot or leaves the floor."""
    marches = (~motion.contacts).mean(axis=0).min() > 0.15
    flies = (~motion.contacts).all(axis=1).any()
    return bool(own_velocity(motion, figure).any() or marches or flies)


def _walk(motion: Motion, rig: Rig) -> Walk:
    figure = rig_figure(rig)
    velocity = np.clip(own_velocity(motion, figure), *rig.command_range.T)
    landings = (motion.contacts & ~np.roll(motion.contacts, 1, axis=0)).sum(axis=0)
    several = motion.loop and landings.min() > 1
    take = replace(motion.tiled(2), loop=False) if several else motion
    cycle, emphasis = best_cycle(take, figure, rig=rig), Emphasis()
    if cycle is not motion and velocity.any():
        whole, travels, _ = travelling(motion, figure)
        stride = Stride(cycle, figure, len(cycle))
        frames = round(FPS / stride.frequencies(velocity[None])[0])
        wanted = liveliness(whole, figure, stride_frames(motion), travels)
        for _ in range(_MATCHING_PASSES):
            played = Stride(cycle, figure, len(cycle), emphasis).walk(velocity, _MATCHED_CYCLES)
            got = liveliness(played, figure, frames, np.ones(len(played), dtype=bool))
            emphasis = emphasis.corrected(got, wanted, figure, pace=1.0)
    return Walk(cycle, velocity, emphasis)


def _nodes(even: Array, exact: list[float]) -> Array:
    """`exact` values, and those of an even grid that do not crowd them. The ends stay."""
    apart = np.abs(even[:, None] - exact).min(axis=1) > (even[1] - even[0]) / 2
    apart[[0, -1]] = True
    return np.unique(np.round([*even[apart], *exact], 4))
