"""Reading the mesh that a bake walks on, as the rig sees it."""

from typing import Any

import bpy
import numpy as np

from gaitwright.core.errors import GaitwrightError
from gaitwright.core.scenery import Scenery, check_size

from .handles import Handle
from .tasks import Busy, Steps

NOT_GROUND = "The ground must be a mesh that is no part of the character. Choose another."
STAYS_LEVEL = "A loop or a bake in place is level. Clear the ground, or bake it with its travel."
_VERTICES, _TRIANGLES = 30_000, 800  # between two yields
_READING = "Reading the ground"


def can_be_ground(rig: Any, obj: Any) -> bool:
    return obj.type == "MESH" and obj.find_armature() != rig and obj not in rig.children_recursive


def read(rig: Handle, ground: Handle) -> Steps[Scenery]:
    """With its modifiers and its place in the world, as they are at the current frame."""
    evaluated = _evaluated(ground.get())
    mesh, size = evaluated.data, _size(evaluated.data)
    check_size(size[1])
    if not size[1]:
        raise GaitwrightError(
            f"{evaluated.name} has no faces to walk on. Add some, or realise its instances."
        )
    placed = np.array(rig.get().matrix_world.inverted_safe() @ evaluated.matrix_world)
    vertices = np.empty((size[0], 3), dtype=np.float32)
    mesh.attributes["position"].data.foreach_get("vector", vertices.ravel())
    for start in range(0, size[0], _VERTICES):
        yield Busy(_READING)
        some = vertices[start : start + _VERTICES]
        some[:] = some @ placed[:3, :3].T + placed[:3, 3]
    triangles = np.empty((size[1], 3), dtype=np.int32)
    for start in range(0, size[1], _TRIANGLES):  # `foreach_get` would take 80 ms for the most
        yield Busy(_READING, start / size[1])
        mesh = _evaluated(ground.get()).data
        if _size(mesh) != size:
            raise GaitwrightError(f"{ground.get().name} changed while it was read. Try again.")
        faces = mesh.loop_triangles
        for index in range(start, min(start + _TRIANGLES, size[1])):
            triangles[index] = faces[index].vertices[:]
    return Scenery(vertices, triangles)


def _evaluated(obj: Any) -> Any:
    if obj.mode == "EDIT":
        raise GaitwrightError(f"The ground, {obj.name}, is being edited. Leave Edit Mode first.")
    # Blender updates neither the place nor the modifiers of such an object.
    if obj.hide_viewport or not _enabled_in(bpy.context.view_layer.layer_collection, obj):
        raise GaitwrightError(
            f"The ground, {obj.name}, is disabled in viewports or not in this view layer. "
            "Enable it; the eye can still hide it."
        )
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def _enabled_in(layer: Any, obj: Any) -> bool:
    if layer.collection.hide_viewport:
        return False
    here = not layer.exclude and layer.collection.objects.get(obj.name) == obj
    return here or any(_enabled_in(child, obj) for child in layer.children)


def _size(mesh: Any) -> tuple[int, int]:
    """Its vertices and triangles."""
    return len(mesh.vertices), len(mesh.loops) - 2 * len(mesh.polygons)
