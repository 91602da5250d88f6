"""One discriminator that judges the style of all trials of a clip alike.

A trial's own discriminator has learned that trial's faults, and would be lenient with any other's.
So the judge learns from the first half of every trial's episodes, is frozen, and marks the rest.
"""

import numpy as np
import torch

from gaitwright.learn.discriminator import Discriminator
from gaitwright.learn.recipe import StyleSettings
from gaitwright.sweep.scoring import Marks

_SETTINGS = StyleSettings(batch=256, rate=1e-3, policy_updates=1)
_UPDATES = 300


def judge_style(trials: list[Marks]) -> tuple[list[float], float]:
    """Each trial's style, 0..1, and the clip's own. One that never walks at its speed gets 0."""
    halves = [np.array_split(trial.looks, 2) for trial in trials]
    studied = torch.tensor(np.concatenate([first for first, _ in halves]))
    if not len(studied):
        return [0.0] * len(trials), 1.0
    ideal = torch.tensor(trials[0].ideal_looks)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        judge = Discriminator(ideal.shape[1], _SETTINGS, "relu")
    judge.learn(studied, ideal, _UPDATES, torch.Generator().manual_seed(0))
    marks = [judge.reward(torch.tensor(rest)).mean().nan_to_num() for _, rest in halves]
    return [float(each) for each in marks], float(judge.reward(ideal).mean())
