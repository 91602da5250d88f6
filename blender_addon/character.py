"""A rig in the scene: an armature that carries its whole physical description, and a skin."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from gaitwright.core import wire
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.figure import Figure
from gaitwright.core.requests import Files
from gaitwright.core.rig import Rig

from .bones import Bones
from .handles import Handle
from .scratch import is_scratch
from .tasks import Steps, own_tick

# Of everything that the add-on keeps in a .blend file.
FORMAT_VERSION = 1
_STORE = "gaitwright"
_RANGE = "Joint range"
# Any influence at all stops a bone that is turned by hand. Keys must play as they are: physics
# overshoots a stop a little, and the balance strip is there to show a key that goes too far.
_HANDS_ONLY = 1e-4


class _Stored(msgspec.Struct):
    files: Files
    figure: Figure
    # Bones point through their bodies' mass, and must stay put when that is changed.
    laid_out_for: Figure | None = None


@dataclass(frozen=True, eq=False)
class Character:
    rig: Rig
    figure: Figure
    bones: Bones
    laid_out_for: Figure


@dataclass(frozen=True, eq=False)
class Packed:
    """A character, and what an armature keeps of it."""

    character: Character
    content: bytes
    digest: str


_by_digest: dict[str, Character] = {}


def is_rig(obj: Any) -> bool:
    return obj is not None and obj.type == "ARMATURE" and _STORE in obj.data and not is_scratch(obj)


def active_rig(context: Any) -> Any:
    """The selected rig, else the scene's first, else None."""
    active = context.view_layer.objects.active
    near = (active, active.parent) if active else ()
    return next(filter(is_rig, near), None) or next(filter(is_rig, context.scene.objects), None)


def stored_character(obj: Any) -> Character:
    kept = obj.data[_STORE]
    if kept["format_version"] > FORMAT_VERSION:
        raise RigError(f"{obj.name} is from a newer Gaitwright. Update the add-on.")
    if kept["digest"] not in _by_digest:
        try:
            stored = wire.decode(kept["content"], _Stored)
        except msgspec.DecodeError as error:
            raise RigError(f"The data of {obj.name} is damaged. Add the rig again.") from error
        rig = Rig.from_files(stored.files, obj.name)
        _by_digest[kept["digest"]] = _character(rig, stored)
    return _by_digest[kept["digest"]]


def _character(rig: Rig, stored: _Stored) -> Character:
    first = stored.laid_out_for or stored.figure
    return Character(rig, stored.figure, replace(Bones.of(first), figure=stored.figure), first)


def character_of(obj: Any) -> Character:
    """Refuses an armature whose bones no longer are those of its physical body."""
    if not is_rig(obj):
        raise RigError("That is not a Gaitwright rig. Add one with Add Rig.")
    character = stored_character(obj)
    for name, rest in zip(character.bones.names, character.bones.rest_matrices(), strict=True):
        bone = obj.data.bones.get(name)
        if bone is None or np.abs(np.array(bone.matrix_local) - rest).max() > 2e-3:
            raise RigError(
                f"The bone {name} of {obj.name} was renamed, deleted or moved in Edit Mode, "
                "so it no longer fits the physical body. Undo that, or add the rig again."
            )
    return character


def pose_matrices(obj: Any) -> Array:
    """(N, 4, 4) of all pose bones, in the armature's space."""
    flat = np.empty(16 * len(obj.pose.bones), dtype=np.float32)
    obj.pose.bones.foreach_get("matrix", flat)
    return flat.reshape(-1, 4, 4).transpose(0, 2, 1)


def bone_indices(obj: Any, bones: Bones) -> list[int]:
    return [obj.pose.bones.find(name) for name in bones.names]


def pack(rig: Rig, figure: Figure, laid_out_for: Figure | None = None) -> Steps[Packed]:
    stored, doing = _Stored(rig.files, figure, laid_out_for), "Packing the rig"
    yield own_tick(doing)
    content = wire.encode(stored)
    yield own_tick(doing)
    digest = hashlib.sha256(content).hexdigest()
    yield own_tick(doing)
    return Packed(_by_digest.get(digest) or _character(rig, stored), content, digest)


def store(obj: Any, packed: Packed) -> None:
    _by_digest[packed.digest] = packed.character
    obj.data[_STORE] = {
        "format_version": FORMAT_VERSION,
        "digest": packed.digest,
        "content": packed.content,
    }


def replace_body(armature: Handle, rig: Rig, figure: Figure) -> Steps[None]:
    """Give an armature other masses, shells, motors, ranges or stance, on the same joints.

    Its bones, pose, actions and skin stay as they are. Only the last step changes anything.
    """
    obj = armature.get()
    old = stored_character(obj)
    same = ("body_pos", "body_quat", "joint_axes", "joint_anchors")
    if (figure.body_names, figure.joint_names) != (
        old.figure.body_names,
        old.figure.joint_names,
    ) or not all(
        np.allclose(getattr(figure, name)[1:], getattr(old.figure, name)[1:], atol=1e-4)
        for name in same
    ):
        raise RigError(f"That body has other joints than {obj.name}. Add it as a new rig.")
    packed = yield from pack(rig, figure, old.laid_out_for)
    yield own_tick("Changing the body")
    store(armature.get(), packed)
    limit_bones(armature.get(), packed.character.bones)


def limit_bones(obj: Any, bones: Bones) -> None:
    """Keep posing, by hand or by IK, on each joint's axis and within its range."""
    figure = bones.figure
    for name in bones.names[1:]:
        bone = obj.pose.bones[name]
        bone.lock_ik_x = bone.lock_ik_y = bone.lock_ik_z = True
    for joint, body in enumerate(figure.joint_bodies):
        bone, axis = obj.pose.bones[bones.names[body]], "xyz"[bones.channels[joint]]
        low, high = sorted(figure.joint_range[joint] * bones.signs[joint])
        setattr(bone, f"lock_ik_{axis}", False)
        setattr(bone, f"use_ik_limit_{axis}", True)
        setattr(bone, f"ik_min_{axis}", low)
        setattr(bone, f"ik_max_{axis}", high)
        limit = bone.constraints.get(_RANGE) or bone.constraints.new("LIMIT_ROTATION")
        limit.name, limit.owner_space, limit.use_transform_limit = _RANGE, "LOCAL", True
        limit.influence = _HANDS_ONLY
        # Only the first angle of an order can pass a quarter turn.
        limit.euler_order = "XYZ" if axis == "x" else "YXZ"
        setattr(limit, f"use_limit_{axis}", True)
        setattr(limit, f"min_{axis}", low)
        setattr(limit, f"max_{axis}", high)
