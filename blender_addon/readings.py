"""The balance of the pose that a rig shows now: as part of its animation, or as a held pose."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.balance import Balance, balance

from . import surveys
from .bones import Bones
from .character import bone_indices, pose_matrices, stored_character
from .playback import has_animation


@dataclass(frozen=True, eq=False)
class Reading:
    balance: Balance
    moving: bool  # whether its point is the zero-moment point
    world: Array  # (4, 4) of the space that the balance is in
    pending: bool = False  # it may be in motion, which only the coming survey can tell

    @property
    def verdict(self) -> str:
        margin, holds = self.balance.margin, self.balance.holds
        if self.pending:
            return "Checking balance"
        if margin == -np.inf:
            return "In free flight" if holds else "Hangs in the air"
        if margin > 0 and not holds:
            return "Defies gravity"
        words = ("Loses balance", "Balanced") if self.moving else ("Tips", "Stands")
        return f"{words[holds]}, {100 * abs(margin):.1f} cm {'inside' if margin > 0 else 'outside'}"


def held_reading(obj: Any, bones: Bones) -> Reading | None:
    """In the rig's own space. None if it has no pose, or has lost a bone."""
    if (matrices := _matrices(obj, bones)) is None:
        return None
    found = balance(bones.figure, *bones.body_poses(matrices))
    return Reading(found, False, np.array(obj.matrix_world))


def reading(obj: Any, scene: Any) -> Reading | None:
    """A pose that differs from the keys is judged as held, since it has no motion yet."""
    bones, frame = stored_character(obj).bones, scene.frame_current_final
    watched, held = surveys.watch(obj, scene), scene.gaitwright.judge_held
    survey = watched.survey
    row = survey.row(frame) if survey and not held else None
    if survey and row is not None and survey.found.moving[row]:
        if (matrices := _matrices(obj, bones)) is None:
            return None
        matrices = np.linalg.pinv(survey.placed) @ np.array(obj.matrix_world) @ matrices
        between = abs(survey.frames[row] - frame) > 1e-3
        if between or survey.found.shows(row, *bones.body_poses(matrices)):
            return Reading(survey.found.balance(row), True, survey.placed)
    pending = watched.stale and not (held or watched.by_hand) and has_animation(obj)
    return (found := held_reading(obj, bones)) and replace(found, pending=pending)


def _matrices(obj: Any, bones: Bones) -> Array | None:
    if obj.mode == "EDIT" or -1 in (indices := bone_indices(obj, bones)):
        return None
    return pose_matrices(obj)[indices]
