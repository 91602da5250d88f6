"""Time trainings from a cold start, and judge what they learned. Run nothing beside it.

python benchmarks/training.py [CLIP ...] [--recipe scratch] [--seeds 0 1 2] [--again] [--peer]
"""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from gaitwright import api
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig

SNAPSHOT_SECONDS = 2.0
EXAGGERATION = 1.15
FIGURES = (
    "survival",
    "survival_without_pushes",
    "obedience.forward",
    "obedience.sideways",
    "obedience.turn",
    "style_error",
    "style_error_degrees",
)
# The peer's large batches run a third faster with threads that spin, and memory that is kept.
PEER_ENVIRONMENT = {
    "GOMP_SPINCOUNT": "20000",
    "MALLOC_TRIM_THRESHOLD_": "2000000000",
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "ONEDNN_DEFAULT_FPMATH_MODE": "BF16",
}
Row = dict[str, Any]


class Snapshots:
    """The policy every few seconds, in which to look for the first walk afterwards."""

    def __init__(self, started: float) -> None:
        self._started = started
        self._policies: dict[float, bytes] = {}

    def keep(self, controller: Any) -> None:
        seconds = time.monotonic() - self._started
        # Early ones are dense, and all of them few enough not to count toward the peak memory.
        last = max(self._policies, default=0)
        if seconds > last + max(SNAPSHOT_SECONDS, 0.06 * last):
            self._policies[seconds] = controller.to_bytes()

    def first_walk(self, rig: Rig) -> float | None:
        from gaitwright.evaluate.nominal import nominal_findings
        from gaitwright.task.controller import Controller

        for seconds, policy in self._policies.items():
            controller = Controller.from_bytes(policy)
            tries = (nominal_findings(rig, controller, [], brief=each) for each in (True, False))
            if all(findings["first_walk"].ok for findings in tries):
                return seconds
        return None


def ours(clip: str, rig: Rig, folder: Path, started: float, **training: Any) -> Row:
    snapshots = Snapshots(started)
    outcome = api.train(
        [api.reference(clip, rig)],
        rig,
        folder,
        started=started,
        on_progress=lambda progress: snapshots.keep(progress.controller),
        **training,
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # A run that stopped as finished has been through the whole validation already.
    stored = json.loads((folder / "report.json").read_bytes())
    return {
        "seconds": outcome.seconds,
        "million samples": outcome.samples / 1e6,
        "samples/s": outcome.samples_per_second,
        "peak MB": peak / (2**20 if sys.platform == "darwin" else 2**10),
        "first walk s": snapshots.first_walk(rig),
        **judged(stored if outcome.finished else api.evaluate(folder)),
    }


def again(earlier: Path, rig: Rig, folder: Path, started: float, **training: Any) -> Row:
    """Exaggerate a run's clip, and train on from that run."""
    bolder, _ = api.edit(Motion.load(earlier / "motions/0.npz"), rig, exaggerate=EXAGGERATION)
    outcome = api.train([bolder], rig, folder, started=started, start_from=earlier, **training)
    before, after = (json.loads((run / "report.json").read_bytes()) for run in (earlier, folder))
    parts = [name for name in after["figures"] if name.startswith("liveliness.")]
    parts.remove("liveliness.stance_difference")  # timing is not exaggerated
    old, new = (
        np.array(
            [
                [report["figures"][part][key] or 0 for key in ("value", "reference")]
                for part in parts
            ]
        )
        for report in (before, after)
    )
    learned, asked = ((new - old) / old[:, 1:]).T
    shown_change = 100 * float(learned @ asked / (asked @ asked))
    return {"seconds": outcome.seconds, "change shown %": shown_change, **judged(after)}


def peer(clip: str, rig: Rig, started: float, minutes: float, seed: int) -> Row:
    from peer import train_peer

    from gaitwright.evaluate.validation import validate

    motion, snapshots = api.reference(clip, rig), Snapshots(started)
    controller, rate = train_peer(motion, rig, started + 60 * minutes, seed, snapshots.keep)
    report = validate(rig, controller, [motion])
    return {"samples/s": rate, "first walk s": snapshots.first_walk(rig), **judged(report)}


def judged(report: dict[str, Any]) -> Row:
    figures = report["figures"]
    return {
        **{name: figures[name]["value"] for name in FIGURES if name in figures},
        "finished": report["finished"],
        "misses": "; ".join(
            f"{name} {shown(miss['value'])} (clip {shown(miss['reference'])}, {miss['limit']})"
            for name, miss in figures.items()
            if not miss["ok"]
        ).replace("clip none, ", ""),
    }


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value).lower()


def report(name: str, job: Callable[..., Row], *arguments: Any, **settings: Any) -> Row:
    """Runs the job in a new process, so that start-up counts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        row = pool.submit(job, *arguments, started=time.monotonic(), **settings).result()
    print(name, *(f"  {key}: {shown(value)}" for key, value in row.items()), sep="\n", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", default=["swagger"])
    parser.add_argument("--rig", default="mascot")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--minutes", type=float, default=5.0)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--again", action="store_true", help="then exaggerate, and train on")
    parser.add_argument("--peer", action="store_true", help="then train amp-rsl-rl as long")
    parser.add_argument("--keep", type=Path, help="keep the runs in this folder")
    options = parser.parse_args()
    rig = Rig.load(options.rig)
    for clip in options.clips:
        if Path(clip).suffix and not Path(clip).exists():
            print(f"{clip}: skipped, as the file is absent")
            continue
        for seed in options.seeds:
            name, budget = f"{Path(clip).stem}-{seed}", {"minutes": options.minutes, "seed": seed}
            with tempfile.TemporaryDirectory() as scratch:
                run = (options.keep or Path(scratch)) / name
                row = report(name, ours, clip, rig, run, recipe=options.recipe, **budget)
                if options.again and row["finished"]:
                    report(f"{name} again", again, run, rig, Path(f"{run}-again"), **budget)
                if options.peer:
                    with mock.patch.dict(os.environ, PEER_ENVIRONMENT):
                        report(f"{name} peer", peer, clip, rig, **budget)


if __name__ == "__main__":
    main()
