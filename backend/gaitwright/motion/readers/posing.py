"""From the channels of a file to poses in world space."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.errors import ClipError

MAX_BONES = 2000
MAX_POSES = 30_000_000  # frames times bones
END = "_end"  # names the tip of a last bone, as Blender's exporters do


def turn(axes: Sequence[int], radians: Array) -> Array:
    """(..., 4) product of turns about coordinate `axes`, the outermost first."""
    quat = quaternions.IDENTITY
    for index, axis in enumerate(axes):
        half = radians[..., index] / 2
        step = np.zeros((*half.shape, 4))
        step[..., 0], step[..., 1 + axis] = np.cos(half), np.sin(half)
        quat = quaternions.multiply(quat, step) if index else step
    return quat


def make_skeleton(names: Sequence[str], parents: Sequence[int], offsets: Array) -> Skeleton:
    """The pose with no rotation. A repeated name gets a number, as it would in Blender."""
    rest_pos = np.array(offsets, dtype=float)
    for bone, parent in enumerate(parents):
        if parent >= 0:
            rest_pos[bone] += rest_pos[parent]
    unique: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        free = name
        while free in unique:
            repeats[name] += 1
            free = f"{name}.{repeats[name]:03}"
        unique[free] = None
    rest_quat = np.tile(quaternions.IDENTITY, (len(names), 1))
    return Skeleton(tuple(unique), np.array(parents), rest_pos, rest_quat)


def check_poses(name: str, frames: int, bones: int) -> None:
    if frames * bones > MAX_POSES:
        raise ClipError(
            f"{name} has {frames:,} frames, and with {bones} bones the limit is "
            f"{MAX_POSES // bones:,}. Cut it into shorter takes."
        )


def make_clip(
    name: str,
    skeleton: Skeleton,
    fps: float,
    frames: int,
    local: Callable[[int], tuple[Array, Array]],
) -> Clip:
    """`local(bone)` gives its position and rotation in its parent, constant or per frame."""
    count = len(skeleton.names)
    pos, quat = np.empty((count, frames, 3)), np.empty((count, frames, 4))
    for bone, parent in enumerate(skeleton.parents):
        offset, rotation = local(bone)
        if parent < 0:
            pos[bone], quat[bone] = offset, rotation
        else:
            pos[bone] = pos[parent] + quaternions.rotate(quat[parent], offset)
            quat[bone] = quaternions.multiply(quat[parent], rotation)
    return Clip(name, skeleton, fps, pos.swapaxes(0, 1), quat.swapaxes(0, 1))
