"""Time trainings from a cold start, and judge what they learned. Run nothing beside it.

python benchmarks/training.py [CLIP ...] [--minutes 5] [--seeds 0 1 2] [--keep DIR]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from gaitwright import api
from gaitwright.core.rig import Rig

SNAPSHOT_SECONDS = 2.0
FIGURES = (
    "survival",
    "survival_without_pushes",
    "upright_and_on_pace",
    "obedience.forward",
    "obedience.sideways",
    "obedience.turn",
    "style_error",
)


def measure(clip: str, rig_name: str, folder: Path, **training: Any) -> dict[str, Any]:
    """Runs in a new process, so that start-up counts."""
    rig = Rig.load(rig_name)
    motions = [api.reference(clip, rig)]
    snapshots: dict[float, bytes] = {}

    def keep(progress: Any) -> None:
        if progress.seconds > max(snapshots, default=0) + SNAPSHOT_SECONDS:
            snapshots[progress.seconds] = progress.controller.to_bytes()

    outcome = api.train(motions, rig, folder, on_progress=keep, **training)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    from gaitwright.evaluate.nominal import nominal_findings
    from gaitwright.task.controller import Controller

    walking = (
        seconds
        for seconds, policy in snapshots.items()
        if nominal_findings(rig, Controller.from_bytes(policy), [])["first_walk"].ok
    )
    report = api.evaluate(folder)
    figures = report["figures"]
    misses = {name: figure for name, figure in figures.items() if not figure["ok"]}
    return {
        "seconds": outcome.seconds,
        "samples/s": outcome.samples_per_second,
        "peak MB": peak / (2**20 if sys.platform == "darwin" else 2**10),
        "first walk s": next(walking, None),
        **{name: figures[name]["value"] for name in FIGURES if name in figures},
        "finished": report["finished"],
        "misses": "; ".join(
            f"{name} {shown(miss['value'])} (clip {shown(miss['reference'])}, {miss['limit']})"
            for name, miss in misses.items()
        ).replace("clip none, ", ""),
    }


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value).lower()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", default=["swagger"])
    parser.add_argument("--rig", default="mascot")
    parser.add_argument("--minutes", type=float, default=5.0)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--keep", type=Path, help="keep the runs in this folder")
    options = parser.parse_args()
    for clip in options.clips:
        if Path(clip).suffix and not Path(clip).exists():
            print(f"{clip}: skipped, as the file is absent")
            continue
        for seed in options.seeds:
            name = f"{Path(clip).stem}-{seed}"
            with (
                tempfile.TemporaryDirectory() as scratch,
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
            ):
                folder = (options.keep or Path(scratch)) / name
                settings = {"minutes": options.minutes, "seed": seed, "started": time.monotonic()}
                row = pool.submit(measure, clip, options.rig, folder, **settings).result()
            print(name, *(f"  {key}: {shown(value)}" for key, value in row.items()), sep="\n")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
