"""A robot as a tree of links, whichever format it came from, and the list of its repairs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.rigging.bounds import check_bounds

GREY = (0.7, 0.7, 0.7, 1.0)
_NAMES_SHOWN = 24


@dataclass(frozen=True, eq=False)
class Pose:
    pos: Array = field(default_factory=lambda: np.zeros(3))
    quat: Array = field(default_factory=quaternions.IDENTITY.copy)

    @staticmethod
    def about(anchor: Array, rotation_vector: Array) -> Pose:
        quat = quaternions.from_rotation_vector(rotation_vector)
        return Pose(anchor - quaternions.rotate(quat, anchor), quat)

    @property
    def matrix(self) -> Array:
        return quaternions.to_matrix(self.quat)

    def __matmul__(self, inner: Pose) -> Pose:
        return Pose(self.apply(inner.pos), quaternions.multiply(self.quat, inner.quat))

    def apply(self, points: Array) -> Array:
        return self.pos + points @ self.matrix.T

    def inverse(self) -> Pose:
        return Pose(-self.pos @ self.matrix, quaternions.inverse(self.quat))


@dataclass(frozen=True, eq=False)
class Shape:
    vertices: Array
    faces: Array
    rgba: tuple[float, ...] | None = None

    def moved(self, pose: Pose) -> Shape:
        return replace(self, vertices=pose.apply(self.vertices))

    def scaled(self, factors: Array) -> Shape:
        faces = self.faces[:, ::-1] if np.prod(factors) < 0 else self.faces
        return replace(self, vertices=self.vertices * factors, faces=faces)


@dataclass
class Hinge:
    name: str
    axis: Array
    anchor: Array = field(default_factory=lambda: np.zeros(3))
    range: tuple[float, float] | None = None
    torque: float | None = None
    speed: float | None = None
    armature: float = 0.0
    damping: float = 0.0
    follows: float | None = None  # of a mimic joint: its angle while its leader is at 0


@dataclass(eq=False)
class Link:
    name: str
    pose: Pose = field(default_factory=Pose)  # in its parent's frame, with its hinge at 0
    hinge: Hinge | None = None
    mass: float = 0.0
    centre: Array = field(default_factory=lambda: np.zeros(3))
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))  # about the centre
    guessed: bool = False  # its mass is not the file's
    looks: list[Shape] = field(default_factory=list)
    solids: list[Shape] = field(default_factory=list)  # the file's own collision shapes
    lost_meshes: list[str] = field(default_factory=list)
    children: list[Link] = field(default_factory=list, repr=False)

    @property
    def shapes(self) -> list[Shape]:
        """The best account of its form. Collision shapes are often crude or padded."""
        return self.looks or self.solids

    def walk(self) -> Iterator[Link]:
        yield self
        for child in self.children:
            yield from child.walk()

    def count_hinges(self) -> int:
        return sum(link.hinge is not None for link in self.walk())

    def placed(self, frame: Pose | None = None) -> dict[Link, Pose]:
        """The pose of every link from here down, if this one is at `frame`."""
        poses = {self: frame or Pose()}
        for link in self.walk():
            poses |= {child: poses[link] @ child.pose for child in link.children}
        return poses

    def move_contents(self, pose: Pose) -> None:
        """Express all that it holds in another frame, in which its present one is `pose`."""
        self.centre = pose.apply(self.centre)
        self.inertia = pose.matrix @ self.inertia @ pose.matrix.T
        self.looks = [shape.moved(pose) for shape in self.looks]
        self.solids = [shape.moved(pose) for shape in self.solids]
        for child in self.children:
            child.pose = pose @ child.pose

    def absorb(self, child: Link) -> None:
        """Become one rigid piece with a child."""
        child.move_contents(child.pose)
        if mass := self.mass + child.mass:
            apart = child.centre - self.centre
            spread = apart @ apart * np.eye(3) - np.outer(apart, apart)
            self.inertia = self.inertia + child.inertia + self.mass * child.mass / mass * spread
            self.mass, self.centre = mass, self.centre + child.mass / mass * apart
        self.looks += child.looks
        self.solids += child.solids
        self.lost_meshes += child.lost_meshes
        place = self.children.index(child)
        self.children[place : place + 1] = child.children


def check_size(document: Element) -> None:
    try:
        check_bounds(document, {})
    except ValueError as error:
        raise RigError(f"It is too large: {error}. Leave only the robot in the file.") from error


class Repairs:
    """Each kind of repair is one sentence, which names all that it was done to."""

    def __init__(self) -> None:
        self._done: dict[str, dict[str, None]] = {}

    def add(self, sentence: str, name: str = "") -> None:
        """The names go where the sentence has {}."""
        self._done.setdefault(sentence, {})[name] = None

    def lines(self) -> list[str]:
        return [sentence.format(_listed(list(names))) for sentence, names in self._done.items()]


def _listed(names: list[str]) -> str:
    if len(names) > _NAMES_SHOWN + 1:
        names = [*names[:_NAMES_SHOWN], f"{len(names) - _NAMES_SHOWN} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
