"""Which link is which body part, and which way the robot faces, from its structure.

Names count only as one vote on which side is the left.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.matching.body import unit
from gaitwright.core.matching.names import read_name
from gaitwright.core.parts import SIDES
from gaitwright.rigging.importing.links import Link, Pose

LEG_LENGTHS = (0.03, 5.0)  # metres from hip to ankle
_ALIGNED = 0.7  # cosine
_CLUSTER = 0.1  # of a limb's length: hinges this close together are one anatomical joint

Chain = list[Link]


@dataclass(frozen=True)
class Layout:
    parts: dict[str, Link]
    frame: Pose  # upright and facing forward, in the root's frame
    needed: set[Link]  # on the way from the root to a part
    extras: set[Link]  # fingers, toes and linkages: all else that hangs on a limb


def find_layout(root: Link) -> Layout:
    """`root` is welded, and its pose is that in the file's world."""
    return _Survey(root).layout()


class _Survey:
    def __init__(self, root: Link) -> None:
        self.root, self.poses = root, root.placed(root.pose)
        self.parents = {child: link for link in root.walk() for child in link.children}
        self.pivots = {root: root.pose.pos}
        self.axes = {}
        for link, pose in self.poses.items():
            if link.hinge:
                self.pivots[link] = pose.apply(link.hinge.anchor)
                self.axes[link] = pose.matrix @ link.hinge.axis
        self.points = functools.cache(self._points)

    def layout(self) -> Layout:
        legs = self._find_legs()
        hips = np.mean([self.pivots[leg[0]] for leg in legs], axis=0)
        up = _nearest_axis(hips - np.mean([self.pivots[leg[-1]] for leg in legs], axis=0))
        left = np.subtract(*(np.mean([self.pivots[link] for link in leg], 0) for leg in legs))
        left = unit(left - left @ up * up)
        if _nearest_axis(left) @ left > np.cos(np.radians(5)):
            left = _nearest_axis(left)
        found = [self._leg(leg, left, up) for leg in legs]
        if self._faces(found, left, up) < 0:
            left, found, legs = -left, found[::-1], legs[::-1]
        length = self._distance(legs[0][0], found[0]["foot"])
        if not LEG_LENGTHS[0] <= length <= LEG_LENGTHS[1]:
            raise RigError(
                f"Its leg, down to {found[0]['foot'].name}, is {length:.3g} m long. "
                "Give its lengths in metres."
            )

        parts = {"pelvis": self.parents[legs[0][0]]}
        limbs = [leg[0] for leg in legs]
        for side, leg in zip(SIDES, found, strict=True):
            parts |= {f"{side}_{part}": link for part, link in leg.items()}
        arms = self._find_arms(limbs, hips, left, up, length)
        for side, arm in arms.items():
            parts |= {f"{side}_{part}": link for part, link in self._arm(arm).items()}
        limbs += [arm[0] for arm in arms.values()]
        parts |= self._trunk(parts["pelvis"], limbs, hips, left, up, length)

        needed = {link for part in parts.values() for link in self._line(part)}
        extras = {link for limb in limbs for link in limb.walk()} - needed
        turn = quaternions.from_matrix(np.column_stack([np.cross(left, up), left, up]))
        astray = (hips - self.root.pose.pos) @ up > 0.3 * length
        astray |= np.linalg.norm(hips - self.root.pose.pos) > 1.5 * length
        frame = self.root.pose.inverse() @ Pose(hips, turn)
        return Layout(parts, frame if astray else Pose(quat=frame.quat), needed, extras)

    def _find_legs(self) -> tuple[Chain, Chain]:
        """Of the like chains that share a link: the pair that hangs lowest, else the heaviest."""
        pairs = []
        for link in self.root.walk():
            chains = [chain for child in link.children if len(chain := self._chain(child)) > 2]
            pairs += [pair for pair in itertools.combinations(chains, 2) if self._twins(*pair)]
        if not pairs:
            raise RigError(
                f"No two legs branch from {self.root.name} or the links on it. "
                "A rig needs two like legs, each with a hinge at hip, knee and ankle."
            )

        def stride(pair: tuple[Chain, Chain]) -> Array:
            return np.mean([self.pivots[each[-1]] - self.pivots[each[0]] for each in pair], axis=0)

        def depth(pair: tuple[Chain, Chain]) -> float:
            return -max(self.pivots[chain[-1]][2] for chain in pair)

        hanging = [pair for pair in pairs if unit(stride(pair))[2] < -_ALIGNED]
        if not hanging:
            return max(pairs, key=lambda pair: sum(_mass(chain[0]) for chain in pair))
        legs = max(hanging, key=depth)
        reach = np.linalg.norm(stride(legs))
        # Long arms reach the floor too, but from higher up.
        for pair in hanging:
            level = abs(self.pivots[pair[0][0]][2] - self.pivots[legs[0][0]][2]) < 0.2 * reach
            if pair is not legs and level and depth(pair) > depth(legs) - 0.1 * reach:
                names = ", ".join(sorted({chain[-1].name for chain in (*legs, *pair)}))
                raise RigError(f"It stands on more than two legs ({names}). Choose a biped.")
        grounded = [pair for pair in hanging if depth(pair) > depth(legs) - 0.3 * reach]
        return min(grounded, key=lambda pair: self.pivots[pair[0][0]][2])

    def _twins(self, one: Chain, other: Chain) -> bool:
        """Whether two chains run side by side, and are of much the same length and weight."""
        runs = [self.pivots[chain[-1]] - self.pivots[chain[0]] for chain in (one, other)]
        short, long = sorted(np.linalg.norm(runs, axis=1))
        light, heavy = sorted(_mass(chain[0]) for chain in (one, other))
        apart = self._distance(one[-1], other[-1]) > 0.02 * long
        return bool(apart and runs[0] @ runs[1] > 0 and short > 0.7 * long and light > heavy / 3)

    def _leg(self, chain: Chain, left: Array, up: Array) -> dict[str, Link]:
        length = self._distance(chain[0], chain[-1])
        chain = list(chain)
        while len(chain) > 3:  # a toe hinges level with the ankle, and well away from it
            step = self.pivots[chain[-1]] - self.pivots[chain[-2]]
            level = np.linalg.norm(step - step @ up * up)
            low = (self.pivots[chain[-2]] - self.pivots[chain[0]]) @ up < -0.75 * length
            if not (low and level > max(0.08 * length, 0.8 * abs(step @ up))):
                break
            chain.pop()
        bending = [link for link in chain[1:-1] if abs(self.axes[link] @ left) > _ALIGNED]
        knee = self._midway(bending, chain, self.pivots[chain[-1]], 0.5)
        if knee is None:
            raise RigError(
                f"The leg that ends in {chain[-1].name} lacks a knee or an ankle. "
                "A rig needs a hinge at hip, knee and ankle."
            )
        return {"thigh": self._upper(chain, knee), "shin": knee, "foot": chain[-1]}

    def _faces(self, legs: list[dict[str, Link]], left: Array, up: Array) -> float:
        """Positive if the first leg is the left."""
        forward, votes = np.cross(left, up), 0.0
        for leg, sign in zip(legs, (1, -1), strict=True):
            hip, knee, ankle = (self.pivots[link] for link in leg.values())
            hinge = leg["shin"].hinge
            assert hinge is not None
            bent = np.arcsin(np.clip(np.cross(unit(knee - hip), unit(ankle - knee)) @ left, -1, 1))
            middle = bent + np.mean(hinge.range or 0.0) * np.sign(self.axes[leg["shin"]] @ left)
            toes = (self.points(leg["foot"]) - ankle) @ forward
            ahead = (toes.max() + toes.min()) / np.linalg.norm(hip - ankle)
            said = {read_name(name).side for name in (hinge.name, *(e.name for e in leg.values()))}
            votes += np.clip(2 * np.nan_to_num(middle), -1, 1) + np.clip(20 * ahead, -1, 1)
            votes += 1.2 * sign * (("left" in said) - ("right" in said)) + 0.5 * forward[0]
        return votes

    def _find_arms(
        self, legs: list[Link], hips: Array, left: Array, up: Array, length: float
    ) -> dict[str, Chain]:
        """On each side, the heaviest long chain that leaves the trunk above the hips."""
        starts: list[Link] = []
        trunk = [self.root]
        for link in trunk:
            for child in link.children:
                if child not in legs:
                    aside = abs((self._centre(child) - hips) @ left) > 0.12 * length
                    forks = sum(len(self._chain(each)) > 1 for each in child.children) > 1
                    central = abs((self.pivots[child] - hips) @ left) < 0.05 * length
                    (starts if aside and not (forks and central) else trunk).append(child)
        arms = {}
        for side, outward in zip(SIDES, (left, -left), strict=True):
            fitting = [
                start
                for start in starts
                if (self._centre(start) - hips) @ outward > 0
                and (self.pivots[start] - hips) @ up > 0.1 * length
                and self._reach(start, self.pivots[start]) > 0.3 * length
            ]
            if fitting:
                arms[side] = self._chain(max(fitting, key=_mass))
        return arms

    def _arm(self, chain: Chain) -> dict[str, Link]:
        palm = next((link for link in chain[2:] if len(link.children) > 2), chain[-1])
        chain = chain[: chain.index(palm) + 1]
        points = self.points(palm)
        tip = points[np.linalg.norm(points - self.pivots[chain[0]], axis=1).argmax()]
        # An elbow bends both the bone before it and the one after.
        bending = [
            link
            for link in chain[1:]
            if abs(self.axes[link] @ unit(tip - self.pivots[link])) < _ALIGNED
            and abs(self.axes[link] @ unit(self.pivots[link] - self.pivots[chain[0]])) < 0.85
        ]
        length = np.linalg.norm(tip - self.pivots[chain[0]])
        elbow = self._midway(bending, chain, tip, 0.4)
        if elbow is None:
            near = [link for link in chain if self._distance(link, chain[0]) < 0.4 * length]
            return {"upper_arm": near[-1]}
        parts = {"upper_arm": self._upper(chain, elbow), "forearm": elbow}
        wrist: Chain = []
        for link in chain[chain.index(elbow) + 1 :][:3]:
            # A finger has a twin beside it, mimics another, or repeats the last hinge's axis.
            twins = len(self.parents[link].children) > 1 and (wrist or len(elbow.children) > 2)
            repeats = wrist and abs(self.axes[link] @ self.axes[wrist[-1]]) > 0.9
            if twins or repeats or (link.hinge and link.hinge.follows is not None):
                break
            wrist.append(link)
        if wrist:
            # A twist at the elbow is still the forearm, not a hand.
            close = self._distance(wrist[-1], elbow) < _CLUSTER * length / 2
            parts["forearm" if close else "hand"] = wrist[-1]
        return parts

    def _trunk(
        self, pelvis: Link, limbs: list[Link], hips: Array, left: Array, up: Array, length: float
    ) -> dict[str, Link]:
        def rising(link: Link) -> Link | None:
            above = [
                child
                for child in link.children
                if child not in limbs
                and pelvis not in child.walk()
                and abs((self._centre(child) - hips) @ left) < 0.12 * length
                and (self._centre(child) - self.pivots[link]) @ up > -0.02 * length
                and (self._centre(child) - hips) @ up > 0.1 * length
            ]
            return max(above, key=_mass, default=None)

        if arms := limbs[2:]:
            lines = [self._line(self.parents[arm]) for arm in arms]
            chest = next(link for link in lines[0] if link in lines[-1])
        else:
            spine = [self.root]
            while (above := rising(spine[-1])) is not None:
                spine.append(above)
            bulky = [link for link in spine if link.mass > 0.2 * _mass(self.root)]
            chest = (bulky or spine[:1])[-1]
        neck = [chest]
        while (above := rising(neck[-1])) is not None:
            # A jaw, an ear or an antenna is much lighter than the head that it is on.
            apart = len(neck) > 1 and self._distance(above, neck[-1]) > 0.02 * length
            if apart and _mass(above) < 0.2 * neck[-1].mass:
                break
            neck.append(above)
        parts = {} if chest is pelvis else {"chest": chest}
        return parts | ({"head": neck[-1]} if neck[1:] else {})

    def _midway(self, links: Chain, chain: Chain, end: Array, share: float) -> Link | None:
        """Which of `links` hinges nearest to that share of the way along a limb, if any is near."""
        way = np.array([*(self.pivots[link] for link in chain), end])
        steps = np.linalg.norm(np.diff(way, axis=0), axis=1)
        off = np.abs((np.cumsum(steps) - steps) / max(steps.sum(), 1e-9) - share)
        best = min(links, key=lambda link: off[chain.index(link)], default=None)
        return best if best is not None and off[chain.index(best)] < 0.6 * share else None

    def _upper(self, chain: Chain, middle: Link) -> Link:
        """The thigh or upper arm: the last link of the joint that swings it, above any twist."""
        above = chain[: chain.index(middle)]
        length = self._distance(chain[0], middle)
        clear = [link for link in above if self._distance(link, middle) > 0.4 * length]
        swinging = [
            link
            for link in clear
            if abs(self.axes[link] @ unit(self.pivots[middle] - self.pivots[link])) < _ALIGNED
        ]
        last = (swinging or clear)[-1]
        return [link for link in clear if self._distance(link, last) < _CLUSTER * length][-1]

    def _chain(self, start: Link) -> Chain:
        """From a link to the end that lies farthest from it, by its shape."""
        ends = [link for link in start.walk() if not link.children]
        line = self._line(max(ends, key=lambda end: self._reach(end, self.pivots[start])))
        return line[: line.index(start) + 1][::-1]

    def _line(self, link: Link) -> Chain:
        """From a link up to the root."""
        return [link, *(self._line(self.parents[link]) if link in self.parents else [])]

    def _points(self, link: Link) -> Array:
        """A few hundred on its shapes, or else its pivot and as far again beyond its mass."""
        if not link.shapes:
            centre = self.poses[link].apply(link.centre)
            return np.array([self.pivots[link], 2 * centre - self.pivots[link]])
        vertices = np.concatenate([shape.vertices for shape in link.shapes])
        return self.poses[link].apply(vertices[:: 1 + len(vertices) // 500])

    def _reach(self, link: Link, origin: Array) -> float:
        return max(np.linalg.norm(self.points(each) - origin, axis=1).max() for each in link.walk())

    def _centre(self, link: Link) -> Array:
        """Of the mass of a link and all on it."""
        moment = sum(each.mass * self.poses[each].apply(each.centre) for each in link.walk())
        return np.asarray(moment) / _mass(link)

    def _distance(self, one: Link, other: Link) -> float:
        return float(np.linalg.norm(self.pivots[one] - self.pivots[other]))


def _mass(link: Link) -> float:
    return sum(each.mass for each in link.walk())


def _nearest_axis(direction: Array) -> Array:
    axis = np.abs(direction).argmax()
    return np.eye(3)[axis] * np.sign(direction[axis])
