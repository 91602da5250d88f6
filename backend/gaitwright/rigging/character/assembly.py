"""Parts, masses and shapes put together as a MuJoCo model, with one body for each hinge."""

from __future__ import annotations

import mujoco
import numpy as np
import trimesh

from gaitwright.core.arrays import Array
from gaitwright.core.parts import SIDES
from gaitwright.core.rig import Rig
from gaitwright.rigging.character import joints, shells
from gaitwright.rigging.character.layout import Layout, kind, leg_length, zero_pose
from gaitwright.rigging.character.looks import Piece
from gaitwright.rigging.fitting import fit_rig

_LINK_SHARE = 0.05  # of a part's mass, for each body between the hinges of its joint
_SHELL = {"group": 3, "solref": [0.005, 1.0], "rgba": [0.75, 0.77, 0.8, 1.0]}
_FOR_SHOW = {"group": 2, "contype": 0, "conaffinity": 0}
_MESH = mujoco.mjtGeom.mjGEOM_MESH


def assemble(
    name: str,
    layout: Layout,
    solids: dict[str, trimesh.Trimesh],
    masses: dict[str, float],
    pieces: list[Piece],
    strength: float,
) -> Rig:
    """Solids are in the rest pose, and pieces in the frames of their bodies."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    solids = {role: solids[role].copy().apply_transform(layout[role].to_body) for role in layout}
    places = zero_pose(layout)
    floor = np.mean([places[f"{s}_foot"][2] + solids[f"{s}_foot"].bounds[0, 2] for s in SIDES])
    bodies: dict[str | None, mujoco.MjsBody] = {None: spec.worldbody}
    for role, segment in layout.items():
        above = bodies[segment.parent]
        offset = places[role] - places[segment.parent or role]
        bodies[role] = _add_part(above, role, offset, solids[role], masses[role])
        shape = _shape(spec, role, layout, solids[role], places[role][2] - floor)
        bodies[role].add_geom(name=role, **_SHELL, **shape)

    size, mass = -float(floor), sum(masses.values())
    centre = sum(masses[role] * (places[role] + solids[role].center_mass)[2] for role in layout)
    lever = size + max(centre / mass, 0.0)
    torques = {}
    for role in layout:
        load = _load(role, layout, solids, masses)
        for hinge in joints.hinges(role):
            torques[hinge.name] = round(strength * joints.torque(hinge, mass, lever, load), 3)
    return fit_rig(
        spec,
        name,
        {role: role for role in layout},
        torque_limits=torques,
        speed_limits=dict.fromkeys(torques, round(joints.top_speed(size), 1)),
        assets=_dress(spec, pieces),
    )


def _add_part(
    above: mujoco.MjsBody, role: str, offset: Array, solid: trimesh.Trimesh, mass: float
) -> mujoco.MjsBody:
    hinges, link = joints.hinges(role), _LINK_SHARE * mass
    inertia = solid.moment_inertia / solid.mass  # for each kilogram
    for hinge in hinges:
        above = above.add_body(name=hinge.body, pos=offset.round(6), explicitinertial=True)
        above.add_joint(name=hinge.name, axis=hinge.axis, range=hinge.range)
        offset = np.zeros(3)
        if hinge.body != role:
            above.mass, above.ipos, above.inertia = (
                link,
                offset,
                [link * inertia.diagonal().min()] * 3,
            )
            mass -= link
    if not hinges:
        above = above.add_body(name=role, explicitinertial=True)
        above.add_freejoint(name="root")
    # A forearm has no body beyond it, so retargeting aims it by its centre of mass.
    on_bone = [0, 0, 1] if kind(role) == "forearm" else 1
    above.mass, above.ipos = mass, solid.center_mass * on_bone
    above.fullinertia = mass * inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    return above


def _shape(
    spec: mujoco.MjSpec, role: str, layout: Layout, solid: trimesh.Trimesh, height: float
) -> shells.Geom:
    """`height` is that of the part's joint over the floor."""
    size, thigh = leg_length(layout), layout.get(role.removesuffix(kind(role)) + "thigh")
    hip_y = float(thigh.start[1] - layout["pelvis"].start[1]) if thigh else 0.0
    match kind(role):
        case "foot":
            return shells.sole(solid, height, hip_y, size)
        case "thigh" | "shin":
            return shells.leg(solid, layout[role].length, hip_y)
        case "upper_arm":
            return shells.limb(solid, layout[role].length)
        case "forearm":
            return shells.forearm(solid, height, size)
    spec.add_mesh(name=role, uservert=shells.hull_corners(solid).round(4).ravel())
    return {"type": _MESH, "meshname": role}


def _load(
    role: str, layout: Layout, solids: dict[str, trimesh.Trimesh], masses: dict[str, float]
) -> float:
    """The part's and its children's masses times their levers about its joint."""
    levers = {role: 0.0} | {
        child: float(np.linalg.norm(segment.start - layout[role].start))
        for child, segment in layout.items()
        if segment.parent == role and kind(role) != "chest"
    }
    return sum(
        masses[part] * (lever + float(np.linalg.norm(solids[part].center_mass)))
        for part, lever in levers.items()
    )


def _dress(spec: mujoco.MjSpec, pieces: list[Piece]) -> dict[str, bytes]:
    """Adds the pieces for show, and gives their files."""
    files = {}
    for number, (role, rgba, mesh) in enumerate(pieces):
        name = f"{role}_{number}"
        files[f"looks/{name}.stl"] = trimesh.exchange.stl.export_stl(mesh)
        thin = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        spec.add_mesh(name=name, file=f"looks/{name}.stl", inertia=thin)
        spec.body(role).add_geom(type=_MESH, meshname=name, rgba=rgba.round(3), **_FOR_SHOW)
    return files
