"""A rig as URDF. Its root link is the floating base."""

import warnings
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.rig import Rig
from gaitwright.export.robot_parts import Parts, add

_NO_LIMIT = 1e6  # URDF demands a number, and many readers take 0 for a joint that cannot move


def write_urdf(rig: Rig, name: str) -> dict[str, bytes]:
    """The file `name` and its meshes, by relative path."""
    parts, robot = Parts(rig, name), Element("robot", name=rig.name)
    # MuJoCo would otherwise drop the looks, and merge the root into the world.
    keep = dict.fromkeys(("discardvisual", "fusestatic", "strippath"), "false")
    add(add(robot, "mujoco"), "compiler", **keep)
    for body in range(len(parts.figure.parents)):
        _add_link(robot, parts, body)
        if body:
            _add_joint(robot, parts, body)
    return parts.files(robot)


def _add_link(robot: Element, parts: Parts, body: int) -> None:
    model, figure = parts.model, parts.figure
    link = add(robot, "link", name=figure.body_names[body])
    axes = quaternions.to_matrix(model.body_iquat[body + 1])
    moments = (axes * model.body_inertia[body + 1] @ axes.T)[np.triu_indices(3)]
    inertial = add(link, "inertial")
    _add_origin(inertial, figure.mass_centres[body], quaternions.IDENTITY)
    add(inertial, "mass", value=figure.masses[body])
    names = "ixx", "ixy", "ixz", "iyy", "iyz", "izz"
    add(inertial, "inertia", **dict(zip(names, moments, strict=True)))
    for path, rgba in parts.looks(body):
        visual = add(link, "visual")
        add(add(visual, "geometry"), "mesh", filename=path)
        code = "".join(f"{round(255 * share):02x}" for share in rgba)
        add(add(visual, "material", name=f"colour_{code}"), "color", rgba=np.round(rgba, 4))
    for pos, quat, tag, attributes in _shapes(parts, body):
        collision = add(link, "collision")
        _add_origin(collision, pos, quat)
        add(add(collision, "geometry"), tag, **attributes)


def _shapes(parts: Parts, body: int) -> Iterator[tuple[Array, Array, str, dict[str, Any]]]:
    """URDF has no capsule, which is a cylinder and two spheres, and no ellipsoid."""
    kinds = mujoco.mjtGeom
    for geom, kind, pos, quat in parts.shells(body):
        radius, half_length, _ = size = parts.model.geom_size[geom]
        if kind == kinds.mjGEOM_BOX:
            yield pos, quat, "box", {"size": 2 * size}
        elif kind == kinds.mjGEOM_SPHERE:
            yield pos, quat, "sphere", {"radius": radius}
        elif kind in (kinds.mjGEOM_CYLINDER, kinds.mjGEOM_CAPSULE):
            yield pos, quat, "cylinder", {"radius": radius, "length": 2 * half_length}
            end = quaternions.rotate(quat, np.array([0, 0, half_length]))
            for cap in (pos - end, pos + end) if kind == kinds.mjGEOM_CAPSULE else ():
                yield cap, quat, "sphere", {"radius": radius}
        else:
            path = parts.shell_mesh(body, geom)
            yield np.zeros(3), quaternions.IDENTITY, "mesh", {"filename": path}


def _add_joint(robot: Element, parts: Parts, body: int) -> None:
    model, figure, hinge = parts.model, parts.figure, parts.joint(body)
    if hinge is None:
        joint = add(robot, "joint", name=f"{figure.body_names[body]}_fixed", type="fixed")
    else:
        joint = add(robot, "joint", name=figure.joint_names[hinge], type="revolute")
    _add_origin(joint, figure.body_pos[body], figure.body_quat[body])
    add(joint, "parent", link=figure.body_names[figure.parents[body]])
    add(joint, "child", link=figure.body_names[body])
    if hinge is not None:
        lower, upper = figure.joint_range[hinge]
        effort = min(figure.torque_limits[hinge], _NO_LIMIT)
        velocity = min(figure.speed_limits[hinge], _NO_LIMIT)
        damping, friction = model.dof_damping[6 + hinge], model.dof_frictionloss[6 + hinge]
        add(joint, "axis", xyz=figure.joint_axes[hinge])
        add(joint, "limit", lower=lower, upper=upper, effort=effort, velocity=velocity)
        add(joint, "dynamics", damping=damping, friction=friction)


def _add_origin(element: Element, pos: Array, quat: Array) -> None:
    # Unlike `quaternions.to_euler`, SciPy is right at a pitch of a quarter turn too.
    with warnings.catch_warnings(action="ignore"):
        rpy = Rotation.from_quat(np.roll(quat, -1)).as_euler("xyz")
    add(element, "origin", xyz=pos, rpy=rpy)
