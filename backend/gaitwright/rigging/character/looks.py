"""The skin cut into rigid, coloured pieces, for the reports and viewers that draw a rig folder."""

from __future__ import annotations

from collections.abc import Iterator

import fast_simplification
import numpy as np
import trimesh
from PIL import Image
from scipy.spatial import KDTree

from gaitwright.core.arrays import Array
from gaitwright.core.skin import Skin, deformed
from gaitwright.rigging.character.layout import Layout, zero_pose

MOST_FACES = 8_000
MOST_COLOURS = 8
_OVERLAP = 0.6  # of the greatest share: neighbours both carry the faces at a joint, against gaps

Piece = tuple[str, Array, trimesh.Trimesh]  # role, RGBA, and mesh in the frame of its body


def pieces(layout: Layout, skin: Skin, shares: Array) -> Iterator[Piece]:
    if not len(skin.faces):
        return
    places = zero_pose(layout)
    moves = np.array([segment.to_body for segment in layout.values()])
    moves[:, :3, 3] += list(places.values())
    vertices = deformed(skin.vertices, shares, moves)
    whole = trimesh.Trimesh(vertices, skin.faces)
    if len(whole.faces) > MOST_FACES:
        fewer = fast_simplification.simplify(whole.vertices, whole.faces, target_count=MOST_FACES)
        whole = trimesh.Trimesh(*fewer)
    origins = KDTree(vertices[skin.faces].mean(axis=1)).query(whole.triangles_center)[1]
    pulls = shares[skin.faces[origins]].sum(axis=1)
    members = pulls > _OVERLAP * pulls.max(axis=1, keepdims=True)
    painted = Image.fromarray(skin.colours[origins][None]).quantize(MOST_COLOURS, kmeans=1)
    palette = np.reshape(painted.getpalette() or [], (-1, 3)) / 255
    for role, member in zip(layout, members.T, strict=True):
        faces, shades = whole.faces[member], np.asarray(painted)[0, member]
        # MuJoCo takes no mesh of fewer than four vertices.
        counts = np.bincount(shades, minlength=1)
        shades = np.where(counts[shades] < 4, counts.argmax(), shades)
        for shade in np.unique(shades):
            piece = trimesh.Trimesh(whole.vertices - places[role], faces[shades == shade])
            if len(piece.vertices) > 3 and piece.area > 1e-8:
                yield role, np.append(palette[shade], 1.0), piece
