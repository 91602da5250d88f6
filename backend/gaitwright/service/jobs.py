"""The jobs of all clients: whose they are, which worker has them, and how they ended."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec
import zmq

from gaitwright.core import messages, wire
from gaitwright.core.requests import Train
from gaitwright.service.runs import runs_folder, stored_ending
from gaitwright.service.worker import Assignment
from gaitwright.service.workers import Worker

MAX_TRAININGS = 1  # one uses every core
MAX_OTHER_JOBS = 3
MAX_JOBS_A_CLIENT = 64
KEEP_ENDING_SECONDS = 3600.0
# A cancelled job that is deep in one long call is ended with its process.
CANCEL_SECONDS = 2.0
SAVE_SECONDS = 30.0


@dataclass(eq=False)
class _Job:
    owner: str
    id: str
    training: bool
    request: msgspec.Raw | None  # until a worker takes it
    routes: set[bytes]
    progress: messages.Progress | None = None
    worker: Worker | None = None
    watchers: set[bytes] = field(default_factory=set)
    cancelled_at: float | None = None
    ending: messages.Ending | None = None
    ended_at: float = 0.0


class _Kind(msgspec.Struct):
    type: str


class Jobs:
    """A job is found by its owner's key and its id, so no client can name another's."""

    def __init__(
        self, context: zmq.Context[zmq.Socket[bytes]], send: Callable[[bytes, messages.Event], None]
    ) -> None:
        self._context, self._send = context, send
        self._jobs: dict[tuple[str, str], _Job] = {}
        self._workers: dict[bytes, Worker] = {}
        # Kept warm, so that a click pays for no process start and no import.
        self._spare: Worker | None = self._hire(trainer=False)

    @property
    def busy(self) -> bool:
        return any(not job.ending for job in self._jobs.values())

    def obey(self, owner: str, route: bytes, order: messages.Order) -> None:
        job = self._jobs.get((owner, order.job))
        if job is None:
            if isinstance(order, messages.Submit):
                self._accept(owner, route, order)
            elif isinstance(order, messages.Follow):
                self._send(route, stored_ending(runs_folder(owner), order.job))
        elif isinstance(order, messages.Follow | messages.Submit):
            job.routes.add(route)
            if news := job.ending or job.progress:
                self._send(route, news)
        elif job.ending:
            if isinstance(order, messages.Release):
                del self._jobs[owner, job.id]
        elif isinstance(order, messages.Cancel):
            job.cancelled_at = time.monotonic()
            if job.worker:
                job.worker.send(order)
            else:
                self._end(job, messages.Cancelled(job.id))
        elif isinstance(order, messages.Watch) and job.training:
            job.watchers.add(route)
            if job.worker:
                job.worker.send(order)

    def hear(self, name: bytes, content: bytes) -> None:
        """Take one item of a worker's news."""
        worker = self._workers[name]
        job = next((job for job in self._jobs.values() if job.worker is worker), None)
        if not content:
            self._bury(worker, job)
            return
        if job is None:
            return
        event = wire.decode(content, messages.Event)
        if isinstance(event, messages.Progress):
            job.progress = event
            self._tell(job.routes, event)
        elif isinstance(event, messages.Frames):
            self._tell(job.watchers, event)
            job.watchers.clear()
        else:
            if worker.trainer or self._spare or self._overdue(job):
                worker.dismiss()
            else:
                self._spare = worker
            self._end(job, event)

    def tend(self) -> None:
        """Start the jobs whose turn it is, and clear away what is overdue."""
        for job in list(self._jobs.values()):
            if job.ending:
                if time.monotonic() - job.ended_at > KEEP_ENDING_SECONDS:
                    del self._jobs[job.owner, job.id]
            elif job.worker is None:
                self._start_if_room(job)
            elif self._overdue(job):
                job.worker.kill()

    def close(self) -> None:
        """Trainings get the time to save their best policy."""
        for worker in self._workers.values():
            worker.dismiss()
        for worker in self._workers.values():
            worker.join(SAVE_SECONDS if worker.trainer else 0)

    def _accept(self, owner: str, route: bytes, order: messages.Submit) -> None:
        if sum(job.owner == owner for job in self._jobs.values()) >= MAX_JOBS_A_CLIENT:
            reason = f"The backend holds {MAX_JOBS_A_CLIENT} jobs of yours. Wait for some to end."
            self._send(route, messages.Failed(order.job, reason))
            return
        try:
            training = wire.decode(order.request, _Kind).type == Train.__name__
        except msgspec.DecodeError:
            training = False  # the worker says what is wrong with it
        job = _Job(owner, order.job, training, order.request, {route})
        self._jobs[owner, job.id] = job
        self.tend()
        if job.worker is None:
            ahead = "another training" if training else "other jobs"
            job.progress = messages.Progress(job.id, f"Waiting for {ahead} to end")
            self._send(route, job.progress)

    def _start_if_room(self, job: _Job) -> None:
        alike = [other for other in self._jobs.values() if other.training == job.training]
        room = MAX_TRAININGS if job.training else MAX_OTHER_JOBS
        if job.request is None or sum(other.worker is not None for other in alike) >= room:
            return
        if self._spare and not job.training:
            job.worker, self._spare = self._spare, None
        else:
            job.worker = self._hire(trainer=job.training)
        job.worker.send(Assignment(job.id, str(runs_folder(job.owner)), job.request))
        job.request = None
        if job.watchers:
            job.worker.send(messages.Watch(job.id))

    def _hire(self, *, trainer: bool) -> Worker:
        worker = Worker(self._context, trainer=trainer)
        self._workers[worker.name] = worker
        return worker

    def _bury(self, worker: Worker, job: _Job | None) -> None:
        worker.dismiss()
        del self._workers[worker.name]
        if self._spare is worker:
            self._spare = None
        if job and job.cancelled_at is not None and not job.training:
            self._end(job, messages.Cancelled(job.id))
            self._spare = self._spare or self._hire(trainer=False)
        elif job:
            reason = (
                "The backend's process for this job died, perhaps for lack of memory. "
                "Close other programs and try again."
            )
            self._end(job, messages.Failed(job.id, reason))

    def _overdue(self, job: _Job) -> bool:
        if job.training or job.cancelled_at is None:
            return False
        return time.monotonic() - job.cancelled_at > CANCEL_SECONDS

    def _end(self, job: _Job, ending: messages.Ending) -> None:
        job.ending, job.ended_at = ending, time.monotonic()
        job.worker = job.request = None
        self._tell(job.routes, ending)

    def _tell(self, routes: set[bytes], event: messages.Event) -> None:
        for route in routes:
            self._send(route, event)
