"""Test the two papers' claims: each recipe with one part left out, on a short budget.

python benchmarks/ablations.py [VARIANT ...] [--clip swagger] [--seeds 0 1 2]

The budget is in samples, so other work on the machine does not change the result. Each training
has one core. The networks are those of the `-quick` recipes.
"""

import argparse
import json
import multiprocessing
import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import torch

from gaitwright import api
from gaitwright.core import footwork
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.evaluate.stage import Stage
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.learner import Learner
from gaitwright.learn.presets import RECIPES, changed
from gaitwright.learn.recipe import Recipe
from gaitwright.rigging.model import rig_figure
from gaitwright.sim.batch import cores
from gaitwright.task.controller import Controller
from gaitwright.task.material import Material
from gaitwright.task.travel import twists


def _without_reward(name: str) -> dict[str, Any]:
    return {"task": {"rewards": {"safety": {"terms": {name: 0}}}}}


VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "agile": ("agile-quick", {}),
    "no-autoencoder": ("agile-quick", {"autoencoder": False}),
    "costume": ("costume-quick", {}),
    "no-standing": ("costume-quick", {"task": {"references": {"standing": 0}}}),
    "no-model-based": ("costume-quick", {"task": {"references": {"model_based": 0}}}),
    "no-stumble": ("costume-quick", _without_reward("stumble")),
    "no-foot-height": ("costume-quick", _without_reward("foot_height")),
}
AGILE_SAMPLES, COSTUME_SAMPLES = 1_000_000, 600_000
# Newton seconds for each kilogram of the whole rig, given over a tenth of a second.
PUSHES = {"torso": ("pelvis", 0.5), "leg": ("left_shin", 0.25)}
PUSHED_EPISODES = 24
SLOW = 0.25  # m/s


def train(variant: str, clip: str, seed: int) -> dict[str, float]:
    preset, changes = VARIANTS[variant]
    rig, recipe = Rig.load("mascot"), changed(RECIPES[preset], changes)
    material = Material.of([api.reference(clip, rig)], rig)
    lessons = []
    if preset == "agile-quick":
        learner = Learner(material, rig, recipe, seed)
        while (spent := float(learner.experience) / AGILE_SAMPLES) < 1:
            lessons.append(learner.iterate(max(4 - 4 * spent, 0.3)))
    else:
        learner = already_walking(material, rig, recipe, seed)
        while sum(lesson.samples for lesson in lessons) < COSTUME_SAMPLES:
            lessons.append(learner.iterate(0.5))
    controller = learner.controller
    return {
        "falls/s in training": fmean(each.falls_per_second for each in lessons[-12:]),
        **{
            f"up after {name} push %": pushed(rig, controller, *how) for name, how in PUSHES.items()
        },
        **walked(rig, controller),
    }


def already_walking(material: Material, rig: Rig, recipe: Recipe, seed: int) -> Learner:
    """The base policy's actor under another recipe's rewards, references and conditions.

    From scratch, on so short a budget, every variant of the costume recipe only stands.
    """
    base, _ = new_learner(material, rig, Recipe(), seed, None)
    learner = Learner(material, rig, replace(recipe, controller=Recipe().controller), seed)
    learner.controller.load_state_dict(base.controller.state_dict())
    learner.ppo.actor.load_state_dict(base.ppo.actor.state_dict())
    learner.ppo.log_noise.data.copy_(base.ppo.log_noise)
    learner.experience.fill_(recipe.resume_at)
    return learner


def pushed(rig: Rig, controller: Controller, part: str, impulse: float) -> float:
    """Walking at the clip's speed, from all sides."""
    figure, stage = rig_figure(rig), Stage(rig, controller, PUSHED_EPISODES)
    angles = torch.arange(PUSHED_EPISODES) * 2 * torch.pi / PUSHED_EPISODES
    sides = torch.stack([angles.cos(), angles.sin(), 0 * angles], dim=1)
    for seconds, force in ((1.5, 0), (0.1, 10 * impulse * figure.masses.sum()), (2.4, 0)):
        stage.press(figure.parts[part], force * sides)
        stage.play(controller.own_velocity.expand(round(seconds * FPS), PUSHED_EPISODES, 3))
    return 100 * float(stage.upright.float().mean())


def walked(rig: Rig, controller: Controller) -> dict[str, float]:
    """From standing, slowly and at the clip's speed, for as long as it stays up."""
    figure = rig_figure(rig)
    commands = torch.stack([torch.tensor([SLOW, 0, 0]), controller.own_velocity])
    take = Stage(rig, controller, 2).play(commands.expand(8 * FPS, 2, 3))
    # The last half second before a fall is no walk.
    ends = [max(int(up.sum()) - (not up[-1]) * FPS // 2, 2) for up in take.upright.T]
    slow, own = (take.motion(index)[:end] for index, end in enumerate(ends))
    centre = figure.centre_of_mass(*figure.play(own))[: 2 * FPS, 2]
    (slow_steps, slow_lift), (_, lift) = (steps(each, figure) for each in (slow, own))
    return {
        "seconds up, of 8": float(take.upright[:, 1].sum() / FPS),
        "speed m/s": float(twists(own)[:, 0].mean()),
        "rise at the start mm": 1000 * float(centre.max() - centre[0]),
        "slow steps/s": slow_steps,
        "slow lift mm": slow_lift,
        "lift mm": lift,
        "peak force, body weights": float(
            take.foot_forces[: len(own), 1].max() / (GRAVITY * figure.masses.sum())
        ),
    }


def steps(motion: Motion, figure: Figure) -> tuple[float, float]:
    """Steps a second, and their median lift in millimetres."""
    heights = footwork.foot_heights(figure.soles(*figure.play(motion)))
    lifts = [
        foot[start:end].max()
        for foot in heights.T
        for start, end in footwork.spans(foot > footwork.TOUCH_HEIGHT)
        if end - start > 2
    ]
    return len(lifts) / motion.seconds, 1000 * float(np.median(lifts or [0]))


def _take_a_core(free: Any) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[free.get()]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=list(VARIANTS))
    parser.add_argument("--clip", default="swagger")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    free = context.Queue()
    for core in range(cores()):
        free.put(core)
    rows = defaultdict(list)
    with ProcessPoolExecutor(cores(), context, _take_a_core, (free,)) as pool:
        jobs = [
            (variant, pool.submit(train, variant, options.clip, seed))
            for seed in options.seeds
            for variant in options.variants
        ]
        for variant, job in jobs:
            rows[variant].append(job.result())
            print(variant, json.dumps(rows[variant][-1]), flush=True)
    for variant, results in rows.items():
        print(variant)
        for name in results[0]:
            least, median, most = np.quantile([row[name] for row in results], [0, 0.5, 1])
            print(f"  {name}: {median:.3g} ({least:.3g} to {most:.3g})")


if __name__ == "__main__":
    main()
