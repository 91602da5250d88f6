"""The arguments of `sweep`."""

import argparse
from pathlib import Path
from typing import Any

from gaitwright.cli.options import CLIP_HELP, RIG_HELP, command


def add(top: Any) -> None:
    sweep = command(
        top,
        "sweep",
        "train styles x seeds x settings, and rank them; run it again to go on",
        "sweeps.sweep",
    )
    sweep.add_argument(
        "plan", nargs="?", metavar="SWEEP", help="table-iv or a sweep file; options override it"
    )
    sweep.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder, or a sweep's"
    )
    sweep.add_argument("--styles", nargs="+", metavar="CLIP", help=CLIP_HELP)
    sweep.add_argument("--rig", help=RIG_HELP)
    sweep.add_argument("--seeds", nargs="+", type=int, metavar="S", help="(default: 0 1 2)")
    sweep.add_argument("--samples", type=int, metavar="N", help="for each trial (default: 2000000)")
    sweep.add_argument("--recipe", metavar="NAME", help="as for train")
    sweep.add_argument("--from", metavar="RUN", help="begin each trial from a run or a base")
    sweep.add_argument(
        "--vary",
        action="append",
        type=_axis,
        metavar="SETTING=A,B",
        help="values of a recipe's setting to try, such as style.weight=0.1,0.4; may be repeated",
    )
    sweep.add_argument("--device", choices=["cpu", "cuda"], help="(default: cpu)")
    sweep.add_argument("--cluster", metavar="HOST:PORT", help="a Ray cluster (default: here)")
    sweep.add_argument(
        "--jobs", type=int, metavar="N", help="trials at once (default: one for every 4 cores)"
    )


def _axis(text: str) -> tuple[str, list[Any]]:
    """Values as in a recipe file, or else plain words."""
    import tomllib

    setting, _, values = text.partition("=")
    if not values:
        raise argparse.ArgumentTypeError(f"{text!r} is not like style.weight=0.1,0.4")
    try:
        return setting.strip(), tomllib.loads(f"values = [{values}]")["values"]
    except tomllib.TOMLDecodeError:
        return setting.strip(), [word.strip() for word in values.split(",")]
