"""What a rig remembers of the character that it was made from."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from gaitwright.core import quaternions, wire
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.requests.bodies import Embodied
from gaitwright.core.skin import Binding

FORMAT_VERSION = 1
NOT_MADE = "This rig was not made from a character. Select a character and press Make Physical."
GONE = "The rig's character was deleted. Undo that, or choose a copy of it as the Character."
_STORE = "gaitwright_origin"


class Origin(msgspec.Struct):
    names: list[str]
    rest: Array  # (N, 4, 4) of those bones
    binding: Binding  # from the armature's own space
    roles: dict[str, str]  # role -> bone
    height: float
    notes: list[str]


def origin_for(bones: list[Any], made: Embodied, to_metres: Array) -> Origin:
    own, binding = slice(len(bones)), made.binding
    binding = Binding(
        binding.bodies[own],
        binding.simulated[own],
        binding.to_rig @ to_metres,
        binding.to_bodies @ to_metres,
    )
    rest = np.array([bone.matrix_local for bone in bones], np.float32)
    names = [bone.name for bone in bones]
    return Origin(names, rest, binding, made.roles, made.height, made.notes)


def remember(rig: Any, character: Any, origin: Origin) -> None:
    rig.gaitwright.character = character
    rig.data[_STORE] = {"format_version": FORMAT_VERSION, "content": wire.encode(origin)}


def has_origin(rig: Any) -> bool:
    return rig is not None and _STORE in rig.data


def stored_origin(rig: Any) -> Origin:
    store = rig.data[_STORE]
    if store["format_version"] > FORMAT_VERSION:
        raise RigError(f"{rig.name} is from a newer Gaitwright. Update the add-on.")
    try:
        return wire.decode(store["content"], Origin)
    except msgspec.DecodeError as error:
        raise RigError(f"The data of {rig.name} is damaged. Make it physical again.") from error


def missing_character(rig: Any) -> str:
    """Why the rig has no character; empty if it has one."""
    if not has_origin(rig):
        return NOT_MADE
    character = rig.gaitwright.character
    # The rig's pointer keeps a deleted object in the file.
    return "" if character and character.users_collection else GONE


def linked(rig: Any) -> tuple[Any, Origin]:
    """The rig's character, and its origin with the names that the bones have now."""
    if reason := missing_character(rig):
        raise RigError(reason)
    character, origin = rig.gaitwright.character, stored_origin(rig)
    bones, binding = character.data.bones, origin.binding
    near = np.ones((4, 4)) * 1e-3
    near[:3, 3] /= np.linalg.norm(binding.to_rig[:3, :3], 2)
    known = set(origin.names)
    spare = {bone.name: np.array(bone.matrix_local) for bone in bones if bone.name not in known}

    names, kept = [], []
    for number, (name, rest) in enumerate(zip(origin.names, origin.rest, strict=True)):
        options = {name: np.array(bones[name].matrix_local)} if name in bones else spare
        found = next((n for n, now in options.items() if (np.abs(now - rest) < near).all()), None)
        if found is not None:
            spare.pop(found, None)
            names.append(found)
            kept.append(number)
        elif binding.simulated[number]:
            raise RigError(
                f"The bone {name} of {character.name} was deleted or moved in Edit Mode since "
                f"{rig.name} was made. Undo that, or press Make Physical again."
            )
    binding = replace(binding, bodies=binding.bodies[kept], simulated=binding.simulated[kept])
    now = {origin.names[number]: name for number, name in zip(kept, names, strict=True)}
    roles = {role: now.get(name, name) for role, name in origin.roles.items()}
    return character, Origin(names, origin.rest[kept], binding, roles, origin.height, origin.notes)


def matrices(pos: Array, quat: Array) -> Array:
    """(..., 4, 4) from positions and quaternions."""
    made = np.tile(np.eye(4), (*pos.shape[:-1], 1, 1))
    made[..., :3, :3], made[..., :3, 3] = quaternions.to_matrix(quat), pos
    return made
