"""The arguments of the sub-commands that judge and play runs."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import add_direction, add_output, command


def add(top: Any) -> None:
    evaluate = command(top, "eval", "measure whether a run is a finished gait", "runs.evaluate")
    evaluate.add_argument("run", type=Path, metavar="RUN")
    evaluate.add_argument(
        "--ground",
        metavar="KINDS",
        help="level, or some of uneven,sloped,soft,slippery (default: as it was trained)",
    )

    rollout = command(top, "rollout", "play a run from standing into a motion file", "runs.rollout")
    rollout.add_argument("run", type=Path, metavar="RUN")
    add_direction(rollout)
    rollout.add_argument(
        "--ground",
        choices=["level", "uneven", "sloped", "step"],
        default="level",
        help="a step lies just ahead, where its jump onto a step needs it",
    )
    rollout.add_argument(
        "--filmstrip", type=Path, metavar="OUT.png", help="also draw its last steps on that ground"
    )
    add_output(rollout, "OUT.npz", "the motion file to write")
