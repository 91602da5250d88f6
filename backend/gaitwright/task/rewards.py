"""The task's reward: terms in groups, whose weights can follow a schedule."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from gaitwright.task import guide_rewards, paper_rewards
from gaitwright.task.moment import Moment
from gaitwright.task.schedule import Schedule

TERMS = {term.__name__: term for term in (*guide_rewards.TERMS, *paper_rewards.TERMS)}


@dataclass(frozen=True)
class Group:
    weight: Schedule
    terms: dict[str, float]  # weights, by the names in `TERMS`; 0 switches one off

    def __post_init__(self) -> None:
        if unknown := sorted(self.terms.keys() - TERMS.keys()):
            raise ValueError(f"there is no reward {unknown[0]!r}, only {', '.join(TERMS)}")


def term_weights(groups: Mapping[str, Group], samples: int) -> dict[str, float]:
    """The weight of each term that is switched on, after this much practice."""
    weights: dict[str, float] = {}
    for group in groups.values():
        for name, weight in group.terms.items():
            if weight:
                weights[name] = weights.get(name, 0.0) + weight * group.weight.at(samples)
    return weights


def task_reward(now: Moment, weights: Mapping[str, float]) -> Tensor:
    """(N,) never below 0, or falling over would pay."""
    total = torch.zeros_like(now.calm)
    for name, weight in weights.items():
        total.add_(TERMS[name](now), alpha=weight)
    return total.clamp_(min=0)


def most_reward(groups: Mapping[str, Group], samples: int) -> float:
    return sum(max(weight, 0) for weight in term_weights(groups, samples).values()) or 1.0
