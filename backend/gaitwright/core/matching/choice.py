"""Which limbs are the legs and which the arms, and which of them are the left."""

from __future__ import annotations

import numpy as np

from gaitwright.core.matching import anatomy, limbs
from gaitwright.core.matching.body import Body, Pair, dot
from gaitwright.core.matching.names import Name
from gaitwright.core.matching.trunk import find_toe
from gaitwright.core.parts import ARM, LEG, SIDES


class Choice:
    """`legs` and `arms`, left first, and the `doubts` that make them no more than a guess."""

    def __init__(
        self, body: Body, names: list[Name], shaped: list[Pair], chosen: dict[str, int]
    ) -> None:
        self.body, self.names, self.chosen = body, names, chosen
        self.doubts: list[str] = []
        if any(name.other_leg for name in names):
            self.doubts.append("The skeleton has front and hind legs.")
        named, arms = self._named(LEG), self._named(ARM)
        legs = named or self._legs_by_shape(self._others(shaped, arms), arms)
        if legs:
            arms = arms or self._arms_by_shape(self._others(shaped, legs), legs)
            if arms and not chosen and anatomy.legginess(body, legs, arms) < -1:
                legs, arms = arms, legs
            if arms and anatomy.on_all_fours(body, legs, arms):
                self.doubts.append("The character stands on four legs.")
            if legs != named:
                self._check_legs(legs, self._others(self._others(shaped, legs), arms))
            legs = self._left_leg_first(legs, arms)
            arms = self._left_arm_first(arms, legs) if arms else None
        self.legs, self.arms = legs, arms

    def _named(self, parts: tuple[str, ...]) -> Pair | None:
        body = self.body
        left, right = (limbs.named_limbs(body, self.names, s, parts, self.chosen) for s in SIDES)
        if parts == LEG and len(left) > 1 and len(right) > 1:
            self.doubts.append("The skeleton has more than one pair of legs.")
        if not (left and right):
            return None
        pair = left[0], right[0]
        by_user = any(f"{side}_{part}" in self.chosen for side in SIDES for part in parts)
        return pair if by_user or limbs.are_mirrored(body, pair) else None

    def _others(self, pairs: list[Pair], taken: Pair | None) -> list[Pair]:
        """The pairs that are not `taken`, a part of it or a copy of it."""
        if taken is None:
            return pairs
        used = self.body.below(taken[0][0], taken[1][0])
        return [
            pair
            for pair in pairs
            if not used & {*pair[0], *pair[1]}
            and not any(limbs.coincide(self.body, pair[0], limb) for limb in taken)
        ]

    def _legs_by_shape(self, pairs: list[Pair], arms: Pair | None) -> Pair | None:
        if arms or len(pairs) < 2:
            return pairs[0] if pairs else None
        other = self._arms_by_shape(pairs[1:], pairs[0])
        if other is None:
            return pairs[0]
        verdict = anatomy.legginess(self.body, pairs[0], other)
        if abs(verdict) < 0.5:
            self.doubts.append("The skeleton's arms cannot be told from its legs.")
        return pairs[0] if verdict > 0 else other

    def _arms_by_shape(self, pairs: list[Pair], legs: Pair) -> Pair | None:
        """The longest pair that is not at the hips, as the bones of a skirt are."""
        body, size = self.body, self.body.length(*legs)
        for pair in pairs:
            trunk = np.linalg.norm(body.middle(pair, 0) - body.middle(legs, 0), axis=-1)
            if body.length(*pair) > 0.3 * size and np.median(trunk) > 0.25 * size:
                return pair
        return None

    def _check_legs(self, legs: Pair, spare: list[Pair]) -> None:
        """Legs that no name vouches for must be beyond doubt."""
        if any(self.body.length(*pair) > 0.75 * self.body.length(*legs) for pair in spare):
            self.doubts.append("The skeleton has more limbs than two arms and two legs.")
        if not anatomy.could_stand(self.body, legs):
            self.doubts.append("No two limbs of the skeleton look like legs.")

    def _order(self, pair: Pair, parts: tuple[str, ...]) -> tuple[int, int]:
        """1 for left first, -1 for right first, 0 for unknown: by the user, and by the names."""
        by_user = sum(
            (1 if index == number else -1) * (self.chosen.get(f"{side}_{part}") in limb)
            for index, limb in enumerate(pair)
            for number, side in enumerate(SIDES)
            for part in parts
        )
        first, second = (self.names[limb[1]].side for limb in pair)
        by_names = (first == "left") - (second == "left") if first and second else 0
        return int(np.sign(by_user)), by_names

    def _left_leg_first(self, legs: Pair, arms: Pair | None) -> Pair:
        toes = [find_toe(self.body, self.names, leg) for leg in legs]
        by_toes, by_knees, by_elbows = anatomy.leftness(self.body, legs, toes, arms)
        by_user, by_names = self._order(legs, LEG)
        # Knees alone do not overrule names: a bird's bend backward.
        verdict = by_user or 1.6 * by_toes + 0.75 * by_knees + 0.5 * by_elbows + by_names
        if not verdict:
            self.doubts.append("Nothing tells the skeleton's left from its right.")
        return legs if verdict >= 0 else (legs[1], legs[0])

    def _left_arm_first(self, arms: Pair, legs: Pair) -> Pair:
        body = self.body
        by_user, by_names = self._order(arms, ARM)
        by_hips = np.median(dot(anatomy.across(body, legs), anatomy.across(body, arms)))
        # Shoulders never stay at a right angle to the hips, but they may in a zero pose.
        return arms if (by_user or by_hips + 0.5 * by_names) >= 0 else (arms[1], arms[0])
