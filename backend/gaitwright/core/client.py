"""The backend's client. It never waits and has no threads: call `poll` now and then."""

from __future__ import annotations

import contextlib
import re
import secrets
import subprocess
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import zmq
from zmq.utils.monitor import recv_monitor_message

from gaitwright.core import messages, wire
from gaitwright.core.errors import BackendError
from gaitwright.core.keys import KeyPair, keys_folder, own_keys
from gaitwright.core.launch import last_words, log_path
from gaitwright.core.motion import Motion
from gaitwright.core.requests import Request, Train

START_SECONDS = 60.0
# How long a link may be down before its jobs count as lost.
PATIENCE_SECONDS = 2.0
_HANDSHAKE_FAILED = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)
_NOTICED = (
    _HANDSHAKE_FAILED
    | zmq.EVENT_HANDSHAKE_SUCCEEDED
    | zmq.EVENT_DISCONNECTED
    | zmq.EVENT_CONNECT_RETRIED
)


@dataclass
class Job:
    id: str
    returns: Any
    progress: messages.Progress | None = None
    frames: deque[Motion] = field(default_factory=lambda: deque(maxlen=8))
    watching: bool = False
    ending: messages.Ending | None = None

    def result(self) -> Any:
        """What the ended job gave. Raises its error if it gave nothing."""
        if isinstance(self.ending, messages.Done):
            return wire.decode(self.ending.result, self.returns)
        failed = self.ending.reason if isinstance(self.ending, messages.Failed) else None
        raise BackendError(failed or "The job was cancelled.")


class Client:
    """Connects on the first job, and again on the next one after a failure.

    `launch` is called to start a backend if nothing listens on the port. `server_key` is the
    public key of a backend that is not this user's own.
    """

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
        self._socket: Any = None
        self._monitor: Any = None
        self._was_connected = self._launched = False
        self._deadline = 0.0

    def submit(self, request: Request, label: str = "") -> Job:
        """The words of `label` go into the job's id, which names a training's folder."""
        words = "-".join(re.findall("[0-9a-z]+", label.lower()))[:32]
        name = f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{words or 'job'}_{secrets.token_hex(4)}"
        content = wire.encode(request)
        if len(content) > messages.MAX_MESSAGE_BYTES - 1024:
            raise BackendError(
                f"This is {len(content) >> 20} MB of data, and the backend takes "
                f"{messages.MAX_MESSAGE_BYTES >> 20} MB at a time. Use a shorter take."
            )
        return self._begin(messages.Submit(name, msgspec.Raw(content)), request.returns)

    def attach(self, run: str) -> Job:
        """A training that this key started earlier, running or ended."""
        return self._jobs.get(run) or self._begin(messages.Follow(run), Train.returns)

    def watch(self, job: Job) -> None:
        """Ask for one more piece of `job.frames`, unless one is on its way."""
        if not job.ending and not job.watching:
            job.watching = True
            self._send(messages.Watch(job.id))

    def cancel(self, job: Job) -> None:
        if not job.ending:
            self._send(messages.Cancel(job.id))

    def poll(self) -> None:
        """Bring the jobs up to date. A lost backend ends each of them with `Failed`."""
        if self._socket is None:
            return
        try:
            while self._socket.poll(0):
                self._receive(self._socket.recv_multipart())
            while self._monitor.poll(0):
                self._notice(recv_monitor_message(self._monitor)["event"])
            self._check_link()
        except BackendError as error:
            self.close(str(error))

    def close(self, reason: str = "The link to the backend was closed.") -> None:
        """Trainings go on in the backend, and can be attached again."""
        for job in self._jobs.values():
            job.ending = messages.Failed(job.id, reason)
        self._jobs.clear()
        if self._socket is not None:
            self._socket.disable_monitor()
            self._monitor.close(linger=0)
            self._socket.close(linger=200 if self.connected else 0)
        self._socket = self._monitor = None
        self.connected = False

    def _begin(self, order: messages.Order, returns: Any) -> Job:
        self.poll()
        if not self.connected and not self._jobs:
            self.close()
            self._connect()
        self._jobs[order.job] = Job(order.job, returns)
        self._send(order)
        return self._jobs[order.job]

    def _connect(self) -> None:
        keys = self._keys or own_keys("client")
        server_key = self._server_key or own_keys("server").public
        self._socket = zmq.Context.instance().socket(zmq.DEALER)
        socket = self._socket
        socket.curve_publickey, socket.curve_secretkey = keys.public, keys.secret
        socket.curve_serverkey = server_key
        socket.sndhwm = socket.rcvhwm = socket.linger = 0
        socket.handshake_ivl = 5000
        # ZeroMQ beats by itself, so a Blender that is busy rendering keeps its link.
        socket.heartbeat_ivl, socket.heartbeat_timeout = 2000, 30_000
        socket.reconnect_ivl, socket.reconnect_ivl_max = 50, 200
        address = f"inproc://{secrets.token_hex(8)}"
        socket.monitor(address, _NOTICED)
        self._monitor = socket.context.socket(zmq.PAIR)
        self._monitor.rcvhwm = 0  # nobody polls between jobs, and a full monitor halts ZeroMQ
        self._monitor.connect(address)
        socket.connect(f"tcp://{self.host}:{self.port}")
        self._was_connected = self._launched = False
        self._deadline = time.monotonic() + START_SECONDS

    def _send(self, order: messages.Order) -> None:
        # It cannot go if the peer has refused us, and then `poll` says so.
        with contextlib.suppress(zmq.Again):
            self._socket.send_multipart([messages.PROTOCOL, wire.encode(order)], zmq.NOBLOCK)

    def _receive(self, frames: list[bytes]) -> None:
        if frames[0] != messages.PROTOCOL:
            raise BackendError(
                "The backend and the add-on are of different versions. Update both, close "
                "Blender for a few minutes so that the old backend ends, and try again."
            )
        event = wire.decode(frames[1], messages.Event)
        if (job := self._jobs.get(event.job)) is None:
            return
        if isinstance(event, messages.Progress):
            job.progress = event
        elif isinstance(event, messages.Frames):
            job.frames.append(event.motion)
            job.watching = False
        else:
            job.ending = event
            del self._jobs[job.id]
            self._send(messages.Release(job.id))

    def _notice(self, event: int) -> None:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            if self._was_connected:
                for job in self._jobs.values():
                    job.watching = False
                    self._send(messages.Follow(job.id))
            self.connected = self._was_connected = True
        elif self._was_connected:
            if event == zmq.EVENT_DISCONNECTED and self.connected:
                self.connected = False
                self._deadline = time.monotonic() + PATIENCE_SECONDS
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise BackendError(
                "The backend does not admit this client's key. "
                f"Add it to {keys_folder() / 'allowed.txt'}."
            )
        elif event & _HANDSHAKE_FAILED or event == zmq.EVENT_DISCONNECTED:
            raise BackendError(
                f"Port {self.port} is taken by another program, or by another user's backend. "
                "Choose another port in the add-on's preferences."
            )
        elif event == zmq.EVENT_CONNECT_RETRIED and not self._launched:
            if self._launch is None:
                raise BackendError(
                    f"No backend listens at {self.host}:{self.port}. "
                    "Start one with `gaitwright serve`."
                )
            self._launched, self.process = True, self._launch()

    def _check_link(self) -> None:
        ended = self.process is not None and self.process.poll() is not None
        if self.connected:
            return
        now = time.monotonic()
        if self._launched and ended:
            # It may have lost the port to a backend that another Blender started just now.
            self._deadline = min(self._deadline, now + PATIENCE_SECONDS)
        if now < self._deadline:
            return
        if self._was_connected:
            raise BackendError(
                "The backend stopped unexpectedly. Try again to start a new one; "
                "a training keeps its last checkpoint."
            )
        if self._launched and ended:
            cause = last_words(log_path(self.port)) or "it ended without a word."
            raise BackendError(f"The backend could not start: {cause}")
        raise BackendError(
            f"The backend does not answer at {self.host}:{self.port}. See {log_path(self.port)}."
        )
