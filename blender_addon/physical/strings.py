"""Which bones of a character to key, so that its simulated bones go where the rig's bodies do.

In a game skeleton those are the simulated bones and all above them. In a control rig the simulated
bones are constrained, and what is keyed are the controls that they depend on, for IK and FK alike.
"""

from collections.abc import Iterator
from typing import Any

import bpy

from .origin import Origin

# These start from the bone's own keys; other constraints replace them.
_YIELDING = {"IK", "LIMIT_ROTATION", "LIMIT_LOCATION", "LIMIT_SCALE", "MAINTAIN_VOLUME"}


def keyed_bones(character: Any, origin: Origin) -> dict[str, int]:
    """The body that each bone to key goes with, or -1 for one that stays at rest."""
    posed, binding = character.pose.bones, origin.binding
    bodies = dict(zip(origin.names, binding.bodies.tolist(), strict=True))
    simulated = [name for name, own in zip(origin.names, binding.simulated, strict=True) if own]
    # A skeleton exported from a control rig has bones that nothing joins to their limb.
    adrift = [
        name
        for name in origin.names
        if posed[name].bone.use_deform
        and all(bodies.get(above.name, 0) < 0 for above in posed[name].parent_recursive)
    ]
    needed = _with_masters(posed, simulated + adrift)
    pelvis = next(name for name in simulated if bodies[name] == 0)
    for name in set(_with_masters(posed, [pelvis])) - set(simulated):
        bodies[name] = min(bodies.get(name, -1), 0)
    bone = posed[pelvis].bone
    while bone.use_connect:  # then only its parent can move it
        bone = bone.parent
        bodies[bone.name] = 0
    for name in needed:
        for constraint in posed[name].constraints:
            if constraint.type == "IK" and constraint.pole_target == character:
                # A pole may hang on the foot, but it is the thigh that points the knee.
                above = posed[name].parent
                bodies[constraint.pole_subtarget] = bodies.get(above and above.name, -1)
    constrained = any(posed[name].constraints for name in needed)
    return {
        name: bodies[name]
        for name in origin.names
        if name in needed
        and _is_free(posed[name])
        and (not constrained or _is_for_posing(posed[name]))
    }


def _with_masters(posed: Any, names: list[str]) -> list[str]:
    """These bones, and all that they depend on."""
    found = list(dict.fromkeys(names))
    for name in found:
        found += [each for each in dict.fromkeys(_masters(posed[name])) if each not in found]
    return found


def _masters(bone: Any) -> Iterator[str]:
    """The bones of its own armature that move it."""
    if bone.parent:
        yield bone.parent.name
    for constraint in bone.constraints:
        for each in getattr(constraint, "targets", [constraint]):
            for prefix in ("", "pole_"):
                name = getattr(each, f"{prefix}subtarget", "")
                own = getattr(each, f"{prefix}target", None) == bone.id_data
                if own and name in bone.id_data.pose.bones:
                    yield name


def _is_free(bone: Any) -> bool:
    # A control with a shape is there to be posed, whatever else adds to its motion.
    heeded = (each for each in bone.constraints if each.enabled and each.influence > 0)
    return bone.custom_shape is not None or all(each.type in _YIELDING for each in heeded)


def _is_for_posing(bone: Any) -> bool:
    """Not a hidden part of the mechanism, which the user could not put back."""
    groups = bone.bone.collections
    hidden = bone.hide if bpy.app.version >= (5, 0) else bone.bone.hide
    shown = not hidden and (not groups or any(each.is_visible for each in groups))
    return shown or bone.custom_shape is not None or bone.bone.use_deform
