"""The parts that follow once the limbs are known: toes, pelvis, chest, neck and head."""

from __future__ import annotations

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.matching.anatomy import across, upward
from gaitwright.core.matching.body import Body, Limb, Pair, dot, unit
from gaitwright.core.matching.names import Name, candidates


def find_toe(body: Body, names: list[Name], leg: Limb) -> int | None:
    ankle, size = leg[2], body.length(leg)
    named = [*candidates(names, "toe", names[ankle].side)] if names[ankle].side else []
    own = body.below(ankle)
    for bone in sorted(named, key=lambda bone: bone not in own) + body.chain(ankle):
        distance, stretch = body.span(ankle, bone)
        if 0.06 * size < distance < 0.8 * size and stretch < 0.25:
            return bone
    return None


def find_carrier(body: Body, names: list[Name], pair: Pair, legs: Pair) -> int | None:
    """The pelvis if `pair` is the legs, or the chest if it is the arms.

    Mostly that is the bone where the pair forks. Control rigs and their exports hang limbs
    elsewhere, so a bone must above all be near the limbs and carry them along.
    """
    starts, size = [limb[0] for limb in pair], body.length(*pair)
    offsets = body.pos - body.middle(pair, 0)[:, None]
    distance = np.median(np.linalg.norm(offsets, axis=-1), axis=0) / size
    wobble = sum(body.wobble(body.pos[:, start]) for start in starts) / size
    cost = distance + 10 * wobble + np.array([0.5 * (n.helper or bool(n.side)) for n in names])
    # The neck starts nearer the shoulders than the chest does, but beyond them.
    spine = body.middle(pair, 0) - body.middle(legs, 0)
    cost += 0.5 * (np.median(dot(offsets, spine[:, None]), axis=0) > 0)
    fork = body.fork(*starts)
    # A bone that leads to one limb only is a collar bone or a buttock.
    cost[list(set(body.lineage(starts[0])) ^ set(body.lineage(starts[1])))] = np.inf
    cost[list(body.below(*starts))] = np.inf
    if fork is not None and "neck" in names[fork].doubt:  # 3ds Max hangs the arms on the neck
        fork = body.parents[fork]
    if fork is not None and fork >= 0 and distance[fork] < 1:
        if pair == legs:  # and the legs on the spine
            fork = next((b for b in body.lineage(fork)[:2] if "pelvis" in names[b].doubt), fork)
        cost[fork] -= 1
    best = int(np.argmin(cost))
    return best if np.isfinite(cost[best]) and distance[best] < 1.5 else None


class Spine:
    """The bones near the body's midline that belong to no limb, and how high each lies."""

    def __init__(self, body: Body, names: list[Name], legs: Pair, arms: Pair | None) -> None:
        self.body, self.names, self.size = body, names, body.length(*legs)
        base = body.middle(arms or legs, 0)
        up = unit(base - body.middle(legs, 0)) if arms else upward(body, legs)
        offsets = (body.pos - base[:, None]) / self.size
        # Over the shoulders, or with no arms over the hips.
        self.height: Array = np.median(dot(offsets, up[:, None]), axis=0)
        aside = np.median(np.abs(dot(offsets, across(body, arms or legs)[:, None])), axis=0)
        near = np.median(np.linalg.norm(offsets, axis=-1), axis=0) < (2 if arms else 4)
        self.free = set(np.flatnonzero(near & (aside < 0.3)).tolist())
        for first, second in (legs, arms) if arms else (legs,):
            self.free -= body.below(first[0], second[0])
            self.free -= set(body.lineage(first[0])) | set(body.lineage(second[0]))
        # Skeletons with a bone past the toe also have one past the head.
        self.has_tips = len(body.chain(legs[0][2])) > 2

    def rising(self, start: int) -> list[int]:
        """The chain to the highest bone: among the descendants of `start`, or else anywhere."""
        high = {bone for bone in self.free - {start} if self.height[bone] > 0.05}
        high = {bone for bone in high if self.names[bone].side is None} or high
        tops = sorted(high & self.body.below(start) or high)
        if not tops:
            return []
        line = self.body.lineage(max(tops, key=lambda bone: self.height[bone]))[::-1]
        floor = self.height[start] - 0.01
        line = line[line.index(start) + 1 :] if start in line else line
        return [bone for bone in line if bone in self.free and self.height[bone] > floor]

    def chest(self, pelvis: int) -> int | None:
        """For a body with no arms to show it."""
        chain = self.rising(pelvis)
        named = [bone for bone in chain if "chest" in self.names[bone].doubt]
        trunk = [b for b in chain if not {"neck", "head"} & set(self.names[b].doubt)]
        trunk = [bone for bone in trunk if not self.names[bone].helper]
        if named or len(trunk) < len(chain):
            return next(reversed(named or trunk), None)
        return chain[(len(chain) - 1) // 2] if chain else None

    def head_by_shape(self, chest: int) -> int | None:
        body, chain = self.body, self.rising(chest)
        for bone in chain[1:]:
            if len(body.children[bone]) > 1:  # eyes, jaw, hair
                return body.first_at_joint(bone, 1e-3 * self.size, among=chain)
        if turning := [bone for bone in chain if body.turns(bone)]:
            return turning[-1]
        if chain and (self.has_tips or self.names[chain[-1]].helper):
            chain.pop()
        return chain[-1] if chain else None

    def head_by_name(self, chest: int) -> int | None:
        named = [bone for bone in candidates(self.names, "head") if bone in self.free]
        own = self.body.below(chest)
        return min(named, key=lambda bone: bone not in own, default=None)

    def neck(self, chest: int, head: int) -> int | None:
        between = [
            bone
            for bone in self.body.lineage(head)[1:]
            if bone in self.free and self.height[bone] >= self.height[chest] and bone != chest
        ]
        named = [bone for bone in between if "neck" in self.names[bone].doubt]
        plain = [b for b in between if self.height[b] > -0.1 and not self.names[b].helper]
        return next(reversed(named or plain), None)
