"""A sweep from start to end. Each trial is saved as it ends, and is never trained twice."""

import contextlib
import functools
import hashlib
import itertools
import json
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gaitwright import __version__
from gaitwright.core import wire
from gaitwright.core.errors import RunError
from gaitwright.core.files import read_file, read_folder, write_folder
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.report import PAGE_FILE
from gaitwright.report.rendering import render
from gaitwright.sweep.plan import FORMAT_VERSION, Plan, Setting
from gaitwright.sweep.ranking import Entry, ranked
from gaitwright.sweep.scoring import EPISODES, SECONDS
from gaitwright.sweep.trial import BASE_FILE, Order, Result
from gaitwright.sweep.workers import Cluster, Processes, WorkerLost
from gaitwright.task.run import CURVES, Run

SUMMARY_FILE = "sweep.json"
_RESULT_FILE = "trial.msgpack"  # written last, so it marks a trial as done
_REPORT_SECONDS = 120  # at least, between reports on the way: judging takes a few
_ATTEMPTS = 3  # of a trial whose worker dies


@dataclass(frozen=True, eq=False)
class _Trial:
    style: str
    setting: str
    order: Order

    @functools.cached_property
    def run(self) -> str:
        """Its folder, named after all that decides its result."""
        digest = hashlib.sha256(wire.encode(self.order)).hexdigest()[:12]
        style = re.sub(r"[^\w-]+", "_", Path(self.style).stem)[:40]
        return f"trials/{style}-seed{self.order.seed}-{digest}"


class Sweep:
    def __init__(
        self,
        plan: Plan,
        settings: list[Setting],
        rig: Rig,
        motions: dict[str, Motion],
        folder: Path,
    ) -> None:
        self._plan, self._rig, self._folder = plan, rig, folder
        start = _start_files(Path(plan.start_from)) if plan.start_from else {}
        clips = {style: motion.to_bytes() for style, motion in motions.items()}
        order = functools.partial(
            Order, __version__, rig.files, samples=plan.samples, device=plan.device, start=start
        )
        # Seed by seed, so that half a sweep already compares all settings.
        self._trials = [
            _Trial(style, setting.name, order(clips[style], setting.recipe, seed))
            for seed, style, setting in itertools.product(plan.seeds, clips, settings)
        ]
        self._results = {each.run: done for each in self._trials if (done := self._saved(each))}

    def conduct(
        self, cluster: str | None, jobs: int | None, on_progress: Callable[[int, int], None]
    ) -> dict[str, Any]:
        """The summary. The report is written however it ends."""
        runs = {trial.run: trial for trial in self._trials}
        if not (waiting := [trial for run, trial in runs.items() if run not in self._results]):
            return self._report()
        gpu = self._plan.device == "cuda"
        workers = Cluster(cluster, gpu) if cluster else Processes(gpu)
        with contextlib.ExitStack() as ending:  # in reverse order
            ending.callback(self._report)
            threads = ThreadPoolExecutor(jobs or workers.room)
            ending.callback(threads.shutdown, cancel_futures=True)
            ending.callback(workers.close)
            if not (self._folder / SUMMARY_FILE).exists():
                self._report()
            on_progress(len(self._results), len(runs))
            started = {threads.submit(_attempt, workers, each.order): each for each in waiting}
            reported = time.monotonic()
            for future in as_completed(started):
                self._save(started.pop(future), future.result())
                if started and time.monotonic() - reported > _REPORT_SECONDS:
                    self._report()
                    reported = time.monotonic()
                on_progress(len(self._results), len(runs))
        return json.loads(read_file(self._folder / SUMMARY_FILE))

    def _saved(self, trial: _Trial) -> Result | None:
        try:
            return wire.decode(read_file(self._folder / trial.run / _RESULT_FILE), Result)
        except (OSError, ValueError):
            return None

    def _save(self, trial: _Trial, result: Result) -> None:
        """A failure is reported but not saved, so that the next sitting tries it again."""
        files, result.files = result.files, {}
        if result.marks:
            files[_RESULT_FILE] = wire.encode(result)
            write_folder(self._folder / trial.run, files, overwrite=True)
        self._results[trial.run] = result

    def _report(self) -> dict[str, Any]:
        entries = [
            Entry(each.style, each.setting, each.order.seed, each.run, self._results.get(each.run))
            for each in self._trials
        ]
        plan = msgspec.to_builtins(self._plan)
        summary = {"format_version": FORMAT_VERSION, "plan": plan, **ranked(entries)}
        exam = {"episodes": EPISODES, "seconds": SECONDS}
        page = render("sweep.html", rig_name=self._rig.name, page=PAGE_FILE, **summary, **exam)
        files = {SUMMARY_FILE: json.dumps(summary, indent=2).encode(), PAGE_FILE: page.encode()}
        write_folder(self._folder, files, overwrite=True)
        return summary


def _attempt(workers: Processes | Cluster, order: Order) -> Result:
    for _ in range(_ATTEMPTS):
        try:
            return wire.decode(workers.run(wire.encode(order)), Result)
        except WorkerLost as lost:
            cause = str(lost) or "It may have run out of memory: try fewer --jobs."
    return Result(error=f"Its worker died {_ATTEMPTS} times. {cause}")


def _start_files(path: Path) -> dict[str, bytes]:
    try:
        if path.is_file():
            return {BASE_FILE: read_file(path)}
        Run.open(path)
        return read_folder(path, lambda name: name.parts[0] not in (CURVES, PAGE_FILE))
    except OSError as error:
        raise RunError(
            f"Cannot read {error.filename}: {error.strerror}. Begin from another run."
        ) from error
