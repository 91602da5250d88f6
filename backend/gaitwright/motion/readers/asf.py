"""Acclaim skeleton files, as CMU publishes them."""

from dataclasses import dataclass

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.motion.readers import posing
from gaitwright.motion.readers.text import Text

_Statement = tuple[int, list[str]]  # a line and its words
_FREEDOMS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")


@dataclass(frozen=True, eq=False)
class Segment:
    """A bone, which starts where its parent ends."""

    name: str
    parent: int
    reach: Array  # (3,) from its start to its end, at rest
    axis: Array  # (4,) the frame in which its channels turn
    freedoms: list[str]  # its channels in an AMC file


def fixed_turns(axes: list[int], radians: Array) -> Array:
    """Acclaim lists the innermost turn first."""
    return posing.turn(axes[::-1], radians[..., ::-1])


def parse_asf(text: Text) -> list[Segment]:
    """The root and the bones, parents first."""
    sections = _sections(text)
    units = {words[0].lower(): words[-1].lower() for _, words in sections.get(":units", [])}
    unit = 1.0 if units.get("angle", "deg").startswith("rad") else np.pi / 180

    root = _Fields(text, "the root", sections[":root"])
    line, orientation = root["orientation"]
    axis = _axis(text, line, [*orientation, *root["axis"][1]], unit)
    segments = [Segment("root", -1, np.zeros(3), axis, _freedoms(text, *root["order"]))]

    bones = _bones(text, sections[":bonedata"])
    children: dict[str, list[tuple[int, str]]] = {}
    for line, (parent, *names) in sections[":hierarchy"][1:]:
        if names and parent.lower() not in (*bones, "root"):
            raise text.error(line, f"there is no bone {parent[:40]!r}")
        children.setdefault(parent.lower(), []).extend((line, name.lower()) for name in names)
    for index, segment in enumerate(segments):  # grows as it goes
        for line, name in children.get(segment.name.lower(), []):
            if name not in bones:
                raise text.error(line, f"the bone {name[:40]!r} is unknown or has two parents")
            segments.append(_segment(text, bones.pop(name), index, unit))
    if bones:
        raise text.cut_short(f"with no parent for {next(iter(bones))[:40]}")
    return segments


class _Fields(dict[str, _Statement]):
    """The lines of a block by their first word, with the words after it."""

    def __init__(self, text: Text, owner: str, block: list[_Statement]) -> None:
        super().__init__({words[0].lower(): (line, words[1:]) for line, words in block})
        self.text, self.owner, self.line = text, owner, block[0][0]

    def __missing__(self, key: str) -> _Statement:
        raise self.text.error(self.line, f"{self.owner} has no {key}")


def _sections(text: Text) -> dict[str, list[_Statement]]:
    sections: dict[str, list[_Statement]] = {}
    current: list[_Statement] = []
    for line, content in enumerate(text.lines):
        if words := content.partition("#")[0].split():
            if words[0].startswith(":"):
                current = sections.setdefault(words[0].lower(), [])
            current.append((line, words))
    for needed in (":root", ":bonedata", ":hierarchy"):
        if needed not in sections:
            raise text.cut_short(f"with no {needed} section")
    return sections


def _bones(text: Text, statements: list[_Statement]) -> dict[str, _Fields]:
    bones: dict[str, _Fields] = {}
    start = 1
    for index, (line, words) in enumerate(statements):
        if words[0].lower() == "end":
            fields = _Fields(text, "this bone", statements[start : index + 1])
            name = " ".join(fields["name"][1]).lower()
            if name in bones or len(bones) == posing.MAX_BONES:
                raise text.error(line, f"a name repeats, or there are over {posing.MAX_BONES}")
            bones[name], start = fields, index + 1
    return bones


def _segment(text: Text, fields: _Fields, parent: int, unit: float) -> Segment:
    direction = np.array(text.numbers(*fields["direction"], 3))
    return Segment(
        name=" ".join(fields["name"][1]),
        parent=parent,
        reach=direction * text.numbers(*fields["length"], 1)[0],
        axis=_axis(text, *fields["axis"], unit),
        freedoms=_freedoms(text, *fields["dof"]) if "dof" in fields else [],
    )


def _axis(text: Text, line: int, words: list[str], unit: float) -> Array:
    if not words or sorted(words[-1].lower()) != ["x", "y", "z"]:
        raise text.error(line, "an axis needs three angles and an order such as XYZ")
    axes = ["xyz".index(letter) for letter in words[-1].lower()]
    angles = np.array(text.numbers(line, words[:-1], 3)) * unit
    return fixed_turns(axes, angles[axes])


def _freedoms(text: Text, line: int, words: list[str]) -> list[str]:
    for word in words:
        if word.lower() not in _FREEDOMS:
            raise text.error(line, f"{word[:40]!r} is not a channel such as rx")
    return [word.lower() for word in words]
