"""The backend's socket: who may connect, and passing messages between clients and jobs."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Callable
from typing import Any

import msgspec
import zmq
from zmq.utils import z85
from zmq.utils.monitor import recv_monitor_message

from gaitwright.core import messages, wire
from gaitwright.core.errors import BackendError, GaitwrightError
from gaitwright.core.keys import own_keys
from gaitwright.service import members
from gaitwright.service.backlog import Backlog
from gaitwright.service.jobs import Jobs, Peer
from gaitwright.service.outbox import Outbox
from gaitwright.service.workers import NEWS, Crew

_CHECK_SECONDS = 1.0  # between looks at who has been revoked
log = logging.getLogger(__name__)


def serve(
    host: str = messages.LOOPBACK,
    port: int = messages.DEFAULT_PORT,
    *,
    idle_minutes: float | None = None,
    on_listening: Callable[[str, int], None] | None = None,
) -> None:
    """Serve until Ctrl-C, or until there has been no client and no job for `idle_minutes`."""
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
    try:
        server = _Server(context, host, port)
        with contextlib.closing(server.crew), contextlib.suppress(KeyboardInterrupt):
            if on_listening:
                on_listening(host, port)
            server.run(float("inf") if idle_minutes is None else idle_minutes * 60)
    finally:
        context.destroy(linger=0)


class _Server:
    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], host: str, port: int) -> None:
        # Bound first: with no ZAP handler, CURVE would admit any key.
        self.gate = context.socket(zmq.REP)
        self.gate.bind("inproc://zeromq.zap.01")
        self.news = context.socket(zmq.PULL)
        self.news.bind(NEWS)
        self.router = router = context.socket(zmq.ROUTER)
        router.curve_secretkey, router.curve_server = own_keys("server").secret, True
        router.zap_domain = b"gaitwright"
        router.maxmsgsize, router.handshake_ivl = messages.MAX_MESSAGE_BYTES, 10_000
        # These find a computer that has vanished. Heartbeats would also cut off a slow upload.
        router.tcp_keepalive, router.tcp_keepalive_idle, router.tcp_keepalive_intvl = 1, 60, 10
        self.outbox = Outbox(router)
        self.monitor = router.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self.connections = 0
        _bind(router, host, port)
        backlog = Backlog(port)
        self.crew = Crew(context, backlog.training_lock)
        self.jobs = Jobs(self.crew, backlog, self.outbox.send)

    def run(self, idle_seconds: float) -> None:
        handlers = {
            self.gate: self.admit,
            self.router: self.take_order,
            self.news: lambda: self.jobs.hear(*self.news.recv_multipart()),
            self.monitor: self.count_connection,
        }
        poller = zmq.Poller()
        for socket in handlers:
            poller.register(socket, zmq.POLLIN)
        last_needed = checked_at = time.monotonic()
        while time.monotonic() - last_needed < idle_seconds:
            for socket, _ in poller.poll(250):
                handlers[socket]()
            if time.monotonic() - checked_at > _CHECK_SECONDS:
                checked_at = time.monotonic()
                self.jobs.expel()
            self.jobs.tend()
            self.outbox.flush()
            if self.connections or self.jobs.busy:
                last_needed = time.monotonic()

    def admit(self) -> None:
        """Answer one ZAP request (ZeroMQ RFC 27). The client's key becomes its User-Id."""
        version, request, _, _, _, mechanism, *credentials = self.gate.recv_multipart()
        key = z85.encode(credentials[0]) if mechanism == b"CURVE" else b""
        admitted = members.may_connect(key.decode())
        verdict = [b"200", b"OK", key] if admitted else [b"400", b"Unknown key", b""]
        self.gate.send_multipart([version, request, *verdict, b""])

    def take_order(self) -> None:
        frames: list[Any] = self.router.recv_multipart(copy=False)
        route = frames[0].bytes
        if len(frames) != 3 or frames[1].bytes != messages.PROTOCOL:
            self.outbox.send_version(route)
            return
        try:
            order = wire.decode(frames[2].buffer, messages.Order)
        except msgspec.DecodeError:
            log.warning("A client sent a message that this version cannot read.")
            self.outbox.send_version(route)
            return
        try:
            self.obey(Peer(route, frames[2].get("User-Id")), order)
        except GaitwrightError as error:
            self.outbox.send(route, messages.Failed(order.job, str(error)))

    def obey(self, peer: Peer, order: messages.Order) -> None:
        """ZAP is asked only once for a connection, which a key's admission may not outlast."""
        if isinstance(order, messages.Enrol):
            name = members.enrol(peer.key, order.key)
            log.info("A computer has paired as %r.", name)
            self.outbox.send(peer.route, messages.Done(order.job, msgspec.Raw(wire.encode(name))))
        elif owner := members.owner_of(peer.key):
            self.jobs.obey(owner, peer, order)
        elif not isinstance(order, messages.Release):
            raise BackendError(members.NOT_ADMITTED)

    def count_connection(self) -> None:
        accepted = recv_monitor_message(self.monitor)["event"] == zmq.EVENT_ACCEPTED
        self.connections += 1 if accepted else -1


def _bind(router: zmq.Socket[bytes], host: str, port: int) -> None:
    if not 0 < port < 1 << 16:
        raise BackendError(f"There is no port {port}. Choose one from 1024 to 65535.")
    try:
        router.bind(f"tcp://{host}:{port}")
    except zmq.ZMQError as error:
        if error.errno == zmq.EADDRINUSE:
            raise BackendError(
                f"Port {port} is taken, perhaps by a backend that is already running. "
                "Stop that program, or choose another port with --port."
            ) from error
        raise BackendError(
            f"Cannot listen at {host}:{port}: {zmq.strerror(error.errno or 0)}. "
            "Give one of this machine's IP addresses as --host, and a port above 1023."
        ) from error
