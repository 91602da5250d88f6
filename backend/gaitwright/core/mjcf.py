"""The shells and inertias of a rig's model.xml, read without MuJoCo, which Blender lacks."""

from __future__ import annotations

import itertools
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.figure import Figure
from gaitwright.core.mesh_points import mesh_points, numbers, outermost
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import parse_xml
from gaitwright.core.shells import Shells
from gaitwright.core.slices import Sliced

_ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")
_GENERATED = ("replicate", "attach", "composite", "flexcomp")
Attributes = dict[str, str]


@dataclass(frozen=True, eq=False)
class _Geom:
    body: int
    attributes: Attributes
    frame: Array  # (4, 4) in which it is placed, within the body

    def bits(self, name: str) -> int:
        return int(self.attributes.get(name, "1"))


def read_solids(rig: Rig, figure: Figure) -> Sliced[tuple[Shells, Array]]:
    """The shells, and each body's (B, 3, 3) inertia about its centre of mass, along its axes."""
    try:
        model = _Model(rig.files)
        shells = yield from _shells(model, figure)
        return shells, np.array([model.inertia(body) for body in model.root.iter("body")])
    except (KeyError, ValueError, IndexError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise RigError(
            f"The shells of {rig.name} cannot be read in Blender: {cause}. "
            "Import its model.xml as a robot, which writes it out plainly."
        ) from error


def _shells(model: _Model, figure: Figure) -> Sliced[Shells]:
    yield
    names: list[str] = []
    geoms = [
        geom
        for world in model.root.findall("worldbody")
        for geom in model.geoms(world, -1, "main", np.eye(4), names)
    ]
    if tuple(names) != tuple(figure.body_names):
        raise ValueError("MuJoCo merges or adds bodies when it loads the model")
    listed = [(each.get("geom1"), each.get("geom2")) for each in model.root.findall("contact/pair")]
    geoms = [
        geom
        for geom in geoms
        if geom.bits("contype") | geom.bits("conaffinity")
        or any(geom.attributes.get("name", "") in pair for pair in listed)
    ]
    shapes, meshes = [], {}
    for shell, geom in enumerate(geoms):
        yield
        frame, box, ellipsoid, radius = model.shape(geom)
        bound = np.linalg.norm(box) + ellipsoid.max() + radius
        if geom.attributes.get("type") == "mesh":
            points = yield from model.mesh(geom.attributes["mesh"])
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            frame[:3, 3] += frame[:3, :3] @ middle
            meshes[shell] = points - middle
            bound = np.linalg.norm(meshes[shell], axis=1).max()
        shapes.append((geom.body, frame[:3, 3], frame[:3, :3], box, ellipsoid, radius, bound))
    bodies, middles, turns, boxes, ellipsoids, radii, bounds = map(
        np.array, zip(*shapes, strict=True)
    )
    pairs = _pairs(model.root, figure, geoms, listed)
    return Shells(bodies, middles, turns, boxes, ellipsoids, radii, meshes, bounds, pairs)


def _pairs(root: Element, figure: Figure, geoms: list[_Geom], listed: list[tuple]) -> Array:
    """As MuJoCo filters them. Bodies with no joint between them count as one."""
    welds = np.arange(len(figure.parents))
    for body in sorted(set(welds[1:].tolist()) - set(figure.joint_bodies.tolist())):
        welds[body] = welds[figure.parents[body]]
    meet = welds[:, None] != welds
    if all(flag.get("filterparent") != "disable" for flag in root.findall("option/flag")):
        meet &= np.where(welds > 0, welds[figure.parents[welds]], -1)[:, None] != welds
    for each in root.findall("contact/exclude"):
        if {each.attrib["body1"], each.attrib["body2"]} <= set(figure.body_names):
            meet[tuple(figure.body_names.index(each.attrib[end]) for end in ("body1", "body2"))] = 0
    bodies = [geom.body for geom in geoms]
    kinds, likes = ([geom.bits(name) for geom in geoms] for name in ("contype", "conaffinity"))
    attracted = np.bitwise_and.outer(kinds, likes) != 0
    collide = (meet & meet.T)[np.ix_(bodies, bodies)] & (attracted | attracted.T)
    index = {geom.attributes.get("name"): shell for shell, geom in enumerate(geoms)}
    for first, second in listed:
        if first in index and second in index:
            collide[index[first], index[second]] = collide[index[second], index[first]] = True
    return np.argwhere(np.triu(collide, 1))


class _Model:
    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files
        self.root = self._open("model.xml", {"model.xml"})
        if found := [tag for tag in _GENERATED if self.root.find(f".//{tag}") is not None]:
            raise ValueError(f"it uses <{found[0]}>")
        self._compiler: Attributes = {}
        for each in self.root.findall("compiler"):
            self._compiler |= each.attrib
        self._classes: dict[str, dict[str, Attributes]] = {"main": {"geom": {}, "mesh": {}}}
        for each in self.root.findall("default"):
            self._add_class(each, "main")

    def geoms(
        self, parent: Element, body: int, style: str, frame: Array, names: list[str]
    ) -> Iterator[_Geom]:
        """Of all bodies below `parent`, whose names are added to `names` in MuJoCo's order."""
        for each in parent:
            inherited = each.get("childclass", style)
            if each.tag == "geom" and body >= 0:
                defaults = self._classes[each.get("class", style)]["geom"]
                yield _Geom(body, _overridden(defaults, each.attrib), frame)
            elif each.tag == "frame":
                yield from self.geoms(each, body, inherited, frame @ self._pose(each.attrib), names)
            elif each.tag == "body":
                names.append(each.get("name", ""))
                yield from self.geoms(each, len(names) - 1, inherited, np.eye(4), names)

    def shape(self, geom: _Geom) -> tuple[Array, Array, Array, float]:
        """Its (4, 4) place in the body, and its box, ellipsoid and radius as in `Shells`."""
        given = geom.attributes
        kind, pose = given.get("type", "sphere"), self._pose(given)
        size = np.append(numbers(given.get("size", "")), np.zeros(3))[:3]
        if kind != "mesh" and "mesh" in given:
            raise ValueError(f"a {kind} takes its size from the mesh {given['mesh']}")
        if "fromto" in given:
            start, end = numbers(given["fromto"]).reshape(2, 3)
            pose[:3, 3], pose[:3, :3] = (start + end) / 2, _z_toward(start - end)
            half = np.linalg.norm(end - start) / 2
            size[1:] = (half, 0.0) if kind in ("capsule", "cylinder") else (size[0], half)
        none, line = np.zeros(3), np.array([0.0, 0.0, size[1]])
        shapes = {
            "sphere": (none, none, size[0]),
            "capsule": (line, none, size[0]),
            "cylinder": (line, size[0] * np.array([1.0, 1.0, 0.0]), 0.0),
            "ellipsoid": (none, size, 0.0),
            "box": (size, none, 0.0),
            "mesh": (none, none, 0.0),
        }
        if kind not in shapes:
            raise ValueError(f"a shell is of the type {kind}")
        return geom.frame @ pose, *shapes[kind]

    def inertia(self, body: Element) -> Array:
        if (inertial := body.find("inertial")) is None:
            return np.zeros((3, 3))
        if full := inertial.get("fullinertia"):
            return numbers(full)[np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])]
        axes = self._pose(inertial.attrib)[:3, :3]
        return axes * numbers(inertial.get("diaginertia", "0 0 0")) @ axes.T

    def mesh(self, name: str) -> Sliced[Array]:
        for each in self.root.findall("asset/mesh"):
            file = each.get("file", "").replace("\\", "/")
            if each.get("name", posixpath.splitext(posixpath.basename(file))[0]) == name:
                break
        else:
            raise KeyError(name)
        given = self._classes[each.get("class", "main")]["mesh"] | each.attrib
        if file:
            folder = self._compiler.get("meshdir", self._compiler.get("assetdir", ""))
            points = yield from mesh_points(file, self._file(posixpath.join(folder, file)))
        else:
            points = numbers(given["vertex"]).reshape(-1, 3)
        turn = _matrix(numbers(given.get("refquat", "1 0 0 0")))
        points = (points - numbers(given.get("refpos", "0 0 0"))) @ turn
        return (yield from outermost(points * numbers(given.get("scale", "1 1 1"))))

    def _file(self, path: str) -> bytes:
        """MuJoCo falls back on the bare name, in any case."""
        if (exact := posixpath.normpath(path)) in self._files:
            return self._files[exact]
        bare = {posixpath.basename(name).lower(): each for name, each in self._files.items()}
        return bare[posixpath.basename(path).lower()]

    def _open(self, path: str, opened: set[str]) -> Element:
        root = parse_xml(self._file(path), path)
        for parent in root.findall(".//include/.."):
            children = []
            for child in parent:
                if child.tag != "include":
                    children.append([child])
                elif (file := child.attrib["file"]) in opened:
                    raise ValueError(f"it includes {file} twice")
                else:
                    opened.add(file)
                    children.append(list(self._open(file, opened)))
            parent[:] = list(itertools.chain(*children))
        return root

    def _add_class(self, element: Element, parent: str) -> None:
        name = element.get("class", "main")
        self._classes[name] = own = dict(self._classes[parent])
        for each in element:
            if each.tag in own:
                own[each.tag] = _overridden(own[each.tag], each.attrib)
        for each in element.findall("default"):
            self._add_class(each, name)

    def _pose(self, given: Attributes) -> Array:
        pose = np.eye(4)
        pose[:3, 3] = numbers(given.get("pos", "0 0 0"))
        # Any other way to give a rotation wins over `quat`, even from a default.
        if kinds := [kind for kind in _ORIENTATIONS if kind in given]:
            pose[:3, :3] = self._rotation(kinds[-1], numbers(given[kinds[-1]]))
        return pose

    def _rotation(self, kind: str, values: Array) -> Array:
        unit = 1.0 if self._compiler.get("angle") == "radian" else np.pi / 180
        if kind == "quat":
            return _matrix(values)
        if kind == "axisangle":
            return _about(values[:3], unit * values[3])
        if kind == "zaxis":
            return _z_toward(values)
        if kind == "xyaxes":
            x, z = map(quaternions.normalise, (values[:3], np.cross(values[:3], values[3:])))
            return np.stack([x, np.cross(z, x), z], axis=1)
        turn = np.eye(3)
        for letter, angle in zip(self._compiler.get("eulerseq", "xyz"), values, strict=True):
            step = _about(np.eye(3)["xyz".index(letter.lower())], unit * angle)
            turn = turn @ step if letter.islower() else step @ turn
        return turn


def _overridden(defaults: Attributes, own: Attributes) -> Attributes:
    if any(kind in own for kind in _ORIENTATIONS[1:]):
        defaults = {name: value for name, value in defaults.items() if name not in _ORIENTATIONS}
    size = own.get("size", "").split()
    size += defaults.get("size", "").split()[len(size) :]
    return defaults | own | {"size": " ".join(size)}


def _matrix(quat: Array) -> Array:
    return quaternions.to_matrix(quaternions.normalise(quat))


def _about(axis: Array, angle: float) -> Array:
    return _matrix(quaternions.from_rotation_vector(angle * quaternions.normalise(axis)))


def _z_toward(way: Array) -> Array:
    """The least turn that takes Z there."""
    x, y, z = quaternions.normalise(way)
    return _matrix(np.array([1 + z, -y, x, 0.0]) if z > 1e-12 - 1 else np.eye(4)[1])
