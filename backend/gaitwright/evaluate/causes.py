"""Why a body part does not move as in its clip: the limit that the clip or the gait runs into."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.requests.training import Cause, Change
from gaitwright.core.rig import Rig
from gaitwright.motion.footsteps import drags
from gaitwright.motion.quality import MOST_OVERLAP, motor_load
from gaitwright.motion.shells import Shells, pose_rows
from gaitwright.motion.torque import off_balance
from gaitwright.rigging.model import rig_figure

_AT_LIMIT = 0.99
_OFTEN = 0.03  # of the frames; less is the jolt of a footfall
_PAST_RANGE = np.radians(1.0)
_SPARE_TORQUE = 0.5  # a motor that needs less is not what holds a limb back

Reason = tuple[float, Cause, str, str]  # the share of the frames, the cause, why, and the remedy


@dataclass(frozen=True)
class Part:
    name: str
    joints: list[int]
    balances: bool  # keeping upright moves it
    carried: bool = False  # the joints are those of the limbs under it
    lean: str = "More Stylish"  # the end of the slider that would help it


def spoken(name: str) -> str:
    return name.removesuffix("_joint").removesuffix("_link").replace("_", " ")


class Evidence:
    """Measurements of a stride of the clip, and of the gait with its (T, J) motor torques."""

    def __init__(self, rig: Rig, stride: Motion, learned: Motion, torques: Array) -> None:
        self._figure = figure = rig_figure(rig)
        # Between two more of itself, the stride has no ends to spoil its speeds.
        padded, own = stride.tiled(3), slice(len(stride), 2 * len(stride))
        dragged = drags(padded, figure.soles(*figure.play(padded)), figure.scale)
        self._asked = motor_load(padded, rig, dragged)[own]
        self._used = np.nan_to_num(torques, posinf=0) / figure.torque_limits
        self._speeds = np.abs(np.diff(padded.joint_pos, axis=0))[own] * FPS / figure.speed_limits
        low, high = figure.joint_range.T
        self._beyond = np.maximum(low - stride.joint_pos, stride.joint_pos - high)
        self._overlaps = _touches(rig, stride, MOST_OVERLAP * figure.scale)
        self._bumps = _touches(rig, learned, 0.0)
        self._tipping = _tipping(rig, padded)[own]

    def explain(self, part: Part, what: str, overdone: bool = False) -> Change:
        """By the limit that is met for longest. Balance is blamed only where no limit is met."""
        reasons = [*self._motors(part.joints), *([] if part.carried else self._shells(part))]
        found = [reason for reason in reasons if reason[0] >= _OFTEN]
        if overdone:  # a weak motor makes a movement smaller
            found = [reason for reason in found if reason[1] != "torque"]
        _, cause, why, remedy = max(found) if found else self._otherwise(part)
        return Change(part.name, what, cause, why, remedy)

    def _motors(self, joints: list[int]) -> Iterator[Reason]:
        for joint in joints:
            name = spoken(self._figure.joint_names[joint])
            asked, speeds, beyond = (
                each[:, joint] for each in (self._asked, self._speeds, self._beyond)
            )
            flat_out = float((self._used[:, joint] >= _AT_LIMIT).mean())
            needs = f"; the clip asks for {asked.max():.0%} of it" if asked.max() > 1 else ""
            why = f"The {name} motor is at its limit {flat_out:.0%} of the time{needs}."
            remedy = f"Make the {name} move smaller or softer, or use a stronger motor."
            yield flat_out, "torque", why, remedy
            why = f"The clip asks for {asked.max():.0%} of the {name} motor's torque."
            yield float((asked > 1).mean()), "torque", why, remedy
            why = f"The clip asks for {speeds.max():.0%} of the {name} motor's top speed."
            remedy = f"Spread the {name} move over more frames, or retime the clip."
            # What is too quick also takes torque, and slowing it cures both.
            yield float((speeds > 1).mean()) * 2, "speed", why, remedy
            why = f"The clip turns the {name} {np.degrees(beyond.max()):.0f}° past its stop."
            remedy = f"Keep the {name} keys within its range."
            yield float((beyond > _PAST_RANGE).mean()) * 2, "range", why, remedy

    def _shells(self, part: Part) -> Iterator[Reason]:
        figure, moved = self._figure, set(part.joints)
        for touches, keyed in ((self._overlaps, True), (self._bumps, False)):
            for pair, (share, depth) in touches.items():
                # Only a joint between the two can part them.
                if moved & (set(figure.chain(pair[0])) ^ set(figure.chain(pair[1]))):
                    names = " and the ".join(spoken(figure.body_names[body]) for body in pair)
                    why = (
                        f"In the clip the {names} overlap by {1000 * depth:.0f} mm."
                        if keyed
                        else f"The {names} bump together {share:.0%} of the time."
                    )
                    remedy = "Key them further apart, or slim the shell."
                    yield share * (1 + keyed), "shell", why, remedy

    def _otherwise(self, part: Part) -> Reason:
        lengthways, sideways = (self._tipping > 0).mean(axis=0).tolist()
        share, beyond = max(lengthways, sideways), 100 * self._tipping.max(axis=0)
        if part.balances and share >= _OFTEN:
            way, miss, remedy = (
                ("sideways", beyond[1], "Shift the hips further over the planted foot")
                if sideways >= lengthways
                else ("forward or back", beyond[0], "Take shorter steps or lean less")
            )
            why = (
                f"As keyed it would tip {way} for {share:.0%} of the stride: "
                f"its weight lands up to {miss:.0f} cm outside the sole."
            )
            return share, "balance", why, f"{remedy}, or train it for the screen."
        peak = float(self._used[:, part.joints].max(initial=0))
        if not part.balances and peak > _SPARE_TORQUE:
            why = f"Its motors lag behind the keys, at up to {peak:.0%} of their torque."
            return 0.0, "torque", why, "Ease the move in and out, or make the limb lighter."
        why = "It meets no limit of torque, speed, range or shell."
        if part.balances:
            return 0.0, "practice", why, f"Continue the take, with the slider toward {part.lean}."
        return 0.0, "practice", why, "Continue the take, or exaggerate its keys."


def _touches(rig: Rig, motion: Motion, deeper: float) -> dict[tuple[int, int], tuple[float, float]]:
    """For each pair of bodies, the share of frames with an overlap, and its greatest depth."""
    shells = Shells(rig)
    depths: dict[tuple[int, int], Array] = {}
    for frame, row in enumerate(pose_rows(motion)):
        if (gaps := shells.gaps(row)) is not None:
            for (first, second), width in zip(
                np.sort(gaps.bodies).tolist(), gaps.widths, strict=True
            ):
                by_frame = depths.setdefault((first, second), np.zeros(len(motion)))
                by_frame[frame] = max(by_frame[frame], -width)
    return {pair: (float((d > deeper).mean()), float(d.max())) for pair, d in depths.items()}


def _tipping(rig: Rig, motion: Motion) -> Array:
    """(T, 2) metres by which the floor would have to push outside a lone sole, along and across."""
    off = off_balance(motion, rig, motion.contacts)
    off = quaternions.rotate(quaternions.from_yaw(-motion.heading), off)[:, :2]
    corners = rig_figure(rig).sole_corners[0]
    across, along = np.linalg.norm(corners[[3, 1]] - corners[0], axis=1) / 2
    return (np.abs(off) - [along, across]).clip(0) * (motion.contacts.sum(axis=1) == 1)[:, None]
