"""Training, and looking at runs."""

from typing import TYPE_CHECKING

from gaitwright import api
from gaitwright.core import messages, requests
from gaitwright.core.motion import FPS
from gaitwright.service import runs
from gaitwright.service.handlers.base import checked, handle, rig_of
from gaitwright.service.worker import Work

if TYPE_CHECKING:
    from gaitwright.learn.trainer import Progress


PREVIEW_FRAMES = FPS


@handle.register
def _train(request: requests.Train, work: Work) -> requests.Trained:
    rig, folder = rig_of(request.rig), work.runs / work.job
    motions = [checked(motion, rig) for motion in request.motions]
    work.step("Getting ready", 0.0)
    from gaitwright.evaluate.live import LiveCharacter  # loads torch, as only trainings should

    character: LiveCharacter | None = None

    def report(progress: "Progress") -> None:
        nonlocal character
        work.tell(
            messages.Progress(
                work.job,
                progress.status,
                fraction=progress.seconds / (progress.seconds + progress.seconds_left),
                seconds_left=progress.seconds_left,
                score=progress.score,
                samples_per_second=progress.samples_per_second,
            )
        )
        if work.watched.is_set():
            work.watched.clear()
            character = character or LiveCharacter(rig, progress.controller)
            frames = character.advance(progress.controller.own_command, PREVIEW_FRAMES)
            work.tell(messages.Frames(work.job, frames))

    outcome = api.train(
        motions,
        rig,
        folder,
        minutes=request.minutes,
        seed=request.seed,
        started=work.started,
        on_progress=report,
        should_stop=work.cancelled.is_set,
    )
    trained = requests.Trained(
        outcome.verdict, outcome.interrupted, outcome.seconds, outcome.samples, str(folder)
    )
    runs.store_outcome(folder, trained)
    return trained


@handle.register
def _fetch_report(request: requests.FetchReport, work: Work) -> bytes:
    return runs.read_report(work.runs, request.run)


@handle.register
def _list_runs(request: requests.ListRuns, work: Work) -> list[str]:
    return runs.list_runs(work.runs)
