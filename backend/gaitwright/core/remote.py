"""The client of a backend on another computer. The two exchange public keys, and no secret."""

import re
import time

import zmq

from gaitwright.core import keys
from gaitwright.core.client import Client
from gaitwright.core.errors import BackendError

_ANSWER_SECONDS = 10.0


def is_this_computer(address: str) -> bool:
    return re.fullmatch(r"localhost|127(\.\d+){3}", address) is not None


class RemoteClient(Client):
    """It never starts a backend, and its errors say what to do on the other computer."""

    def __init__(self, address: str, port: int, server_key: str) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,252}", address, re.ASCII):
            raise BackendError(
                "Give the backend's host name or IPv4 address, with no port, as Address in the "
                "add-on's preferences."
            )
        if not keys.is_key(server_key):
            raise BackendError(
                "Backend's Key in the add-on's preferences is not a key. Paste the 40 characters "
                "of keys/server.public from the backend's computer."
            )
        super().__init__(address, port, server_key=server_key.encode())

    def _connect(self) -> None:
        try:
            super()._connect()
        except zmq.ZMQError as error:
            self._socket.close(linger=0)
            self._socket = None
            raise BackendError(
                f"Cannot connect to {self.host}: {error}. Check Address and Backend's Key."
            ) from error
        self._deadline = time.monotonic() + _ANSWER_SECONDS

    def _notice(self, event: int) -> None:
        try:
            super()._notice(event)
        except BackendError as error:
            if event == zmq.EVENT_CONNECT_RETRIED:
                raise self._silence() from error
            if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                raise BackendError(
                    f"The backend at {self.host} does not admit this computer. Press Copy My Key "
                    "in the add-on's preferences, and add that line to its keys/allowed.txt."
                ) from error
            raise BackendError(
                f"What answers at {self.host}:{self.port} does not have the key that you gave. "
                "Check the port, and paste its keys/server.public again."
            ) from error

    def _check_link(self) -> None:
        try:
            super()._check_link()
        except BackendError as error:
            raise self._silence() from error

    def _silence(self) -> BackendError:
        return BackendError(
            f"No backend answers at {self.host}:{self.port}. Run `gaitwright serve --host ADDRESS` "
            "there, and check the network and its firewall."
        )
