"""What a rig plays, as a new action of the character that it was made from."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError

from .. import keying
from ..bones import split
from ..character import bone_indices, character_of
from ..handles import Handle
from ..playback import frame_span, own_action, uncover
from ..sampling import _sample
from ..tasks import Busy, Steps
from . import takeover
from .origin import Origin, linked, matrices
from .strings import keyed_bones

_MOST_PASSES = 8
_SETTLED = 2e-4  # metres and radians
_STILL = 2e-5


def put_on_character(rig: Handle, scene: Handle, at_rig: bool) -> Steps[Any]:
    obj, origin = linked(rig.get())
    character = Handle(obj)
    if obj.data.pose_position == "REST":
        raise RigError(f"{obj.name} is held in its Rest Position. Switch it to Pose Position.")
    if obj.library:
        raise RigError(f"{obj.name} is linked from another file. Make a library override of it.")
    frames, repeats = _frames(rig.get(), scene.get())
    moves = yield from _moves(rig, character, scene, origin, frames, at_rig)
    played = own_action(rig.get())
    name = f"{character.get().name} {played.name if played else rig.get().name}"
    keyed = keyed_bones(character.get(), linked(rig.get())[1])

    action = Handle(takeover.inherited(character.get(), name, list(keyed), frames, played))
    try:
        poser = _Poser(character, origin, keyed, moves)
        # A control may hang on a bone that other controls move. Each pass settles one more layer.
        for _ in range(_MOST_PASSES):
            yield from poser.key(action, frames, repeats)
            if (yield from poser.look(scene, action, frames)) < _SETTLED:
                break
        action.get().gaitwright.miss_distance, action.get().gaitwright.miss_angle = poser.miss()
        keying.play(character.get(), action.get())
        uncover(character.get())
        action.get().use_fake_user = True
    except BaseException:
        if unfinished := action.find():
            bpy.data.actions.remove(unfinished)
        raise
    return action.get()


def _frames(rig: Any, scene: Any) -> tuple[Array, bool]:
    """When to key, and whether the motion repeats."""
    first, last = frame_span(rig, scene)
    frames = [first, last, *range(int(np.ceil(first)), int(np.floor(last)) + 1)]
    cycle = takeover.repeating_keys(rig)
    # Later rounds of a loop meet the scene's frames at other moments, so it keeps all its keys.
    frames += [frame for frame in cycle if first < frame < last]
    ordered = np.sort(frames)
    return ordered[np.diff(ordered, prepend=-np.inf) > 0.011], bool(cycle)


def _moves(
    rig: Handle, character: Handle, scene: Handle, origin: Origin, frames: Array, at_rig: bool
) -> Steps[Array]:
    """(T, B + 1, 4, 4) how each body, and last the floor, moves from the character's rest pose."""
    bones, binding = character_of(rig.get()).bones, origin.binding
    picked = bone_indices(rig.get(), bones)
    placed, pos, quat = yield from _sample(
        rig, scene, None, frames, picked, bones.body_poses, relative=True
    )
    back = np.linalg.inv(binding.to_rig)
    if at_rig:
        there = np.linalg.inv(np.array(character.get().matrix_world)) @ placed
        there[:3, :3] *= np.cbrt(np.linalg.det(back) / np.linalg.det(there))
        back = there
    moves = np.tile(np.eye(4), (len(frames), len(picked) + 1, 1, 1))
    for body, to_body in enumerate(binding.to_bodies):
        moves[:, body] = back @ matrices(pos[:, body], quat[:, body]) @ to_body
        yield Busy("Posing the character")
    return moves


class _Poser:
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
        self._stale = set(keyed)

    def _wanted(self, name: str) -> Array:
        return self._moves[:, self._bodies.get(name, -1)] @ self._rest[name]

    def _assumed(self, name: str) -> Array:
        return self._seen[name] if self._seen and name in self._loose else self._wanted(name)

    def _posed(self, name: str) -> Any:
        if (bone := self._character.get().pose.bones.get(name)) is None:
            raise RigError(f"The bone {name} was renamed or deleted meanwhile. Try again.")
        return bone

    def key(self, action: Handle, frames: Array, repeats: bool) -> Steps[None]:
        for done, name in enumerate(each for each in self._keyed if each in self._stale):
            status, local = Busy("Setting keys", done / len(self._stale)), []
            wanted, parent = self._wanted(name), self._parents.get(name)
            above = self._assumed(parent) if parent else wanted
            for start in range(0, len(frames), 100):
                part = slice(start, start + 100)
                local += _local(self._posed(name).bone, wanted[part], above[part])
                yield status
            for path, index, values in _channels(self._posed(name), np.array(local), self._metres):
                takeover.key(action.get(), name, path, index, frames, values, repeats)
                yield status

    def look(self, scene: Handle, action: Handle, frames: Array) -> Steps[float]:
        """Play the action in Blender. Gives how far any parent was from where it was assumed."""
        names = list(dict.fromkeys(self._loose + self._simulated))
        picked = [self._character.get().pose.bones.find(self._posed(name).name) for name in names]
        _, played = yield from _sample(
            self._character, scene, action, frames, picked, lambda each: (each,), relative=True
        )
        seen, gaps = dict(zip(names, played.swapaxes(0, 1), strict=True)), {}
        for name in self._loose:
            gaps[name] = max(self._apart(seen[name], self._assumed(name)))
            yield Busy("Checking the pose")
        self._seen = seen
        self._stale = {
            name for name, up in self._parents.items() if gaps.get(up, 0) > _SETTLED / 10
        }
        return max(gaps.values(), default=0.0)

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


def _local(bone: Any, wanted: Array, above: Array) -> list[Any]:
    """The bone's own transforms for these poses, whatever it inherits from its parent."""
    parent = {"parent_matrix_local": bone.parent.matrix_local} if bone.parent else {}
    return [
        bone.convert_local_to_pose(
            Matrix(own),
            bone.matrix_local,
            parent_matrix=Matrix(carrier) if parent else Matrix(),
            invert=True,
            **parent,
        )
        for own, carrier in zip(wanted.tolist(), above.tolist(), strict=True)
    ]


def _channels(bone: Any, local: Array, metres: float) -> Iterator[tuple[str, int, Array]]:
    """The property, index and values of each curve. One that never changes has one value."""
    location, turn = split(local)
    if np.ptp(location, axis=0).max() * metres < _STILL:
        location = location[:1] * (np.abs(location[:1]) * metres > _STILL)
    if np.ptp(quaternions.continuous(turn), axis=0).max() < _STILL:
        turn = turn[:1]
    channels = ("location", location), keying._in_mode(bone.rotation_mode, turn)
    for path, values in (*channels, ("scale", np.ones((1, 3)))):
        for index, each in enumerate(values.T):
            yield path, index, each
