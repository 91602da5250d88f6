"""Mocap files to clips: BVH, and CMU's ASF with AMC."""

from pathlib import Path, PurePath

from gaitwright.core.clip import Clip
from gaitwright.core.errors import ClipError
from gaitwright.core.mocap_files import check_format, gather_files
from gaitwright.motion.readers.amc import parse_amc
from gaitwright.motion.readers.asf import parse_asf
from gaitwright.motion.readers.bvh import parse_bvh
from gaitwright.motion.readers.text import Text

_MAX_SKELETON_LINES = 200_000


def read_clip(path: Path) -> Clip:
    return parse_clip(path.name, gather_files(path))


def parse_clip(name: str, files: dict[str, bytes]) -> Clip:
    """Read the file `name` out of `files`, which for an AMC file also holds its ASF."""
    suffix = check_format(name)
    if name not in files:
        raise ClipError(f"The content of {name} is missing. Send the file with its name.")
    text, stem = Text(name, files[name]), PurePath(name).stem
    if suffix == ".bvh":
        return parse_bvh(stem, text)
    skeletons = [other for other in files if other.lower().endswith(".asf")]
    if len(skeletons) != 1:
        raise ClipError(f"{name} needs its skeleton. Send exactly one .asf file with it.")
    skeleton = Text(skeletons[0], files[skeletons[0]], _MAX_SKELETON_LINES)
    return parse_amc(stem, text, parse_asf(skeleton))
