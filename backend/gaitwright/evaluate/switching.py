"""Going from one gait or move to another: whether it stays up, and whether the change shows."""

import itertools
from collections.abc import Callable

import numpy as np
import torch

from gaitwright.core.motion import FPS
from gaitwright.core.repertoire import COMMAND_WIDTH, TRIGGER
from gaitwright.core.requests import Purpose
from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Findings, at_least, at_most
from gaitwright.evaluate.randomised import EPISODE_SECONDS, EXAMS, SEED
from gaitwright.evaluate.stage import Stage
from gaitwright.rigging.model import rig_figure
from gaitwright.task.controller import Controller
from gaitwright.task.orders import suited

_HOLD = 4 * FPS  # frames between switches
_SURVIVAL = 95  # per cent
_MOST_POP = 2.0
_STEADY = round(1.5 * FPS)  # frames at the end of a hold


def switching_findings(
    rig: Rig,
    controller: Controller,
    episodes: int,
    meanwhile: Callable[[bool], None] | None = None,
    purpose: Purpose = "robot",
) -> Findings:
    """None for a policy of one gait."""
    repertoire = controller.repertoire
    if len(repertoire.gaits) + len(repertoire.feats) == 1:
        return {}
    survival = _survival(rig, controller, episodes, meanwhile, purpose)
    findings = {"switching.survival": at_least(survival, _SURVIVAL, "%", "falls as it switches")}
    if len(repertoire.gaits) > 1:
        pop = _pop(rig, controller)
        findings["switching.pop"] = at_most(pop, _MOST_POP, "x", "jolts as it switches")
    return findings


def _gaits(controller: Controller) -> torch.Tensor:
    """The commands of standing, and of each gait at its own speed."""
    repertoire = controller.repertoire
    gaits = map(repertoire.own_command, range(len(repertoire.gaits)))
    return torch.tensor([[0.0] * COMMAND_WIDTH, *gaits])


def _survival(
    rig: Rig,
    controller: Controller,
    episodes: int,
    meanwhile: Callable[[bool], None] | None,
    purpose: Purpose,
) -> float:
    """Each switch is to standing, a gait, or a move amid the gait before. Shoves fall between."""
    repertoire, random = controller.repertoire, torch.Generator().manual_seed(SEED)
    conditions, gaits = suited(EXAMS[purpose], repertoire), _gaits(controller)
    triggers = [trigger for trigger, move in enumerate(repertoire.feats, 1) if not move.rise]
    choices = torch.tensor([0.0] * len(gaits) + triggers)
    commands = torch.zeros(EPISODE_SECONDS * FPS, episodes, COMMAND_WIDTH)
    pushes = torch.zeros(len(commands), episodes, 6)
    gait = torch.zeros(episodes, dtype=torch.long)
    for frame in range(0, len(commands), _HOLD):
        picks = torch.randint(len(choices), (episodes,), generator=random)
        gait = torch.where(picks < len(gaits), picks, gait)
        commands[frame : frame + _HOLD] = gaits[gait]
        commands[frame, :, TRIGGER] = choices[picks]
        moments = frame + torch.randint(_HOLD, (episodes,), generator=random)
        shoves = conditions.draw_pushes(episodes, rig_figure(rig).scale, random)
        pushes[moments, torch.arange(episodes)] = shoves
    stage = Stage(rig, controller, episodes, conditions.draw_physics(episodes, random))

    def standing() -> float:
        return 100 * int(stage.upright.sum()) / episodes

    stage.play(
        commands, pushes, meanwhile=meanwhile and (lambda: meanwhile(standing() < _SURVIVAL))
    )
    return standing()


def _pop(rig: Rig, controller: Controller) -> float | None:
    """The worst switch's largest joint acceleration, against that of the livelier of its gaits."""
    gaits = _gaits(controller)
    pairs = torch.tensor(list(itertools.permutations(range(len(gaits)), 2)))
    commands = gaits[pairs.T].repeat_interleave(_HOLD, dim=0)
    take = Stage(rig, controller, len(pairs)).play(commands)
    if not take.upright[-1].all():
        return None
    jolts = np.linalg.norm(np.diff(take.qpos[..., 7:], 2, axis=0), axis=-1)
    steady = np.concatenate([jolts[_HOLD - _STEADY : _HOLD], jolts[-_STEADY:]]).max(axis=0)
    return float((jolts[_HOLD:-_STEADY].max(axis=0) / steady).max())
