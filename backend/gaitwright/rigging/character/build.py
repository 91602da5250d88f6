"""A skeleton and its skin as a rig, and the binding that takes the rig's motion back to them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import trimesh

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Skeleton
from gaitwright.core.errors import RigError
from gaitwright.core.matching import ROLES, match
from gaitwright.core.parts import SIDES
from gaitwright.core.requests.bodies import Physique
from gaitwright.core.rig import Rig
from gaitwright.core.skin import MAX_BONES, MAX_VERTICES, Binding, Skin, shares
from gaitwright.rigging.character import flesh, looks
from gaitwright.rigging.character.assembly import assemble
from gaitwright.rigging.character.layout import (
    Layout,
    bone_segments,
    lay_out,
    nearest_segments,
    upright,
)
from gaitwright.rigging.model import rig_figure

HEIGHTS = (0.5, 3.0)  # m; a character outside these was not modelled in metres
USUAL_HEIGHT = 1.7
DENSITIES = (0.02, 20.0)  # times that of flesh
STRENGTHS = (0.1, 10.0)


@dataclass(frozen=True, eq=False)
class Made:
    rig: Rig
    binding: Binding
    vertex_bodies: Array  # as `Skin.bones`, but bodies of the rig
    roles: dict[str, str]  # every role's bone, or ""
    height: float
    notes: list[str]  # what was assumed


def make_physical(
    name: str,
    skeleton: Skeleton,
    skin: Skin,
    physique: Physique,
    bones: dict[str, str] | None = None,
) -> Made:
    """`bones` corrects the match of bones to body parts."""
    _check(name, skeleton, skin, physique)
    matched = match(skeleton, bones).bones
    roles = {role: skeleton.names.index(bone) for role, bone in matched.items()}
    to_rig, height, notes = _placement(skeleton, skin, roles, physique.height)
    skeleton = replace(skeleton, rest_pos=trimesh.transform_points(skeleton.rest_pos, to_rig))
    skin = replace(skin, vertices=trimesh.transform_points(skin.vertices, to_rig))

    layout = lay_out(skeleton, roles)
    of_bones = bone_segments(skeleton, layout)
    of_weights = _weight_segments(skin, of_bones, layout)
    pulls = shares(of_weights, skin.weights, len(layout))
    solids = flesh.solids(layout, skin, pulls)
    if bare := [role for role in layout if role not in solids]:
        parts = _listed(bare) if solids else "armature"
        notes.append(f"No mesh is skinned to the {parts}, so a person's build stands in.")
    solids = {role: solids.get(role) or flesh.mannequin(role, layout) for role in layout}
    for foot in (f"{side}_foot" for side in SIDES):
        layout[foot] = flesh.squared(layout[foot], solids[foot])

    masses, hollow = flesh.masses({role: solid.volume for role, solid in solids.items()})
    if hollow := [role for role in hollow if role not in bare]:
        notes.append(f"Taken to be hollow, being far larger than a person's: {_listed(hollow)}.")
    masses = _to_total(masses, physique.mass)
    pieces = list(looks.pieces(layout, skin, pulls))
    rig = assemble(name, layout, solids, masses, pieces, physique.strength)

    figure = rig_figure(rig)
    bodies = np.array([figure.parts[role] for role in layout])
    to_bodies = np.tile(np.eye(4), (len(figure.parents), 1, 1))
    for body, segment in zip(bodies, layout.values(), strict=True):
        to_bodies[body] = segment.to_body @ to_rig
    simulated = np.isin(np.arange(len(of_bones)), [segment.bone for segment in layout.values()])
    binding = Binding(np.where(of_bones < 0, -1, bodies[of_bones]), simulated, to_rig, to_bodies)
    matched = dict.fromkeys(ROLES, "") | matched
    return Made(rig, binding, bodies[of_weights].astype(np.uint8), matched, height, notes)


def _check(name: str, skeleton: Skeleton, skin: Skin, physique: Physique) -> None:
    if len(skeleton.names) > MAX_BONES or len(skin.vertices) > MAX_VERTICES:
        raise RigError(
            f"{name} has more than {MAX_BONES:,} bones or {MAX_VERTICES:,} vertices. "
            "Use a lighter version of it."
        )
    if not np.isfinite(skin.vertices).all():
        raise RigError(f"A vertex of {name} is not a number. Look for a broken modifier.")
    if not STRENGTHS[0] <= physique.strength <= STRENGTHS[1]:
        raise RigError(f"Give a strength from {STRENGTHS[0]:g} to {STRENGTHS[1]:g}.")
    if physique.height and not HEIGHTS[0] <= physique.height <= HEIGHTS[1]:
        raise RigError(
            f"Give a height from {HEIGHTS[0]:g} to {HEIGHTS[1]:g} m, or 0 for the character's own."
        )


def _placement(
    skeleton: Skeleton, skin: Skin, roles: dict[str, int], height: float
) -> tuple[Array, float, list[str]]:
    """The matrix that stands the character over the origin at its physical height; that; notes."""
    turn, notes = upright(skeleton.rest_pos, roles), []
    joints = {role: turn @ skeleton.rest_pos[bone] for role, bone in roles.items()}
    heights = [joint[2] for joint in joints.values()]
    if len(skin.vertices):
        heights += [function(skin.vertices @ turn[2]) for function in (np.min, np.max)]
    else:
        # Soles and crown lie beyond the last joints.
        heights += list(min(heights) + np.ptp(heights) * np.array([-0.01, 1.11]))
    own = float(np.ptp(heights))
    if not height and not HEIGHTS[0] <= own <= HEIGHTS[1]:
        height = USUAL_HEIGHT
        notes.append(f"It is {own:.3g} m tall, so it is simulated at {height:g} m.")
    scale = (height or own) / own
    matrix = np.eye(4)
    matrix[:3, :3] = scale * turn
    matrix[:2, 3] = -scale * (joints["left_thigh"] + joints["right_thigh"])[:2] / 2
    matrix[2, 3] = -scale * min(heights)
    return matrix, height or own, notes


def _weight_segments(skin: Skin, of_bones: Array, layout: Layout) -> Array:
    """The segment of each of the skin's weights. What no part moves goes with the nearest."""
    segments = of_bones[skin.bones]
    loose = (segments < 0) | (skin.weights <= 0)
    return np.where(loose, nearest_segments(layout, skin.vertices)[:, None], segments)


def _to_total(masses: dict[str, float], total: float) -> dict[str, float]:
    own = sum(masses.values())
    least, most = (own * density for density in DENSITIES)
    if total and not least <= total <= most:
        raise RigError(
            f"A body of this size weighs about {own:.3g} kg. "
            f"Give a mass from {least:.3g} to {most:.0f} kg, or 0 to weigh the mesh."
        )
    return {role: mass * (total or own) / own for role, mass in masses.items()}


def _listed(roles: list[str]) -> str:
    return ", ".join(role.replace("_", " ") for role in roles)
