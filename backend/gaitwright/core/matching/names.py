"""What a bone's name says about it."""

from __future__ import annotations

import re
from dataclasses import dataclass

# Per part: words that mean it, then words that only may. "Shoulder" is a collar bone to Mixamo
# and an upper arm to Xsens; "foot" is a toe where there is also an "ankle".
_WORDS = {
    "pelvis": ("pelvis hips", "hip"),
    "chest": ("chest upperchest chestupper thorax", "torso"),
    "neck": ("neck lowerneck necklower", ""),
    "head": ("head", "skull"),
    "thigh": ("thigh upleg upperleg legupper femur thighbend", "hip leg"),
    "shin": ("shin calf lowleg lowerleg leglower tibia knee shank", "leg"),
    "foot": ("ankle", "foot"),
    "toe": ("toe toes toebase ball", "forefoot"),
    "upper_arm": ("upperarm uparm armupper humerus shldr shldrbend bicep", "arm shoulder"),
    "forearm": ("forearm lowerarm lowarm armlower radius elbow forearmbend", ""),
    "hand": ("wrist", "hand"),
}
_MEANINGS: dict[str, dict[str, float]] = {}
for _part, _groups in _WORDS.items():
    for _doubt, _words in zip((0.0, 0.3), _groups, strict=True):
        for _word in _words.split():
            _MEANINGS.setdefault(_word, {})[_part] = _doubt

_SIDES = {"left": "left", "right": "right", "l": "left", "r": "right", "lf": "left", "rt": "right"}
_HELPER = re.compile(
    "twist|roll|ik|fk|pole|target|tweak|mch|vis|wgt|ctrl|ctl|control|end|nub|tip|top|parent|heel"
    "|spin|socket|share|dummy|thumb|index|middle|ring|pinky|little|fingers?"
)
_TRUNK = re.compile("spine|root|back|abdomen")
_OTHER_LEGS = {"front", "hind", "rear"}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
MAX_TOKENS = 12


@dataclass(frozen=True)
class Name:
    side: str | None
    doubt: dict[str, float]  # for each part that it may be; 0 is sure
    helper: bool  # a control, twist, tip or finger bone
    other_leg: bool  # a front or hind leg
    in_trunk: bool  # a spine or root bone, which may be any part from pelvis to head


NAMELESS = Name(None, {}, helper=False, other_leg=False, in_trunk=False)


def read_name(name: str) -> Name:
    """Understands `mixamorig1:LeftUpLeg`, `DEF-thigh.L`, `lfemur` and `Bip01 L Thigh` alike."""
    tokens = [t.lower() for t in _TOKEN.findall(re.split(r"[:|]", name)[-1])][-MAX_TOKENS:]
    side = next((_SIDES[token] for token in tokens if token in _SIDES), None)
    tokens = [token for token in tokens if token not in _SIDES]
    word, glued_side, rest = _find_word(tokens)
    helper = any(_HELPER.fullmatch(token) for token in rest)
    # Of Rigify's copies of a bone, ORG has the whole hierarchy and DEF is there in every export.
    extra = sum({"org": 0.0, "def": 0.05}.get(token, 0.1) for token in rest)
    meanings = {} if helper else _MEANINGS.get(word, {})
    doubt = {part: base + extra for part, base in meanings.items()}
    other_leg = bool({"thigh", "shin", "foot"} & set(doubt) and _OTHER_LEGS & set(rest))
    return Name(side or glued_side, doubt, helper, other_leg, bool(_TRUNK.search("".join(tokens))))


def _find_word(tokens: list[str]) -> tuple[str, str | None, list[str]]:
    """The longest run of tokens that spells a known word, any side glued to it, and the rest."""
    for size in range(min(len(tokens), 3), 0, -1):
        for start in range(len(tokens) - size, -1, -1):
            run = "".join(tokens[start : start + size])
            rest = tokens[:start] + tokens[start + size :]
            if run in _MEANINGS:
                return run, None, rest
            for letters, side in _SIDES.items():
                for word in (run.removeprefix(letters), run.removesuffix(letters)):
                    if word in _MEANINGS:
                        return word, side, rest
    return "", None, tokens


def candidates(names: list[Name], part: str, side: str | None = None) -> dict[int, float]:
    """The bones that may be this part, with their doubt, the likeliest first."""
    found = {
        bone: name.doubt[part]
        for bone, name in enumerate(names)
        if part in name.doubt and name.side == side
    }
    return dict(sorted(found.items(), key=lambda item: item[1]))
