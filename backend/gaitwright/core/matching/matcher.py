"""Weighing names, shape and the user's corrections into one bone map."""

from __future__ import annotations

from difflib import get_close_matches

import numpy as np

from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.errors import MatchError
from gaitwright.core.matching import anatomy, limbs
from gaitwright.core.matching.body import TINY, Body, Limb, Pair, dot, unit
from gaitwright.core.matching.bone_map import ROLES, BoneMap, check_roles
from gaitwright.core.matching.names import candidates, read_name
from gaitwright.core.parts import ARM, LEG, REQUIRED_PARTS, SIDES

CERTAIN = 1.0  # chosen by the user, or name and shape agree
BY_NAME = 0.85
BY_SHAPE = 0.7
AGAINST_NAME = 0.5
UNSURE = 0.25  # part of a map that has a problem

_REMEDY = "Choose the bones of the pelvis and legs by hand, or use a character with two legs."


def match(source: Clip | Skeleton, bones: dict[str, str] | None = None) -> BoneMap:
    """Find the body parts, or raise MatchError. `bones` fixes roles; "" leaves one out."""
    bone_map = propose(source, bones)
    if bone_map.problem:
        raise MatchError(bone_map.problem)
    return bone_map


def propose(source: Clip | Skeleton, bones: dict[str, str] | None = None) -> BoneMap:
    """Like `match`, but a failure gives what was found, with its `problem`, for a user to finish."""
    check_roles(bones or {})
    return _Matcher(Body(source), bones or {}).bone_map()


def _roles(parts: tuple[str, ...]) -> list[str]:
    return [f"{side}_{part}" for side in SIDES for part in parts]


class _Matcher:
    def __init__(self, body: Body, chosen: dict[str, str]) -> None:
        self.body, self.chosen = body, chosen
        self.names = [read_name(name) for name in body.names]
        self.found: dict[str, int] = {}
        self.confidence: dict[str, float] = {}
        self.doubts: list[str] = []  # settled once the user has chosen both legs
        for role, name in chosen.items():
            if name in body.names:
                self.found[role], self.confidence[role] = body.names.index(name), CERTAIN

    def bone_map(self) -> BoneMap:
        self._find_limbs()
        if (legs := self._pair(LEG)) and self.body.length(*legs) > TINY:
            self._find_rest(legs, self._pair(ARM))
        else:
            self._offer_names()
        problem = self._problem()
        roles = [role for role in ROLES if role in self.found]
        return BoneMap(
            {role: self.body.names[self.found[role]] for role in roles},
            {r: UNSURE if problem and r not in self.chosen else self.confidence[r] for r in roles},
            problem,
        )

    def _put(self, role: str, bone: int | None, confidence: float) -> None:
        if bone is not None and role not in self.chosen and bone not in self.found.values():
            self.found[role], self.confidence[role] = bone, confidence

    def _pair(self, parts: tuple[str, ...]) -> Pair | None:
        if not all(role in self.found for role in _roles(parts)):
            return None
        a, b, c, d, e, f = (self.found[role] for role in _roles(parts))
        return (a, b, c), (d, e, f)

    def _named_pair(self, parts: tuple[str, ...]) -> Pair | None:
        if chosen := self._pair(parts):
            return chosen
        left, right = (limbs.named_limbs(self.body, self.names, side, parts) for side in SIDES)
        if parts == LEG and len(left) > 1 and len(right) > 1:
            self.doubts.append("The skeleton has more than one pair of legs.")
        if left and right and limbs.are_mirrored(self.body, (left[0], right[0])):
            return left[0], right[0]
        return None

    def _find_limbs(self) -> None:
        body = self.body
        shaped = limbs.shaped_pairs(body)
        legs, arms = self._named_pair(LEG), self._named_pair(ARM)
        named_legs = legs
        if any(name.other_leg for name in self.names):
            self.doubts.append("The skeleton has front and hind legs.")
        legs = legs or self._legs_by_shape(self._others(shaped, arms), arms)
        if legs is None:
            return
        arms = arms or self._arms_by_shape(self._others(shaped, legs), legs)
        if arms and not self._pair(LEG) and anatomy.legginess(body, legs, arms) < -1:
            legs, arms = arms, legs
        if arms and anatomy.on_all_fours(body, legs, arms):
            self.doubts.append("The character stands on four legs.")
        if not self._pair(LEG):
            legs = self._left_first(legs, named=legs == named_legs)
        self._put_pair(LEG, legs, shaped)
        if arms:
            agreement = np.median(dot(anatomy.across(body, legs), anatomy.across(body, arms)))
            # Shoulders never turn a right angle from the hips, but they may in a zero pose.
            if agreement < -0.5 or (agreement < 0.5 and self._sides(arms) == SIDES[::-1]):
                arms = arms[1], arms[0]
            self._put_pair(ARM, arms, shaped)

    def _sides(self, pair: Pair) -> tuple[str | None, ...]:
        return tuple(self.names[limb[1]].side for limb in pair)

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
        if not pairs:
            return None
        body = self.body
        long = [pair for pair in pairs if body.length(*pair) > 0.75 * body.length(*pairs[0])]
        if len(long) + bool(arms) > 2:
            self.doubts.append("The skeleton has more than four long limbs.")
        if arms or len(pairs) == 1:
            return pairs[0]
        verdict = anatomy.legginess(body, pairs[0], pairs[1])
        if abs(verdict) < 0.5:
            self.doubts.append("The skeleton's arms cannot be told from its legs.")
        return pairs[0] if verdict > 0 else pairs[1]

    def _arms_by_shape(self, pairs: list[Pair], legs: Pair) -> Pair | None:
        """The longest pair that is not at the hips, as the bones of a skirt are."""
        body, size = self.body, self.body.length(*legs)
        for pair in pairs:
            trunk = np.linalg.norm(body.middle(pair, 0) - body.middle(legs, 0), axis=-1)
            if body.length(*pair) > 0.3 * size and np.median(trunk) > 0.25 * size:
                return pair
        return None

    def _left_first(self, legs: Pair, named: bool) -> Pair:
        toes = [anatomy.find_toe(self.body, self.names, leg) for leg in legs]
        by_toes, by_knees = anatomy.leftness(self.body, legs, toes)
        by_names = {SIDES: 1, SIDES[::-1]: -1}.get(self._sides(legs), 0)
        # Knees alone do not overrule names: a bird's bend backward.
        verdict = 1.5 * by_toes + 0.75 * by_knees + by_names
        if not verdict:
            self.doubts.append("Nothing tells the skeleton's left from its right.")
        return legs if verdict >= 0 else (legs[1], legs[0])

    def _put_pair(self, parts: tuple[str, ...], pair: Pair, shaped: list[Pair]) -> None:
        for side, limb in zip(SIDES, pair, strict=True):
            seen = any(limbs.coincide(self.body, limb, other) for two in shaped for other in two)
            for part, bone in zip(parts, limb, strict=True):
                self._put(f"{side}_{part}", bone, self._rate(bone, part, side, seen))

    def _rate(self, bone: int | None, part: str, side: str | None, by_shape: bool = True) -> float:
        if bone is None:
            return 0.0
        name = self.names[bone]
        if part in name.doubt and name.side == side:
            return CERTAIN if by_shape else BY_NAME
        return AGAINST_NAME if name.doubt or name.side not in (side, None) else BY_SHAPE

    def _find_rest(self, legs: Pair, arms: Pair | None) -> None:
        body, names, size = self.body, self.names, self.body.length(*legs)
        for side, leg in zip(SIDES, legs, strict=True):
            toe = anatomy.find_toe(body, names, leg)
            self._put(f"{side}_toe", toe, self._rate(toe, "toe", side))
        pelvis = anatomy.find_carrier(body, names, legs, "pelvis", size)
        self._put("pelvis", pelvis, self._rate(pelvis, "pelvis", None))
        if "pelvis" not in self.found:
            return
        pelvis, up = self.found["pelvis"], anatomy.upward(body, legs)
        in_limbs = body.below(*(limb[0] for limb in (*legs, *(arms or ()))))
        if arms:
            up = unit(body.middle(arms, 0) - body.middle(legs, 0))
            chest = anatomy.find_carrier(body, names, arms, "chest", size)
            for limb in arms:  # collar bones
                in_limbs |= set(body.lineage(limb[0])) - set(
                    body.lineage(body.fork(arms[0][0], arms[1][0]) or 0)
                )
        else:
            spine = anatomy.spine_top(body, pelvis, in_limbs, up)
            named = [bone for bone in spine if "chest" in names[bone].doubt]
            chest = named[-1] if named else spine[(len(spine) - 1) // 2] if spine else None
        self._put("chest", chest, self._rate(chest, "chest", None))
        self._find_head(self.found.get("chest", pelvis), in_limbs, up)

    def _find_head(self, chest: int, in_limbs: set[int], up: np.ndarray) -> None:
        body = self.body
        chain = anatomy.spine_top(body, chest, in_limbs, up)
        shaped = anatomy.find_head(body, chain)
        above = body.below(chest) - in_limbs - {chest}
        named = [bone for bone in candidates(self.names, "head") if bone in above or not chain]
        head = named[0] if named else shaped
        self._put("head", head, self._rate(head, "head", None, head == shaped))
        if "head" in self.found:
            between = [bone for bone in body.lineage(self.found["head"])[1:] if bone in above]
            named = [bone for bone in between if "neck" in self.names[bone].doubt]
            if neck := (named or between)[-1:]:
                self._put("neck", neck[0], self._rate(neck[0], "neck", None))

    def _offer_names(self) -> None:
        """With no legs to go by, the names are still a start for the user."""
        for role in ROLES:
            side, _, part = role.partition("_")
            options = candidates(self.names, part, side) if part else candidates(self.names, role)
            if role not in self.found:
                self._put(role, next(iter(options), None), UNSURE)

    def _problem(self) -> str | None:
        body = self.body
        for role, name in self.chosen.items():
            if name and name not in body.names:
                near = get_close_matches(name, body.names, 1)
                remedy = f"Did you mean {near[0]!r}?" if near else "Choose one of its bones."
                return f"The skeleton has no bone {name!r} for {role}. {remedy}"
        roles: dict[int, str] = {}
        for role, bone in self.found.items():
            if roles.setdefault(bone, role) != role:
                return f"{body.names[bone]!r} is both {roles[bone]} and {role}. Change one."
        if missing := [role for role in REQUIRED_PARTS if role not in self.found]:
            return f"No bone was found for {', '.join(missing)}. {_REMEDY}"
        if self.doubts and not all(role in self.chosen for role in _roles(LEG)):
            return f"{self.doubts[0]} {_REMEDY}"
        for parts in (LEG, ARM):
            for side, limb in zip(SIDES, self._pair(parts) or (), strict=False):
                if fault := self._fault(limb):
                    listed = ", ".join(repr(body.names[bone]) for bone in limb)
                    wanted = ", ".join(f"{side}_{part}" for part in parts)
                    return f"{listed} {fault}. Choose other bones for {wanted}."
        return None

    def _fault(self, limb: Limb) -> str | None:
        body = self.body
        segments = [body.span(*limb[:2]), body.span(*limb[1:])]
        if limb[1] in body.lineage(limb[0]) or limb[2] in body.lineage(limb[1]):
            return "are in the wrong order"
        if min(length for length, _ in segments) <= 0.1 * body.length(limb):
            return "do not start at three separate joints"
        if max(stretch for _, stretch in segments) > 2 * limbs.MAX_STRETCH:
            return "do not move as one limb"
        return None
