"""The solid that each part of the skin encloses, and what it weighs."""

from __future__ import annotations

import functools
import itertools
import operator
from dataclasses import replace

import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gaitwright.core.arrays import Array
from gaitwright.core.skin import Skin
from gaitwright.rigging.character.layout import FORWARD, UP, Layout, Segment, kind, leg_length

# Of a hull, which holds some air besides the flesh.
DENSITY = 850.0
# A person's parts: share of the mass, and half the depth and width in leg lengths.
_HUMAN = {
    "pelvis": (0.16, 0.11, 0.17),
    "chest": (0.28, 0.12, 0.17),
    "head": (0.07, 0.1, 0.085),
    "thigh": (0.14, 0.08, 0.08),
    "shin": (0.045, 0.055, 0.055),
    "foot": (0.014, 0.14, 0.055),
    "upper_arm": (0.027, 0.048, 0.048),
    "forearm": (0.022, 0.04, 0.04),
}
# A cartoon's head or boots are hollow, as a costume's are: no part takes more than this many times
# its share in a person.
_LEAST_SHARE, _MOST_SHARE = 0.25, 2.0
_THINNEST = 0.004  # leg lengths
_EDGE_POINTS = 8
_TIE = 0.95
_WRIST = 0.03  # of the forearm's length, on either side of the joint
_ALIKE = 0.12  # left and right differ this much from their mean by uneven weight painting alone
_LEVEL, _STEEPEST_SOLE = np.radians(3), np.radians(35)


def solids(layout: Layout, skin: Skin, shares: Array) -> dict[str, trimesh.Trimesh]:
    """The convex hull, in the rest pose, of each part that has some skin."""
    # A coarse mesh may have no vertex near the border of two parts.
    edges, owners = trimesh.geometry.faces_to_edges(skin.faces), shares.argmax(axis=1)
    edges = edges[owners[edges[:, 0]] != owners[edges[:, 1]]]
    along = np.linspace(0, 1, _EDGE_POINTS + 2)[1:-1]
    blend = np.stack([along, 1 - along], axis=1)
    points, shares = (
        np.vstack([each, *(blend @ each[edges]).swapaxes(0, 1)]) for each in (skin.vertices, shares)
    )
    # What two parts move alike, as down the middle of the body, belongs to both.
    members = shares > _TIE * shares.max(axis=1, keepdims=True)
    least, found = _THINNEST * leg_length(layout), {}
    for (role, segment), member in zip(layout.items(), members.T, strict=True):
        clouds = [points[member]]
        if kind(role) == "forearm":  # one hull around it and a spread hand would be mostly air
            along = -segment.local(clouds[0])[:, 2] / segment.length
            sides = along < 1 + _WRIST, along > 1 - _WRIST
            clouds = [np.vstack([clouds[0][each], segment.end]) for each in sides]
        hulls = [
            trimesh.convex.convex_hull(cloud)
            for cloud in clouds
            if len(cloud) > 3 and np.linalg.eigvalsh(np.cov(cloud.T))[0] > least**2
        ]
        if hulls:
            found[role] = functools.reduce(operator.add, hulls)
    return found


def mannequin(role: str, layout: Layout) -> trimesh.Trimesh:
    """A person's part, for one that has no skin."""
    segment, size = layout[role], leg_length(layout)
    half = size * np.array([*_HUMAN[kind(role)][1:], 0.0])
    if kind(role) == "foot":
        drop = max(segment.start[2] - segment.end[2] + 0.02 * size, 0.06 * size)
        half[2] = drop / 2
        corners = np.array(list(itertools.product((-1, 1), repeat=3))) * half
        return trimesh.convex.convex_hull(segment.start + corners + [half[0] / 2, 0.0, -half[2]])
    half[2] = half[:2].min() / 2
    ball = segment.turn.inv().apply(trimesh.creation.icosphere(1).vertices * half)
    hand = 0.3 * (segment.end - segment.start) * (kind(role) == "forearm")
    return trimesh.convex.convex_hull(np.vstack([segment.start + ball, segment.end + hand + ball]))


def squared(foot: Segment, solid: trimesh.Trimesh) -> Segment:
    """The foot, turned so that its sole is level and points forward."""
    turn = Rotation.identity()
    down = np.flatnonzero(solid.face_normals @ -UP > np.cos(_STEEPEST_SOLE))
    if len(down):
        normals, areas = solid.face_normals[down], solid.area_faces[down]
        largest = np.argsort(-areas)[:200]
        flats = (normals[largest] @ normals.T > np.cos(_LEVEL)) * areas
        flat = flats[flats.sum(axis=1).argmax()]
        # A rounded sole says nothing, and then the character is taken to stand as it was modelled.
        if flat.sum() > 0.5 * areas.sum():
            turn = Rotation.align_vectors(-UP, flat @ normals)[0]
    outline = turn.apply(np.array(solid.vertices))[:, :2]
    outline = outline[ConvexHull(outline).vertices]
    slab = trimesh.convex.convex_hull(np.array([[*xy, z] for xy in outline for z in (0, 1)]))
    spread, axes = np.linalg.eigh(slab.moment_inertia[:2, :2])
    slab_own = slab.volume / 12  # what its thickness adds about both axes
    yaw = np.arctan2(*(axes[::-1, 0] * np.sign(axes[0, 0] or 1.0)))
    if spread[1] - slab_own > 1.5 * (spread[0] - slab_own) and abs(yaw) < np.radians(50):
        turn = Rotation.from_rotvec(-yaw * UP) * turn
    return replace(foot, turn=turn, end=foot.start + foot.length * turn.inv().apply(FORWARD))


def masses(volumes: dict[str, float]) -> tuple[dict[str, float], list[str]]:
    """The kilograms of each part, and the parts that are taken to be hollow."""
    usual = np.array([_HUMAN[kind(role)][0] for role in volumes])
    usual[0] += _HUMAN["chest"][0] * ("chest" not in volumes)
    usual /= usual.sum()
    own = np.array(list(volumes.values()))
    twins = np.array(
        [
            np.mean([v for each, v in volumes.items() if kind(each) == kind(role)])
            for role in volumes
        ]
    )
    full = kept = DENSITY * np.where(np.abs(own / twins - 1) < _ALIKE, twins, own)
    for _ in range(30):
        kept = np.clip(full, _LEAST_SHARE * usual * kept.sum(), _MOST_SHARE * usual * kept.sum())
    hollow = [role for role, share in zip(volumes, kept / full, strict=True) if share < 0.8]
    return dict(zip(volumes, kept.tolist(), strict=True)), hollow
