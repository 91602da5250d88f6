"""Time the training of runs, jumps and repertoires, and judge them. Run nothing beside it.

python benchmarks/repertoire.py [CASE ...] [--minutes N] [--seed S] [--keep FOLDER]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CMU = Path(__file__).resolve().parents[2] / "shared/data/mocap/cmu"
ATHLETE = ["--rig", "athlete"]
# The arguments of `gaitwright train`, and the most minutes.
CASES: dict[str, tuple[list[str | Path], float]] = {
    "run": (["run", *ATHLETE], 10),
    "35_17": ([CMU / "35_17.bvh", *ATHLETE], 10),
    "02_03": ([CMU / "02_03.bvh", *ATHLETE], 10),
    "jump": (["jump", "--step", "0.15", *ATHLETE], 10),
    "moves": ([*(CMU / f"{n}.bvh" for n in ("16_01", "16_05_trimmed", "141_16")), *ATHLETE], 10),
    "athlete": (["walk", "swagger", "run", "jump", *ATHLETE], 30),
    "mascot": (["swagger", "march", "sneak", "--rig", "mascot"], 15),
}
SHOWN = (
    "survival",
    "style_error",
    "_degrees",
    "_clip",
    "flight",
    "speed",
    "success",
    "clearance",
    "pop",
)


def gaitwright(*arguments: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "gaitwright", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES)
    )
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the runs in this folder")
    options = parser.parse_args()
    for name in options.cases:
        arguments, minutes = CASES[name]
        if any(isinstance(each, Path) and not each.exists() for each in arguments):
            print(f"{name}: skipped, as its mocap is absent")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            run = (options.keep or Path(scratch)) / name
            budget = ["--minutes", options.minutes or minutes, "--seed", options.seed]
            outcome = gaitwright("train", *arguments, *budget, "-o", run)
            stored = json.loads((run / "report.json").read_bytes())
            report = stored if outcome["finished"] else gaitwright("eval", run)
        print(f"{name}: {outcome['seconds']:.0f} s, {outcome['samples'] / 1e6:.1f} million samples")
        print(f"  {outcome['samples_per_second']:.0f} samples/s. {report['verdict']}")
        for key, figure in report["figures"].items():
            if key.endswith(SHOWN) or not figure["ok"]:
                print(
                    f"  {key}: {figure['value']} {figure['unit']}{'' if figure['ok'] else ' MISS'}"
                )
        sys.stdout.flush()


if __name__ == "__main__":
    main()
