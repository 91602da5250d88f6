"""What a stance analysis finds. `gaitwright.rigging.stance.analyse_stance` makes one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaitwright.core.arrays import Array

STANDING_SECONDS = 3.0


@dataclass(frozen=True, eq=False)
class Sweep:
    """One joint at N rising angles, which span the range that the shells allow."""

    joint: str
    in_leg: bool
    limits: tuple[float, float]  # its own range
    blockers: tuple[str, str]  # the shells that meet at either end, in words; empty if none do
    angles: Array  # (N,)
    start: int  # the standing pose's place among them
    deviations: Array  # (N,) of the centre of mass from where it is in that pose
    margins: Array  # (N,) of the centre of mass inside the soles' polygon; negative: it falls

    @property
    def standing(self) -> slice:
        """The angles that it passes before it falls, either way from the pose."""
        falls = np.flatnonzero(self.margins <= 0)
        first = falls[falls <= self.start].max(initial=-1) + 1
        return slice(int(first), int(falls[falls >= self.start].min(initial=len(self.angles))))

    @property
    def falls(self) -> bool:
        return bool(self.margins.min() <= 0)

    def summary(self) -> dict[str, Any]:
        held = self.angles[self.standing]
        return {
            "range": list(self.limits),
            "free_range": self.angles[[0, -1]].tolist(),
            "blocked_by": [each or None for each in self.blockers],
            "balanced_range": held[[0, -1]].tolist() if len(held) else None,
            "deviation": float(self.deviations[self.standing].max(initial=0.0)),
        }


@dataclass(frozen=True)
class Drop:
    seconds: float  # on its feet with its own servos, to at most `STANDING_SECONDS`
    passed: bool  # it stays up, if need be with stiffer servos on the same motors

    @property
    def stands(self) -> bool:
        return self.seconds >= STANDING_SECONDS

    @property
    def outcome(self) -> str:
        if self.stands:
            return "stands"
        return "stands if braced" if self.passed else f"falls after {self.seconds:.1f} s"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A standing pose. Some end of a leg's sweep topples any, so it is judged by the others."""

    name: str
    angles: dict[str, float]  # of every joint
    height: float  # of the root
    faults: list[str]  # of the pose itself, in words
    sweeps: list[Sweep]
    drop: Drop

    @property
    def upper_sweeps(self) -> list[Sweep]:
        return [sweep for sweep in self.sweeps if not sweep.in_leg]

    @property
    def margin(self) -> float:
        return float(self.sweeps[0].margins[self.sweeps[0].start])

    @property
    def least_margin(self) -> float:
        return min([self.margin, *(float(sweep.margins.min()) for sweep in self.upper_sweeps)])

    @property
    def deviation(self) -> float:
        return max((float(sweep.deviations.max()) for sweep in self.upper_sweeps), default=0.0)

    @property
    def toppled_by(self) -> list[str]:
        return [sweep.joint for sweep in self.upper_sweeps if sweep.falls]

    @property
    def sound(self) -> bool:
        return not self.faults and self.drop.passed and self.margin > 0

    def summary(self) -> dict[str, Any]:
        plain = ("name", "angles", "faults", "margin", "least_margin", "deviation", "toppled_by")
        return {name: getattr(self, name) for name in plain} | {
            "drop_test": self.drop.outcome,
            "sound": self.sound,
            "sweeps": {sweep.joint: sweep.summary() for sweep in self.sweeps},
        }


@dataclass(frozen=True, eq=False)
class StanceAnalysis:
    candidates: list[Candidate]  # the rig's own stance first
    choice: int

    @property
    def own(self) -> Candidate:
        return self.candidates[0]

    @property
    def chosen(self) -> Candidate:
        return self.candidates[self.choice]

    @property
    def verdict(self) -> str:
        chosen = self.chosen
        if not chosen.sound:
            return "No stance that was tried can stand."
        which = f'The stance "{chosen.name}" is better' if self.choice else "Its own stance is good"
        return f"{which}, and passes the drop test."

    def summary(self) -> dict[str, Any]:
        """In metres and radians, for JSON."""
        return {
            "verdict": self.verdict,
            "chosen": self.chosen.name,
            "candidates": [each.summary() for each in self.candidates],
        }


def span_in_degrees(angles: Array | tuple[float, float]) -> str:
    first, last = (round(float(np.degrees(angles[end]))) for end in (0, -1))
    return f"{first}° to {last}°"
