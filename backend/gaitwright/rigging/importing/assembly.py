"""Build the bare MuJoCo body of a tidied robot, with its shells and lightened meshes."""

from collections.abc import Iterator

import fast_simplification
import mujoco
import numpy as np
import trimesh

from gaitwright.core import quaternions
from gaitwright.rigging.importing.layout import Layout
from gaitwright.rigging.importing.links import GREY, Link, Repairs, Shape
from gaitwright.rigging.importing.mesh_files import joined
from gaitwright.rigging.importing.shells import Box, Capsule, fit_shells

# A rig's files travel with every request, and are kept in the .blend file.
MAX_TRIANGLES = 80_000
_FEWEST_TRIANGLES = 200  # that a piece is brought down to
_SHOWN, _HIDDEN = 2, 3  # MuJoCo's groups


def assemble(
    root: Link, layout: Layout, repairs: Repairs
) -> tuple[mujoco.MjSpec, dict[str, bytes]]:
    """The spec, and the mesh files that it names."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    shells = fit_shells(root, layout.parts, repairs)
    repairs.add("Made simple collision shapes: a box for each foot, and capsules elsewhere.")
    bodies = {root: spec.worldbody.add_body()}
    bodies[root].add_freejoint()
    for link in root.walk():
        _describe(bodies[link], link)
        for shell in shells.get(link, []):
            _add_shell(bodies[link], shell)
        bodies |= {child: bodies[link].add_body() for child in link.children}

    assets = {}
    for number, (link, shape) in enumerate(_looks(root, repairs)):
        name = f"piece_{number}"
        mesh = trimesh.Trimesh(shape.vertices, shape.faces, process=False)
        text = trimesh.exchange.obj.export_obj(mesh, include_normals=False, digits=5, header=None)
        assets[f"meshes/{name}.obj"] = text.encode()
        spec.add_mesh(
            name=name,
            file=f"meshes/{name}.obj",
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        bodies[link].add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=name,
            rgba=shape.rgba or GREY,
            contype=0,
            conaffinity=0,
            group=_SHOWN,
        )
    return spec, assets


def _describe(body: mujoco.MjsBody, link: Link) -> None:
    body.name, body.pos, body.quat = link.name, link.pose.pos, link.pose.quat
    moments, axes = np.linalg.eigh(link.inertia)
    # A flat body is on the edge of the possible, and rounding must not push it over.
    moments[2] = min(moments[2], (moments[0] + moments[1]) * (1 - 1e-4))
    body.explicitinertial = True
    body.mass, body.ipos, body.inertia = link.mass, link.centre, moments
    body.iquat = quaternions.from_matrix(axes * np.linalg.det(axes))
    if hinge := link.hinge:
        joint = body.add_joint(name=hinge.name, axis=hinge.axis, pos=hinge.anchor)
        joint.range, joint.armature, joint.damping[0] = hinge.range, hinge.armature, hinge.damping


def _add_shell(body: mujoco.MjsBody, shell: Capsule | Box) -> None:
    kinds = mujoco.mjtGeom
    geom = body.add_geom(group=_HIDDEN, solref=[0.005, 1.0], rgba=GREY)
    if isinstance(shell, Box):
        geom.type, geom.size = kinds.mjGEOM_BOX, shell.half_size
        geom.pos, geom.quat = shell.pose.pos, shell.pose.quat
    elif np.linalg.norm(shell.end - shell.start) < 0.2 * shell.radius:
        geom.type, geom.size[0] = kinds.mjGEOM_SPHERE, shell.radius
        geom.pos = (shell.start + shell.end) / 2
    else:
        geom.type, geom.size[0] = kinds.mjGEOM_CAPSULE, shell.radius
        geom.fromto = [*shell.start, *shell.end]


def _looks(root: Link, repairs: Repairs) -> Iterator[tuple[Link, Shape]]:
    """One shape for each colour of each link."""
    pieces = [(link, shape) for link in root.walk() for shape in link.shapes]
    counts = np.array([len(shape.faces) for _, shape in pieces])
    allowed = counts
    if counts.sum() > MAX_TRIANGLES:
        repairs.add("Simplified its meshes, which had {} triangles.", f"{counts.sum():,}")
        # Large pieces show most, and dense ones have most to lose.
        sizes = np.array([np.linalg.norm(np.ptp(shape.vertices, axis=0)) for _, shape in pieces])
        claims = sizes * np.sqrt(counts)
        allowed = np.maximum(MAX_TRIANGLES * claims / claims.sum(), _FEWEST_TRIANGLES).astype(int)
    groups: dict[tuple[Link, tuple[float, ...] | None], list[Shape]] = {}
    for (link, shape), most in zip(pieces, allowed, strict=True):
        if len(shape.faces) > most:
            vertices, faces = fast_simplification.simplify(
                shape.vertices, np.ascontiguousarray(shape.faces), target_count=int(most)
            )
            shape = Shape(vertices, faces, shape.rgba)
        groups.setdefault((link, shape.rgba), []).append(shape)
    for (link, _), shapes in groups.items():
        whole = joined(shapes)
        # MuJoCo refuses a mesh with next to no vertices or area.
        area = trimesh.triangles.area(whole.vertices[whole.faces]).sum()
        if len(whole.vertices) > 3 and area > 1e-7:
            yield link, whole
