"""The lines of a mocap file, and refusals that name one of them."""

import codecs
from collections.abc import Sequence

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import ClipError
from gaitwright.core.mocap_files import check_size

MAX_VALUE = 1e9  # far beyond any length or angle, and far from overflowing
MAX_LINES = 20_000_000
MAX_LINE_LENGTH = 1_000_000


class Text:
    """Lines are addressed by their index; messages count them from 1."""

    def __init__(self, name: str, content: bytes, most_lines: int = MAX_LINES) -> None:
        check_size(name, len(content))
        self.name = name
        if max(content.count(b"\n"), content.count(b"\r")) > most_lines:
            raise ClipError(f"{name} has over {most_lines:,} lines. Cut it into shorter takes.")
        # Split as bytes, so that no character of a bone's name counts as the end of a line.
        self.lines: list[str] = []
        for line in content.removeprefix(codecs.BOM_UTF8).splitlines():
            if len(line) > MAX_LINE_LENGTH:
                raise self.error(len(self.lines), f"it is longer than {MAX_LINE_LENGTH:,} bytes")
            self.lines.append(line.decode(errors="replace"))

    def error(
        self, line: int, cause: str, remedy: str = "Correct it, or export the file again."
    ) -> ClipError:
        return ClipError(f"{self.name}, line {line + 1}: {cause}. {remedy}")

    def cut_short(self, where: str) -> ClipError:
        last = max(len(self.lines) - 1, 0)
        return self.error(last, f"the file ends {where}", "Copy or export the whole file again.")

    def numbers(self, line: int, words: Sequence[str], count: int) -> list[float]:
        """Exactly `count` finite numbers."""
        if len(words) != count:
            raise self.error(line, f"expected {count} values but found {len(words)}")
        return [self.number(line, word) for word in words]

    def number(self, line: int, word: str) -> float:
        try:
            if abs(value := float(word)) < MAX_VALUE:
                return value
        except ValueError:
            pass
        raise self.error(line, f"{word[:40]!r} is not a usable number")

    def table(self, lines: Sequence[int], rows: Sequence[str], width: int) -> Array:
        """(len(rows), width) numbers from `rows`, which stand on `lines`."""
        try:
            table = np.loadtxt(rows, ndmin=2, comments=None)
            if table.shape == (len(rows), width) and (np.abs(table) < MAX_VALUE).all():
                return table
        except ValueError:
            pass
        # Only a broken file pays for finding the line.
        pairs = zip(lines, rows, strict=True)
        return np.array([self.numbers(line, row.split(), width) for line, row in pairs])
