"""A rig as MJCF with every value spelled out, since other tools read no defaults or includes."""

from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.rig import Rig
from gaitwright.export.robot_parts import Parts, add

_SHOWN, _HIDDEN = 2, 3  # MuJoCo's groups
_CONTACT = "contype", "conaffinity", "condim", "friction", "solref", "solimp"


def write_mjcf(rig: Rig, name: str) -> dict[str, bytes]:
    """The file `name` and its meshes, by relative path."""
    parts, document = Parts(rig, name), Element("mujoco", model=rig.name)
    model, figure = parts.model, parts.figure
    add(document, "compiler", angle="radian")
    add(document, "option", timestep=model.opt.timestep, integrator="implicitfast")
    assets, bodies = add(document, "asset"), {-1: add(document, "worldbody")}
    for body, parent in enumerate(figure.parents):
        bodies[body] = _add_body(bodies[parent], parts, body)
    for path in parts.meshes:
        add(assets, "mesh", name=PurePosixPath(path).stem, file=path, inertia="shell")

    contact = add(document, "contact")
    for pair in model.exclude_signature:
        first, second = (figure.body_names[body - 1] for body in divmod(pair, 1 << 16))
        add(contact, "exclude", body1=first, body2=second)
    motors = add(document, "actuator")
    for hinge, joint in enumerate(figure.joint_names):
        _, kp, kv = np.abs(model.actuator_biasprm[hinge, :3])
        limit = {"forcerange": model.actuator_forcerange[hinge]}
        add(motors, "position", name=joint, joint=joint, kp=kp, kv=kv, **limit)
    stance = [0, 0, figure.stance_height, *quaternions.IDENTITY, *figure.stance]
    add(add(document, "keyframe"), "key", name="stance", qpos=stance, ctrl=figure.stance)
    return parts.files(document)


def _add_body(parent: Element, parts: Parts, body: int) -> Element:
    model, figure = parts.model, parts.figure
    name, pos, quat = figure.body_names[body], figure.body_pos[body], figure.body_quat[body]
    element = add(parent, "body", name=name, pos=pos, quat=quat)
    add(
        element,
        "inertial",
        pos=figure.mass_centres[body],
        quat=model.body_iquat[body + 1],
        mass=figure.masses[body],
        diaginertia=model.body_inertia[body + 1],
    )
    if not body:
        add(element, "freejoint", name=model.joint(0).name or "floating_base")
    elif (hinge := parts.joint(body)) is not None:
        torque = np.nan_to_num(figure.torque_limits[hinge], posinf=0)  # 0 is no limit
        add(
            element,
            "joint",
            name=figure.joint_names[hinge],
            type="hinge",
            axis=figure.joint_axes[hinge],
            range=figure.joint_range[hinge],
            actuatorfrcrange=[-torque, torque],
            armature=model.dof_armature[6 + hinge],
            damping=model.dof_damping[6 + hinge],
            frictionloss=model.dof_frictionloss[6 + hinge],
        )
    for geom, kind, pos, quat in parts.shells(body):
        contact = {key: getattr(model, f"geom_{key}")[geom] for key in _CONTACT}
        if kind == mujoco.mjtGeom.mjGEOM_MESH:
            shape: dict[str, Any] = {"mesh": PurePosixPath(parts.shell_mesh(body, geom)).stem}
        else:
            size = model.geom_size[geom]
            shape = {"size": size[size > 0], "pos": pos, "quat": quat}
        if model.geom(geom).name:
            shape["name"] = model.geom(geom).name
        kind_name = kind.name.removeprefix("mjGEOM_").lower()
        add(element, "geom", type=kind_name, **shape, group=_HIDDEN, **contact)
    for path, rgba in parts.looks(body):
        shape = {"type": "mesh", "mesh": PurePosixPath(path).stem, "rgba": np.round(rgba, 4)}
        add(element, "geom", **shape, group=_SHOWN, contype=0, conaffinity=0)
    return element
