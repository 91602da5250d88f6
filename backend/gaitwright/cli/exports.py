"""The arguments of the sub-commands that export."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import add_direction, add_output, command


def add(top: Any) -> None:
    export = command(top, "export", "write a run or a motion in another format", "exports.export")
    export.add_argument("source", type=Path, metavar="RUN_OR_MOTION")
    export.add_argument("--format", required=True, metavar="NAME", help="glb, bvh, gif, png or npz")
    export.add_argument("--rig", help="the rig of a motion file, unless it is a bundled one")
    add_direction(export)
    add_output(export, "OUT", "the file to write")
