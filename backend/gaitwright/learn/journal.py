"""A training's learning curves, in `progress.json` and for TensorBoard."""

import contextlib
import time

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.summary import scalar

from gaitwright.evaluate.findings import Findings
from gaitwright.task.run import CURVES, PROGRESS, Run

_MOST_ROWS = 2000


class Journal:
    def __init__(self, run: Run) -> None:
        self._run = run
        (run.folder / CURVES).mkdir(exist_ok=True)
        # Not SummaryWriter: a full disk kills its thread, and its next call then waits for ever.
        self._board = EventsWriter(str((run.folder / CURVES / "events").absolute()))
        self._samples = 0
        self._every, self._calls = 1, 0
        self.history: list[dict[str, float]] = []

    def record(self, row: dict[str, float]) -> None:
        """A long training keeps ever fewer of its rows, so that saving stays quick."""
        self._samples = int(row["samples"])
        for name, value in row.items():
            self._plot(f"training/{name}", value)
        if self._calls % self._every:
            self.history.pop()  # the latest row is always there, until the next
        self.history.append(row)
        self._calls += 1
        if len(self.history) > _MOST_ROWS:
            self.history, self._every = self.history[::2], 2 * self._every

    def record_check(self, kind: str, findings: Findings) -> None:
        for name, finding in findings.items():
            if finding.limit and finding.value is not None:
                self._plot(f"{kind}/{name}", finding.value)

    def save(self) -> None:
        self._run.write_json(PROGRESS, self.history)
        with contextlib.suppress(OSError):
            self._board.flush()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._board.close()

    def _plot(self, tag: str, value: float) -> None:
        event = Event(wall_time=time.time(), step=self._samples, summary=scalar(tag, value))
        with contextlib.suppress(OSError):  # the next checkpoint reports a full disk
            self._board.write_event(event)
