"""Binary glTF: the rig's coloured meshes, skinned to one bone a body, and animated."""

import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure, Mesh
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export import y_up
from gaitwright.export.actors import Costume
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure

_Json = dict[str, Any]
_COMPONENTS = {"<f4": 5126, "<u2": 5123, "<u4": 5125}
_SHAPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


def write_glb(motion: Motion, rig: Rig) -> bytes:
    """Node i is body i of the figure, and the rest pose is the rig's stance."""
    figure, buffer = rig_figure(rig), _Buffer()
    bodies = len(figure.body_names)
    rest_pos, rest_quat = (each[0] for each in figure.play(figure.standing()))
    nodes: list[_Json] = [
        {"name": name, "translation": pos.tolist(), "rotation": quat.tolist()}
        for name, pos, quat in zip(
            figure.body_names, *_local(figure, rest_pos, rest_quat), strict=True
        )
    ]
    for body in range(1, bodies):
        nodes[figure.parents[body]].setdefault("children", []).append(body)
    nodes.append({"name": rig.name, "children": [0]})
    nodes.append({"name": f"{rig.name}_body", "mesh": 0, "skin": 0})

    by_colour = defaultdict(list)
    for mesh in rig_meshes(rig):
        by_colour[tuple(mesh.rgba)].append(mesh)
    primitives = [
        _primitive(buffer, meshes, rest_pos, rest_quat) | {"material": material}
        for material, meshes in enumerate(by_colour.values())
    ]
    unbind = buffer.add(_inverse_binds(rest_pos, rest_quat))
    document = {
        "asset": {"version": "2.0", "generator": "Gaitwright"},
        "scene": 0,
        "scenes": [{"nodes": [bodies, bodies + 1]}],
        "nodes": nodes,
        "meshes": [{"name": rig.name, "primitives": primitives}],
        "materials": [_material(np.array(rgba)) for rgba in by_colour],
        "skins": [{"name": rig.name, "joints": list(range(bodies)), "inverseBindMatrices": unbind}],
        "animations": [_animation(buffer, figure, motion)],
    }
    return buffer.file(document)


class _Buffer:
    """The binary chunk of a file, and its table of contents."""

    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[_Json] = []
        self.accessors: list[_Json] = []

    def add(self, values: Array, dtype: str = "<f4", target: int | None = None) -> int:
        """Store an array and return its accessor."""
        values = np.ascontiguousarray(values, dtype=dtype)
        view = {"buffer": 0, "byteOffset": len(self.content), "byteLength": values.nbytes}
        self.views.append(view | ({"target": target} if target else {}))
        self.content += values.tobytes()
        rows = values.reshape(len(values), -1)
        self.accessors.append(
            {
                "bufferView": len(self.views) - 1,
                "componentType": _COMPONENTS[dtype],
                "count": len(values),
                "type": _SHAPES[values.shape[1:]],
                "min": rows.min(axis=0).tolist(),
                "max": rows.max(axis=0).tolist(),
            }
        )
        return len(self.accessors) - 1

    def file(self, document: _Json) -> bytes:
        tables = {
            "buffers": [{"byteLength": len(self.content)}],
            "bufferViews": self.views,
            "accessors": self.accessors,
        }
        text = json.dumps(document | tables, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = b"".join(
            struct.pack("<I4s", len(chunk), kind) + chunk
            for kind, chunk in ((b"JSON", text), (b"BIN\0", bytes(self.content)))
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _local(figure: Figure, pos: Array, quat: Array) -> tuple[Array, Array]:
    """World poses as glTF stores them: in the parent's frame, Y up, xyzw."""
    to_parent = quaternions.inverse(quat[..., figure.parents, :])
    local_pos = quaternions.rotate(to_parent, pos - pos[..., figure.parents, :])
    local_quat = quaternions.multiply(to_parent, quat)
    local_pos[..., 0, :], local_quat[..., 0, :] = pos[..., 0, :], quat[..., 0, :]
    return y_up.vectors(local_pos), np.roll(y_up.rotations(local_quat), -1, axis=-1)


def _inverse_binds(pos: Array, quat: Array) -> Array:
    """(B, 4, 4), column by column."""
    undo = quaternions.inverse(y_up.rotations(quat))
    matrices = np.tile(np.eye(4), (len(pos), 1, 1))
    matrices[:, :3, :3] = quaternions.to_matrix(undo)
    matrices[:, :3, 3] = -quaternions.rotate(undo, y_up.vectors(pos))
    return matrices.swapaxes(1, 2)


def _primitive(buffer: _Buffer, meshes: list[Mesh], pos: Array, quat: Array) -> _Json:
    costume = Costume.of(meshes)
    vertices, normals = costume.posed(pos, quat)
    whole = np.tile([1, 0, 0, 0], (len(vertices), 1))
    return {
        "attributes": {
            "POSITION": buffer.add(y_up.vectors(vertices), "<f4", _VERTEX_BUFFER),
            "NORMAL": buffer.add(y_up.vectors(normals), "<f4", _VERTEX_BUFFER),
            "JOINTS_0": buffer.add(costume.bodies[:, None] * whole, "<u2", _VERTEX_BUFFER),
            "WEIGHTS_0": buffer.add(whole, "<f4", _VERTEX_BUFFER),
        },
        "indices": buffer.add(costume.faces.ravel(), "<u4", _INDEX_BUFFER),
    }


def _material(rgba: Array) -> _Json:
    srgb, alpha = np.clip(rgba[:3], 0, 1), min(float(rgba[3]), 1.0)
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return {
        "name": "#" + bytes(np.round(255 * srgb).astype(np.uint8)).hex(),
        "alphaMode": "BLEND" if alpha < 1 else "OPAQUE",
        "pbrMetallicRoughness": {
            "baseColorFactor": [*linear.tolist(), alpha],
            "metallicFactor": 0.0,
            "roughnessFactor": 0.5,
        },
    }


def _animation(buffer: _Buffer, figure: Figure, motion: Motion) -> _Json:
    pos, quat = _local(figure, *figure.play(motion))
    # A body shifts in its parent's frame only if its hinge is off its origin.
    shifting = [0, *figure.joint_bodies[figure.joint_anchors.any(axis=1)].tolist()]
    tracks = [(body, "translation", pos[:, body]) for body in shifting]
    tracks += [
        (body, "rotation", quaternions.continuous(quat[:, body]))
        for body in (0, *figure.joint_bodies.tolist())
    ]
    times = buffer.add(np.arange(len(motion)) / FPS)
    return {
        "name": "motion",
        "samplers": [{"input": times, "output": buffer.add(keys)} for _, _, keys in tracks],
        "channels": [
            {"sampler": sampler, "target": {"node": body, "path": path}}
            for sampler, (body, path, _) in enumerate(tracks)
        ],
    }
