"""Connection strings, and trading one for lasting admission.

A string holds the backend's address and public key, and the seed of a key that is good for one
thing, once: to enrol the key of the computer that it is pasted on. That key never leaves there.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import re
from collections.abc import Generator
from dataclasses import dataclass, field

import zmq
from msgspec import Struct
from zmq.utils import z85

from gaitwright.core.errors import BackendError
from gaitwright.core.keys import KeyPair, own_keys
from gaitwright.core.remote import HOST_PATTERN, RemoteClient

SEED_BYTES = 16
_STRING = re.compile(rf"gaitwright://({HOST_PATTERN}):(\d{{1,5}})/([\w-]{{64}})(?![\w-])", re.ASCII)


class Pairing(Struct):
    """All that a computer keeps of it. None of it is secret."""

    address: str
    port: int
    server_key: str
    name: str  # as which the backend knows this computer; empty if by its key alone

    @property
    def words(self) -> str:
        return f"Paired with {self.address}" + (f" as {self.name}" if self.name else "")


@dataclass(frozen=True)
class Invitation:
    host: str
    port: int
    server_key: bytes
    seed: bytes = field(repr=False)

    @staticmethod
    def parse(text: str) -> Invitation:
        """The words and quotes that a message has around it do no harm."""
        found = _STRING.search(text)
        if not found or not 0 < int(found[2]) < 1 << 16:
            raise BackendError(
                "That is not a whole connection string. Copy all of the line that "
                "`gaitwright invite` prints, from gaitwright:// on."
            )
        content = base64.urlsafe_b64decode(found[3])
        return Invitation(found[1], int(found[2]), z85.encode(content[:32]), content[32:])

    @property
    def text(self) -> str:
        content = base64.urlsafe_b64encode(z85.decode(self.server_key) + self.seed).decode()
        return f"gaitwright://{self.host}:{self.port}/{content}"

    @property
    def keys(self) -> KeyPair:
        secret = z85.encode(hashlib.sha256(self.seed).digest())
        return KeyPair(zmq.curve_public(secret), secret)


def pair(invitation: Invitation) -> Generator[None, None, Pairing]:
    """It yields while it waits."""
    own, place = own_keys("client"), (invitation.host, invitation.port)
    server_key = invitation.server_key.decode()
    # The second succeeds if this computer has used the string before, and lost the answer.
    for keys in (invitation.keys, own):
        with contextlib.closing(RemoteClient(*place, server_key, keys)) as client:
            job = client.enrol(own.public)
            while not job.ending:
                yield
                client.poll()
            if not client.refused:
                return Pairing(*place, server_key, job.result())
    raise BackendError(
        "This connection string has been used, has expired or was revoked. "
        "Ask for a new one from `gaitwright invite`."
    )
