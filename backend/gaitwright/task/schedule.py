"""A setting that changes as a training goes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """`first` until `start` samples, `last` from `end` samples on, and a straight line between."""

    first: float
    last: float
    start: int = 0
    end: int = 0

    def at(self, samples: int) -> float:
        if samples >= self.end:
            return self.last
        share = max(samples - self.start, 0) / max(self.end - self.start, 1)
        return self.first + share * (self.last - self.first)


def steady(value: float) -> Schedule:
    return Schedule(value, value)
