"""A source clip made canonical, so that retargeting never sees a skeleton's habits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.core.errors import ClipError
from gaitwright.core.matching import match
from gaitwright.core.parts import ARM, SIDES
from gaitwright.motion import neutral, source_feet
from gaitwright.motion.frames import resample, sound_frames
from gaitwright.motion.rest_bends import unbent

MAX_SECONDS = 2 * 3600
_TURNED = ("pelvis", "chest", "head", "left_foot", "right_foot")
_ByRole = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Performance:
    """T >= 2 frames of a performer, at `core.motion.FPS` and the source's own tempo.

    Z is up and the floor is z = 0. In the first frame the pelvis is over the origin and faces +X,
    so its left is +Y. One unit is a leg: hip to knee plus knee to ankle, the mean of both sides.
    Nothing is smoothed beyond what the change of frame rate needs, but flipped feet are mended.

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
    ankle_height: (
        Array  # (2,) left, right: height of the ankle while that foot is flat on the floor
    )
    start: float  # seconds dropped from the start of the clip
    bones: dict[str, str]  # the source's bone for each role

    def __len__(self) -> int:
        return len(self.pos["pelvis"])


def read_performance(clip: Clip, bones: dict[str, str] | None = None) -> Performance:
    """Match the clip's bones, with the user's corrections in `bones`, and make it canonical."""
    _check_timing(clip)
    matched = match(clip, bones).bones
    index = {role: clip.skeleton.names.index(name) for role, name in matched.items()}
    for side in SIDES:
        arm = [f"{side}_{part}" for part in ARM]
        if not all(role in index for role in arm):
            index = {role: bone for role, bone in index.items() if role not in arm}
    rest_pos = {role: clip.skeleton.rest_pos[bone] for role, bone in index.items()}
    rest_quat = {role: clip.skeleton.rest_quat[bone] for role, bone in index.items()}
    standing = neutral.standing_frame(rest_pos)

    pos, turn = _poses(clip, index)
    kept = sound_frames(
        np.stack([pos[role] for role in pos if not role.endswith("_toe")], axis=1), clip.fps
    )
    pos, turn = ({role: each[kept] for role, each in table.items()} for table in (pos, turn))
    _mend_feet(pos, turn, None if standing is None else rest_pos, clip.fps)
    pos = {role: resample(each, clip.fps) for role, each in pos.items()}
    turn = {
        role: quaternions.normalise(resample(quaternions.continuous(each), clip.fps))
        for role, each in turn.items()
    }

    if standing is not None:
        pos = unbent(pos, rest_pos)

    for find_up in (neutral.world_up, source_feet.floor_normal):
        pos, turn = _rotated(quaternions.inverse(neutral.frame(neutral.Y, find_up(pos))), pos, turn)
    quat = neutral.read_trunk(pos, turn, rest_pos, rest_quat)
    feet, ankle_height, floor = source_feet.read_feet(pos, turn, quat["pelvis"], standing)

    pos["pelvis"] = neutral.middle(pos, "thigh")
    origin = np.append(pos["pelvis"][0, :2], floor)
    facing = quaternions.from_yaw(-quaternions.to_euler(quat["pelvis"][0])[2])
    pos, quat = _rotated(facing, {role: each - origin for role, each in pos.items()}, quat | feet)
    quat = {role: each * np.copysign(1, each[0, 0]) for role, each in quat.items()}
    return Performance(clip.name, pos, quat, ankle_height, kept.start / clip.fps, matched)


def _check_timing(clip: Clip) -> None:
    if len(clip.pos) < 2:
        raise ClipError(f"{clip.name} has no motion. Choose a clip of at least two frames.")
    if not 0 < clip.fps < np.inf:
        raise ClipError(f"{clip.name} has {clip.fps} frames a second. Set its real frame rate.")
    if len(clip.pos) / clip.fps > MAX_SECONDS:
        raise ClipError(
            f"{clip.name} is longer than {MAX_SECONDS // 3600} hours. Cut it into shorter takes."
        )


def _poses(clip: Clip, index: dict[str, int]) -> tuple[_ByRole, _ByRole]:
    """Positions in leg lengths, and turns away from the rest pose."""
    pos = {role: clip.pos[:, bone].astype(float) for role, bone in index.items()}
    turn = {}
    for role in (role for role in _TURNED if role in index):
        from_rest = quaternions.inverse(clip.skeleton.rest_quat[index[role]])
        turn[role] = quaternions.multiply(clip.quat[:, index[role]].astype(float), from_rest)
    for role, each in (*pos.items(), *turn.items()):
        if not (sound := np.isfinite(each).all(axis=1)).all():
            raise ClipError(
                f"{clip.name} has no valid pose for {clip.skeleton.names[index[role]]!r} in frame "
                f"{np.argmin(sound) + 1}. Look there for a zero scale or a broken key."
            )
    segments = [
        np.linalg.norm(pos[f"{side}_shin"] - pos[f"{side}_{end}"], axis=-1)
        for side in SIDES
        for end in ("thigh", "foot")
    ]
    leg = np.median(np.sum(segments, axis=0)) / 2
    return {role: each / leg for role, each in pos.items()}, turn


def _mend_feet(pos: _ByRole, turn: _ByRole, stand: _ByRole | None, fps: float) -> None:
    for side in SIDES:
        knee, foot, toe = (f"{side}_{part}" for part in ("shin", "foot", "toe"))
        if toe in pos:
            reach = quaternions.rotate(quaternions.inverse(turn[foot]), pos[toe] - pos[foot])
            rest_shin = None if stand is None else stand[knee] - stand[foot]
            turn[foot] = source_feet.mended(
                turn[foot], pos[knee] - pos[foot], np.median(reach, axis=0), rest_shin, fps
            )
            pos[toe] = pos[foot] + quaternions.rotate(turn[foot], reach)


def _rotated(rotation: Array, pos: _ByRole, quat: _ByRole) -> tuple[_ByRole, _ByRole]:
    return (
        {role: quaternions.rotate(rotation, each) for role, each in pos.items()},
        {role: quaternions.multiply(rotation, each) for role, each in quat.items()},
    )
