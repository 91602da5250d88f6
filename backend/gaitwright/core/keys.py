"""The CURVE keys of this user's backend and client, and the clients that the backend admits."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import zmq
from zmq.utils import z85

from gaitwright.core.errors import BackendError
from gaitwright.core.home import config_folder

_Z85_LENGTH = 40


@dataclass(frozen=True)
class KeyPair:
    """Both in Z85 text."""

    public: bytes
    secret: bytes


def keys_folder() -> Path:
    """Made on first use, readable by the user alone."""
    folder = config_folder() / "keys"
    try:
        if not folder.exists():
            _create(folder)
    except OSError as error:
        # Blender and the backend may both be making it; either one's will do.
        if not folder.exists():
            raise BackendError(
                f"Cannot make {folder}: {error.strerror}. Free some space or allow writing there."
            ) from error
    return folder


def own_keys(role: str) -> KeyPair:
    """The pair of the "server" or the "client"."""
    path = keys_folder() / f"{role}.secret"
    try:
        secret = path.read_bytes().strip()
        if len(secret) != _Z85_LENGTH:
            raise ValueError("not a key")
        keys = KeyPair(zmq.curve_public(secret), secret)
    except (OSError, ValueError, zmq.ZMQError) as error:
        raise BackendError(
            f"The key {path} is missing or broken. Delete {path.parent} to have new keys made."
        ) from error
    # The half to hand to other computers. Connecting does not depend on it.
    with contextlib.suppress(OSError):
        if not (public := path.with_suffix(".public")).exists():
            public.touch(mode=0o600)
            public.write_bytes(keys.public + b"\n")
    return keys


def is_key(text: str) -> bool:
    return len(text) == _Z85_LENGTH and set(text.encode()) <= set(z85.Z85CHARS)


def is_allowed(public: bytes) -> bool:
    """Read afresh each time, so that editing the list needs no restart."""
    try:
        return public in (keys_folder() / "allowed.txt").read_bytes().split()
    except OSError:
        return False


def _create(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    client_public, client_secret = zmq.curve_keypair()
    files = {
        "server.secret": zmq.curve_keypair()[1],
        "client.secret": client_secret,
        "allowed.txt": client_public,
    }
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "keys")
        draft.mkdir(mode=0o700)
        for name, key in files.items():
            (draft / name).touch(mode=0o600)
            (draft / name).write_bytes(key + b"\n")
        draft.rename(folder)
