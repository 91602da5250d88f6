"""A training's learning curves, in `progress.json` and for TensorBoard."""

from tensorboardX import SummaryWriter

from gaitwright.evaluate.findings import Findings
from gaitwright.task.run import CURVES, PROGRESS, Run

_MOST_ROWS = 2000


class Journal:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._board = SummaryWriter(str((run.folder / CURVES).absolute()), flush_secs=10)
        self._samples = 0
        self._every, self._calls = 1, 0
        self.history: list[dict[str, float]] = []

    def record(self, row: dict[str, float]) -> None:
        """A long training keeps ever fewer of its rows, so that saving stays quick."""
        self._samples = int(row["samples"])
        for name, value in row.items():
            self._board.add_scalar(f"training/{name}", value, self._samples)
        if self._calls % self._every:
            self.history.pop()  # the latest row is always there, until the next
        self.history.append(row)
        self._calls += 1
        if len(self.history) > _MOST_ROWS:
            self.history, self._every = self.history[::2], 2 * self._every

    def record_check(self, kind: str, findings: Findings) -> None:
        for name, finding in findings.items():
            if finding.limit and finding.value is not None:
                self._board.add_scalar(f"{kind}/{name}", finding.value, self._samples)

    def save(self) -> None:
        self._run.write_json(PROGRESS, self.history)

    def close(self) -> None:
        self._board.close()
