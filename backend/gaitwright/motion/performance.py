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
from gaitwright.motion import neutral
from gaitwright.motion.frames import resample, sound_frames

MAX_SECONDS = 2 * 3600
ANKLE_HEIGHT = 0.09  # of a person, in leg lengths; no file says where its soles are
TOE_HEIGHT = 0.02
_TURNED = ("pelvis", "chest", "head", "left_foot", "right_foot")
_ByRole = dict[str, Array]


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
    pos, turn, start = _sampled(clip, index)

    upright = quaternions.inverse(neutral.frame(neutral.Y, neutral.world_up(pos)))
    pos, turn = _rotated(upright, pos, turn)
    quat, ankles = _orientations(clip, index, pos, turn)

    ankle_height = max(ANKLE_HEIGHT, float(ankles[:, 1].mean()) + TOE_HEIGHT)
    floor = ankles[:, 0].mean() - ankle_height
    pos["pelvis"] = neutral.middle(pos, "thigh")
    origin = np.append(pos["pelvis"][0, :2], floor)
    facing = quaternions.from_yaw(-quaternions.to_euler(quat["pelvis"][0])[2])
    pos, quat = _rotated(facing, {role: point - origin for role, point in pos.items()}, quat)
    quat = {role: each * np.copysign(1, each[0, 0]) for role, each in quat.items()}
    return Performance(clip.name, pos, quat, ankles[:, 0] - floor, start, matched)


def _check_timing(clip: Clip) -> None:
    if len(clip.pos) < 2:
        raise ClipError(f"{clip.name} has no motion. Choose a clip of at least two frames.")
    if not 0 < clip.fps < np.inf:
        raise ClipError(f"{clip.name} has {clip.fps} frames a second. Set its real frame rate.")
    if len(clip.pos) / clip.fps > MAX_SECONDS:
        raise ClipError(
            f"{clip.name} is longer than {MAX_SECONDS // 3600} hours. Cut it into shorter takes."
        )


def _sampled(clip: Clip, index: dict[str, int]) -> tuple[_ByRole, _ByRole, float]:
    """Positions in leg lengths, turns from the rest pose, and the seconds dropped before them."""
    turned = [role for role in _TURNED if role in index]
    points = np.asarray(clip.pos[:, list(index.values())], dtype=float)
    quats = np.asarray(clip.quat[:, [index[role] for role in turned]], dtype=float)
    sound = np.isfinite(points).all(axis=(1, 2)) & (np.linalg.norm(quats, axis=-1) > 0.5).all(1)
    if not sound.all():
        raise ClipError(
            f"{clip.name} has no valid pose in frame {np.argmin(sound) + 1}. "
            "Look there for a zero scale or a broken key."
        )
    joint = dict(zip(index, points.swapaxes(0, 1), strict=True))
    legs = [
        np.linalg.norm(joint[f"{side}_shin"] - joint[f"{side}_{end}"], axis=-1)
        for side in SIDES
        for end in ("thigh", "foot")
    ]
    points /= np.median(sum(legs)) / 2
    kept = sound_frames(points, clip.fps)
    rest = clip.skeleton.rest_quat[[index[role] for role in turned]]
    quats = resample(quaternions.continuous(quats[kept]), clip.fps)
    turns = quaternions.normalise(quaternions.multiply(quats, quaternions.inverse(rest)))
    return (
        dict(zip(index, resample(points[kept], clip.fps).swapaxes(0, 1), strict=True)),
        dict(zip(turned, turns.swapaxes(0, 1), strict=True)),
        kept.start / clip.fps,
    )


def _rotated(rotation: Array, pos: _ByRole, quat: _ByRole) -> tuple[_ByRole, _ByRole]:
    return (
        {role: quaternions.rotate(rotation, each) for role, each in pos.items()},
        {role: quaternions.multiply(rotation, each) for role, each in quat.items()},
    )


def _orientations(
    clip: Clip, index: dict[str, int], pos: _ByRole, turn: _ByRole
) -> tuple[_ByRole, Array]:
    """Anatomical orientations; and per flat foot, its ankle's z and that ankle's rise over the toe."""
    standing = neutral.standing_frame({r: clip.skeleton.rest_pos[b] for r, b in index.items()})
    hips = neutral.middle(pos, "thigh")
    top = next((pos[role] for role in ("neck", "head", "chest") if role in pos), hips + neutral.Z)
    left = neutral.across(pos, "thigh")
    quat: _ByRole = {}
    for role, parent in (("pelvis", ""), ("chest", "pelvis"), ("head", "chest")):
        if role not in turn:
            quat[role] = quat[parent]
            continue
        frame = standing
        if frame is None:
            frame = neutral.guessed_frame(
                turn[role], clip.skeleton.rest_quat[index[role]], left, top - hips
            )
        quat[role] = quaternions.multiply(turn[role], frame)
        left = quaternions.rotate(quat[role], neutral.Y)

    ankles = []
    for side in SIDES:
        role = f"{side}_foot"
        flat = neutral.flat_frames(pos[role], turn[role])
        ankle, toe = pos[role][flat], pos.get(f"{side}_toe")
        reach = None if toe is None else toe[flat] - ankle
        heading = quaternions.rotate(quat["pelvis"][flat], neutral.X)
        frame = neutral.foot_frame(turn[role][flat], reach, standing, heading)
        quat[role] = quaternions.multiply(turn[role], frame)
        if reach is None:
            ankles.append((np.median(ankle[:, 2]), 0.0))
        else:  # by way of the toe, which is on the floor even when the heel never is
            rise = -neutral.seen_from(quat[role][flat], reach)[2]
            ankles.append((np.median(ankle[:, 2] + reach[:, 2]) + rise, rise))
    return quat, np.array(ankles)
