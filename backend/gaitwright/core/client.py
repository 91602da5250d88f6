"""The backend's client. It never waits and has no threads: call `poll` now and then."""

from __future__ import annotations

import re
import secrets
import subprocess
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from gaitwright.core import messages, wire
from gaitwright.core.connection import Connection, Event
from gaitwright.core.errors import BackendError
from gaitwright.core.keys import KeyPair, keys_folder, own_keys
from gaitwright.core.launch import last_words, log_path
from gaitwright.core.motion import Motion
from gaitwright.core.requests import Request, Train

SILENCE_SECONDS = 30.0  # after which a link counts as down
LINK_DOWN = "The link is down; trying again"
_MOST_DROPS = 8  # with no message between them
_MOST_AT_ONCE = 200  # messages in one poll, so that those that have piled up halt nobody


@dataclass
class Job:
    id: str
    returns: Any
    progress: messages.Progress | None = None
    frames: deque[Motion] = field(default_factory=lambda: deque(maxlen=8))
    watching: bool = False
    ending: messages.Ending | None = None
    cancelled: bool = False
    # The order that starts it, kept to be sent again until the backend is known to have it.
    order: bytes | None = field(default=None, repr=False)

    def result(self) -> Any:
        """What the ended job gave. Raises its error if it gave nothing."""
        if isinstance(self.ending, messages.Done):
            return wire.decode(self.ending.result, self.returns)
        failed = self.ending.reason if isinstance(self.ending, messages.Failed) else None
        raise BackendError(failed or "The job was cancelled.")


class Client:
    """Connects on the first job, and again whenever the link drops while there are jobs.

    `launch` is called to start a backend if nothing listens on the port. `server_key` is the
    public key of a backend that is not this user's own.
    """

    answer_seconds = 60.0  # for a backend to start
    patience_seconds = 2.0  # for which a link may be down before its jobs count as lost
    retry_seconds = 0.05
    other_version = (
        "Update both, close Blender for a few minutes so that the old backend ends, and try again."
    )

    def __init__(
        self,
        host: str = messages.LOOPBACK,
        port: int = messages.DEFAULT_PORT,
        *,
        keys: KeyPair | None = None,
        server_key: bytes | None = None,
        launch: Callable[[], subprocess.Popen[bytes]] | None = None,
    ) -> None:
        self.host, self.port = host, port
        self.connected = False
        self.process: subprocess.Popen[bytes] | None = None
        self._keys, self._server_key, self._launch = keys, server_key, launch
        self._jobs: dict[str, Job] = {}
        self._link: Connection | None = None
        self._was_connected = self._launched = False
        self._deadline = self._retry_at = 0.0
        self._drops = 0  # since the last message

    def submit(self, request: Request, label: str = "") -> Job:
        """The words of `label` go into the job's id, which names a training's folder."""
        words = "-".join(re.findall("[0-9a-z]+", label.lower()))[:32]
        name = f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{words or 'job'}_{secrets.token_hex(4)}"
        unpacked: Any = request  # packed along with its order, which saves a copy
        order = wire.encode(messages.Submit(name, unpacked))
        messages.check_size(order)
        return self._begin(Job(name, request.returns, order=order))

    def attach(self, run: str) -> Job:
        """A training that this key started earlier, running or ended."""
        if not messages.is_job_id(run):
            reason = f"{run!r} is not the name of a run. Choose one of your earlier runs."
            return Job(run, Train.returns, ending=messages.Failed(run, reason))
        return self._jobs.get(run) or self._begin(Job(run, Train.returns))

    def holds(self, job: Job) -> bool:
        return self._jobs.get(job.id) is job

    def watch(self, job: Job) -> None:
        """Ask for one more piece of `job.frames`, unless one is on its way."""
        if not job.ending and not job.watching:
            job.watching = True
            self._send(messages.Watch(job.id))

    def cancel(self, job: Job) -> None:
        if not job.ending:
            job.cancelled = True
            self._send(messages.Cancel(job.id))

    def poll(self) -> None:
        """Bring the jobs up to date. A lost backend ends each of them with `Failed`."""
        try:
            while self._link and (event := self._link.event()):
                self._read()
                self._notice(event)
            self._read()
            if self._jobs and not self.connected:
                self._keep_trying()
        except BackendError as error:
            self.close(str(error))

    def close(self, reason: str = "The link to the backend was closed.") -> None:
        """Trainings go on in the backend, and can be attached again."""
        for job in self._jobs.values():
            job.ending = messages.Failed(job.id, reason)
        self._jobs.clear()
        self._hang_up()

    def _begin(self, job: Job) -> Job:
        self.poll()
        if not self.connected and not self._jobs:
            self._start_afresh()
            self._dial()
        self._jobs[job.id] = job
        self._announce(job)
        return job

    def _start_afresh(self) -> None:
        self._was_connected = self._launched = False
        self._deadline = time.monotonic() + self.answer_seconds

    def _dial(self) -> None:
        self._hang_up()
        keys = self._keys or own_keys("client")
        server_key = self._server_key or own_keys("server").public
        # Only a whole message counts as a sign of life, and a large one may need longer.
        silence = SILENCE_SECONDS * 2 ** min(self._drops, 5)
        self._link = Connection(self.host, self.port, keys, server_key, silence)

    def _hang_up(self) -> None:
        if self._link:
            self._link.close(flush=self.connected)
        self._link, self.connected = None, False
        self._retry_at = time.monotonic() + self.retry_seconds

    def _send(self, order: messages.Order | bytes) -> None:
        if self._link and self.connected:
            self._link.send(order if isinstance(order, bytes) else wire.encode(order))

    def _announce(self, job: Job) -> None:
        job.watching = False
        self._send(job.order or messages.Follow(job.id))
        if job.cancelled:
            self._send(messages.Cancel(job.id))

    def _read(self) -> None:
        for _ in range(_MOST_AT_ONCE):
            if not (frames := self._link and self._link.receive()):
                return
            try:
                if len(frames) != 2 or frames[0] != messages.PROTOCOL:
                    raise msgspec.DecodeError
                self._receive(wire.decode(frames[1], messages.Event))
            except msgspec.DecodeError as error:
                raise BackendError(
                    f"The backend and the add-on are of different versions. {self.other_version}"
                ) from error

    def _receive(self, event: messages.Event) -> None:
        self._drops = 0
        if (job := self._jobs.get(event.job)) is None:
            return
        job.order = None
        if isinstance(event, messages.Progress):
            job.progress = event
        elif isinstance(event, messages.Frames):
            job.frames.append(event.motion)
            job.watching = False
        else:
            job.ending = event
            del self._jobs[job.id]
            self._send(messages.Release(job.id))

    def _notice(self, event: Event) -> None:
        if event is Event.UP:
            self.connected = self._was_connected = True
            for job in self._jobs.values():
                if job.progress and job.progress.status == LINK_DOWN:
                    job.progress = None
                self._announce(job)
            return
        dropped, self.connected = self.connected, False
        self._hang_up()
        if dropped:
            self._drops += 1
            if self._drops > _MOST_DROPS:
                self._drops = 0
                self._give_up("The link to the backend keeps dropping. Check the network.")
            self._deadline = time.monotonic() + self.patience_seconds
            for job in self._jobs.values():
                if last := job.progress:
                    job.progress = messages.Progress(
                        job.id, LINK_DOWN, last.fraction, place=last.place
                    )
        elif event is Event.REFUSED:
            raise BackendError(self._explain(event))
        elif self._was_connected or self._launched:
            return
        elif event is Event.ABSENT and self._launch:
            self._launched, self.process = True, self._launch()
        else:
            self._give_up(self._explain(event))

    def _keep_trying(self) -> None:
        now = time.monotonic()
        if self._start_failed():
            # It may have lost the port to a backend that another Blender started just now.
            self._deadline = min(self._deadline, now + self.patience_seconds)
        if now >= self._deadline:
            self._give_up(self._explain(None))
        if self._jobs and not self._link and now >= self._retry_at:
            self._dial()

    def _start_failed(self) -> bool:
        ended = self.process is not None and self.process.poll() is not None
        return self._launched and ended and not self._was_connected

    def _give_up(self, reason: str) -> None:
        for job in [job for job in self._jobs.values() if job.cancelled or not self._awaits(job)]:
            job.ending = messages.Failed(job.id, reason)
            del self._jobs[job.id]
        self._start_afresh()
        if not self._jobs:
            self._hang_up()

    def _awaits(self, job: Job) -> bool:
        """A backend that is started anew takes up the trainings that were waiting in the last."""
        waiting = job.returns is Train.returns and job.progress and job.progress.place
        return bool(waiting and self._launch and self._was_connected)

    def _explain(self, event: Event | None) -> str:
        """Why there is no link. With no event, the time is up."""
        if event is Event.REFUSED:
            return (
                "The backend does not admit this client's key. "
                f"Add it to {keys_folder() / 'allowed.txt'}."
            )
        if event is Event.CLOSED:
            return (
                f"Port {self.port} is taken by another program, or by another user's backend. "
                "Choose another port in the add-on's preferences."
            )
        if event is Event.ABSENT:
            return (
                f"No backend listens at {self.host}:{self.port}. Start one with `gaitwright serve`."
            )
        if self._was_connected:
            return (
                "The backend stopped unexpectedly. Try again to start a new one; "
                "a training keeps its last checkpoint."
            )
        if self._start_failed():
            cause = last_words(log_path(self.port)) or "it ended without a word."
            return f"The backend could not start: {cause}"
        return f"The backend does not answer at {self.host}:{self.port}. See {log_path(self.port)}."
