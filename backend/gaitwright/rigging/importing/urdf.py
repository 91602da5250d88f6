"""Read URDF into links."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.robot_files import MAX_DEPTH
from gaitwright.rigging.importing.links import Hinge, Link, Pose, Repairs, Shape, check_size
from gaitwright.rigging.importing.mesh_files import MeshFiles
from gaitwright.rigging.meshes import primitive

Colours = dict[str, tuple[float, ...]]


def read_urdf(robot: Element, meshes: MeshFiles, repairs: Repairs) -> Link:
    if any("xacro" in each.tag or "${" in "".join(each.attrib.values()) for each in robot.iter()):
        raise RigError("It is a xacro template. Run xacro on it, and import the URDF that gives.")
    check_size(robot)
    colours = {
        name: colour
        for material in robot.iter("material")
        if (name := material.get("name")) and (colour := _colour(material, name))
    }
    links: dict[str, Link] = {}
    for element in robot.findall("link"):
        link = _link(element, meshes, colours)
        if links.setdefault(link.name, link) is not link:
            raise RigError(f"Two links are called {link.name}. Rename one.")

    parents: dict[Link, Link] = {}
    for joint in robot.findall("joint"):
        parent, child = (_end(joint, end, links) for end in ("parent", "child"))
        if child in parents:
            repairs.add("Opened the closed loop at {}.", joint.get("name", child.name))
            continue
        _attach(joint, child, repairs)
        parents[child] = parent
        if joint.get("type") != "floating":
            parent.children.append(child)

    for link in links.values():
        line = [link]
        while line[-1] in parents:
            line.append(parents[line[-1]])
            if line[-1] is link:
                raise RigError(f"The link {link.name} is its own ancestor. Remove one joint.")
            if len(line) > MAX_DEPTH:
                raise RigError(f"It has more than {MAX_DEPTH} links in a row. Remove some.")
    carried = {child for link in links.values() for child in link.children}
    tops = [link for link in links.values() if link not in carried]
    if not tops:
        raise RigError("It has no links. Choose a robot's description.")
    return Link("world", children=tops)


def _end(joint: Element, end: str, links: dict[str, Link]) -> Link:
    element = joint.find(end)
    name = "" if element is None else element.get("link", "")
    if name == "world":
        links.setdefault(name, Link(name))
    if name not in links:
        raise RigError(
            f"The {end} {name!r} of the joint {joint.get('name')} is not a link. Correct the name."
        )
    return links[name]


def _attach(joint: Element, child: Link, repairs: Repairs) -> None:
    name, kind = joint.get("name", ""), joint.get("type", "")
    owner = f"the joint {name or child.name}"
    child.pose = _origin(joint, owner)
    if kind in ("fixed", "floating"):
        return
    if kind in ("prismatic", "planar"):
        repairs.add("Locked {}: a rig's joints turn, and do not slide.", name or child.name)
        return
    if kind not in ("revolute", "continuous"):
        raise RigError(f"The type {kind!r} of {owner} is not one of URDF's. Correct it.")
    axis = _numbers(joint.find("axis"), "xyz", [1, 0, 0], owner)
    if not np.linalg.norm(axis) > 1e-9:
        raise RigError(f"The axis of {owner} is zero. Give it a direction.")

    def number(tag: str, attribute: str) -> float:
        return float(_numbers(joint.find(tag), attribute, [0], owner, finite=False)[0])

    def limit(attribute: str) -> float | None:
        return value if 0 < (value := number("limit", attribute)) < np.inf else None

    child.hinge = Hinge(
        name,
        quaternions.normalise(axis),
        range=(number("limit", "lower"), number("limit", "upper")) if kind == "revolute" else None,
        torque=limit("effort"),
        speed=limit("velocity"),
        damping=max(0.0, number("dynamics", "damping")),
        follows=None if joint.find("mimic") is None else number("mimic", "offset"),
    )


def _link(element: Element, meshes: MeshFiles, colours: Colours) -> Link:
    link = Link(element.get("name", ""))
    owner = f"the link {link.name}"
    if (inertial := element.find("inertial")) is not None:
        frame, moments = _origin(inertial, owner), inertial.find("inertia")
        names = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
        inertia = np.array([_numbers(moments, name, [0], owner, finite=False) for name in names])
        link.mass = float(_numbers(inertial.find("mass"), "value", [0], owner, finite=False)[0])
        link.centre = frame.pos
        link.inertia = (
            frame.matrix @ np.nan_to_num(inertia, posinf=0).reshape(3, 3) @ frame.matrix.T
        )
    for tag, shapes in (("visual", link.looks), ("collision", link.solids)):
        for piece in element.findall(tag):
            colour = None
            if (material := piece.find("material")) is not None:
                colour = _colour(material, link.name) or colours.get(material.get("name", ""))
            shapes += [
                replace(shape.moved(_origin(piece, owner)), rgba=shape.rgba or colour)
                for geometry in piece.findall("geometry/*")
                for shape in _shapes(geometry, link, meshes)
            ]
    return link


def _shapes(geometry: Element, link: Link, meshes: MeshFiles) -> Iterator[Shape]:
    owner, kinds = f"the link {link.name}", mujoco.mjtGeom
    rounded = {
        "sphere": kinds.mjGEOM_SPHERE,
        "cylinder": kinds.mjGEOM_CYLINDER,
        "capsule": kinds.mjGEOM_CAPSULE,
    }
    if geometry.tag == "mesh":
        reference = geometry.get("filename", "")
        if not (shapes := meshes.shapes(reference)):
            link.lost_meshes.append(reference)
        scale = _numbers(geometry, "scale", [1, 1, 1], owner)
        yield from (shape.scaled(scale) for shape in shapes if scale.all())
    elif geometry.tag == "box":
        if (size := np.abs(_numbers(geometry, "size", [0, 0, 0], owner))).all():
            yield Shape(*primitive(kinds.mjGEOM_BOX, size / 2))
    elif geometry.tag in rounded:
        radius, length = (_numbers(geometry, name, [0], owner)[0] for name in ("radius", "length"))
        if radius > 0:
            yield Shape(*primitive(rounded[geometry.tag], np.array([radius, abs(length) / 2, 0])))


def _colour(material: Element, owner: str) -> tuple[float, ...] | None:
    if (colour := material.find("color")) is None:
        return None
    rgba = _numbers(colour, "rgba", [0.7, 0.7, 0.7, 1], f"the material of {owner}")
    return (*np.clip(rgba[:3] / (255 if rgba.max() > 2 else 1), 0, 1).tolist(), 1.0)


def _origin(element: Element, owner: str) -> Pose:
    xyz, rpy = (_numbers(element.find("origin"), name, [0, 0, 0], owner) for name in ("xyz", "rpy"))
    return Pose(xyz, quaternions.from_euler(rpy))


def _numbers(
    element: Element | None, attribute: str, default: list[float], owner: str, finite: bool = True
) -> Array:
    """One number stands for all."""
    text = "" if element is None else element.get(attribute, "")
    try:
        values = np.array([float(word) for word in text.split()] or default, dtype=float)
        if finite and not (np.abs(values) < 1e9).all():
            raise ValueError
        return np.array(np.broadcast_to(values, len(default)))
    except ValueError:
        wanted = "a number" if len(default) == 1 else f"{len(default)} numbers"
        raise RigError(f"In {owner}, {attribute}={text!r} is not {wanted}. Correct it.") from None
