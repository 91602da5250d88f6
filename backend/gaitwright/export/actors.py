"""What a picture shows: rigid meshes and their poses, of a rig or of a source's stick figure."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Mesh
from gaitwright.core.motion import Motion
from gaitwright.core.parts import SIDES
from gaitwright.core.rig import Rig
from gaitwright.motion.performance import Performance
from gaitwright.rigging.meshes import capsule, rig_meshes, with_normals
from gaitwright.rigging.model import rig_figure

# Meshes with more faces are thinned to cells of this share of a leg, about a pixel or two.
_MANY_FACES = 1500
_CELL = 0.014
_STICK_COLOURS = {"left": (0.2, 0.5, 0.9, 1.0), "right": (0.92, 0.32, 0.28, 1.0)}
_TRUNK_COLOUR = (0.62, 0.64, 0.7, 1.0)
_LIMBS = (("thigh", "shin", "foot", "toe"), ("upper_arm", "forearm", "hand"))


@dataclass(frozen=True, eq=False)
class Costume:
    """Many meshes as one."""

    bodies: Array  # (V,) int, what each vertex moves with
    vertices: Array  # (V, 3) in that body's frame
    normals: Array  # (V, 3)
    faces: Array  # (F, 3)
    colours: Array  # (F, 3) sRGB

    @staticmethod
    def of(meshes: list[Mesh]) -> Costume:
        vertices, normals, faces = zip(*map(with_normals, meshes), strict=True)
        counts = [len(each) for each in vertices]
        starts = np.cumsum([0, *counts[:-1]])
        return Costume(
            np.repeat([mesh.body for mesh in meshes], counts),
            np.concatenate(vertices),
            np.concatenate(normals),
            np.concatenate([each + start for each, start in zip(faces, starts, strict=True)]),
            np.repeat([mesh.rgba[:3] for mesh in meshes], [len(each) for each in faces], axis=0),
        )

    def posed(self, pos: Array, quat: Array) -> tuple[Array, Array]:
        """World vertices and normals for (B, 3) body positions and (B, 4) quaternions."""
        turns = quaternions.to_matrix(quat)[self.bodies]
        vertices = pos[self.bodies] + np.einsum("vij,vj->vi", turns, self.vertices)
        return vertices, np.einsum("vij,vj->vi", turns, self.normals)


@dataclass(frozen=True, eq=False)
class Actor:
    costume: Costume
    pos: Array  # (T, B, 3); the camera follows body 0
    quat: Array  # (T, B, 4)
    heading: Array  # (T,) unwrapped

    def height(self, frames: Array) -> float:
        """The highest point that it reaches in these frames."""
        return max(self.costume.posed(self.pos[i], self.quat[i])[0][:, 2].max() for i in frames)


def rig_actor(rig: Rig, motion: Motion) -> Actor:
    return Actor(_rig_costume(rig), *rig_figure(rig).play(motion), motion.heading)


def stick_actor(performance: Performance, leg: float) -> Actor:
    """The performer with a blue left and a red right side; `leg` metres from hip to ankle."""
    joints = {role: leg * pos for role, pos in performance.pos.items()}
    meshes: list[Mesh] = []
    poses = [(joints["pelvis"], performance.quat["pelvis"])]

    def add_bone(start: Array, end: Array, colour: tuple[float, ...], radius: float) -> None:
        span = end - start
        length = np.linalg.norm(span, axis=1)
        # The shortest turn from Z to the bone. A capsule is the same either way up.
        span = span * np.where(span[:, 2:] < 0, -1, 1)
        quat = np.stack([length + span[:, 2] + 1e-9, -span[:, 1], span[:, 0], 0 * length], axis=1)
        shape = capsule(radius * leg, float(np.median(length)) / 2, sides=12)
        meshes.append(Mesh(len(poses), *shape, np.array(colour)))
        poses.append(((start + end) / 2, quaternions.normalise(quat)))

    spine = [joints[role] for role in ("pelvis", "chest", "neck", "head") if role in joints]
    for start, end in itertools.pairwise(spine):
        add_bone(start, end, _TRUNK_COLOUR, 0.05)
    for side in SIDES:
        for limb in _LIMBS:
            points = [joints[f"{side}_{part}"] for part in limb if f"{side}_{part}" in joints]
            for start, end in itertools.pairwise(points):
                add_bone(start, end, _STICK_COLOURS[side], 0.04)
    for part in ("thigh", "upper_arm"):
        if all(f"{side}_{part}" in joints for side in SIDES):
            add_bone(joints[f"left_{part}"], joints[f"right_{part}"], _TRUNK_COLOUR, 0.045)
    if "head" in joints:
        for radius, centre in ((0.12, [0.02, 0.0, 0.08]), (0.035, [0.145, 0.0, 0.07])):
            vertices, faces = capsule(radius, 0.0)
            meshes.append(
                Mesh(len(poses), leg * (vertices + centre), faces, np.array(_TRUNK_COLOUR))
            )
        poses.append((joints["head"], performance.quat["head"]))

    pos, quat = (np.stack(each, axis=1) for each in zip(*poses, strict=True))
    return Actor(Costume.of(meshes), pos, quat, np.unwrap(quaternions.to_euler(quat[:, 0])[:, 2]))


@functools.lru_cache(maxsize=2)
def _rig_costume(rig: Rig) -> Costume:
    cell = _CELL * rig_figure(rig).leg_length
    return Costume.of([_thinned(mesh, cell) for mesh in rig_meshes(rig)])


def _thinned(mesh: Mesh, cell: float) -> Mesh:
    """The vertices in each cell of a grid merged into one."""
    if len(mesh.faces) <= _MANY_FACES:
        return mesh
    cells = np.floor((mesh.vertices - mesh.vertices.min(axis=0)) / cell).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    _, merged, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.stack([np.bincount(merged, axis) for axis in mesh.vertices.T], axis=1)
    return replace(mesh, vertices=sums / counts[:, None], faces=merged[mesh.faces])
