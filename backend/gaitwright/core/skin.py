"""A skinned character as plain arrays, and how its bones belong to the rig made from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gaitwright.core.arrays import Array

MAX_VERTICES = 2_000_000
MAX_BONES = 5_000
INFLUENCES = 4  # bones kept for each vertex


@dataclass(frozen=True, eq=False)
class Skin:
    """All meshes of a character in its rest pose, in the space of its skeleton. It may be empty."""

    vertices: Array  # (V, 3)
    faces: Array  # (F, 3) int, counter-clockwise from outside
    colours: Array  # (F, 3) uint8 sRGB
    bones: Array  # (V, INFLUENCES) int
    weights: Array  # (V, INFLUENCES); all 0 for a vertex that no bone moves

    @staticmethod
    def none() -> Skin:
        triples, pulls = np.zeros((0, 3), int), np.zeros((0, INFLUENCES), int)
        return Skin(triples * 1.0, triples, triples.astype(np.uint8), pulls, pulls * 1.0)


@dataclass(frozen=True, eq=False)
class Binding:
    """N bones of a character and the B bodies of its rig.

    Matrices start from the skeleton's space, and include the change of size.
    """

    bodies: Array  # (N,) int, the body that each bone moves with; -1 if it stays on the floor
    simulated: Array  # (N,) bool, the bones that start at a joint of the rig
    to_rig: Array  # (4, 4) to metres, with the character over the origin and facing +X
    to_bodies: Array  # (B, 4, 4) from the rest pose into each body's frame


def shares(bodies: Array, weights: Array, count: int) -> Array:
    """(V, `count`) how much each body moves each vertex, from the (V, K) body of each weight."""
    made = np.zeros((len(bodies), count), np.float32)
    for slot in range(bodies.shape[1]):
        # A vertex with no weight at all goes with the bodies that it was given.
        made[np.arange(len(bodies)), bodies[:, slot]] += weights[:, slot] + 1e-9
    return made / made.sum(axis=1, keepdims=True)


def deformed(vertices: Array, shares: Array, moves: Array) -> Array:
    """Linear blend skinning, by the bodies' (B, 4, 4) moves."""
    posed = np.zeros(vertices.shape)
    for share, move in zip(shares.T, moves, strict=True):
        own = share > 1e-6
        posed[own] += share[own, None] * (vertices[own] @ move[:3, :3].T + move[:3, 3])
    return posed
