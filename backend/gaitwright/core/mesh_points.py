"""The points of a mesh file in one of MuJoCo's formats. Only their hull collides."""

import re

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.slices import Sliced

_FEW = 300  # points, which are all kept
_WAYS = 1500
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_OBJ_VERTEX = re.compile(rb"^[ \t]*v[ \t]+(\S+[ \t]+\S+[ \t]+\S+)", re.MULTILINE)


def numbers(text: str) -> Array:
    return np.array(text.split(), dtype=float)


def mesh_points(name: str, content: bytes) -> Sliced[Array]:
    """(V, 3)"""
    if name.lower().endswith(".stl"):
        return np.frombuffer(content, _STL_TRIANGLE, offset=84)["corners"].reshape(-1, 3)
    if name.lower().endswith(".msh"):
        count = int.from_bytes(content[:4], "little")
        return np.frombuffer(content, "<f4", 3 * count, offset=16).reshape(-1, 3)
    parts, start = [], 0
    while start < len(content):
        end = content.find(b"\n", start + 50_000) + 1 or len(content)
        parts.append(numbers(b" ".join(_OBJ_VERTEX.findall(content[start:end])).decode()))
        start = end
        yield
    return np.concatenate(parts).reshape(-1, 3)


def outermost(points: Array) -> Sliced[Array]:
    """Of many points, those that lie furthest along one of many ways, spread on a spiral."""
    if len(points) <= _FEW:
        return points
    heights = (2 * np.arange(_WAYS) + 1) / _WAYS - 1
    angles, widths = np.arange(_WAYS) * np.pi * (3 - 5**0.5), np.sqrt(1 - heights**2)
    ways = np.stack([widths * np.cos(angles), widths * np.sin(angles), heights], axis=1)
    # As if the mesh were round, or a long one would keep little but its ends.
    variances, axes = np.linalg.eigh(np.cov(points.T))
    ways = ways @ (axes / np.sqrt(np.maximum(variances, 1e-12))).T
    kept: set[int] = set()
    for some in np.array_split(ways, min(_WAYS, 1 + len(points) * _WAYS // 400_000)):
        kept.update((some @ points.T).argmax(axis=1).tolist())
        yield
    return points[sorted(kept)]
