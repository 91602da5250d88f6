"""The jobs of all clients: whose they are, which worker has them, and how they ended."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from gaitwright.core import messages, wire
from gaitwright.core.errors import BackendError, GaitwrightError
from gaitwright.core.requests import Train
from gaitwright.service import members
from gaitwright.service.backlog import Backlog, take_request
from gaitwright.service.runs import runs_folder, stored_ending
from gaitwright.service.turns import Turns
from gaitwright.service.worker import CANCEL_SECONDS, SAVE_SECONDS, Assignment
from gaitwright.service.workers import Crew, Worker

MAX_TRAININGS = 1  # one uses every core
MAX_OTHER_JOBS = 3
MAX_JOBS_A_CLIENT = 64  # that have not ended, and as many endings
KEEP_ENDING_SECONDS = 3600.0


class Peer(NamedTuple):
    """One connection."""

    route: bytes
    key: str


@dataclass(eq=False)
class _Job:
    owner: str
    id: str
    key: str  # of the computer that asked for it
    request: msgspec.Raw | None = None  # until a worker takes it
    entry: Path | None = None  # a training's request is in the backlog instead
    followers: set[Peer] = field(default_factory=set)
    watchers: set[Peer] = field(default_factory=set)
    progress: messages.Progress | None = None
    worker: Worker | None = None
    cancelled_at: float | None = None
    ending: messages.Ending | None = None
    ended_at: float = 0.0

    @property
    def training(self) -> bool:
        return self.entry is not None

    @property
    def overdue(self) -> bool:
        grace = SAVE_SECONDS if self.training else CANCEL_SECONDS
        return self.cancelled_at is not None and time.monotonic() - self.cancelled_at > grace


class _Kind(msgspec.Struct):
    type: str


class Jobs:
    """A job is found by its owner and its id, so no client can name another's.

    `send` tells whether the connection is still there.
    """

    def __init__(
        self, crew: Crew, backlog: Backlog, send: Callable[[bytes, messages.Event], bool]
    ) -> None:
        self._crew, self._backlog, self._send = crew, backlog, send
        self._turns = {True: Turns(), False: Turns()}  # by whether it is a training
        self._jobs = {
            (entry.owner, entry.order.job): _Job(entry.owner, entry.order.job, entry.key, None, at)
            for at, entry in backlog.entries()
        }
        self.expel()

    @property
    def busy(self) -> bool:
        return any(not job.ending for job in self._jobs.values())

    def obey(self, owner: str, peer: Peer, order: messages.Order) -> None:
        job = self._jobs.get((owner, order.job))
        if job is None:
            if isinstance(order, messages.Submit):
                self._accept(owner, peer, order)
            elif isinstance(order, messages.Follow):
                self._send(peer.route, stored_ending(runs_folder(owner), order.job))
        elif isinstance(order, messages.Follow | messages.Submit):
            job.followers.add(peer)
            if news := job.ending or job.progress:
                self._send(peer.route, news)
        elif job.ending:
            if isinstance(order, messages.Release):
                del self._jobs[owner, job.id]
        elif isinstance(order, messages.Cancel):
            self._cancel(job)
        elif isinstance(order, messages.Watch) and job.training:
            job.watchers.add(peer)
            if job.worker:
                job.worker.send(order)

    def hear(self, name: bytes, content: bytes) -> None:
        """Take one item of a worker's news."""
        worker = self._crew.workers[name]
        job = next((job for job in self._jobs.values() if job.worker is worker), None)
        if not content:
            self._bury(worker, job)
            return
        if job is None:
            return
        event = wire.decode(content, messages.Event)
        if isinstance(event, messages.Progress):
            self._report(job, event)
        elif isinstance(event, messages.Frames):
            self._tell(job.watchers, event)
            job.watchers.clear()
        else:
            if job.training or job.overdue:
                worker.dismiss()
            else:
                self._crew.rest(worker)
            self._end(job, event)

    def tend(self) -> None:
        """Start the jobs whose turn it is, and clear away what is overdue."""
        for job in list(self._jobs.values()):
            if job.ending and time.monotonic() - job.ended_at > KEEP_ENDING_SECONDS:
                del self._jobs[job.owner, job.id]
            elif job.worker and job.overdue:
                job.worker.kill()
        self._advance(MAX_TRAININGS, training=True)
        self._advance(MAX_OTHER_JOBS, training=False)
        self._crew.thin_out()

    def expel(self) -> None:
        """Stop the jobs and the news of keys that have been revoked."""
        for job in [job for job in self._jobs.values() if not job.ending]:
            gone = {peer for peer in job.followers if members.owner_of(peer.key) != job.owner}
            job.followers -= gone
            job.watchers = {peer for peer in job.watchers if members.owner_of(peer.key)}
            self._tell(gone, messages.Failed(job.id, members.NOT_ADMITTED))
            if members.owner_of(job.key) != job.owner:
                self._cancel(job)

    def _accept(self, owner: str, peer: Peer, order: messages.Submit) -> None:
        own = [job for job in self._jobs.values() if job.owner == owner]
        ended = sorted((job for job in own if job.ending), key=lambda job: job.ended_at)
        if len(own) - len(ended) >= MAX_JOBS_A_CLIENT:
            raise BackendError(
                f"The backend holds {MAX_JOBS_A_CLIENT} jobs of yours. Wait for some to end."
            )
        for unclaimed in ended[:-MAX_JOBS_A_CLIENT]:
            del self._jobs[owner, unclaimed.id]
        job = _Job(owner, order.job, peer.key, followers={peer})
        if _is_training(order):
            job.entry = self._backlog.add(owner, peer.key, order)
        else:
            job.request = order.request
        self._jobs[owner, job.id] = job

    def _advance(self, room: int, *, training: bool) -> None:
        alike = [job for job in self._jobs.values() if job.training == training and not job.ending]
        waiting = [job for job in alike if job.worker is None]
        free, turns = room - len(alike) + len(waiting), self._turns[training]
        for turn, index in enumerate(turns.order([job.owner for job in waiting]), 1):
            job, place = waiting[index], turn - free
            if place <= 0:
                turns.serve(job.owner)
                self._start(job)
            elif not job.progress or job.progress.place != place:
                status = f"Waiting: number {place} in the queue"
                self._report(job, messages.Progress(job.id, status, place=place))

    def _start(self, job: _Job) -> None:
        try:
            request = take_request(job.entry) if job.entry else job.request
        except GaitwrightError as error:
            self._end(job, messages.Failed(job.id, str(error)))
            return
        assert request is not None
        job.worker, job.request = self._crew.take(job.owner, trainer=job.training), None
        job.worker.send(Assignment(job.id, str(runs_folder(job.owner)), request))
        if job.watchers:
            job.worker.send(messages.Watch(job.id))
        if job.training or job.progress:
            self._report(job, messages.Progress(job.id, "Getting ready"))

    def _cancel(self, job: _Job) -> None:
        if job.worker is None:
            self._end(job, messages.Cancelled(job.id))
        elif job.cancelled_at is None:
            job.cancelled_at = time.monotonic()
            job.worker.send(messages.Cancel(job.id))

    def _bury(self, worker: Worker, job: _Job | None) -> None:
        self._crew.bury(worker)
        if job is None:
            return
        if job.cancelled_at is not None and not job.training:
            self._end(job, messages.Cancelled(job.id))
            self._crew.keep_one_warm()
        else:
            reason = (
                "The backend's process for this job died, perhaps for lack of memory. "
                "Close other programs and try again."
            )
            self._end(job, messages.Failed(job.id, reason))

    def _report(self, job: _Job, progress: messages.Progress) -> None:
        job.progress = progress
        self._tell(job.followers, progress)

    def _end(self, job: _Job, ending: messages.Ending) -> None:
        job.ending, job.ended_at = ending, time.monotonic()
        job.worker = job.request = None
        if job.entry:
            with contextlib.suppress(OSError):
                job.entry.unlink()
        self._tell(job.followers, ending)

    def _tell(self, peers: set[Peer], event: messages.Event) -> None:
        peers -= {peer for peer in peers if not self._send(peer.route, event)}


def _is_training(order: messages.Submit) -> bool:
    try:
        return bool(wire.decode(order.request, _Kind).type == Train.__name__)
    except msgspec.DecodeError:
        return False  # the worker says what is wrong with it
