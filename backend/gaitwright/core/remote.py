"""The client of a backend on another computer."""

import re
import secrets

from gaitwright.core import keys, messages, wire
from gaitwright.core.client import Client, Job
from gaitwright.core.connection import Event
from gaitwright.core.errors import BackendError
from gaitwright.core.requests import Train

HOST_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,252}"


def is_this_computer(address: str) -> bool:
    return re.fullmatch(r"localhost|127(\.\d+){3}", address) is not None


class RemoteClient(Client):
    """It never starts a backend, and its errors say what to do on the other computer."""

    answer_seconds = 15.0
    patience_seconds = 60.0
    retry_seconds = 0.5
    other_version = "Install the same version of Gaitwright on both computers."

    def __init__(
        self, address: str, port: int, server_key: str, own: keys.KeyPair | None = None
    ) -> None:
        if not re.fullmatch(HOST_PATTERN, address):
            raise BackendError(
                "Paste a connection string in the add-on's preferences, or give the backend's "
                "host name or IPv4 address, with no port, as Address."
            )
        if not keys.is_key(server_key):
            raise BackendError(
                "Backend's Key in the add-on's preferences is not a key. Paste a connection "
                "string, or the 40 characters of keys/server.public from the backend's computer."
            )
        super().__init__(address, port, keys=own, server_key=server_key.encode())
        self.refused = False  # the backend has turned this key away

    def enrol(self, key: bytes) -> Job:
        """Gives the name under which `key` is admitted from now on. It uses up this client's."""
        name = secrets.token_hex(8)
        return self._begin(Job(name, str, order=wire.encode(messages.Enrol(name, key.decode()))))

    def _notice(self, event: Event) -> None:
        self.refused = event is Event.REFUSED
        super()._notice(event)

    def _awaits(self, job: Job) -> bool:
        """A training goes on over there, for however long this computer is away."""
        return job.returns is Train.returns and job.order is None

    def _explain(self, event: Event | None) -> str:
        if event is Event.REFUSED:
            return (
                f"The backend at {self.host} does not admit this computer. "
                "Ask for a connection string from `gaitwright invite` there, and pair with that."
            )
        if event is Event.CLOSED:
            return (
                f"What answers at {self.host}:{self.port} does not have the key that you gave. "
                "Check that the backend runs there, or pair with a new connection string."
            )
        return (
            f"No backend answers at {self.host}:{self.port}. Run `gaitwright serve --host ADDRESS` "
            "there, and check the network and its firewall."
        )
