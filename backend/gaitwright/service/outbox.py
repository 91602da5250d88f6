"""Sending to clients, none of which can hold up the server or fill its memory."""

import zmq

from gaitwright.core import messages, wire

MOST_UNREAD = 256  # messages that ZeroMQ holds for one connection


class Outbox:
    """What a stalled client has no room for waits here: only the newest of each kind and job."""

    def __init__(self, router: zmq.Socket[bytes]) -> None:
        # Otherwise a ROUTER drops what it cannot send without a word, results included.
        router.router_mandatory, router.sndhwm = True, MOST_UNREAD
        self._router = router
        self._waiting: dict[bytes, dict[tuple[str, type], bytes]] = {}

    def send(self, route: bytes, event: messages.Event) -> bool:
        """False if that connection has ended."""
        waiting = self._waiting.setdefault(route, {})
        waiting[event.job, type(event)] = wire.encode(event)
        if len(waiting) > MOST_UNREAD:  # it asks and asks, and never reads
            del waiting[next(iter(waiting))]
        return self._flush(route)

    def send_version(self, route: bytes) -> None:
        self._waiting.setdefault(route, {})["", bytes] = b""
        self._flush(route)

    def flush(self) -> None:
        for route in list(self._waiting):
            self._flush(route)

    def _flush(self, route: bytes) -> bool:
        waiting = self._waiting[route]
        try:
            for kind, content in list(waiting.items()):
                self._router.send_multipart([route, messages.PROTOCOL, content], zmq.NOBLOCK)
                del waiting[kind]
        except zmq.Again:
            return True
        except zmq.ZMQError as error:
            if error.errno != zmq.EHOSTUNREACH:
                raise
        del self._waiting[route]
        return not waiting
