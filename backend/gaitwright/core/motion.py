"""A motion of one rig: references and rollouts alike."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.files import pack_arrays, read_file, unpack_arrays, write_file

FPS = 50
FORMAT_VERSION = 1
MAX_FRAMES = 1_000_000
_MAX_JOINTS = 2000
_MAX_VALUE = 1e9  # far beyond any length or angle, and far from overflowing


@dataclass(frozen=True, eq=False)
class Motion:
    """Frames at `FPS`; the floor is z = 0.

    A loop holds one cycle and does not repeat its first frame at the end.
    """

    joint_names: tuple[str, ...]
    root_pos: Array  # (T, 3)
    root_quat: Array  # (T, 4) wxyz
    joint_pos: Array  # (T, J)
    contacts: Array  # (T, 2) bool: left, right
    loop: bool = False

    def __len__(self) -> int:
        return len(self.root_pos)

    def __getitem__(self, frames: slice | Array) -> Motion:
        return Motion(
            self.joint_names,
            self.root_pos[frames],
            self.root_quat[frames],
            self.joint_pos[frames],
            self.contacts[frames],
        )

    @property
    def seconds(self) -> float:
        return len(self) / FPS

    @property
    def heading(self) -> Array:
        """(T,) the root's yaw, unwrapped."""
        return np.unwrap(quaternions.to_euler(self.root_quat)[:, 2])

    def moved(self, yaw: float, offset: Array) -> Motion:
        """Turned about the world's Z axis, then shifted."""
        turn = quaternions.from_yaw(yaw)
        return replace(
            self,
            root_pos=quaternions.rotate(turn, self.root_pos) + offset,
            root_quat=quaternions.multiply(turn, self.root_quat),
        )

    def cycle_travel(self) -> tuple[float, Array]:
        """The arguments of `moved` that carry a loop on to its next cycle."""
        if len(self) < 2:
            return 0.0, np.zeros(3)
        # The step across the seam is not stored: it is the mean of its two neighbours.
        heading = self.heading
        turn = heading[-1] - heading[0] + (heading[1] - heading[0] + heading[-1] - heading[-2]) / 2
        rotation = quaternions.from_yaw(turn)
        first_step = quaternions.rotate(rotation, self.root_pos[1] - self.root_pos[0])
        landing = self.root_pos[-1] + (first_step + self.root_pos[-1] - self.root_pos[-2]) / 2
        offset = landing - quaternions.rotate(rotation, self.root_pos[0])
        return float(turn), offset * np.array([1.0, 1.0, 0.0])

    def tiled(self, cycles: int) -> Motion:
        """A loop played `cycles` times, travelling on."""
        travel = self.cycle_travel()
        parts = [self]
        for _ in range(cycles - 1):
            parts.append(parts[-1].moved(*travel))
        return replace(concatenate(parts), loop=self.loop)

    def lasting(self, seconds: float) -> Motion:
        """A loop tiled to at least `seconds`; any other motion as it is."""
        return self.tiled(int(np.ceil(seconds / self.seconds))) if self.loop else self

    def to_bytes(self) -> bytes:
        return pack_arrays(
            {
                "format_version": FORMAT_VERSION,
                "fps": FPS,
                "joint_names": np.array(self.joint_names),
                "root_pos": self.root_pos,
                "root_quat": self.root_quat,
                "joint_pos": self.joint_pos,
                "contacts": self.contacts.astype(bool),
                "loop": bool(self.loop),
            }
        )

    @staticmethod
    def from_bytes(content: bytes, name: str = "The motion") -> Motion:
        try:
            return _parse(unpack_arrays(content))
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise MotionError(
                f"{name} is not a usable motion file: {cause}. "
                "Make it again with `gaitwright retarget`."
            ) from error

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        write_file(path, self.to_bytes(), overwrite=overwrite)

    @staticmethod
    def load(path: Path) -> Motion:
        try:
            content = read_file(path)
        except OSError as error:
            raise MotionError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        return Motion.from_bytes(content, str(path))


def concatenate(parts: list[Motion]) -> Motion:
    return Motion(
        parts[0].joint_names,
        np.concatenate([part.root_pos for part in parts]),
        quaternions.continuous(np.concatenate([part.root_quat for part in parts])),
        np.concatenate([part.joint_pos for part in parts]),
        np.concatenate([part.contacts for part in parts]),
    )


def _parse(arrays: dict[str, Array]) -> Motion:
    if (version := int(arrays["format_version"])) > FORMAT_VERSION:
        raise MotionError(
            f"This motion has format {version}, from a newer Gaitwright. Update Gaitwright."
        )
    if float(arrays["fps"]) != FPS:
        raise ValueError(f"it has {arrays['fps']} frames a second instead of {FPS}")
    if len(arrays["joint_names"]) > _MAX_JOINTS:
        raise ValueError(f"it has more than {_MAX_JOINTS:,} joints")
    joint_names = tuple(str(name) for name in arrays["joint_names"])
    frames = len(arrays["root_pos"])
    if frames == 0:
        raise ValueError("it has no frames")
    if frames > MAX_FRAMES:
        raise ValueError(f"it has more than {MAX_FRAMES:,} frames")
    widths = {"root_pos": 3, "root_quat": 4, "joint_pos": len(joint_names), "contacts": 2}
    for key, width in widths.items():
        if arrays[key].shape != (frames, width):
            raise ValueError(f"{key} has shape {arrays[key].shape} instead of {(frames, width)}")
        if not (np.abs(arrays[key]) < _MAX_VALUE).all():
            raise ValueError(f"{key} holds a value that is not a finite number")
    if not np.allclose(np.linalg.norm(arrays["root_quat"], axis=1), 1, atol=0.01):
        raise ValueError("root_quat holds a quaternion that is not of unit length")
    return Motion(
        joint_names,
        arrays["root_pos"].astype(float),
        quaternions.normalise(arrays["root_quat"].astype(float)),
        arrays["joint_pos"].astype(float),
        arrays["contacts"].astype(bool),
        bool(arrays["loop"]),
    )
