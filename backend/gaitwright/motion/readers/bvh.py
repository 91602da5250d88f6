"""Biovision Hierarchy files."""

import re
from dataclasses import dataclass, field

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.motion.readers import posing
from gaitwright.motion.readers.text import Text

_CHANNEL = re.compile(r"([xyz])(position|rotation|scale)", re.IGNORECASE)
_KEYWORD = re.compile(r"([{}]|\b(?:offset|channels)(?=\s+[-+.\d]))", re.IGNORECASE)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] | None = None
    channels: list[tuple[str, int, int]] = field(default_factory=list)  # kind, axis, column

    def columns(self, kind: str) -> tuple[list[int], list[int]]:
        """The axes that channels of this kind act on, and their columns."""
        found = [channel for channel in self.channels if channel[0] == kind]
        return [axis for _, axis, _ in found], [column for _, _, column in found]


def parse_bvh(name: str, text: Text) -> Clip:
    joints, motion_line = _hierarchy(text)
    fps, values = _motion(text, motion_line, joints)
    offsets = np.array([joint.offset for joint in joints])

    def local(bone: int) -> tuple[Array, Array]:
        offset = offsets[bone]
        axes, columns = joints[bone].columns("position")
        # Positions replace the offset, but some exporters fill unused channels with zeros.
        if values[:, columns].any():
            offset = np.tile(offset, (len(values), 1))
            offset[:, axes] = values[:, columns]
        axes, columns = joints[bone].columns("rotation")
        return offset, posing.turn(axes, np.radians(values[:, columns]))

    skeleton = posing.make_skeleton([j.name for j in joints], [j.parent for j in joints], offsets)
    return posing.make_clip(name, skeleton, fps, len(values), local)


def _statements(line: str) -> list[list[str]]:
    """Braces, offsets and channels may share a line with a joint's name."""
    marked = _KEYWORD.sub(r"\n\1", line).replace("{", "{\n").replace("}", "}\n")
    return [words for part in marked.split("\n") if (words := part.split())]


def _hierarchy(text: Text) -> tuple[list[_Joint], int]:
    """The joints, End Sites among them, and the line that says MOTION."""
    joints: list[_Joint] = []
    open_joints: list[int] = []
    width, started, named = 0, False, False
    for line, content in enumerate(text.lines):
        if content.lstrip().startswith("#"):
            continue
        for first, *words in _statements(content):
            keyword = first.lower()
            joint = joints[open_joints[-1]] if open_joints else None
            if not started:
                if keyword != "hierarchy":
                    remedy = "Choose a BVH file, saved as UTF-8 text."
                    raise text.error(line, "a BVH file starts with HIERARCHY", remedy)
                started = True
            elif named:
                if keyword != "{":
                    raise text.error(line, f"expected {{ but found {first[:40]!r}")
                open_joints.append(len(joints) - 1)
                named = False
            elif keyword in (("joint", "end") if joint else ("root",)):
                if len(joints) == posing.MAX_BONES:
                    remedy = "Export only the character's own bones."
                    raise text.error(line, f"more than {posing.MAX_BONES} bones", remedy)
                name = joint.name + posing.END if joint and keyword == "end" else " ".join(words)
                joints.append(_Joint(name or "bone", open_joints[-1] if joint else -1))
                named = True
            elif joint and keyword == "offset":
                joint.offset = text.numbers(line, words, 3)
            elif joint and keyword == "channels" and not joint.channels:
                joint.channels = _channels(text, line, words, width)
                width += len(joint.channels)
            elif joint and keyword == "}":
                if joint.offset is None:
                    raise text.error(line, f"{joint.name} has no OFFSET")
                open_joints.pop()
            elif keyword == "motion" and width and not joint:
                return joints, line
            else:
                raise text.error(line, f"{first[:40]!r} does not belong here")
    raise text.cut_short("before its MOTION section")


def _channels(text: Text, line: int, words: list[str], column: int) -> list[tuple[str, int, int]]:
    count, *names = words or ["no"]
    if count != str(len(names)):
        raise text.error(line, f"it announces {count[:40]} channels but lists {len(names)}")
    channels = []
    for index, name in enumerate(names):
        if not (found := _CHANNEL.fullmatch(name)):
            raise text.error(line, f"{name[:40]!r} is not a channel such as Xrotation")
        channels.append((found[2].lower(), "xyz".index(found[1].lower()), column + index))
    return channels


def _motion(text: Text, motion_line: int, joints: list[_Joint]) -> tuple[float, Array]:
    """The frame rate and the (T, channels) values."""
    lines = [i for i in range(motion_line + 1, len(text.lines)) if text.lines[i].strip()]
    if len(lines) < 3:
        raise text.cut_short("before its first frame")
    frames, frame_time = _field(text, lines[0], "Frames"), _field(text, lines[1], "Frame Time")
    if not 1e-4 <= frame_time <= 1:
        raise text.error(lines[1], f"a frame time of {frame_time:g} s is not from 0.0001 to 1")
    lines = lines[2:]
    if len(lines) < frames:
        raise text.cut_short(f"in frame {len(lines)} of {frames:.0f}")
    posing.check_poses(text.name, len(lines), len(joints))
    width = sum(len(joint.channels) for joint in joints)
    whole_rate = round(1 / frame_time)  # 0.008333 means 120 frames a second
    fps = float(whole_rate) if abs(1 / whole_rate - frame_time) < 1e-6 else 1 / frame_time
    return fps, text.table(lines, [text.lines[line] for line in lines], width)


def _field(text: Text, line: int, label: str) -> float:
    key, _, value = text.lines[line].partition(":")
    if key.lower().split() != label.lower().split():
        raise text.error(line, f"expected '{label}:'")
    return text.numbers(line, value.split(), 1)[0]
