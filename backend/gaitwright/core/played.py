"""The record of one simulated character, from any frame of which it can go on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion

_BEARING = 0.08  # of the weight: a foot that is only dragged carries less
_SHORTEST_SWING = 4  # frames; anything less is a bounce


@dataclass(frozen=True, eq=False)
class Played:
    """T frames at `FPS`."""

    joint_names: tuple[str, ...]
    moments: Array  # (T, M) MuJoCo's qpos, then whatever else it takes to go on from there
    phases: Array  # (T,) of the gait's clock, in cycles from the left touchdown
    loads: Array  # (T, 2) the share of the body's weight on each foot
    fallen: Array  # (T,) bool

    def __len__(self) -> int:
        return len(self.moments)

    def __getitem__(self, frames: slice) -> Played:
        return Played(self.joint_names, *(array[frames] for array in self.arrays))

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.moments, self.phases, self.loads, self.fallen

    @property
    def fall(self) -> int | None:
        """The first frame at which it is down."""
        return int(self.fallen.argmax()) if self.fallen.any() else None

    def is_sound(self) -> bool:
        """Whether its arrays fit together, and hold numbers."""
        if self.moments.ndim != 2 or self.moments.shape[1] < 7 + len(self.joint_names):
            return False
        frames, shapes = len(self), [array.shape for array in self.arrays[1:]]
        finite = all(np.isfinite(array).all() for array in self.arrays)
        return finite and frames > 0 and shapes == [(frames,), (frames, 2), (frames,)]

    def motion(self) -> Motion:
        qpos = self.moments[:, : 7 + len(self.joint_names)]
        root_quat = quaternions.continuous(qpos[:, 3:7])
        return Motion(self.joint_names, qpos[:, :3], root_quat, qpos[:, 7:], self.loads > 0)


def landings(loads: Array) -> list[Array]:
    """For each foot, the fractional frames of (T, 2) `Played.loads` at which it comes down."""
    swings = (footwork.spans(load < _BEARING).T for load in loads.T)
    # A load is read at the end of its frame, so the foot came down half a frame later.
    return [
        end[(end - start >= _SHORTEST_SWING) & (end < len(loads))] + 0.5 for start, end in swings
    ]


def joined(parts: list[Played]) -> Played:
    arrays = zip(*(part.arrays for part in parts), strict=True)
    return Played(parts[0].joint_names, *map(np.concatenate, arrays))
