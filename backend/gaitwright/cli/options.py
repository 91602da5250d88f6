"""Arguments that several sub-commands share."""

import argparse
from pathlib import Path
from typing import Any

CLIP_HELP = "a style's name or file, mocap (BVH, AMC), a robot's joint log (CSV) or a motion file"
RIG_HELP = "a bundled rig's name or a rig folder"
MINUTES_HELP = "the most time to train; it stops sooner once finished (default: 5 a clip)"


def command(group: Any, name: str, purpose: str, handler: str) -> argparse.ArgumentParser:
    """`handler` is "module.function" in `commands`."""
    parser: argparse.ArgumentParser = group.add_parser(name, help=purpose, description=purpose)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.set_defaults(handler=handler)
    return parser


def add_output(
    command: argparse.ArgumentParser, name: str, purpose: str, required: bool = True
) -> None:
    command.add_argument("-o", "--output", type=Path, required=required, metavar=name, help=purpose)
    command.add_argument("--overwrite", action="store_true", help="replace it if it exists")


def add_direction(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--command",
        type=numbers,
        metavar="VX,VY,YAW",
        help="m/s forward, m/s left and rad/s to the left (default: the clip's own speed)",
    )
    command.add_argument("--seconds", type=float, default=10.0, metavar="N", help="(default: 10)")
    for flag, purpose in (
        ("style", "change to this style of a repertoire, from the start or at that second"),
        ("move", "stop in time to begin this move at that second"),
    ):
        command.add_argument(
            f"--{flag}",
            type=timed,
            action="append",
            default=[],
            metavar="NAME[@SECONDS]",
            help=purpose,
        )
    command.add_argument(
        "--blend", type=blend, metavar="NAME:SHARE", help="mix in another style, from 0 to 1"
    )
    command.add_argument(
        "--tempo", type=float, metavar="BPM", help="put the footfalls on this beat"
    )
    command.add_argument(
        "--first-beat",
        type=float,
        default=0.0,
        metavar="SECONDS",
        help="when a beat falls (default: 0)",
    )


def timed(text: str) -> tuple[str, float]:
    name, at, seconds = text.rpartition("@")
    return (name, float(seconds)) if at else (text, 0.0)


def blend(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition(":")
    return name, float(share)


def numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers with commas between") from None
