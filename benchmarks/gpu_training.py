"""Measure training on an NVIDIA GPU against its targets. Run nothing beside it.

python benchmarks/gpu_training.py [CLIP] [--rig mascot] [--simulations 4096 8192 16384]
                                  [--seeds 0 1 2]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

from gaitwright import api
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.rig import Rig
from gaitwright.learn.device_choice import choose_device, disagreement
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.presets import changed, find_recipe
from gaitwright.learn.recipe import Recipe
from gaitwright.sim.devices import CUDA
from gaitwright.task.material import Material

TARGET_RATE, TARGET_SECONDS = 500_000, 60
ITERATIONS = 20


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - began


def throughput(material: Material, rig: Rig, recipe: Recipe) -> str:
    learner, _ = new_learner(material, rig, recipe, 0, None, CUDA)
    samples = learner.iterate().samples
    each = seconds(lambda: [learner.iterate() for _ in range(ITERATIONS)]) / ITERATIONS
    free, total = torch.cuda.mem_get_info()
    return (
        f"{samples / each:,.0f} samples/s with learning (target {TARGET_RATE:,}), "
        f"{1000 * each:.0f} ms an iteration, {(total - free) / 2**30:.1f} GB in use"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", nargs="?", default="swagger")
    parser.add_argument("--rig", default="mascot")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--simulations", type=int, nargs="+", default=[4096, 8192, 16384])
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--minutes", type=float, default=3.0)
    options = parser.parse_args()
    rig, recipe = Rig.load(options.rig), find_recipe(options.recipe)
    motions = [api.reference(options.clip, rig)]
    material = Material.of(motions, rig)

    checking = seconds(lambda: choose_device("cuda", material, rig, recipe, print))
    print(f"{torch.cuda.get_device_name()}: checked in {checking:.0f} s, with any compilation")
    apart = disagreement(rig, CUDA, recipe.ppo.gpu_simulations)
    print(f"Off from plain MuJoCo by {apart:.1g} m or rad")
    for count in options.simulations:
        sized = changed(recipe, {"ppo": {"gpu_simulations": count}})
        print(f"{count} simulations: {throughput(material, rig, sized)}", flush=True)
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            settings = {"minutes": options.minutes, "seed": seed, "device": "cuda"}
            outcome = api.train(motions, rig, Path(scratch), recipe=recipe, **settings)
        learning = outcome.samples / outcome.samples_per_second
        print(
            f"Seed {seed}: {'finished' if outcome.finished else 'not finished'} after "
            f"{outcome.seconds:.0f} s (target {TARGET_SECONDS}), {learning:.0f} s of them learning "
            f"from {outcome.samples / 1e6:.1f} million samples",
            flush=True,
        )


if __name__ == "__main__":
    try:
        main()
    except GaitwrightError as error:
        sys.exit(str(error))
