"""The backend's socket: who may connect, and passing messages between clients and jobs."""

from __future__ import annotations

import contextlib
import logging
import time
from typing import Any

import msgspec
import zmq
from zmq.utils import z85
from zmq.utils.monitor import recv_monitor_message

from gaitwright.core import messages, wire
from gaitwright.core.errors import BackendError
from gaitwright.core.keys import is_allowed, own_keys
from gaitwright.service.jobs import Jobs
from gaitwright.service.workers import NEWS

log = logging.getLogger(__name__)


def serve(
    host: str = messages.LOOPBACK,
    port: int = messages.DEFAULT_PORT,
    *,
    idle_minutes: float | None = None,
) -> None:
    """Serve until Ctrl-C, or until there has been no client and no job for `idle_minutes`."""
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
    try:
        server = _Server(context, host, port)
        log.info("Gaitwright serves at %s:%d.", host, port)
        with contextlib.closing(server.jobs), contextlib.suppress(KeyboardInterrupt):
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
        router.maxmsgsize = messages.MAX_MESSAGE_BYTES
        router.sndhwm = 0  # a ROUTER drops what is over its mark, results included
        self.monitor = router.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self.connections = 0
        _bind(router, host, port)
        self.jobs = Jobs(context, self.send)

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
        last_needed = time.monotonic()
        while time.monotonic() - last_needed < idle_seconds:
            for socket, _ in poller.poll(250):
                handlers[socket]()
            self.jobs.tend()
            if self.connections or self.jobs.busy:
                last_needed = time.monotonic()

    def admit(self) -> None:
        """Answer one ZAP request (ZeroMQ RFC 27). The client's key becomes its User-Id."""
        version, request, _, _, _, mechanism, *credentials = self.gate.recv_multipart()
        key = z85.encode(credentials[0]) if mechanism == b"CURVE" else b""
        verdict = [b"200", b"OK", key] if is_allowed(key) else [b"400", b"Unknown key", b""]
        self.gate.send_multipart([version, request, *verdict, b""])

    def take_order(self) -> None:
        frames: list[Any] = self.router.recv_multipart(copy=False)
        route = frames[0].bytes
        if len(frames) != 3 or frames[1].bytes != messages.PROTOCOL:
            self.router.send_multipart([route, messages.PROTOCOL, b""])
            return
        try:
            order = wire.decode(frames[2].buffer, messages.Order)
        except msgspec.DecodeError as error:
            log.warning("Ignored a broken message: %s", error)
            return
        self.jobs.obey(frames[2].get("User-Id"), route, order)

    def send(self, route: bytes, event: messages.Event) -> None:
        self.router.send_multipart([route, messages.PROTOCOL, wire.encode(event)])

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
