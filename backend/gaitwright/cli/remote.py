"""The arguments of the sub-commands that use a backend on another computer."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import CLIP_HELP, MINUTES_HELP, RIG_HELP, command

_FOLDER_HELP = "a new folder for the run, on this computer"


def add(top: Any) -> None:
    remote = top.add_parser("remote", help="train on another computer's backend")
    group = remote.add_subparsers(required=True, metavar="COMMAND")
    command(group, "pair", "read a connection string from standard input, and pair", "remote.pair")

    train = command(group, "train", "train there, and bring the run home", "remote.train")
    train.add_argument("clips", nargs="+", metavar="CLIP", help=CLIP_HELP)
    train.add_argument("--rig", required=True, help=RIG_HELP)
    train.add_argument("-o", "--output", type=Path, required=True, metavar="RUN", help=_FOLDER_HELP)
    train.add_argument("--minutes", type=float, default=5.0, metavar="N", help=MINUTES_HELP)
    train.add_argument("--seed", type=int, default=0, metavar="S")
    train.add_argument("--for", dest="purpose", choices=("robot", "screen"), default="robot")
    train.add_argument("--ground", default=(), metavar="KINDS", help="as for `gaitwright train`")
    train.add_argument(
        "--stylishness", type=float, default=0.0, metavar="X", help="-1, safer, to 1"
    )
    train.add_argument("--from", dest="start_from", metavar="NAME", help="one of your runs there")

    command(group, "runs", "list your runs there, newest first", "remote.runs")
    fetch = command(group, "fetch", "wait for a training, and bring it home", "remote.fetch")
    fetch.add_argument("run", metavar="NAME")
    fetch.add_argument("-o", "--output", type=Path, required=True, metavar="RUN", help=_FOLDER_HELP)
