"""The files that come from a robot, and those that go to one or to another trainer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gaitwright.core.errors import ClipError, OutputError
from gaitwright.core.files import leaves_folder, read_file, refuse_existing, write_file
from gaitwright.core.motion import FPS

LOG_SUFFIXES = (".csv", ".tsv")
MAX_LOG_BYTES = 200 << 20


@dataclass(frozen=True)
class Target:
    label: str
    holds: Literal["motion", "rig", "policy"]
    suffix: str
    advice: str  # how the other side reads it


TARGETS = {
    "isaacgym": Target(
        "Isaac Gym", "motion", ".npy", "Load it with poselib's SkeletonMotion.from_file."
    ),
    "isaaclab": Target(
        "Isaac Lab", "motion", ".npz", "Give it to the AMP task as its motion_file."
    ),
    "mjlab": Target(
        "mjlab CSV", "motion", ".csv", f"Give it to mjlab's csv_to_npz with --input-fps {FPS}."
    ),
    "mjlab-npz": Target(
        "mjlab NPZ", "motion", ".npz", "Give it to the tracking task as its motion_file."
    ),
    "mimickit": Target(
        "MimicKit", "motion", ".pkl", "Use it as motion_file, with the rig's MJCF as char_file."
    ),
    "amp-rsl-rl": Target("amp-rsl-rl", "motion", ".npy", "Name it among AMPLoader's datasets."),
    "urdf": Target("URDF", "rig", ".urdf", "Keep its folder of meshes beside it."),
    "mjcf": Target("MJCF", "rig", ".xml", "Keep its folder of meshes beside it."),
    "onnx": Target("ONNX", "policy", ".onnx", "Its metadata has the joint order and the gains."),
}


def writing(
    path: Path, files: Mapping[str, bytes], *, overwrite: bool, overwrite_others: bool
) -> Iterator[Path]:
    """Writes `path`, and the other `files` beside it, one a step. If one is in the way, none."""
    for name in files:
        if name != path.name and leaves_folder(name):
            raise OutputError(f"The exported file {name!r} lies outside its folder. Export again.")
        if not (overwrite if name == path.name else overwrite_others):
            refuse_existing(path.parent / name)
    for name in sorted(files, key=lambda name: name == path.name):
        write_file(path.parent / name, files[name], overwrite=True)
        yield path.parent / name


def read_log(path: Path) -> bytes:
    try:
        check_log_size(path.name, path.stat().st_size)
        return read_file(path, MAX_LOG_BYTES)
    except OSError as error:
        raise ClipError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def check_log_size(name: str, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise ClipError(f"{name} is over {MAX_LOG_BYTES >> 20} MB. Cut it into shorter logs.")
