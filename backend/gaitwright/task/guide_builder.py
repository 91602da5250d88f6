"""Fill the tables of the guide and of the moves from the material."""

import numpy as np
import torch
from torch import Tensor

from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.rigging.model import rig_figure
from gaitwright.task.cues import move_cues, standing_cue, walking_cues
from gaitwright.task.guide import Guide
from gaitwright.task.material import Material, Walk
from gaitwright.task.moves import Moves
from gaitwright.task.staging import StagedMove
from gaitwright.task.stride import Stride

_NODES = (6, 5)  # of forward and sideways speed
_RUNNING_NODES = 3
_MOST_PHASES = 128
_WALKING_MID_STANCE = 0.3  # of a cycle
_COMMITMENT = (18, 5)  # frames before a flight and after it


def build_guide(material: Material, rig: Rig, phases: int = 0, exact: bool = True) -> Guide:
    """In each gait, a command follows the clip nearest to it. One that stands sets the stance.

    Guides with the same `phases` that are not `exact` at their clips' velocities share a grid.
    """
    phases = phases or min(max(len(walk.cycle) for walk in material.walks), _MOST_PHASES)
    own = np.array([walk.velocity for walk in material.walks])
    slow, across = map(np.linspace, *rig.command_range[:2].T, _NODES)
    fast = np.linspace(slow[-1], material.command_range[0, 1], 1 + _RUNNING_NODES)
    even = np.union1d(slow, fast), across
    forward, sideways = (_nodes(even[axis], [0, *own[:, axis] * exact]) for axis in range(2))
    grid = np.array([[x, y, 0.0] for x in forward for y in sideways])
    stand = material.stands[0] if material.stands else rig_figure(rig).standing()
    standing = standing_cue(stand, rig).repeat(len(material.gaits), 1)
    walking = torch.empty(len(standing), len(grid), phases, 3, standing.shape[1])
    for table, walks in zip(walking, material.gaits, strict=True):
        velocities = np.array([walk.velocity[:2] for walk in walks])
        nearest = np.linalg.norm(grid[:, None, :2] - velocities, axis=-1).argmin(axis=1)
        for index in np.unique(nearest):
            table[nearest == index] = _cues(walks[index], grid[nearest == index], rig, phases)
    # Standing keeps the clock of stepping on the spot, for starts and stops.
    standing[:, -1] = walking[:, np.abs(grid).sum(axis=1).argmin(), 0, 0, -1]
    return Guide(
        torch.tensor(forward).float(),
        torch.tensor(sideways).float(),
        walking.unflatten(1, (len(forward), len(sideways))),
        standing,
    )


def restage(guide: Guide, gait: int, walk: Walk, rig: Rig) -> None:
    """Change a gait in place at the walk's own velocity. Other commands are left as they are."""
    x, y = (
        int((nodes - speed).abs().argmin())
        for nodes, speed in zip(
            (guide.forward_speeds, guide.sideways_speeds), walk.velocity, strict=False
        )
    )
    guide.walking[gait, x, y] = _cues(walk, walk.velocity[None], rig, guide.walking.shape[3])[0]


def build_moves(material: Material, rig: Rig) -> Moves | None:
    if not material.moves:
        return None
    tables = [_move_tables(move, rig) for move in material.moves]
    tables.insert(0, [torch.zeros_like(table[:1]) for table in tables[0]])
    cues, committed, flights = map(torch.cat, zip(*tables, strict=True))
    starts = torch.tensor([0, *(len(table[0]) for table in tables)]).cumsum(0)
    return Moves(cues, committed, starts, flights)


def _move_tables(move: StagedMove, rig: Rig) -> list[Tensor]:
    cues, top = move_cues(move.motion, move.entry.rise, rig)
    before, after = _COMMITMENT
    flying = signals.lasting(np.all(~move.motion.contacts, axis=1), FPS // 10)
    committed = np.convolve(flying, np.ones(1 + before + after))[before:-after] > 0
    flight = [top if move.entry.clearance else len(cues), move.entry.rise]
    return [cues, torch.tensor(committed[:, None]).float(), torch.tensor([flight]).float()]


def _cues(walk: Walk, velocities: Array, rig: Rig, phases: int) -> Tensor:
    stride = Stride(walk.cycle, rig_figure(rig), phases, walk.emphasis)
    cues = walking_cues(stride, velocities, rig)
    # A run blends with a walk only if both are over the same foot at the same moment.
    late = _WALKING_MID_STANCE - walk.cycle.contacts.mean() / 2
    return cues.roll(round(late * phases * walk.runs), dims=1)


def _nodes(even: Array, exact: list[float]) -> Array:
    """`exact` values, and those of an even grid that do not crowd them. The ends stay."""
    apart = np.abs(even[:, None] - exact).min(axis=1) > (even[1] - even[0]) / 2
    apart[[0, -1]] = True
    return np.unique(np.round([*even[apart], *exact], 4))
