"""Exaggerate or calm the parts of a stride, until a walk is as lively as its clip."""

from __future__ import annotations

from dataclasses import dataclass, field

import msgspec
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, SIDES
from gaitwright.motion.liveliness import leeway

LIFTS = tuple(f"{side}_foot_lift" for side in SIDES)
SCALED = ("arms", "pelvis_sway", "pelvis_bounce", "chest", "head", *LIFTS)
_FACTOR_RANGE = (0.6, 1.7)
_LEAST_SWAY = 0.85  # with less the body falls off its feet, and lands hard
_MOST_LIMP = 0.2  # seconds
_NEAR_ENOUGH = 0.35  # of the leeway


@dataclass(frozen=True)
class Emphasis:
    factors: dict[str, float] = field(default_factory=lambda: dict.fromkeys(SCALED, 1.0))
    limp: float = 0.0  # seconds by which the left stance gains on the right

    @staticmethod
    def parse(stored: object) -> Emphasis:
        """Raises ValueError for anything but the fields of an emphasis."""
        try:
            return Emphasis().then(msgspec.convert(stored, Emphasis))
        except (KeyError, msgspec.ValidationError) as error:
            raise ValueError("its coaching is damaged") from error

    def then(self, other: Emphasis) -> Emphasis:
        factors = {part: self.factors[part] * other.factors[part] for part in SCALED}
        return Emphasis(factors, self.limp + other.limp)

    def corrected(
        self, got: dict[str, float], wanted: dict[str, float], figure: Figure, pace: float
    ) -> Emphasis:
        """Makes up the share `pace` of the difference between two results of `liveliness`."""
        # Any more would only bend the poses away from the clip's.
        slack = {part: _NEAR_ENOUGH * leeway(part, value, figure) for part, value in wanted.items()}
        lack = {part: value - got[part] for part, value in wanted.items()}
        lack = {part: off - np.clip(off, -slack[part], slack[part]) for part, off in lack.items()}
        factors = dict(self.factors)
        for part in lack.keys() & factors.keys():
            ratio = np.clip(1 + lack[part] / max(got[part], 1e-6), *_FACTOR_RANGE)
            factors[part] = float(np.clip(factors[part] * ratio**pace, *_FACTOR_RANGE))
        factors["pelvis_sway"] = max(factors["pelvis_sway"], _LEAST_SWAY)
        limp = self.limp + pace * lack.get("stance_difference", 0) / 1000
        return Emphasis(factors, float(np.clip(limp, -_MOST_LIMP, _MOST_LIMP)))

    @property
    def lifts(self) -> Array:
        return np.array([self.factors[part] for part in LIFTS])

    def body(
        self, figure: Figure, root_pos: Array, root_quat: Array, joint_pos: Array
    ) -> tuple[Array, Array, Array]:
        """A cycle's poses on the spot, with all but the legs changed."""
        factors = self.factors
        chest = set(figure.chain(figure.parts.get("chest", 0)))
        per_joint = np.ones(joint_pos.shape[1])
        per_joint[[*chest]] = factors["chest"]
        per_joint[[j for side in SIDES for j in figure.limb_joints(side, ARM)]] = factors["arms"]
        turns = _scaled(quaternions.to_euler(root_quat), factors["chest"])
        bolder = (
            _scaled(root_pos, np.array([1, factors["pelvis_sway"], factors["pelvis_bounce"]])),
            quaternions.from_euler(turns),
            _scaled(joint_pos, per_joint),
        )
        if (head := figure.parts.get("head")) is not None:
            # The head's swing is that in the world, so the neck makes up for the trunk's change.
            before, now = (
                figure.poses(*poses)[1] for poses in ((root_pos, root_quat, joint_pos), bolder)
            )
            mean = quaternions.normalise(quaternions.continuous(before[:, head]).mean(axis=0))
            wanted, got = (
                quaternions.to_rotation_vector(
                    quaternions.multiply(quat[:, head], quaternions.inverse(mean))
                )
                for quat in (before, now)
            )
            for joint in set(figure.chain(head)) - chest:
                body = figure.joint_bodies[joint]
                axis = quaternions.rotate(now[:, body], figure.joint_axes[joint])
                bolder[2][:, joint] += ((factors["head"] * wanted - got) * axis).sum(axis=1)
        return *bolder[:2], bolder[2].clip(*figure.joint_range.T)

    def shown_phases(self, contacts: Array, frequency: float) -> Array:
        """(P, 2) the phase of the cycle that each foot shows instead, for the limp.

        One foot's swing grows about its middle, and the other's shrinks.
        """
        phases = len(contacts)
        angle = 2 * np.pi * np.arange(phases)[:, None] / phases
        middle = np.angle(((1 - contacts) * np.exp(1j * angle)).sum(axis=0))
        edge = np.sin(np.pi * (1 - contacts).mean(axis=0)).clip(0.5)
        shift = np.array([1, -1]) * self.limp * frequency / 4
        return phases * (angle / (2 * np.pi) + shift / edge * np.sin(angle - middle))


def _scaled(values: Array, factors: float | Array) -> Array:
    mean = values.mean(axis=0)
    return mean + factors * (values - mean)
