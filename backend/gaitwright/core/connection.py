"""One try at reaching a backend, and the link that comes of it."""

import contextlib
import enum
import secrets
from typing import Any

import zmq
from zmq.utils.monitor import recv_monitor_message

from gaitwright.core import messages
from gaitwright.core.keys import KeyPair

_NEVER = 1 << 29  # milliseconds


class Event(enum.Enum):
    UP = zmq.EVENT_HANDSHAKE_SUCCEEDED
    ABSENT = zmq.EVENT_CONNECT_RETRIED  # nothing listens, or the name is unknown
    REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH
    CLOSED = zmq.EVENT_DISCONNECTED  # before `UP`: what listens does not have the server's key


class Connection:
    """It is not used again once it has failed.

    ZeroMQ's own reconnecting would lose what was under way without saying so, and gives up for
    good after a fault of protocol.
    """

    def __init__(
        self, host: str, port: int, keys: KeyPair, server_key: bytes, silence_seconds: float
    ) -> None:
        socket: Any = zmq.Context.instance().socket(zmq.DEALER)
        self._socket: Any = socket
        socket.curve_publickey, socket.curve_secretkey = keys.public, keys.secret
        socket.curve_serverkey = server_key
        # News goes to whoever bears this name. ZeroMQ's own count up, and could be guessed.
        socket.routing_id = secrets.token_hex(16).encode()
        socket.sndhwm = socket.rcvhwm = socket.linger = 0
        socket.maxmsgsize = messages.MAX_MESSAGE_BYTES
        socket.connect_timeout, socket.handshake_ivl, socket.reconnect_ivl = 5000, 10_000, _NEVER
        # ZeroMQ beats by itself, so a Blender that is busy rendering keeps its link.
        socket.heartbeat_ivl, socket.heartbeat_timeout = 2000, int(1000 * silence_seconds)
        self._monitor = socket.get_monitor_socket(
            sum(event.value for event in Event), f"inproc://{secrets.token_hex(8)}"
        )
        socket.connect(f"tcp://{host}:{port}")

    def send(self, content: bytes) -> None:
        # It cannot go if the link has just ended, and then `event` says so.
        with contextlib.suppress(zmq.Again):
            self._socket.send_multipart([messages.PROTOCOL, content], zmq.NOBLOCK)

    def receive(self) -> list[bytes] | None:
        return self._socket.recv_multipart() if self._socket.poll(0) else None

    def event(self) -> Event | None:
        if self._monitor.poll(0):
            return Event(recv_monitor_message(self._monitor)["event"])
        return None

    def close(self, *, flush: bool) -> None:
        self._socket.disable_monitor()
        self._monitor.close(linger=0)
        self._socket.close(linger=200 if flush else 0)
