"""Which files make up a robot, so that their content can travel to a backend.

A robot's file may come from a stranger, so only what lies in the robot's own folders is read.
"""

from __future__ import annotations

import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gaitwright.core.errors import RigError
from gaitwright.core.files import read_file

MESH_SUFFIXES = (".stl", ".obj", ".dae", ".ply", ".glb", ".msh")
MAX_BYTES = 400 << 20
MAX_XML_BYTES = 32 << 20
MAX_TAGS = 500_000
MAX_DEPTH = 100
_MAX_INCLUDES = 100
_MAX_SEARCHED_FOLDERS = 500
_PACKAGE_DEPTH = 4
_ARCHIVE_SUFFIXES = (".tar.xz", ".tar.gz", ".tgz", ".tar.bz2", ".tar", ".zip")
# A file in such a folder belongs with what lies beside that folder.
_DESCRIPTION_FOLDER = re.compile(r"(urdf|mjcf|xml)s?", re.IGNORECASE)
_MESH_FOLDERS = ("meshes", "mesh", "assets")


@dataclass
class RobotFiles:
    name: str  # of the URDF or MJCF file
    xml: bytes = b""  # with all that it includes
    meshes: dict[str, bytes] = field(default_factory=dict)  # by the path as the file gives it
    archives: dict[str, bytes] = field(default_factory=dict)  # that may hold the missing meshes


def gather_robot(path: Path) -> RobotFiles:
    *_, files = gathering(path)
    return files


def gathering(path: Path) -> Iterator[RobotFiles]:
    """`gather_robot` in small steps. Each gives the same object, with one more file in it."""
    try:
        yield from _Folders(path).gather()
    except OSError as error:
        raise RigError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check the path."
        ) from error


def parse_xml(content: bytes, name: str) -> Element:
    if len(content) > MAX_XML_BYTES:
        raise RigError(f"{name} is larger than {MAX_XML_BYTES >> 20} MB. Choose a robot's file.")
    if content.count(b"<") > MAX_TAGS:
        raise RigError(f"{name} has more than {MAX_TAGS:,} tags. Choose a robot's file.")
    try:
        root = ElementTree.fromstring(plain_xml(content), ElementTree.XMLParser(target=_Builder()))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise RigError(
            f"{name} is not well-formed XML ({error}). Correct it, or get a whole copy."
        ) from error
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise RigError(f"{name} is nested more than {MAX_DEPTH} deep. Choose a robot's file.")
    return root


def plain_xml(content: bytes) -> bytes:
    """Robotics tools let pass what XML forbids: leading blanks, and anything inside a comment."""
    idle = rb"<!--.*?(-->|\Z)|<!DOCTYPE[^<>\[]*>"
    return re.sub(idle, _line_breaks, content, flags=re.DOTALL).lstrip()


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, *_: object) -> None:
        raise ValueError("it defines entities, which can grow without end")


def _line_breaks(comment: re.Match[bytes]) -> bytes:
    return b"\n" * comment[0].count(b"\n")


def mesh_references(root: Element) -> list[str]:
    attribute = "filename" if root.tag == "robot" else "file"
    return list(dict.fromkeys(filter(None, (mesh.get(attribute) for mesh in root.iter("mesh")))))


def path_parts(reference: str) -> tuple[str, ...]:
    """Of a path from any system, without a scheme such as package://."""
    plain = re.sub(r"^\w+://|^\$\(find (\S+)\)", r"\1", reference.strip().replace("\\", "/"))
    return PurePosixPath(unquote(plain).replace("\0", "")).parts


def best_match(reference: str, names: Iterable[str]) -> str | None:
    """The name that ends most like the reference, whatever its case; at least in the file name."""
    wanted = [part.lower() for part in reversed(path_parts(reference))]

    def likeness(name: str) -> tuple[int, int]:
        parts = name.lower().split("/")[::-1]
        pairs = zip(wanted, parts, strict=False)
        return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))), -len(parts)

    best = max(names, key=likeness, default=None)
    return best if best is not None and likeness(best)[0] else None


class _Folders:
    def __init__(self, path: Path) -> None:
        self._path, self._home = path, path.parent.resolve()
        self._bytes = self._includes = 0
        self._above = [self._home, *self._home.parents][:_PACKAGE_DEPTH]
        packages = [folder for folder in self._above if (folder / "package.xml").is_file()]
        if packages:
            self._root = packages[0]
        elif _DESCRIPTION_FOLDER.fullmatch(self._home.name):
            self._root = self._home.parent
        else:
            self._root = self._home

    def gather(self) -> Iterator[RobotFiles]:
        name = self._path.name
        root = parse_xml(self._read(self._path), name)
        if root.tag not in ("robot", "mujoco"):
            raise RigError(f"{name} is not a robot's description. Choose a URDF or MJCF file.")
        files = RobotFiles(name)
        yield files
        if root.tag == "mujoco":
            self._inline(root, self._home, 0)
        files.xml = ElementTree.tostring(root)
        yield files
        settings = [each.get("meshdir") or each.get("assetdir") for each in root.iter("compiler")]
        mesh_folder = next(filter(None, reversed(settings)), "").replace("\\", "/")
        for reference in mesh_references(root):
            parts = path_parts(reference)
            if not parts or not parts[-1].lower().endswith(MESH_SUFFIXES):
                continue
            if found := self._find_mesh(reference, mesh_folder):
                files.meshes[reference] = self._read(found)
            else:
                for archive in self._archives((*path_parts(mesh_folder), *parts[:-1])):
                    if archive.name not in files.archives:
                        files.archives[archive.name] = self._read(archive)
            yield files

    def _read(self, path: Path) -> bytes:
        self._bytes += path.stat().st_size
        if self._bytes > MAX_BYTES:
            raise RigError(
                f"The files of {self._path.name} come to more than {MAX_BYTES >> 20} MB. "
                "Simplify its meshes."
            )
        return read_file(path)

    def _own(self, path: Path, suffixes: tuple[str, ...], *more: Path) -> Path | None:
        """The real file behind a path, if it is the robot's. Links are followed first."""
        roots = (self._root, *more)
        # Judged as written first, so that a network path is never even looked at.
        if not any(map(Path(os.path.normpath(path)).is_relative_to, roots)):
            return None
        real = Path(os.path.realpath(path))
        inside = any(map(real.is_relative_to, roots))
        fits = inside and real.name.lower().endswith(suffixes)
        return real if fits and os.path.isfile(real) else None  # noqa: PTH113 (never raises)

    def _inline(self, element: Element, folder: Path, depth: int) -> None:
        if depth > 2 * MAX_DEPTH:
            raise RigError(f"The includes of {self._path.name} nest too deep. Make it one file.")
        children = []
        for child in element:
            if child.tag != "include":
                self._inline(child, folder, depth + 1)
                children.append(child)
                continue
            reference = child.get("file", "").replace("\\", "/")
            places = (
                self._own(base / reference, (".xml", ".mjcf")) for base in (self._home, folder)
            )
            if (path := next(filter(None, places), None)) is None:
                raise RigError(
                    f"{self._path.name} includes {reference!r}, which is not an XML file in the "
                    f"robot's folder. Put it in {self._root}, and correct the path."
                )
            self._includes += 1
            if self._includes > _MAX_INCLUDES:
                raise RigError(
                    f"{self._path.name} includes {reference!r} without end. Remove that include."
                )
            included = parse_xml(self._read(path), path.name)
            if not included.tag.startswith("mujoco"):
                raise RigError(f"The included file {path.name} is not MJCF. Remove that include.")
            self._inline(included, path.parent, depth + 1)
            children.extend(included)
        element[:] = children

    def _find_mesh(self, reference: str, mesh_folder: str) -> Path | None:
        parts, package = path_parts(reference), self._root
        written = (*path_parts(mesh_folder), *parts)
        places = [(package, self._home.joinpath(*each)) for each in (written, parts)]
        if reference.startswith(("package://", "$(find")):
            sibling = package.parent / parts[0]
            named = parts[0].strip("./") and os.path.isfile(sibling / "package.xml")  # noqa: PTH113
            package = sibling if named else package
            places.insert(0, (package, package.joinpath(*parts[1:])))
        # A folder of meshes counts if it lies beside the file's own, or the path names its owner.
        for at, (owner, name) in enumerate(itertools.pairwise(("", *written))):
            if name.lower() in _MESH_FOLDERS:
                above = [self._home.parent, *(up for up in self._above if up.name == owner)]
                places += [(up / name, up.joinpath(*written[at:])) for up in above]
        for folder, path in places:
            if found := self._own(path, MESH_SUFFIXES, folder):
                return found
        similar = best_match("/".join(written), self._mesh_names)
        return self._own(self._root / similar, MESH_SUFFIXES) if similar else None

    @functools.cached_property
    def _mesh_names(self) -> list[str]:
        walk = itertools.islice(os.walk(self._root), _MAX_SEARCHED_FOLDERS)
        return sorted(
            Path(folder, name).relative_to(self._root).as_posix()
            for folder, _, names in walk
            for name in names
            if name.lower().endswith(MESH_SUFFIXES)
        )

    def _archives(self, folders: Iterable[str]) -> Iterator[Path]:
        """Those named after a folder on a mesh's path, as meshes.tar.xz is after meshes/."""
        bases = dict.fromkeys((self._home, self._root))
        for base, folder, suffix in itertools.product(bases, folders, _ARCHIVE_SUFFIXES):
            if found := self._own(base / (folder + suffix), _ARCHIVE_SUFFIXES):
                yield found
