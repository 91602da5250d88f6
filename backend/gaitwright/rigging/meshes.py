"""A rig's looks as triangle meshes, for Blender, exports and pictures."""

from itertools import permutations

import mujoco
import numpy as np
from scipy import sparse

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Mesh
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_model, shells

# MuJoCo's viewers hide the groups from this one up.
FIRST_HIDDEN_GROUP = 3
# A geom's colour overrides its material's, unless it is this default.
_UNSET_COLOUR = (0.5, 0.5, 0.5, 1.0)
_CREASE = np.cos(np.radians(30))
_SHARP_EDGE = np.cos(np.radians(40))  # between two faces


def rig_meshes(rig: Rig) -> list[Mesh]:
    """The geoms that are only for show, or the shells of a rig that has none.

    Faces share vertices only where they are smooth, so they can be shaded smooth as a whole.
    """
    model = rig_model(rig)
    solid = shells(model).tolist()
    visible = [
        geom
        for geom in range(model.ngeom)
        if geom not in solid
        and model.geom_bodyid[geom] > 0
        and model.geom_group[geom] < FIRST_HIDDEN_GROUP
        and geom_colour(model, geom)[3] > 0
    ]
    meshes = []
    for geom in visible or solid:
        vertices, faces = geom_shape(model, geom)
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
            vertices, faces = _split_at_creases(vertices, faces)
        rgba = geom_colour(model, geom) if visible else np.append(geom_colour(model, geom)[:3], 1.0)
        meshes.append(Mesh(int(model.geom_bodyid[geom]) - 1, vertices, faces, rgba))
    return meshes


def capsule(radius: float, half_length: float, sides: int = 16) -> tuple[Array, Array]:
    """Vertices and faces of a capsule along Z; with no length, of a sphere."""
    arc = np.linspace(0, np.pi / 2, sides // 4 + 1)
    top = np.stack([radius * np.cos(arc), half_length + radius * np.sin(arc)], axis=1)
    top[-1, 0] = 0.0
    return _lathe(np.concatenate([top[::-1] * [1, -1], top if half_length else top[1:]]), sides)


def with_normals(mesh: Mesh) -> tuple[Array, Array, Array]:
    """Vertices, their unit normals and faces, with the vertices split along sharp edges."""
    corners = mesh.vertices[mesh.faces]
    flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    solid = np.linalg.norm(flat, axis=1) > 0
    faces, corners, flat = mesh.faces[solid], corners[solid], quaternions.normalise(flat[solid])
    # Weighting by the corner's angle keeps a normal independent of how a surface is cut up.
    edges = quaternions.normalise(np.roll(corners, -1, axis=1) - corners)
    angles = np.arccos(np.clip(-(edges * np.roll(edges, 1, axis=1)).sum(axis=-1), -1, 1))
    smooth = np.zeros_like(mesh.vertices)
    np.add.at(smooth, faces, angles[..., None] * flat[:, None])
    smooth /= np.maximum(np.linalg.norm(smooth, axis=1, keepdims=True), 1e-12)

    sharp = (smooth[faces] * flat[:, None]).sum(axis=-1) < _CREASE
    vertices = np.concatenate([mesh.vertices, corners[sharp]])
    normals = np.concatenate([smooth, flat[np.nonzero(sharp)[0]]])
    faces[sharp] = len(mesh.vertices) + np.arange(sharp.sum())
    used, faces = np.unique(faces, return_inverse=True)
    return vertices[used], normals[used], faces.reshape(-1, 3)


def _split_at_creases(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Give a vertex to each fan of faces that no sharp edge runs through."""
    normals = np.cross(*np.moveaxis(np.diff(vertices[faces], axis=1), 1, 0))
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    # Each corner starts an edge, which the face beyond it runs the other way.
    starts = faces.ravel()
    onward = np.roll(np.arange(faces.size).reshape(-1, 3), -1, axis=1).ravel()
    edges, backward = (a * len(vertices) + b for a, b in permutations((starts, starts[onward])))
    order = np.argsort(edges)
    twins = order[np.searchsorted(edges, backward, sorter=order).clip(max=len(order) - 1)]
    alike = (normals.repeat(3, axis=0) * normals[twins // 3]).sum(axis=1) > _SHARP_EDGE
    smooth = np.flatnonzero(alike & (edges[twins] == backward))
    joins = sparse.coo_array(
        (np.ones(len(smooth)), (smooth, onward[twins[smooth]])), shape=(faces.size,) * 2
    )
    count, fans = sparse.csgraph.connected_components(joins, directed=False)
    split = np.empty((count, 3))
    split[fans] = vertices[starts]
    return split, fans.reshape(-1, 3).astype(int)


def geom_colour(model: mujoco.MjModel, geom: int) -> Array:
    material = model.geom_matid[geom]
    own = material < 0 or tuple(model.geom_rgba[geom]) != _UNSET_COLOUR
    return (model.geom_rgba[geom] if own else model.mat_rgba[material]).astype(float)


def geom_shape(model: mujoco.MjModel, geom: int) -> tuple[Array, Array]:
    """Vertices in its body's frame, and faces."""
    kind = mujoco.mjtGeom(model.geom_type[geom])
    if kind in (mujoco.mjtGeom.mjGEOM_MESH, mujoco.mjtGeom.mjGEOM_SDF):
        mesh = model.geom_dataid[geom]
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]].astype(int)
    else:
        vertices, faces = primitive(kind, model.geom_size[geom])
    return model.geom_pos[geom] + quaternions.rotate(model.geom_quat[geom], vertices), faces


def primitive(kind: mujoco.mjtGeom, size: Array) -> tuple[Array, Array]:
    """Vertices and faces of one of MuJoCo's simple shapes."""
    kinds = mujoco.mjtGeom
    sides = 32 if size[0] > 0.07 else 20 if size[0] > 0.018 else 12
    match kind:
        case kinds.mjGEOM_SPHERE:
            return capsule(size[0], 0.0, sides)
        case kinds.mjGEOM_CAPSULE:
            return capsule(size[0], size[1], sides)
        case kinds.mjGEOM_ELLIPSOID:
            vertices, faces = capsule(1.0, 0.0, max(sides, 16))
            return vertices * size, faces
        case kinds.mjGEOM_CYLINDER:
            profile = np.array([[0, -1], [1, -1], [1, -1], [1, 1], [1, 1], [0, 1]]) * size[:2]
            return _lathe(profile, sides)
        case _:
            return _box(size)


def _box(half_size: Array) -> tuple[Array, Array]:
    top = np.array([[1, 1, 1], [-1, 1, 1], [-1, -1, 1], [1, -1, 1]])
    walls = [np.roll(wall, axis, axis=1) for axis in range(3) for wall in (top, -top[::-1])]
    faces = 4 * np.arange(6)[:, None, None] + np.array([[0, 1, 2], [0, 2, 3]])
    return np.concatenate(walls) * half_size, faces.reshape(-1, 3)


def _lathe(profile: Array, sides: int) -> tuple[Array, Array]:
    """Spin (radius, z) points, from the bottom pole to the top one, about Z.

    A point that comes twice makes a sharp edge.
    """
    turn = 2 * np.pi * np.arange(sides) / sides
    radius, height = profile.T[..., None]
    rings = np.stack(np.broadcast_arrays(radius * np.cos(turn), radius * np.sin(turn), height), -1)
    ids = np.arange(len(profile) * sides).reshape(-1, sides)
    ids[[0, -1]] = ids[[0, -1], :1]
    onward = np.roll(ids, -1, axis=1)
    bands = np.diff(profile, axis=0).any(axis=1)
    lower = np.stack([ids[:-1], onward[:-1], onward[1:]], axis=-1)[bands][1:]
    upper = np.stack([ids[:-1], onward[1:], ids[1:]], axis=-1)[bands][:-1]
    used, faces = np.unique(np.concatenate([lower, upper]), return_inverse=True)
    return rings.reshape(-1, 3)[used], faces.reshape(-1, 3)
