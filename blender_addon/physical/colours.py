"""The colour of each triangle of a mesh, roughly, from its materials."""

from typing import Any

import bpy
import numpy as np
from mathutils import Color

from gaitwright.core.arrays import Array

_TEXELS = 256
_PROBES = np.vstack([np.eye(3) / 2 + 1 / 6, 0.4 - np.eye(3) / 5])  # barycentric
_PLAIN = (0.6, 0.6, 0.6)
_BASE_COLOURS = ("Base Color", "Color")


def triangle_colours(mesh: Any) -> Array:
    """(F, 3) uint8 sRGB, in the order of `mesh.loop_triangles`."""
    slots = column(mesh.loop_triangles, "material_index", np.int32)
    colours = np.tile(_PLAIN, (len(slots), 1))
    for slot, material in enumerate(mesh.materials):
        if material is None:
            continue
        socket, own = _colour_socket(material), slots == slot
        linear = socket.default_value if socket and not socket.is_linked else material.diffuse_color
        colours[own] = Color(linear[:3]).from_scene_linear_to_srgb()
        image = _image(socket) if socket and own.any() else None
        if image and mesh.uv_layers.active:
            corners = column(mesh.loop_triangles, "loops", np.int32, 3)[own]
            places = _PROBES @ column(mesh.uv_layers.active.uv, "vector", np.float32, 2)[corners]
            x, y = ((np.nan_to_num(places) * _TEXELS).astype(int) % _TEXELS).T
            colours[own] = np.median(_texels(image)[y, x], axis=0)
    return (255 * colours.clip(0, 1)).round().astype(np.uint8)


def column(collection: Any, name: str, kind: type, width: int = 1) -> Array:
    """One property of every item."""
    values: Array = np.empty(len(collection) * width, kind)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def _colour_socket(material: Any) -> Any:
    nodes = material.node_tree.nodes if material.node_tree else ()
    shaders = [node for node in nodes if any(out.type == "SHADER" for out in node.outputs)]
    found = (node.inputs.get(name) for name in _BASE_COLOURS for node in shaders)
    return next(filter(None, found), None)


def _image(socket: Any) -> Any:
    """The nearest picture that feeds it."""
    nodes = [link.from_node for link in socket.links]
    for node in nodes:
        if node.type == "TEX_IMAGE" and node.image and node.image.size[0]:
            return node.image
        feeding = (link.from_node for each in node.inputs for link in each.links)
        nodes += [each for each in feeding if each not in nodes]
    return None


def _texels(image: Any) -> Array:
    small = image.copy()
    try:
        small.scale(_TEXELS, _TEXELS)
        texels = np.empty((_TEXELS, _TEXELS, small.channels), np.float32)
        small.pixels.foreach_get(texels.ravel())
    finally:
        bpy.data.images.remove(small)
    texels = texels[..., :3].clip(0, 1)
    return texels ** (1 / 2.2) if image.is_float else texels
