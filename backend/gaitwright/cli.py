"""The `gaitwright` command: its arguments, and how results and refusals are printed."""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from gaitwright import __version__
from gaitwright.core.errors import GaitwrightError

_CLIP_HELP = "a bundled style's name, a style file, a mocap file (BVH, AMC) or a motion file"
_RIG_HELP = "a bundled rig's name or a rig folder"
_MINUTES_HELP = "the most time to train; it stops sooner once finished (default: 5)"


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv, argparse.Namespace(started=time.monotonic()))
    try:
        from gaitwright import commands  # only now, so that --help is instant

        result, lines = getattr(commands, arguments.handler)(arguments)
    except GaitwrightError as error:
        print(f"gaitwright: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("gaitwright: interrupted.", file=sys.stderr)
        return 130
    sys.stdout.write("\n".join([json.dumps(result)] if arguments.json else lines) + "\n")
    return 0 if result.get("ok", True) else 1


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gaitwright", description="Teach a character a walk under real physics.")
    parser.add_argument("--version", action="version", version=__version__)
    top = parser.add_subparsers(required=True, metavar="COMMAND")

    demo = _command(top, "demo", "train the swagger on the mascot, and film it")
    demo.add_argument("-o", "--output", type=Path, metavar="DIR", help="a new or empty folder")
    demo.add_argument("--minutes", type=float, metavar="N", help=_MINUTES_HELP)

    rigs = top.add_parser("rig", help="import and check rigs").add_subparsers(
        required=True, metavar="VERB"
    )
    robot = _command(rigs, "import", "make a rig of a robot's URDF or MJCF", "import_rig")
    robot.add_argument("file", type=Path, metavar="FILE", help="a URDF or MJCF file")
    robot.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    check = _command(rigs, "check", "see whether a rig is sound and can stand", "check_rig")
    check.add_argument("rig", metavar="RIG", help=_RIG_HELP)
    _add_output(check, "PAGE.html", "also write the stance's plots", required=False)

    match = _command(top, "match", "show which bone of a mocap file is which body part")
    match.add_argument("clip", type=Path, metavar="FILE", help="a BVH or AMC file")
    _add_output(match, "PRESET.json", "save the map as a preset, to edit", required=False)

    retarget = _command(top, "retarget", "put a clip onto a rig")
    retarget.add_argument("clip", metavar="CLIP", help=_CLIP_HELP)
    retarget.add_argument("--rig", required=True, help=_RIG_HELP)
    _add_output(retarget, "OUT.npz", "the motion file to write")
    retarget.add_argument("--bones", type=Path, metavar="PRESET", help="correct the bone map")
    retarget.add_argument("--ease", action="store_true", help="soften mocap that overloads a motor")
    retarget.add_argument("--trim", type=_numbers, metavar="START,END", help="keep these seconds")
    retarget.add_argument("--cycle", action="store_true", help="keep the best stride, as a loop")
    retarget.add_argument("--mirror", action="store_true", help="swap left and right")
    retarget.add_argument("--speed", type=float, metavar="FACTOR", help="play faster or slower")
    retarget.add_argument("--exaggerate", type=float, metavar="FACTOR", help="move more or less")

    train = _command(top, "train", "learn the gait of one or more clips; Ctrl-C keeps the best")
    train.add_argument("clips", nargs="+", metavar="CLIP", help=_CLIP_HELP)
    train.add_argument("--rig", required=True, help=_RIG_HELP)
    train.add_argument(
        "-o", "--output", type=Path, required=True, metavar="RUN", help="a new or empty folder"
    )
    train.add_argument("--minutes", type=float, metavar="N", help=_MINUTES_HELP)
    train.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")
    train.add_argument(
        "--recipe",
        default="default",
        metavar="NAME",
        help="default, scratch, costume, agile, costume-quick, agile-quick, or a recipe file",
    )
    train.add_argument(
        "--from",
        dest="start_from",
        type=Path,
        metavar="RUN",
        help="begin from a run or a base",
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
    train.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="only cpu works")

    base = _command(top, "base", "train a base policy, from which a rig learns any style sooner")
    base.add_argument("--rig", required=True, help=_RIG_HELP)
    _add_output(base, "BASE.npz", "the file to write, for `train --from`")
    base.add_argument("--minutes", type=float, default=20.0, metavar="N", help="(default: 20)")
    base.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")

    evaluate = _command(top, "eval", "measure whether a run is a finished gait", "evaluate")
    evaluate.add_argument("run", type=Path, metavar="RUN")

    rollout = _command(top, "rollout", "play a run from standing into a motion file")
    rollout.add_argument("run", type=Path, metavar="RUN")
    _add_direction(rollout)
    _add_output(rollout, "OUT.npz", "the motion file to write")

    export = _command(top, "export", "write a run or a motion in another format")
    export.add_argument("source", type=Path, metavar="RUN_OR_MOTION")
    export.add_argument("--format", required=True, metavar="NAME", help="glb, bvh, gif, png or npz")
    export.add_argument("--rig", help="the rig of a motion file, unless it is a bundled one")
    _add_direction(export)
    _add_output(export, "OUT", "the file to write")

    serve = _command(top, "serve", "run the backend for the Blender add-on")
    serve.add_argument("--host", help="the address to listen at (default: this machine alone)")
    serve.add_argument("--port", type=int)
    serve.add_argument("--idle-minutes", type=float, metavar="N", help="end when unused this long")

    _command(top, "register", "make this installation the backend that the add-on starts")
    return parser


def _command(group: Any, name: str, purpose: str, handler: str = "") -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = group.add_parser(name, help=purpose, description=purpose)
    command.add_argument("--json", action="store_true", help="print the result as one JSON object")
    command.set_defaults(handler=handler or name)
    return command


def _add_output(
    command: argparse.ArgumentParser, name: str, purpose: str, required: bool = True
) -> None:
    command.add_argument("-o", "--output", type=Path, required=required, metavar=name, help=purpose)
    command.add_argument("--overwrite", action="store_true", help="replace it if it exists")


def _add_direction(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--command",
        type=_numbers,
        metavar="VX,VY,YAW",
        help="m/s forward, m/s left and rad/s to the left (default: the clip's own speed)",
    )
    command.add_argument("--seconds", type=float, default=10.0, metavar="N", help="(default: 10)")


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers with commas between") from None
