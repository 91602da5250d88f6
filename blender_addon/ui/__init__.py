"""The sidebar tab: one module for each step of the work, in that order.

A module has `CLASSES`. It may have `register` and `unregister`, and `SceneSettings`,
`ObjectSettings` and `ActionSettings`, whose properties go into that data's `gaitwright` group.
"""

import bpy
from bpy.props import PointerProperty

from . import (
    author,
    backend,
    balance,
    base,
    costume,
    direct,
    export,
    handover,
    motion,
    physical,
    rig,
    train,
)

_MODULES = (
    base,
    backend,
    rig,
    physical,
    costume,
    motion,
    author,
    balance,
    train,
    direct,
    export,
    handover,
)


def _group(owner: str) -> type:
    name = f"{owner}Settings"
    parts = [getattr(module, name) for module in _MODULES if hasattr(module, name)]
    return type(f"Gaitwright{owner}", (*parts, bpy.types.PropertyGroup), {})


_GROUPS = {owner: _group(owner) for owner in ("Action", "Object", "Scene")}
_CLASSES = (*(cls for module in _MODULES for cls in module.CLASSES), *_GROUPS.values())


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for owner, group in _GROUPS.items():
        getattr(bpy.types, owner).gaitwright = PointerProperty(type=group)
    for module in _MODULES:
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        if hasattr(module, "unregister"):
            module.unregister()
    for owner in _GROUPS:
        del getattr(bpy.types, owner).gaitwright
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
