"""Collision shapes that fit each part's solid, and are cheap to simulate.

Solids and shapes are in the frame of their body.
"""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from gaitwright.core.arrays import Array

HULL_VERTICES = 32
_CLOSE_ENOUGH = 0.01  # of its diagonal
# Flesh gives way where shells do not. This share of half the hips' width lets the legs pass.
_WIDEST_LEG = 0.7
_SMALLEST_SOLE = np.array([0.22, 0.09])  # leg lengths
_THINNEST = 0.02
_OVERHANG = 0.03  # of a sole past the middle of the body, under a straight leg
_HAND_ROOM = 0.3  # under a hanging hand

Geom = dict[str, Any]


def hull_corners(solid: trimesh.Trimesh) -> Array:
    """The few of its vertices that leave the least outside."""
    points = np.asarray(solid.vertices)
    # Any hull to start from: Qhull's first few steps.
    chosen = ConvexHull(points, qhull_options="Qt TA1").vertices.tolist()
    while len(chosen) < HULL_VERTICES:
        planes = ConvexHull(points[chosen]).equations
        outside = (points @ planes[:, :3].T + planes[:, 3]).max(axis=1)
        if outside.max() < _CLOSE_ENOUGH * solid.scale:
            break
        chosen.append(outside.argmax())
    return points[chosen]


def limb(solid: trimesh.Trimesh, length: float, inward: float = 0.0) -> Geom:
    """A capsule down the limb's bone, as thick as the limb is on average.

    It reaches no further toward the other leg than `inward`, a distance along Y.
    """
    radius = min(np.sqrt(solid.volume / (np.pi * solid.extents[2])), 0.45 * length)
    aside = np.clip(solid.center_mass[:2], -radius / 2, radius / 2)
    if (over := radius + np.sign(inward) * aside[1] - abs(inward)) > 0 and inward:
        shrink = min(over / 2, 0.6 * radius)  # the outer side stays where it is
        radius -= shrink
        aside[1] -= np.sign(inward) * shrink
    ends = [*aside, -radius, *aside, min(radius - length, -1.1 * radius)]
    return {"type": mujoco.mjtGeom.mjGEOM_CAPSULE, "size": [radius, 0, 0], "fromto": ends}


def leg(solid: trimesh.Trimesh, length: float, hip_y: float) -> Geom:
    return limb(solid, length, -_WIDEST_LEG * hip_y)


def forearm(solid: trimesh.Trimesh, height: float, size: float) -> Geom:
    """To the fingertips, unless they would drag on the floor from an elbow at this `height`."""
    reach = min(-solid.bounds[0, 2], height - _HAND_ROOM * size)
    return limb(solid, max(reach, 0.1 * size))


def sole(solid: trimesh.Trimesh, depth: float, hip_y: float, size: float) -> Geom:
    """A box that reaches `depth` below the ankle, as long and wide as the foot is low down."""
    points = np.asarray(solid.vertices)
    low = points[points[:, 2] < solid.bounds[0, 2] + 0.4 * solid.extents[2], :2]
    inward = -np.sign(hip_y)
    low[:, 1] = inward * np.minimum(inward * low[:, 1], abs(hip_y) + _OVERHANG * size)
    half = np.maximum(np.ptp(low, axis=0), _SMALLEST_SOLE * size) / 2
    middle = (low.min(axis=0) + low.max(axis=0)) / 2
    thickness = max(min(0.8 * depth, solid.extents[2], 0.1 * size), _THINNEST * size)
    return {
        "type": mujoco.mjtGeom.mjGEOM_BOX,
        "size": [*half, thickness / 2],
        "pos": [*middle, thickness / 2 - depth],
    }
