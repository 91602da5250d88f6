"""The arguments of the sub-commands that train."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import CLIP_HELP, MINUTES_HELP, RIG_HELP, add_output, command


def add(top: Any) -> None:
    demo = command(top, "demo", "train the swagger on the mascot, and film it", "training.demo")
    demo.add_argument("-o", "--output", type=Path, metavar="DIR", help="a new or empty folder")
    demo.add_argument("--minutes", type=float, metavar="N", help=MINUTES_HELP)

    train = command(
        top,
        "train",
        "learn clips as the gaits and moves of one policy; Ctrl-C keeps the best",
        "training.train",
    )
    train.add_argument("clips", nargs="+", metavar="CLIP", help=f"{CLIP_HELP}; NAME=CLIP names it")
    train.add_argument(
        "--move",
        dest="moves",
        action="append",
        default=[],
        metavar="CLIP",
        help="learn this as a one-off move, even if it looks like a gait",
    )
    train.add_argument(
        "--step",
        type=float,
        default=0.0,
        metavar="METRES",
        help="also learn to jump onto a step this high",
    )
    train.add_argument("--rig", required=True, help=RIG_HELP)
    train.add_argument(
        "-o", "--output", type=Path, required=True, metavar="RUN", help="a new or empty folder"
    )
    train.add_argument("--minutes", type=float, metavar="N", help=MINUTES_HELP)
    train.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")
    train.add_argument(
        "--recipe",
        default="default",
        metavar="NAME",
        help="default, scratch, costume, agile, costume-quick, agile-quick, costume-guided, "
        "or a recipe file",
    )
    train.add_argument(
        "--from", dest="start_from", type=Path, metavar="RUN", help="begin from a run or a base"
    )
    train.add_argument(
        "--for",
        dest="purpose",
        choices=["robot", "screen"],
        default="robot",
        help="for the screen, physics and shoves vary only mildly (default: robot)",
    )
    train.add_argument(
        "--stylishness", type=float, default=0.0, metavar="X", help="from -1, safer, to 1"
    )
    train.add_argument(
        "--ground",
        metavar="KINDS",
        help="also learn these, with commas between: uneven, sloped, soft, slippery",
    )
    train.add_argument(
        "--imu-only",
        action="store_true",
        help="for a robot that cannot measure its base's velocity or height",
    )

    base = command(
        top,
        "base",
        "train a base policy, from which a rig learns any style sooner",
        "training.base",
    )
    base.add_argument("--rig", required=True, help=RIG_HELP)
    add_output(base, "BASE.npz", "the file to write, for `train --from`")
    base.add_argument("--minutes", type=float, default=20.0, metavar="N", help="(default: 20)")
    base.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")

    for parser in (demo, train, base):
        parser.add_argument(
            "--device",
            choices=["auto", "cpu", "cuda"],
            default="auto",
            help="auto takes an NVIDIA GPU that passes a short check (default: auto)",
        )
