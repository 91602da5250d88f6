"""The arguments of the sub-commands that match and retarget clips."""

from pathlib import Path
from typing import Any

from gaitwright.cli.options import CLIP_HELP, RIG_HELP, add_output, command, numbers


def add(top: Any) -> None:
    match = command(
        top, "match", "show which bone of a mocap file is which body part", "motions.match"
    )
    match.add_argument("clip", type=Path, metavar="FILE", help="a BVH or AMC file")
    add_output(match, "PRESET.json", "save the map as a preset, to edit", required=False)

    retarget = command(top, "retarget", "put a clip onto a rig", "motions.retarget")
    retarget.add_argument("clip", metavar="CLIP", help=CLIP_HELP)
    retarget.add_argument("--rig", required=True, help=RIG_HELP)
    add_output(retarget, "OUT.npz", "the motion file to write")
    retarget.add_argument("--bones", type=Path, metavar="PRESET", help="correct the bone map")
    retarget.add_argument("--ease", action="store_true", help="soften mocap that overloads a motor")
    retarget.add_argument("--rate", type=float, metavar="HZ", help="of a log with no time column")
    retarget.add_argument("--trim", type=numbers, metavar="START,END", help="keep these seconds")
    retarget.add_argument("--cycle", action="store_true", help="keep the best stride, as a loop")
    retarget.add_argument("--mirror", action="store_true", help="swap left and right")
    retarget.add_argument("--speed", type=float, metavar="FACTOR", help="play faster or slower")
    retarget.add_argument("--exaggerate", type=float, metavar="FACTOR", help="move more or less")
