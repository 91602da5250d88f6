"""A source clip made canonical, so that retargeting never sees a skeleton's habits."""

from __future__ import annotations

from dataclasses import dataclass

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip


@dataclass(frozen=True, eq=False)
class Performance:
    """T >= 2 frames of a performer, at `core.motion.FPS` and the source's own tempo.

    Z is up and the floor is z = 0. In the first frame the pelvis is over the origin and faces +X,
    so its left is +Y. One unit is a leg: hip to knee plus knee to ankle, the mean of both sides.
    Nothing is smoothed beyond what the change of frame rate needs.

    `pos` holds (T, 3) joint positions by role:

    - always `pelvis` (midway between the hip joints) and `left_`/`right_` `thigh` (hip joint),
      `shin` (knee) and `foot` (ankle);
    - where the source has them: `_toe` (ball of the foot), `_upper_arm` (shoulder), `_forearm`
      (elbow), `_hand` (wrist), `chest`, `neck` and `head`. An arm is whole or absent. Skeletons
      put the last three at different heights of the spine: prefer `quat` for them.

    `quat` holds (T, 4) world orientations, wxyz with no sign flips, always of `pelvis`, `chest`,
    `head`, `left_foot` and `right_foot`. Each is the identity for a performer who stands upright,
    faces +X, looks ahead and has that foot flat and pointing along +X. A missing chest turns with
    the pelvis, and a missing head with the chest.
    """

    name: str
    pos: dict[str, Array]
    quat: dict[str, Array]
    ankle_height: Array  # (2,) left, right: height of the ankle while that foot is flat on the floor
    start: float  # seconds dropped from the start of the clip
    bones: dict[str, str]  # the source's bone for each role

    def __len__(self) -> int:
        return len(self.pos["pelvis"])


def read_performance(clip: Clip, bones: dict[str, str] | None = None) -> Performance:
    """Match the clip's bones, with the user's corrections in `bones`, and make it canonical."""
    raise NotImplementedError
