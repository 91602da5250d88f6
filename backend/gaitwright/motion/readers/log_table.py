"""The table in a CSV file, as loggers and spreadsheets write it."""

import csv
import io
import itertools
import math
import re
import statistics
from array import array
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import ClipError
from gaitwright.core.handover import check_log_size

MAX_COLUMNS = 5000
_TOP_ROWS = 200  # in which the numbers must begin
_LEAST_COLUMNS = 4
_MAX_VALUE = 1e20  # a date in nanoseconds is less
_BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:\.\d+)?)")

Row = tuple[int, list[str]]  # its line, from 1, and its cells


class Table:
    def __init__(self, name: str, content: bytes) -> None:
        check_log_size(name, len(content))
        self.name, self._content = name, content
        if b"\0" in content[:1000]:
            raise self.error("it is not UTF-8 text", "Save it as CSV UTF-8.")
        # The comma may be the decimal sign, so it separates only where the others do not.
        for self._separator in ";\t|, ":
            top = list(itertools.islice(self._rows(), _TOP_ROWS))
            numeric = [(line, cells) for line, cells in top if _is_numeric(cells)]
            if numeric:
                break
        else:
            raise self.error(
                "it has no rows of numbers", "Give a log with a column for each joint."
            )
        self.width = statistics.mode(len(cells) for _, cells in numeric)
        if self.width > MAX_COLUMNS:
            raise self.error(f"it has over {MAX_COLUMNS} columns", "Keep the time and the angles.")
        self._start, self.first = next(row for row in numeric if len(row[1]) == self.width)
        above = [cells for line, cells in top if line < self._start]
        headers = [cells for cells in above if sum(map(bool, cells)) >= _LEAST_COLUMNS]
        headers = [cells for cells in headers if abs(len(cells) - self.width) <= 1]
        # A second row of the header has the units, or what each group of columns holds.
        columns = itertools.zip_longest(*headers, fillvalue="")
        self.labels = [" ".join(cells).strip() for cells in columns][: self.width]
        self.remarks = " ".join(" ".join(cells) for cells in above if cells not in headers)
        if not headers:  # then a separator at each line's end is no column
            self.width -= not self.first[-1]

    def read(self, columns: Sequence[int]) -> tuple[Array, Array]:
        """The (T,) lines and their (T, C) numbers, NaN where blank. Dates become seconds."""
        lines, values = array("q"), array("d")
        rows = (row for row in self._rows() if row[0] >= self._start)
        for (line, cells), (following, _) in itertools.pairwise(itertools.chain(rows, [(0, [])])):
            if all(_number(cell) is None for cell in cells if cell):
                continue  # a remark, or the header again
            if len(cells) < self.width and not following:
                break  # the logger was stopped in the middle of its last line
            if len(cells) < self.width or any(cells[self.width :]):
                raise self.error(f"it has {len(cells)} values instead of {self.width}", line=line)
            for column in columns:
                if (number := _number(cells[column])) is None:
                    raise self.error(f"{cells[column][:40]!r} is not a usable number", line=line)
                values.append(number)
            lines.append(line)
        return np.array(lines), np.array(values).reshape(len(lines), len(columns))

    def error(self, cause: str, remedy: str = "Correct or remove it.", line: int = 0) -> ClipError:
        return ClipError(f"{self.name}{f', line {line}' if line else ''}: {cause}. {remedy}")

    def _rows(self) -> Iterator[Row]:
        text = io.TextIOWrapper(io.BytesIO(self._content), "utf-8-sig", errors="replace")
        began = False
        for number, line in enumerate(text, 1):
            if began and line.startswith("#"):
                continue
            bare = line.strip(" \n").lstrip("# ")  # NumPy writes the header as a comment
            try:
                (cells,) = csv.reader([bare], delimiter=self._separator, skipinitialspace=True)
            except csv.Error as error:
                raise self.error("it is not a row of a table", line=number) from error
            began = began or _is_numeric(cells)
            if any(cells):
                yield number, [cell.strip() for cell in cells]


def _is_numeric(cells: list[str]) -> bool:
    numbers = sum(math.isfinite(n) for n in map(_number, cells) if n is not None)
    return len(cells) >= _LEAST_COLUMNS and numbers >= max(2, sum(map(bool, cells)) / 3)


def _number(cell: str) -> float | None:
    cell = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return None if abs(value := float(cell)) > _MAX_VALUE else value
    except ValueError:
        pass
    if cell.lower() in _BLANKS:
        return math.nan
    if clock := _CLOCK.fullmatch(cell):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    try:
        moment = datetime.fromisoformat(cell.replace("/", "-"))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
