"""The arguments of the sub-commands that judge and play runs."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import add_direction, add_output, command


def add(top: Any) -> None:
    evaluate = command(top, "eval", "measure whether a run is a finished gait", "runs.evaluate")
    evaluate.add_argument("run", type=Path, metavar="RUN")

    rollout = command(top, "rollout", "play a run from standing into a motion file", "runs.rollout")
    rollout.add_argument("run", type=Path, metavar="RUN")
    add_direction(rollout)
    add_output(rollout, "OUT.npz", "the motion file to write")
