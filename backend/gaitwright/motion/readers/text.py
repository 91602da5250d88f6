"""The lines of a mocap file, and refusals that name one of them."""

from collections.abc import Sequence

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import ClipError
from gaitwright.core.mocap_files import check_size

MAX_VALUE = 1e9  # far beyond any length or angle, and far from overflowing


class Text:
    """Lines are addressed by their index; messages count them from 1."""

    def __init__(self, name: str, content: bytes) -> None:
        check_size(name, len(content))
        self.name = name
        self.lines = content.decode("utf-8-sig", errors="replace").splitlines()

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
