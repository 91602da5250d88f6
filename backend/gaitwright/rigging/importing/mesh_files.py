"""Decode a robot's meshes from the bytes that came with it. Nothing here reads the disk."""

import io
import logging
import lzma
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

import numpy as np
import trimesh

from gaitwright.core import robot_files
from gaitwright.core.errors import RigError
from gaitwright.core.files import ZIP_FAULTS, unzip
from gaitwright.core.robot_files import RobotFiles
from gaitwright.rigging.bounds import MAX_TRIANGLES
from gaitwright.rigging.importing.links import Repairs, Shape

# It would print a traceback for each texture that it cannot find.
logging.getLogger("trimesh").disabled = True
_MEMBER_BYTES = 4096  # as on a disk, so that empty members count too


class MeshFiles:
    def __init__(self, files: RobotFiles, document: Element, repairs: Repairs) -> None:
        self._repairs, self._contents = repairs, dict(files.meshes)
        self._decoded: dict[str, list[Shape]] = {}
        self._triangles = 0
        references = robot_files.mesh_references(document)
        for name, archive in files.archives.items():
            members = _unpack(name, archive)
            for reference in references:
                member = robot_files.best_match(reference, members)
                if member and reference not in self._contents:
                    self._contents[reference] = members[member]
                    repairs.add("Took meshes from {}.", name)
        for reference in self._contents:
            if reference.startswith("package://"):
                repairs.add("Looked for package:// meshes in the robot's own folder.")

    def shapes(self, reference: str, uses: int = 1) -> list[Shape]:
        """One for each colour in the file; none if it is missing or broken."""
        if reference not in self._decoded:
            self._decoded[reference] = self._decode(reference)
        self._triangles += uses * sum(len(shape.faces) for shape in self._decoded[reference])
        _check_triangles(self._triangles)
        return self._decoded[reference]

    def _decode(self, reference: str) -> list[Shape]:
        suffix = PurePosixPath(reference.strip()).suffix.lower()
        if suffix not in robot_files.MESH_SUFFIXES:
            self._repairs.add("Left out {}: not STL, OBJ, DAE, PLY, GLB or MSH.", reference)
            return []
        if reference not in self._contents:
            self._repairs.add("Left out {}: not found in the robot's own folder.", reference)
            return []
        try:
            content = self._contents[reference]
            shapes = [_read_msh(content)] if suffix == ".msh" else list(_read(content, suffix))
        except RigError:
            raise
        except Exception:  # each format's decoder fails in ways of its own
            shapes = []
        if not shapes or not all(np.isfinite(shape.vertices).all() for shape in shapes):
            self._repairs.add("Left out {}: damaged or empty.", reference)
            return []
        if suffix not in (".stl", ".obj", ".msh"):
            self._repairs.add("Converted the {} meshes.", suffix[1:].upper())
        return shapes


def _check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise RigError(f"Its meshes have more than {MAX_TRIANGLES:,} triangles. Simplify them.")


def joined(shapes: list[Shape]) -> Shape:
    starts = np.cumsum([0, *(len(shape.vertices) for shape in shapes)])
    faces = [shape.faces + start for shape, start in zip(shapes, starts, strict=False)]
    vertices = np.concatenate([shape.vertices for shape in shapes])
    return Shape(vertices, np.concatenate(faces), shapes[0].rgba)


def _read(content: bytes, suffix: str) -> Iterator[Shape]:
    if suffix == ".dae" and b"<!ENTITY" in content:
        raise ValueError("an entity could name another file")
    scene = trimesh.load_scene(io.BytesIO(content), suffix[1:], resolver={}, process=False)
    nodes = (scene.graph[node] for node in scene.graph.nodes_geometry)
    placed = [(matrix, scene.geometry[name]) for matrix, name in nodes]
    placed = [
        each for each in placed if isinstance(each[1], trimesh.Trimesh) and len(each[1].faces)
    ]
    _check_triangles(sum(len(mesh.faces) for _, mesh in placed))
    for matrix, mesh in placed:
        # As in ROS, a DAE's unit counts and its up axis does not.
        metres = trimesh.units.unit_conversion(mesh.units or "meters", "meters")
        welded = trimesh.Trimesh(mesh.vertices, mesh.faces).apply_transform(matrix)
        colour = getattr(getattr(mesh.visual, "material", None), "baseColorFactor", None)
        rgba = None if colour is None else (*(np.round(colour[:3] / 255, 3).tolist()), 1.0)
        if len(welded.faces):
            yield Shape(np.array(welded.vertices) * metres, np.array(welded.faces), rgba)


def _read_msh(content: bytes) -> Shape:
    """MuJoCo's old format: four counts, then vertices, normals, texture coordinates and faces."""
    vertices, _, _, faces = np.frombuffer(content, "<i4", 4).tolist()
    points = np.frombuffer(content, "<f4", 3 * vertices, 16).reshape(-1, 3)
    corners = np.frombuffer(content[-12 * faces :], "<i4").reshape(faces, 3)
    mesh = trimesh.Trimesh(points, corners)
    return Shape(np.array(mesh.vertices), np.array(mesh.faces))


def _unpack(name: str, content: bytes) -> dict[str, bytes]:
    """The meshes in a zip or tar archive."""
    members, total = {}, 0

    def wanted(member: str, size: int) -> bool:
        nonlocal total
        total += size + _MEMBER_BYTES
        if total > robot_files.MAX_BYTES:
            raise RigError(
                f"{name} unpacks to more than {robot_files.MAX_BYTES >> 20} MB. "
                "Simplify its meshes."
            )
        return member.lower().endswith(robot_files.MESH_SUFFIXES)

    try:
        if name.lower().endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for entry in archive.infolist():
                    if wanted(entry.filename, entry.file_size):
                        members[entry.filename] = unzip(archive, entry)
        else:
            with tarfile.open(fileobj=io.BytesIO(content)) as tape:
                for each in tape:
                    if wanted(each.name, each.size) and each.isfile():
                        members[each.name] = tape.extractfile(each).read()  # type: ignore[union-attr]
    except (tarfile.TarError, lzma.LZMAError, *ZIP_FAULTS) as error:
        raise RigError(f"{name} cannot be unpacked ({error}). Unpack it by hand.") from error
    return members
