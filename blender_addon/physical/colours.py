"""The colour of each triangle of a mesh, roughly, from its materials."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Color

from gaitwright.core import wire
from gaitwright.core.arrays import Array

from .. import errands
from ..handles import Handle
from ..tasks import Busy, Steps, own_tick

Textures = dict[str, Array]  # a small uint8 sRGB copy of each picture, by its name

_TEXELS = 256
_TRIANGLES_A_STEP = 2000
_DOING = "Reading the colours"
_PROBES = np.vstack([np.eye(3) / 2 + 1 / 6, 0.4 - np.eye(3) / 5])  # barycentric
_PLAIN = 153
_BASE_COLOURS = ("Base Color", "Color")


def read_textures(meshes: list[Handle]) -> Steps[Textures]:
    """A second Blender loads them: a large picture takes a second, which cannot be split."""
    slots = [slot for mesh in meshes for slot in mesh.get().material_slots]
    images = {_image(_colour_socket(slot.material)) for slot in slots if slot.material} - {None}
    if not images:
        return {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = str(Path(folder, "textures.blend"))
        bpy.data.libraries.write(path, images, path_remap="ABSOLUTE", fake_user=True)
        content = yield from errands.run(Path(folder), _DOING, textures=path)
    return wire.decode(content, Textures)


def shrink_textures(path: str) -> Textures:
    """The second Blender's part. A picture whose file is missing is left out."""
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False)
    return {image.name: _texels(image) for image in bpy.data.images if image.size[0]}


def triangle_colours(mesh: Callable[[], Any], textures: Textures) -> Steps[Array]:
    """(F, 3) uint8 sRGB, in the order of `loop_triangles` of what `mesh` gives at any time."""
    yield own_tick(_DOING)
    slots = column(mesh().loop_triangles, "material_index", np.int32)
    colours = np.full((len(slots), 3), _PLAIN, np.uint8)
    pictures = []
    for slot, material in enumerate(mesh().materials):
        if material is None:
            continue
        socket, own = _colour_socket(material), np.flatnonzero(slots == slot)
        linear = socket.default_value if socket and not socket.is_linked else material.diffuse_color
        colours[own] = _bytes(np.array(Color(linear[:3]).from_scene_linear_to_srgb()))
        if (image := _image(socket)) and image.name in textures and mesh().uv_layers.active:
            pictures.append((textures[image.name], own))
    if pictures:
        yield own_tick(_DOING)
        corners = column(mesh().loop_triangles, "loops", np.int32, 3)
        uvs = column(mesh().uv_layers.active.uv, "vector", np.float32, 2)
    for texels, own in pictures:
        for first in range(0, len(own), _TRIANGLES_A_STEP):
            yield Busy(_DOING)
            some = own[first : first + _TRIANGLES_A_STEP]
            x, y = ((np.nan_to_num(_PROBES @ uvs[corners[some]]) * _TEXELS).astype(int) % _TEXELS).T
            colours[some] = np.median(texels[y, x], axis=0)
    return colours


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
    nodes = [link.from_node for link in socket.links] if socket else []
    for node in nodes:
        if node.type == "TEX_IMAGE" and node.image:
            return node.image
        feeding = (link.from_node for each in node.inputs for link in each.links)
        nodes += [each for each in feeding if each not in nodes]
    return None


def _texels(image: Any) -> Array:
    image.scale(_TEXELS, _TEXELS)
    texels = np.empty((_TEXELS, _TEXELS, image.channels), np.float32)
    image.pixels.foreach_get(texels.ravel())
    texels = texels[..., :3].clip(0, 1)
    return _bytes(texels ** (1 / 2.2) if image.is_float else texels)


def _bytes(shares: Array) -> Array:
    return (255 * shares.clip(0, 1)).round().astype(np.uint8)
