"""The arguments of the sub-commands that import and check rigs."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import RIG_HELP, add_output, command


def add(top: Any) -> None:
    rigs = top.add_parser("rig", help="import and check rigs").add_subparsers(
        required=True, metavar="VERB"
    )
    robot = command(rigs, "import", "make a rig of a robot's URDF or MJCF", "rigs.import_rig")
    robot.add_argument("file", type=Path, metavar="FILE", help="a URDF or MJCF file")
    robot.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    check = command(rigs, "check", "see whether a rig is sound and can stand", "rigs.check_rig")
    check.add_argument("rig", metavar="RIG", help=RIG_HELP)
    add_output(check, "PAGE.html", "also write the stance's plots", required=False)
