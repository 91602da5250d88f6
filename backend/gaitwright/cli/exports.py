"""The arguments of the sub-commands that export."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import add_direction, add_output, command

_FORMATS = (
    "a motion as glb, bvh, gif, png or npz, or for isaacgym, isaaclab, mjlab, mjlab-npz, mimickit "
    "or amp-rsl-rl; its rig as urdf or mjcf; a run's policy as onnx"
)


def add(top: Any) -> None:
    export = command(top, "export", "write a run or a motion in another format", "exports.export")
    export.add_argument(
        "source", type=Path, metavar="RUN_OR_MOTION", help="or, for urdf and mjcf, a RIG"
    )
    export.add_argument("--format", required=True, metavar="NAME", help=_FORMATS)
    export.add_argument("--rig", help="the rig of a motion file, unless it is a bundled one")
    add_direction(export)
    add_output(export, "OUT", "the file to write")
