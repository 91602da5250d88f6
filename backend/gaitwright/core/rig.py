"""A rig folder: `model.xml`, its assets, and `rig.toml` with what MJCF cannot say."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.files import BUNDLED_RIGS, leaves_folder, parse_toml, read_folder, write_folder
from gaitwright.core.parts import PARTS, REQUIRED_PARTS

FORMAT_VERSION = 1
COMMAND_AXES = ("forward", "sideways", "turn")
_FASTEST = 100  # m/s or rad/s
_SUFFIXES = {".xml", ".toml", ".stl", ".obj", ".msh", ".png"}


@dataclass(frozen=True, eq=False)
class Rig:
    name: str
    files: dict[str, bytes]  # the whole folder, by relative POSIX path
    parts: dict[str, str]  # role -> body name
    stance: dict[str, float]  # joint -> radians; others stand at 0
    speed_limits: dict[str, float]  # joint -> rad/s; others have none
    command_range: Array  # (3, 2) of a walk: least and most forward, sideways (m/s), turn (rad/s)
    fastest_run: float  # m/s, at least the fastest walk

    @staticmethod
    def from_files(files: dict[str, bytes], where: str = "The rig") -> Rig:
        try:
            return _parse(files)
        except (KeyError, ValueError, TypeError, AttributeError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise RigError(
                f"{where} is not a usable rig: {cause}. See docs/formats.md for what a rig holds."
            ) from error

    @staticmethod
    def load(name_or_folder: str | Path) -> Rig:
        """A bundled rig by name, or a rig folder."""
        bundled = isinstance(name_or_folder, str) and name_or_folder in bundled_rigs()
        folder = BUNDLED_RIGS / name_or_folder if bundled else Path(name_or_folder)
        if not (folder / "rig.toml").is_file():
            raise RigError(
                f"There is no rig at {name_or_folder}. Give a folder with model.xml and "
                f"rig.toml, or a bundled rig: {', '.join(bundled_rigs())}."
            )
        try:
            files = read_folder(folder, lambda path: path.suffix.lower() in _SUFFIXES)
        except OSError as error:
            raise RigError(
                f"Cannot read {error.filename}: {error.strerror}. "
                "Keep the rig's own files in its folder, and nothing else."
            ) from error
        return Rig.from_files(files, str(folder))

    def save(self, folder: Path) -> None:
        write_folder(folder, self.files)


def bundled_rigs() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED_RIGS.glob("*/rig.toml"))


def _parse(files: dict[str, bytes]) -> Rig:
    for name in files:
        if leaves_folder(name):
            raise ValueError(f"the file {name!r} lies outside its folder")
    if "model.xml" not in files:
        raise KeyError("model.xml")
    table = parse_toml(files["rig.toml"])
    if not isinstance(version := table["format_version"], int):
        raise ValueError("its format_version is not a whole number")
    if version > FORMAT_VERSION:
        raise RigError(
            f"This rig has format {version}, from a newer Gaitwright. Update Gaitwright."
        )
    parts = {role: str(body) for role, body in table["parts"].items()}
    if unknown := sorted(set(parts) - set(PARTS)):
        raise ValueError(f"[parts] has the unknown role {unknown[0]!r}")
    if missing := [role for role in REQUIRED_PARTS if role not in parts]:
        raise ValueError(f"[parts] lacks {', '.join(missing)}")
    ranges = np.array([table["commands"][axis] for axis in COMMAND_AXES], dtype=float)
    if ranges.shape != (3, 2) or not (ranges[:, 0] <= 0).all() or not (ranges[:, 1] > 0).all():
        raise ValueError("each range in [commands] must be [least, most], around 0")
    if np.abs(ranges).max() > _FASTEST:
        raise ValueError(f"a range in [commands] goes beyond {_FASTEST}")
    stance, speed_limits = (
        {joint: float(value) for joint, value in table.get(key, {}).items()}
        for key in ("stance", "speed_limits")
    )
    if not all(abs(angle) <= 2 * np.pi for angle in stance.values()):
        raise ValueError("each angle in [stance] must be in radians, within a turn of 0")
    if not all(top > 0 for top in speed_limits.values()):
        raise ValueError("each speed in [speed_limits] must be more than 0")
    if not (fastest_walk := table["commands"].get("fastest_walk", np.inf)) > 0:
        raise ValueError("fastest_walk in [commands] must be more than 0")
    fastest_run, ranges[0, 1] = float(ranges[0, 1]), min(ranges[0, 1], fastest_walk)
    return Rig(
        name=str(table["name"]),
        files=files,
        parts=parts,
        stance=stance,
        speed_limits=speed_limits,
        command_range=ranges,
        fastest_run=fastest_run,
    )
