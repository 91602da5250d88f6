"""What a rig's URDF and MJCF share. Each body's origin is at its hinge, as URDF demands."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure, Mesh
from gaitwright.core.rig import Rig
from gaitwright.rigging.meshes import geom_shape, rig_meshes
from gaitwright.rigging.model import rig_figure, rig_model, shells


def hinged_figure(rig: Rig) -> Figure:
    """The bodies and joints as they are exported, each with a name. It is only for posing."""
    figure = rig_figure(rig)
    hinges = _hinges(figure)
    body_pos = figure.body_pos + quaternions.rotate(figure.body_quat, hinges)
    return replace(
        figure,
        body_names=_named(figure.body_names, "body"),
        joint_names=_named(figure.joint_names, "joint"),
        body_pos=body_pos - np.where(figure.parents[:, None] < 0, 0, hinges[figure.parents]),
        mass_centres=figure.mass_centres - hinges,
        joint_anchors=np.zeros_like(figure.joint_anchors),
    )


class Parts:
    """The parts of a robot's file called `name`. Bodies count as in a `Figure`."""

    def __init__(self, rig: Rig, name: str) -> None:
        self.model, self.figure = rig_model(rig), hinged_figure(rig)
        self.meshes: dict[str, bytes] = {}
        self._name, self._hinges = name, _hinges(rig_figure(rig))
        # A mesh's path is read as a URL, in which many signs have a meaning.
        self._folder = re.sub(r"[^\w-]", "_", PurePath(name).name) + "_meshes"
        self._looks: dict[tuple[int, tuple[float, ...]], list[Mesh]] = defaultdict(list)
        for mesh in rig_meshes(rig):
            self._looks[mesh.body, tuple(mesh.rgba)].append(mesh)

    def joint(self, body: int) -> int | None:
        return next(iter(np.flatnonzero(self.figure.joint_bodies == body).tolist()), None)

    def looks(self, body: int) -> Iterator[tuple[str, tuple[float, ...]]]:
        """A mesh's path and its colour, for each colour of the body."""
        for (owner, rgba), meshes in self._looks.items():
            if owner == body:
                yield self._store(body, [(mesh.vertices, mesh.faces) for mesh in meshes]), rgba

    def shells(self, body: int) -> Iterator[tuple[int, mujoco.mjtGeom, Array, Array]]:
        """The id, kind, position and quaternion of each collision shape."""
        model = self.model
        for geom in shells(model, body + 1).tolist():
            pos = model.geom_pos[geom] - self._hinges[body]
            yield geom, mujoco.mjtGeom(model.geom_type[geom]), pos, model.geom_quat[geom]

    def shell_mesh(self, body: int, geom: int) -> str:
        """The path of a collision shape as a mesh, in the body's frame."""
        return self._store(body, [geom_shape(self.model, geom)])

    def files(self, document: Element) -> dict[str, bytes]:
        ElementTree.indent(document)
        text = ElementTree.tostring(document, "utf-8", xml_declaration=True)
        return {self._name: text + b"\n", **self.meshes}

    def _store(self, body: int, shapes: list[tuple[Array, Array]]) -> str:
        import trimesh  # only now: it is slow to load, and motions do not need it

        whole = trimesh.Trimesh(
            *trimesh.util.append_faces(*zip(*shapes, strict=True)), process=False
        )
        whole.apply_translation(-self._hinges[body])
        text = trimesh.exchange.obj.export_obj(whole, include_normals=False, digits=6, header=None)
        label = re.sub(r"\W", "_", self.figure.body_names[body], flags=re.ASCII)[:40]
        path = f"{self._folder}/{label}_{len(self.meshes)}.obj"
        self.meshes[path] = text.encode()
        return path


def add(parent: Element, tag: str, **attributes: str | ArrayLike) -> Element:
    """A child element, whose attributes are text or numbers."""
    texts = {
        key: value if isinstance(value, str) else " ".join(f"{x:.10g}" for x in np.ravel(value))
        for key, value in attributes.items()
    }
    return ElementTree.SubElement(parent, tag, texts)


def _hinges(figure: Figure) -> Array:
    """(B, 3) in each body's own frame."""
    hinges = np.zeros_like(figure.body_pos)
    hinges[figure.joint_bodies] = figure.joint_anchors
    return hinges


def _named(names: tuple[str, ...], kind: str) -> tuple[str, ...]:
    return tuple(name or f"unnamed_{kind}_{index}" for index, name in enumerate(names))
