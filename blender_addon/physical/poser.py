"""Keys that bring a character's bones to wanted poses, and what Blender makes of them."""

from typing import Any

import numpy as np
from mathutils import Matrix

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError

from .. import keying
from ..bones import split
from ..handles import Handle
from ..sampling import sample_bones
from ..tasks import Busy, Steps
from . import takeover
from .origin import Origin

_MOST_PASSES = 12
_SETTLED = 1e-4  # metres and radians
_STILL = 2e-5


class Poser:
    """Keys bones toward their wanted poses, from where their parents were last seen."""

    def __init__(
        self, character: Handle, origin: Origin, keyed: dict[str, int], moves: Array
    ) -> None:
        bones, binding = character.get().data.bones, origin.binding
        self._character, self._keyed, self._moves = character, keyed, moves
        self._bodies = dict(zip(origin.names, binding.bodies.tolist(), strict=True)) | keyed
        self._metres = abs(np.cbrt(np.linalg.det(binding.to_rig)))
        self._simulated = np.array(origin.names)[binding.simulated].tolist()
        self._parents = {name: bones[name].parent.name for name in keyed if bones[name].parent}
        self._loose = sorted(set(self._parents.values()) - set(keyed))
        used = {*keyed, *self._loose, *self._simulated}
        self._rest = {name: np.array(bones[name].matrix_local) for name in used}
        self._seen: dict[str, Array] = {}

    def _wanted(self, name: str) -> Array:
        return self._moves[:, self._bodies.get(name, -1)] @ self._rest[name]

    def _assumed(self, name: str) -> Array:
        return self._seen[name] if self._seen and name in self._loose else self._wanted(name)

    def _posed(self, name: str) -> Any:
        if (bone := self._character.get().pose.bones.get(name)) is None:
            raise RigError(f"The bone {name} was renamed or deleted meanwhile. Try again.")
        return bone

    def solve(self, scene: Handle, action: Handle, timing: takeover.Timing) -> Steps[None]:
        """A control may hang on a bone that other controls move. Each pass settles one layer."""
        stale = list(self._keyed)
        for _ in range(_MOST_PASSES):
            yield from self.key(action, timing, stale)
            if not (stale := (yield from self._look(scene, action, timing.frames))):
                return

    def key(
        self, action: Handle, timing: takeover.Timing, names: list[str], tolerance: float = 0.0
    ) -> Steps[None]:
        """`tolerance` is in radians, and for a location in metres."""
        for done, name in enumerate(names):
            status, local = Busy("Setting keys", done / len(names)), []
            wanted, parent = self._wanted(name), self._parents.get(name)
            above = self._assumed(parent) if parent else wanted
            for start in range(0, len(wanted), 100):
                part = slice(start, start + 100)
                local.append(_local(self._posed(name).bone, wanted[part], above[part]))
                yield status
            mode = self._posed(name).rotation_mode
            for path, values in _channels(mode, np.concatenate(local), self._metres):
                allowed = tolerance / (self._metres if path == "location" else 1)
                for _ in takeover.key(action, name, path, values, timing, allowed):
                    yield status

    def _look(self, scene: Handle, action: Handle, frames: Array) -> Steps[list[str]]:
        """Play the action in Blender. Gives the bones whose parents were not where assumed."""
        names = list(dict.fromkeys(self._loose + self._simulated))
        picked = [self._character.get().pose.bones.find(self._posed(name).name) for name in names]
        _, played = yield from sample_bones(
            self._character, scene, action, frames, picked, lambda each: (each,), relative=True
        )
        seen, gaps = dict(zip(names, played.swapaxes(0, 1), strict=True)), {}
        for name in self._loose:
            gaps[name] = max(self._apart(seen[name], self._assumed(name)))
            yield Busy("Checking the pose")
        self._seen = seen
        return [name for name, up in self._parents.items() if gaps.get(up, 0) > _SETTLED]

    def miss(self) -> tuple[float, float]:
        """The most metres and radians by which a simulated bone is off."""
        gaps = [self._apart(self._seen[name], self._wanted(name)) for name in self._simulated]
        distance, angle = np.max(gaps, axis=0)
        return float(distance), float(angle)

    def _apart(self, one: Array, other: Array) -> tuple[float, float]:
        shift = np.linalg.norm(one[:, :3, 3] - other[:, :3, 3], axis=1).max()
        axes = [m[:, :3, :3] / np.linalg.norm(m[:, :3, :3], axis=1)[:, None] for m in (one, other)]
        # Two rotations this far apart, entry by entry, differ by that angle.
        chord = np.linalg.norm(axes[0] - axes[1], axis=(1, 2)).max() / np.sqrt(8)
        return float(self._metres * shift), float(2 * np.arcsin(min(chord, 1.0)))


def _local(bone: Any, wanted: Array, above: Array) -> Array:
    """The bone's own transforms for these poses, whatever it inherits from its parent."""
    parent = {"parent_matrix_local": bone.parent.matrix_local} if bone.parent else {}
    made = [
        bone.convert_local_to_pose(
            Matrix(own),
            bone.matrix_local,
            parent_matrix=Matrix(carrier) if parent else Matrix(),
            invert=True,
            **parent,
        )
        for own, carrier in zip(wanted.tolist(), above.tolist(), strict=True)
    ]
    return np.array(made)


def _channels(mode: str, local: Array, metres: float) -> list[tuple[str, Array]]:
    """Each property and its values. One that never changes has one row of them."""
    location, turn = split(local)
    if np.ptp(location, axis=0).max() * metres < _STILL:
        location = location[:1] * (np.abs(location[:1]) * metres > _STILL)
    if np.ptp(quaternions.continuous(turn), axis=0).max() < _STILL:
        turn = turn[:1]
    return [
        ("location", location),
        keying.rotation_channels(mode, turn),
        ("scale", np.ones((1, 3))),
    ]
