"""Acclaim motion files, as CMU publishes them."""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.clip import Clip
from gaitwright.motion.readers import posing
from gaitwright.motion.readers.asf import Segment, fixed_turns
from gaitwright.motion.readers.text import Text

CMU_FPS = 120.0  # the format has no place for a rate


def parse_amc(name: str, text: Text, segments: list[Segment]) -> Clip:
    tips = sorted(set(range(len(segments))) - {segment.parent for segment in segments})
    parents = [segment.parent for segment in segments] + tips
    names = [segment.name for segment in segments] + [segments[t].name + posing.END for t in tips]
    offsets = np.array([segments[max(parent, 0)].reach for parent in parents])
    frames, unit, values = _frames(text, segments, len(names))

    def local(bone: int) -> tuple[Array, Array]:
        if bone >= len(segments) or not segments[bone].freedoms:
            return offsets[bone], quaternions.IDENTITY
        segment = segments[bone]
        table = values[segment.name.lower()]
        offset = np.tile(offsets[bone], (frames, 1))
        axes, columns = _columns(segment, "t")
        offset[:, axes] += table[:, columns]
        axes, columns = _columns(segment, "r")
        turned = quaternions.multiply(segment.axis, fixed_turns(axes, table[:, columns] * unit))
        return offset, quaternions.multiply(turned, quaternions.inverse(segment.axis))

    skeleton = posing.make_skeleton(names, parents, offsets)
    return posing.make_clip(name, skeleton, CMU_FPS, frames, local)


def _columns(segment: Segment, kind: str) -> tuple[list[int], list[int]]:
    """The axes that translation ("t") or rotation ("r") channels act on, and their columns."""
    columns = [index for index, freedom in enumerate(segment.freedoms) if freedom[0] == kind]
    return ["xyz".index(segment.freedoms[column][1]) for column in columns], columns


def _frames(text: Text, segments: list[Segment], bones: int) -> tuple[int, float, dict[str, Array]]:
    """The number of frames, radians per unit of angle, and each bone's (T, freedoms) values."""
    widths = {s.name.lower(): len(s.freedoms) for s in segments if s.freedoms}
    lines: dict[str, list[int]] = {name: [] for name in widths}
    rows: dict[str, list[str]] = {name: [] for name in widths}
    frames, unit = 0, np.pi / 180

    def missing() -> str | None:
        return next((name for name in widths if len(rows[name]) < frames), None)

    for line, content in enumerate(text.lines):
        words = content.split(None, 1)
        if not words or words[0][0] == "#":
            continue
        first = words[0].lower()
        if first in widths:
            if len(rows[first]) >= frames:
                raise text.error(line, f"expected a frame number before {first}")
            if len(words) == 1:
                raise text.error(line, f"{first} has no values")
            lines[first].append(line)
            rows[first].append(words[1])
        elif first.isdigit() and len(words) == 1:
            if bone := missing():
                raise text.error(line, f"the frame before this line has no values for {bone}")
            frames += 1
            posing.check_poses(text.name, frames, bones)
        elif first == ":radians":
            unit = 1.0
        elif first[0] != ":":
            remedy = "Use the .asf file of this performer, and save both as UTF-8 text."
            raise text.error(line, f"the skeleton has no moving bone {first[:40]!r}", remedy)
    if not frames or missing():
        raise text.cut_short(f"in frame {frames}" if frames else "before its first frame")
    return frames, unit, {n: text.table(lines[n], rows[n], width) for n, width in widths.items()}
