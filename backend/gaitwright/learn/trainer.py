"""A training from start to end: time budget, progress, checkpoints and the best policy."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from gaitwright.core.errors import RunError
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.validation import validate
from gaitwright.learn.learner import Learner, Lesson
from gaitwright.learn.recipe import Recipe
from gaitwright.task.controller import Controller
from gaitwright.task.run import LEARNER, POLICY, REPORT, Run

CHECKPOINT_SECONDS = 10.0
_RECENT = 12  # iterations over which the score is averaged
_FALL_COST = 2.0  # seconds of reward
_CHECK_EPISODES = 20
_CHECK_SECONDS = 4.0  # of the budget are kept for the closing check


@dataclass(frozen=True)
class Progress:
    seconds: float
    seconds_left: float
    samples: int
    samples_per_second: float
    score: float  # 0..1
    status: str  # in plain words
    controller: Controller  # as it is now; it goes on learning


@dataclass(frozen=True)
class Outcome:
    verdict: str
    interrupted: bool
    seconds: float
    samples: int
    samples_per_second: float


def train(
    motions: list[Motion],
    rig: Rig,
    folder: Path,
    recipe: Recipe,
    *,
    seed: int,
    start_from: Path | None,
    started: float,
    on_progress: Callable[[Progress], None] | None,
    should_stop: Callable[[], bool] | None,
) -> Outcome:
    """The budget counts from `started`, a reading of `time.monotonic`."""
    learner = Learner(motions, rig, recipe, seed)
    if start_from is not None:
        _inherit(learner, Run.open(start_from), motions[0])
    run = Run.create(folder, rig, motions, {"seed": seed, "recipe": asdict(recipe)})
    keeper = _Keeper(run, learner)
    budget = 60 * recipe.minutes
    began = time.monotonic()
    deadline = started + budget - min(_CHECK_SECONDS, budget / 10)
    recent: deque[Lesson] = deque(maxlen=_RECENT)
    samples, now, stopped = 0, began, False
    while not stopped and (now < deadline or not samples):
        time_left = (deadline - now) / max(deadline - began, 1e-6)
        recent.append(learner.iterate(patience=min(max(2 * time_left, 0.1), 1.0)))
        samples += recent[-1].samples
        now = time.monotonic()
        falls = fmean(lesson.falls_per_second for lesson in recent)
        progress = Progress(
            seconds=now - started,
            seconds_left=max(started + budget - now, 0),
            samples=samples,
            samples_per_second=samples / (now - began),
            score=fmean(lesson.task_reward for lesson in recent) / (1 + _FALL_COST * falls),
            status=_status(falls),
            controller=learner.controller,
        )
        if on_progress:
            on_progress(progress)
        stopped = bool(should_stop and should_stop())
        # Early scores flatter: rewards are still lenient, and nobody has had time to fall.
        settled = len(recent) == _RECENT and recent[0].strictness == 1
        keeper.consider(progress, settled=settled, last=stopped or now >= deadline)

    verdict = "Stopped early; the best policy so far is kept."
    if not stopped:
        report = validate(rig, run.controller(), motions, _CHECK_EPISODES)
        run.write_json(REPORT, report)
        verdict = report["verdict"]
    seconds = time.monotonic() - started
    return Outcome(verdict, stopped, seconds, samples, progress.samples_per_second)


class _Keeper:
    """Writes checkpoints, and keeps the policy file at the best controller so far."""

    # The score is noisy and later policies are better on the whole, so a near tie goes to them.
    _TIE = 0.95

    def __init__(self, run: Run, learner: Learner) -> None:
        self._run, self._learner = run, learner
        self._best_score = 0.0
        self._history: list[dict[str, float]] = []
        self._due = 0.0

    def consider(self, progress: Progress, *, settled: bool, last: bool) -> None:
        if progress.seconds < self._due and not last:
            return
        self._due = (progress.seconds // CHECKPOINT_SECONDS + 1) * CHECKPOINT_SECONDS
        if progress.score >= self._TIE * self._best_score:
            self._run.write(POLICY, progress.controller.to_bytes())
            self._run.write(LEARNER, self._learner.to_bytes())
            self._best_score = max(self._best_score, progress.score * settled)
        keys = ("seconds", "samples", "score")
        self._history.append({key: getattr(progress, key) for key in keys})
        self._run.write_json("progress.json", self._history)


def _inherit(learner: Learner, earlier: Run, motion: Motion) -> None:
    try:
        if earlier.motions[0].joint_names != motion.joint_names:
            raise ValueError("its rig has other joints")
        learner.inherit(earlier.read(LEARNER))
    except ValueError as error:
        raise RunError(
            f"Cannot train on from {earlier.folder}: {error}. Train from scratch instead."
        ) from error


def _status(falls_per_second: float) -> str:
    if falls_per_second > 0.4:
        return "Learning to stay on its feet"
    if falls_per_second > 0.1:
        return "Walking, and learning to take a shove"
    return "Polishing the style"
