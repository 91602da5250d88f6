"""A training from start to end: it stops when the gait is finished, or the time is up."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.appraisal import followed_stride, shown_clips
from gaitwright.evaluate.findings import CAVEATS, passed, so_far, to_report
from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.evaluate.validation import validate
from gaitwright.learn.checkpoint import drop_latest, save_latest
from gaitwright.learn.coach import Coach
from gaitwright.learn.device_choice import choose_device
from gaitwright.learn.examiner import Examiner
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.journal import Journal
from gaitwright.learn.learner import Lesson
from gaitwright.learn.recipe import Recipe
from gaitwright.learn.watch import Watch
from gaitwright.report import PAGE_FILE
from gaitwright.report.page import report_page
from gaitwright.task.controller import Controller
from gaitwright.task.material import Material
from gaitwright.task.run import COACHING, LEARNER, POLICY, REPORT, Run

CHECKPOINT_SECONDS = 10.0
_RECENT = 12  # iterations over which the score is averaged
_FALL_COST = 2.0  # seconds of reward
# The score is noisy and later policies are better on the whole, so a near tie goes to them.
_TIE = 0.95
_REHEARSAL_SAMPLES = 250_000  # between rehearsals
_REHEARSAL_FALLS = 0.12  # a second; with more, it is too early to polish
_CLOSING_EPISODES = 20
_CLOSING_SECONDS = 7.0  # of the budget are kept for the closing check and report of one gait
_REPORTING_SECONDS = 0.3  # between reports of progress during an exam
_STOPPED = "Stopped early; the best policy so far is kept."
_UNCONFIRMED = "It passed a short check as time ran out. Train on from this run to make sure."


@dataclass(frozen=True)
class Progress:
    seconds: float
    seconds_left: float  # at most
    samples: int
    samples_per_second: float  # while it practises and learns
    score: float  # 0..1
    status: str  # in plain words
    controller: Controller  # as it is now; it goes on learning
    stride: Motion  # of the clip, that it follows


@dataclass(frozen=True)
class Outcome:
    verdict: str
    interrupted: bool
    seconds: float
    samples: int
    samples_per_second: float
    finished: bool  # as `evaluate` would say
    notes: list[str]  # troubles on the way
    ready: bool  # it passed the whole check of its purpose
    device: str = "cpu"  # or "cuda"


class _Stopped(Exception):
    pass


class Training:
    """The budget counts from `started`, a reading of `time.monotonic`."""

    def __init__(
        self,
        motions: list[Motion],
        rig: Rig,
        folder: Path,
        recipe: Recipe,
        *,
        names: Sequence[str] = (),
        seed: int,
        start_from: Path | None,
        started: float,
        on_progress: Callable[[Progress], None] | None,
        should_stop: Callable[[], bool] | None,
        device: str = "cpu",
        on_note: Callable[[str], None] = lambda _: None,
    ) -> None:
        material = Material.of(motions, rig, names, recipe.moves, recipe.step)
        began = time.monotonic()
        chosen, self._device_notes = choose_device(device, material, rig, recipe, on_note)
        started += time.monotonic() - began  # compiling for a GPU is not training
        self._learner, coaching = new_learner(material, rig, recipe, seed, start_from, chosen)
        self._recipe, controller = self._learner.recipe, self._learner.controller
        settings = {"names": list(names), "seed": seed, "recipe": asdict(self._recipe)}
        self._run = Run.create(folder, rig, motions, settings)
        self._coach = Coach(material, rig, controller, coaching)
        self._watch, self._journal = Watch(self._learner), Journal(self._run)
        self._ground = recipe.task.conditions.ground
        self._examiner = Examiner(
            rig, controller, motions, self._journal.record_check, recipe.purpose, self._ground
        )
        self._on_progress, self._should_stop = on_progress, should_stop
        self._started, self._end = started, started + 60 * recipe.minutes
        self._recent: deque[Lesson] = deque(maxlen=_RECENT)
        self._progress = Progress(0, 0, 0, 0, 0, "", controller, followed_stride(material))
        self._rehearsed = ""  # how the last rehearsal went
        self._learning_seconds = self._best_score = self._checkpoint_due = 0.0
        self._rehearsal_every = _REHEARSAL_SAMPLES * self._learner.crowd
        self._rehearsal_due = self._rehearsal_every / 2

    def run(self) -> Outcome:
        run, report, stopped = self._run, None, False
        with contextlib.closing(self._journal):
            try:
                self._checkpoint()  # the run can be opened from its first moment
                report = self._learn()
            except _Stopped:
                stopped = True
            finally:
                self._checkpoint(keep=report is not None)
        if not stopped:
            drop_latest(run)
        ready, controller, notes = report is not None, run.controller(), self._watch.notes
        purpose = self._recipe.purpose
        if stopped:
            findings = nominal_findings(run.rig, controller, run.motions, brief=True)
            report = _withheld(to_report(findings, purpose), _STOPPED) | {"episodes": 0}
        elif report is None:
            report = validate(
                run.rig, controller, run.motions, _CLOSING_EPISODES, None, purpose, self._ground
            )
            if report["ready"]:
                report = _withheld(report, _UNCONFIRMED)
        if not stopped:
            run.write_json(REPORT, report)
        shown = shown_clips(run.rig, controller, run.motions)
        page = report_page(run.rig, controller, shown, report, self._journal.history, notes)
        run.write(PAGE_FILE, page.encode())
        seconds, last = time.monotonic() - self._started, self._progress
        verdict = " ".join([report["verdict"], *([] if ready else notes), *self._device_notes])
        rate, device = last.samples_per_second, self._learner.device.tensors.type
        return Outcome(
            verdict, stopped, seconds, last.samples, rate, report["finished"], notes, ready, device
        )

    def _learn(self) -> dict[str, Any] | None:
        """The report of a gait that is ready, or None if the time ran out."""
        began = time.monotonic()
        repertoire = self._learner.controller.repertoire
        exams = len(repertoire.gaits) + len(repertoire.feats) + len(self._ground)
        closing = _CLOSING_SECONDS * (1 + exams) / 2
        deadline = self._end - min(closing, (self._end - self._started) / 8)
        while True:
            time_left = (deadline - time.monotonic()) / max(deadline - began, 1e-6)
            self._iterate(patience=min(max(2 * time_left, 0.1), 1.0))
            if time.monotonic() >= deadline:
                return None
            if self._progress.seconds >= self._checkpoint_due:
                self._checkpoint()
            ready = self._mean("falls_per_second") < _REHEARSAL_FALLS
            if ready and self._progress.samples >= self._rehearsal_due:
                self._rehearsal_due = self._progress.samples + self._rehearsal_every
                if report := self._rehearse():
                    return report

    def _iterate(self, patience: float) -> None:
        began = time.monotonic()
        lesson = self._learner.iterate(patience)
        self._learning_seconds += time.monotonic() - began
        self._recent.append(lesson)
        samples, falls = self._progress.samples + lesson.samples, self._mean("falls_per_second")
        self._progress = replace(
            self._progress,
            samples=samples,
            samples_per_second=samples / self._learning_seconds,
            score=self._mean("task_reward") / (1 + _FALL_COST * falls),
        )
        seconds = time.monotonic() - self._started
        row = {"seconds": seconds, "samples": samples, "score": self._progress.score}
        self._journal.record(asdict(lesson) | row)
        self._watch.consider(lesson)
        self._tell(self._rehearsed or _status(falls))

    def _rehearse(self) -> dict[str, Any] | None:
        recipe = self._recipe
        if not (recipe.coach or recipe.stop_when_finished):
            return None
        rehearsal = self._examiner.rehearse()
        self._rehearsed = so_far(rehearsal)
        if recipe.stop_when_finished and passed(rehearsal):
            self._checkpoint()
            if report := self._examiner.examine(self._end, self._meanwhile):
                return report
        if recipe.coach:
            self._coach.correct(rehearsal)
        return None

    def _meanwhile(self) -> None:
        if time.monotonic() - self._started - self._progress.seconds > _REPORTING_SECONDS:
            self._tell("Checking whether it is finished")

    def _tell(self, status: str) -> None:
        now = time.monotonic()
        times = now - self._started, max(self._end - now, 0)
        self._progress = replace(
            self._progress, seconds=times[0], seconds_left=times[1], status=status
        )
        if self._on_progress:
            self._on_progress(self._progress)
        if self._should_stop and self._should_stop():
            raise _Stopped

    def _checkpoint(self, keep: bool = False) -> None:
        """The policy file stays at the best controller so far, unless this one is to `keep`."""
        progress, learner = self._progress, self._learner
        self._checkpoint_due = progress.seconds + CHECKPOINT_SECONDS
        if keep or progress.score >= _TIE * self._best_score:
            self._run.write(POLICY, learner.controller.to_bytes())
            self._run.write(LEARNER, learner.to_bytes())
            self._run.write_json(COACHING, asdict(self._coach.coaching))
            # Early scores flatter: the task is still easy, and nobody has had time to fall.
            recent = sum(each.samples for each in self._recent) / learner.crowd
            earlier = int(learner.experience) - recent
            settled = len(self._recent) == _RECENT and earlier >= self._recipe.task.settled_at
            self._best_score = max(self._best_score, progress.score * settled)
        save_latest(self._run, learner.to_bytes(), self._coach.coaching)
        self._journal.save()

    def _mean(self, name: str) -> float:
        return fmean(getattr(lesson, name) for lesson in self._recent)


def _withheld(report: dict[str, Any], verdict: str) -> dict[str, Any]:
    """The figures of a check that was too short to pass on."""
    verdict += CAVEATS[report["purpose"]]
    return report | {"finished": False, "ready": False, "verdict": verdict}


def _status(falls_per_second: float) -> str:
    if falls_per_second > 0.4:
        return "Learning to stay on its feet"
    if falls_per_second > 0.1:
        return "Walking, and learning to take a shove"
    return "Polishing the style"
