"""Who may use this backend. Only who can write its keys folder can invite or revoke.

Each key has a file of its own, so that the server and the command line never write the same one.
None of them holds a secret.
"""

import hashlib
import re
import secrets
import time
import unicodedata
from pathlib import Path

import msgspec

from gaitwright.core.errors import BackendError
from gaitwright.core.files import write_file
from gaitwright.core.keys import is_allowed, is_key, keys_folder, own_keys
from gaitwright.core.pairing import SEED_BYTES, Invitation
from gaitwright.core.remote import HOST_PATTERN

FORMAT_VERSION = 1
INVITATION_DAYS = 7
NOT_ADMITTED = "The backend does not admit this computer. Ask for a new connection string."


class Member(msgspec.Struct):
    """One computer of an animator's, or an invitation for one."""

    format_version: int
    name: str
    expires: float | None = None  # only an invitation does


def invite(name: str, host: str, port: int) -> Invitation:
    """All computers that are invited under one name share their jobs and runs."""
    if not re.fullmatch(HOST_PATTERN, host) or not 0 < port < 1 << 16:
        raise BackendError(
            f"{host}:{port} is no address. Give a host name or an IPv4 address as --host, "
            "and the port as --port."
        )
    invitation = Invitation(host, port, own_keys("server").public, secrets.token_bytes(SEED_BYTES))
    expires = time.time() + INVITATION_DAYS * 86_400
    _store(invitation.keys.public.decode(), Member(FORMAT_VERSION, plain_name(name), expires))
    return invitation


def enrol(caller: str, key: str) -> str:
    """Use up the invitation `caller` for `key`, and give the name that the key has from now on."""
    invited = _read(_path(caller))
    if invited is None or invited.expires is None:
        if key != caller or owner_of(caller) is None:
            raise BackendError(NOT_ADMITTED)
        return invited.name if invited else ""
    if not is_key(key) or key == caller:
        raise BackendError("That is not a key of this computer's own. Update Gaitwright.")
    # A key that is admitted stays whose it is, or one animator could claim another's.
    if owner_of(key) is None:
        _store(key, Member(FORMAT_VERSION, invited.name))
    _path(caller).unlink(missing_ok=True)
    member = _read(_path(key))
    return member.name if member else ""


def revoke(name: str) -> int:
    """Turn away all computers and invitations of that name, and count them. Their runs stay."""
    name = plain_name(name)
    paths = [path for path, member in _all().items() if member.name == name]
    if not paths:
        raise BackendError(f"Nobody is called {name} here. `gaitwright members` lists who is.")
    for path in paths:
        path.unlink(missing_ok=True)
    return len(paths)


def members() -> list[Member]:
    return sorted(_all().values(), key=lambda member: member.name)


def may_connect(key: str) -> bool:
    return is_allowed(key.encode()) or _read(_path(key)) is not None


def owner_of(key: str) -> str | None:
    """Whose jobs and runs this key has; None if it may have none."""
    if is_allowed(key.encode()):
        return key
    member = _read(_path(key))
    return owner_named(member.name) if member and member.expires is None else None


def owner_named(name: str) -> str:
    return f"member {name}"  # no key has a space


def plain_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).lower().split())
    if not (0 < len(name) <= 64 and name.isprintable()):
        raise BackendError("Give the animator's name, in 1 to 64 letters.")
    return name


def _path(key: str) -> Path:
    return keys_folder() / "members" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"


def _store(key: str, member: Member) -> None:
    path = _path(key)
    write_file(path, msgspec.json.encode(member), overwrite=True)
    path.parent.chmod(0o700)


def _read(path: Path) -> Member | None:
    try:
        member = msgspec.json.decode(path.read_bytes(), type=Member)
    except (OSError, msgspec.DecodeError):
        return None
    expired = member.expires is not None and member.expires < time.time()
    return None if expired or member.format_version > FORMAT_VERSION else member


def _all() -> dict[Path, Member]:
    paths = (keys_folder() / "members").glob("*.json")
    return {path: member for path in paths if (member := _read(path))}
