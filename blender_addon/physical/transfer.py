"""What a rig plays, as a new action of the character that it was made from."""

from typing import Any

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError

from .. import keying
from ..character import bone_indices, character_of
from ..handles import Handle
from ..playback import frame_span, own_action, uncover
from ..sampling import sample_bones
from ..tasks import Busy, Steps
from . import takeover
from .origin import Origin, linked, matrices
from .poser import Poser
from .strings import keyed_bones

_ONE_KEY = 0.011  # frames within which Blender takes two keys for one


def put_on_character(rig: Handle, scene: Handle, at_rig: bool, tolerance: float) -> Steps[Any]:
    obj, origin = linked(rig.get())
    character = Handle(obj)
    if obj.data.pose_position == "REST":
        raise RigError(f"{obj.name} is held in its Rest Position. Switch it to Pose Position.")
    if obj.library:
        raise RigError(f"{obj.name} is linked from another file. Make a library override of it.")
    timing = _timing(rig.get(), scene.get(), even=tolerance > 0)
    frames = timing.frames
    moves = yield from _moves(rig, character, scene, origin, frames, at_rig)
    played = own_action(rig.get())
    name = f"{character.get().name} {played.name if played else rig.get().name}"
    origin = linked(rig.get())[1]
    keyed = keyed_bones(character.get(), origin)

    action = Handle(takeover.inherited(character.get(), name, list(keyed), frames, played))
    with keying.whole_or_none(action):
        poser = Poser(character, origin, keyed, moves)
        yield from poser.solve(scene, action, timing)
        if tolerance:
            yield from poser.key(action, timing, list(keyed), tolerance)
        action.get().gaitwright.miss_distance, action.get().gaitwright.miss_angle = poser.miss()
        keying.play(character.get(), action.get())
        uncover(character.get())
    return action.get()


def _timing(rig: Any, scene: Any, *, even: bool) -> takeover.Timing:
    first, last = frame_span(rig, scene)
    cycle = takeover.repeating_keys(rig)
    if even:
        return takeover.Timing(np.linspace(first, last, round(last - first) + 1), bool(cycle))
    frames = [first, last, *range(int(np.ceil(first)), int(np.floor(last)) + 1)]
    # Later rounds of a loop meet the scene's frames at other moments, so it keeps all its keys.
    ordered = np.sort(frames + [frame for frame in cycle if first < frame < last])
    return takeover.Timing(ordered[np.diff(ordered, prepend=-np.inf) > _ONE_KEY], bool(cycle))


def _moves(
    rig: Handle, character: Handle, scene: Handle, origin: Origin, frames: Array, at_rig: bool
) -> Steps[Array]:
    """(T, B + 1, 4, 4) how each body, and last the floor, moves from the character's rest pose."""
    bones, binding = character_of(rig.get()).bones, origin.binding
    picked = bone_indices(rig.get(), bones)
    placed, pos, quat = yield from sample_bones(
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
