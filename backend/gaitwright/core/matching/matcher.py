"""Weighing names, shape and the user's corrections into one bone map."""

from __future__ import annotations

from difflib import get_close_matches

from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.errors import MatchError
from gaitwright.core.matching import limbs, trunk
from gaitwright.core.matching.body import TINY, Body, Limb, Pair
from gaitwright.core.matching.bone_map import ROLES, BoneMap, check_roles
from gaitwright.core.matching.choice import Choice
from gaitwright.core.matching.names import NAMELESS, candidates, read_name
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
    """As `match`, but a failure gives what was found and its `problem`, for a user to finish."""
    check_roles(bones or {})
    return _Matcher(Body(source), bones or {}).bone_map()


def _roles(parts: tuple[str, ...]) -> list[str]:
    return [f"{side}_{part}" for side in SIDES for part in parts]


def _split(role: str) -> tuple[str | None, str]:
    side, _, part = role.partition("_")
    return (side, part) if part else (None, role)


class _Matcher:
    def __init__(self, body: Body, chosen: dict[str, str]) -> None:
        self.body, self.chosen = body, chosen
        self.names = [read_name(name) for name in body.names]
        self.trusted = self.names
        self.found: dict[str, int] = {}
        self.confidence: dict[str, float] = {}
        self.doubts: list[str] = []  # settled once the user has chosen both legs
        for role, name in chosen.items():
            if name in body.names:
                self.found[role], self.confidence[role] = body.names.index(name), CERTAIN

    def bone_map(self) -> BoneMap:
        self._find_limbs()
        if (legs := self._pair(LEG)) and self.body.length(*legs) > TINY:
            arms = self._pair(ARM)
            self._find_rest(legs, arms if arms and self.body.length(*arms) > TINY else None)
        else:
            self.doubts.append("No two limbs of the skeleton look like legs.")
            self._offer_names()
        problem = self._problem()
        roles = [role for role in ROLES if role in self.found]
        return BoneMap(
            {role: self.body.names[self.found[role]] for role in roles},
            {r: UNSURE if problem and r not in self.chosen else self.confidence[r] for r in roles},
            problem,
        )

    def _put(self, role: str, bone: int | None, by_shape: bool = True) -> None:
        # A limb's bone that the user gave to another role is kept, so that the clash is reported.
        taken = bone in self.found.values() and role not in _roles(LEG + ARM)
        if bone is None or role in self.chosen or taken:
            return
        name, (side, part) = self.names[bone], _split(role)
        if part in name.doubt and name.side == side:
            confidence = CERTAIN if by_shape else BY_NAME
        elif name.doubt or name.side not in (side, None):
            confidence = AGAINST_NAME
        else:
            confidence = BY_NAME if name.in_trunk and side is None else BY_SHAPE
        self.found[role], self.confidence[role] = bone, confidence

    def _pair(self, parts: tuple[str, ...]) -> Pair | None:
        if not all(role in self.found for role in _roles(parts)):
            return None
        a, b, c, d, e, f = (self.found[role] for role in _roles(parts))
        return (a, b, c), (d, e, f)

    def _find_limbs(self) -> None:
        body, shaped = self.body, limbs.shaped_pairs(self.body)
        chosen = {role: self.found[role] for role in _roles(LEG + ARM) if role in self.found}
        choice = Choice(body, self.names, shaped, chosen)
        if choice.legs is None or self._misnamed(choice.legs):
            # Names that are wrong about the legs are not believed about anything.
            self.trusted = [NAMELESS] * len(self.names)
            if choice.legs:
                choice = Choice(body, self.trusted, shaped, chosen)
        self.doubts = choice.doubts
        for parts, pair in ((LEG, choice.legs), (ARM, choice.arms)):
            for side, limb in zip(SIDES, pair or (), strict=False):
                seen = any(limbs.coincide(body, limb, other) for two in shaped for other in two)
                if parts == ARM and "hand" not in self.trusted[limb[2]].doubt:
                    wrist = body.first_at_joint(
                        limb[2], 0.01 * body.length(limb), body.lineage(limb[2])
                    )
                    limb = (*limb[:2], wrist)
                for part, bone in zip(parts, limb, strict=True):
                    self._put(f"{side}_{part}", bone, seen)

    def _misnamed(self, legs: Pair) -> bool:
        named = [
            (part, self.names[bone]) for leg in legs for part, bone in zip(LEG, leg, strict=True)
        ]
        return sum(bool(name.doubt) - 2 * (part in name.doubt) for part, name in named) > 0

    def _find_rest(self, legs: Pair, arms: Pair | None) -> None:
        body, names = self.body, self.trusted
        for side, leg in zip(SIDES, legs, strict=True):
            self._put(f"{side}_toe", trunk.find_toe(body, names, leg))
        self._put("pelvis", trunk.find_carrier(body, names, legs, legs))
        if "pelvis" not in self.found:
            return
        spine = trunk.Spine(body, names, legs, arms)
        pelvis = self.found["pelvis"]
        self._put(
            "chest", trunk.find_carrier(body, names, arms, legs) if arms else spine.chest(pelvis)
        )
        chest = self.found.get("chest", pelvis)
        named, shaped = spine.head_by_name(chest), spine.head_by_shape(chest)
        self._put("head", shaped if named is None else named, named in (None, shaped))
        if "head" in self.found:
            self._put("neck", spine.neck(chest, self.found["head"]))

    def _offer_names(self) -> None:
        """With no legs to go by, the names are still a start for the user."""
        for role in ROLES:
            side, part = _split(role)
            self._put(role, next(iter(candidates(self.names, part, side)), None))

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
        if max(stretch for _, stretch in segments) > limbs.allowed_stretch(body, limb):
            return "do not move as one limb"
        return None
