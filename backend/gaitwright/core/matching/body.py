"""What matching measures on a skeleton: its tree, and a few of its poses."""

from __future__ import annotations

from collections.abc import Container

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.errors import ClipError

SAMPLES = 48
TINY = 1e-12

Limb = tuple[int, int, int]  # hip, knee and ankle, or shoulder, elbow and wrist
Pair = tuple[Limb, Limb]


def unit(vector: Array) -> Array:
    """Length one; zero stays zero."""
    return vector / np.maximum(np.linalg.norm(vector, axis=-1, keepdims=True), TINY)


def dot(a: Array, b: Array) -> Array:
    return np.sum(a * b, axis=-1)


class Body:
    """Measures are medians over the poses, so that a T-pose or a glitch does not count."""

    def __init__(self, source: Clip | Skeleton) -> None:
        skeleton = source.skeleton if isinstance(source, Clip) else source
        self.names = skeleton.names
        self.parents: list[int] = skeleton.parents.tolist()
        self.pos, self.quat = skeleton.rest_pos[None], skeleton.rest_quat[None]
        if isinstance(source, Clip) and len(source.pos):
            # Uneven steps, which cannot fall in with the rhythm of a gait.
            spread = np.linspace(0, 1, SAMPLES) ** 1.3
            frames = np.unique(np.round((1 - spread) * (len(source.pos) - 1)).astype(int))
            self.pos, self.quat = source.pos[frames], source.quat[frames]
        if not (np.isfinite(self.pos).all() and np.isfinite(self.quat).all()):
            raise ClipError("A bone's pose is not a number. Look for a zero scale or a broken key.")
        self.children: list[list[int]] = [[] for _ in self.names]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                self.children[parent].append(bone)
        self._spans: dict[tuple[int, int], tuple[float, float]] = {}
        self.link, self.reach = self._links()

    def _links(self) -> tuple[Array, Array]:
        """Each bone's distance from its parent, and the longest way from it to a tip."""
        bones = np.arange(len(self.names))
        parents = np.array(self.parents, dtype=int)
        length, stretch = self.spans(bones, np.where(parents < 0, bones, parents))
        link = np.where(stretch < 0.3, length, 0.0)  # a root or an IK target roams freely
        reach = np.zeros(len(bones))
        for bone in bones[::-1]:
            if (parent := parents[bone]) >= 0:
                reach[parent] = max(reach[parent], link[bone] + reach[bone])
        return link, reach

    def spans(self, a: Array, b: Array) -> tuple[Array, Array]:
        """Distances between bones, and the share by which they change."""
        distances = np.linalg.norm(self.pos[:, a] - self.pos[:, b], axis=-1)
        low, middle, high = np.percentile(distances, [10, 50, 90], axis=0)
        return middle, (high - low) / np.maximum(middle, TINY)

    def span(self, a: int, b: int) -> tuple[float, float]:
        if (a, b) not in self._spans:
            length, stretch = self.spans(np.array([a]), np.array([b]))
            self._spans[a, b] = float(length[0]), float(stretch[0])
        return self._spans[a, b]

    def distance(self, a: int, b: int) -> float:
        return self.span(a, b)[0]

    def length(self, *limbs: Limb) -> float:
        return sum(self.distance(a, b) + self.distance(b, c) for a, b, c in limbs) / len(limbs)

    def middle(self, pair: Pair, joint: int) -> Array:
        """(S, 3) point between the two limbs' first, second or third joints."""
        return (self.pos[:, pair[0][joint]] + self.pos[:, pair[1][joint]]) / 2

    def lineage(self, bone: int) -> list[int]:
        """The bone and its ancestors, upward."""
        line = []
        while bone >= 0:
            line.append(bone)
            bone = self.parents[bone]
        return line

    def fork(self, a: int, b: int) -> int | None:
        """The nearest bone that both hang from."""
        above = set(self.lineage(a))
        return next((bone for bone in self.lineage(b) if bone in above), None)

    def below(self, *bones: int) -> set[int]:
        """The bones and all their descendants."""
        found = list(bones)
        for bone in found:
            found.extend(self.children[bone])
        return set(found)

    def chain(self, bone: int) -> list[int]:
        """The longest way from the bone to a tip."""
        chain = [bone]
        while children := self.children[chain[-1]]:
            chain.append(max(children, key=lambda child: self.link[child] + self.reach[child]))
        return chain

    def first_at_joint(self, bone: int, tolerance: float, among: Container[int]) -> int:
        """The highest ancestor `among` some bones that starts where this bone does."""
        while (parent := self.parents[bone]) in among and self.distance(parent, bone) < tolerance:
            bone = parent
        return bone

    def turns(self, bone: int) -> bool:
        """Whether the bone ever turns against its parent."""
        parent = quaternions.inverse(self.quat[:, self.parents[bone]])
        local = quaternions.multiply(parent, self.quat[:, bone])
        return bool(np.abs(local @ local[0]).min() < 1 - 1e-5)

    def wobble(self, point: Array) -> Array:
        """(N,) how far an (S, 3) point strays, as each bone sees it."""
        local = quaternions.rotate(quaternions.inverse(self.quat), point[:, None] - self.pos)
        return np.median(np.linalg.norm(local - np.median(local, axis=0), axis=-1), axis=0)
