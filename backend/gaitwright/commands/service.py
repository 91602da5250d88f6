"""The sub-commands that run the backend for the add-on, and say who may use it."""

from __future__ import annotations

import logging
import socket
from argparse import Namespace
from pathlib import Path
from typing import Any

import msgspec

from gaitwright.commands import Result
from gaitwright.core.errors import BackendError
from gaitwright.core.files import write_file
from gaitwright.core.home import config_folder, runs_folder
from gaitwright.core.messages import DEFAULT_PORT
from gaitwright.core.remote import is_this_computer
from gaitwright.service import members

log = logging.getLogger(__name__)


class _Served(msgspec.Struct):
    """Where the backend was last started by hand."""

    host: str = ""
    port: int = DEFAULT_PORT
    format_version: int = 1


def serve(arguments: Namespace) -> Result:
    from gaitwright.service import server

    def announce(host: str, port: int) -> None:
        by_hand = arguments.host or arguments.idle_minutes is None
        if by_hand:
            name = socket.gethostname() if host in ("0.0.0.0", "*") else host
            write_file(_served_path(), msgspec.json.encode(_Served(name, port)), overwrite=True)
        log.info("Gaitwright serves at %s:%d.", host, port)
        if by_hand:
            # Not the string itself: this output often goes to a log.
            log.info("`gaitwright invite NAME` prints a connection string for an animator.")

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    given = {name: getattr(arguments, name) for name in ("host", "port", "idle_minutes")}
    given = {name: value for name, value in given.items() if value is not None}
    server.serve(**given, on_listening=announce)
    return {"stopped": True}, ["The backend has stopped."]


def register(_: Namespace) -> Result:
    from gaitwright.core.launch import register_backend

    return {"record": str(register_backend())}, ["The add-on will start this backend."]


def invite(arguments: Namespace) -> Result:
    try:
        served = msgspec.json.decode(_served_path().read_bytes(), type=_Served)
    except (OSError, msgspec.DecodeError):
        served = _Served()
    if not (host := arguments.host or served.host):
        raise BackendError(
            "This machine has not served yet. Start `gaitwright serve --host ADDRESS` first, "
            "or give --host."
        )
    name = members.plain_name(arguments.name)
    known = any(member.name == name for member in members.members())
    text = members.invite(name, host, arguments.port or served.port).text
    lines = [
        text,
        f"Send it to {name} alone, to paste into the add-on's preferences. "
        f"It works once, within {members.INVITATION_DAYS} days.",
    ]
    if known or runs_folder(members.owner_named(name)).exists():
        lines.append(f"{name} has been invited before, and will have the same runs.")
    if is_this_computer(host):
        lines.append("Only this machine reaches that address. For others, serve with --host.")
    return {"name": name, "connection": text}, lines


def list_members(_: Namespace) -> Result:
    found: dict[str, dict[str, Any]] = {}
    for member in members.members():
        runs = str(runs_folder(members.owner_named(member.name)))
        row = found.setdefault(member.name, {"computers": 0, "invitations": 0, "runs": runs})
        row["computers" if member.expires is None else "invitations"] += 1
    lines = [
        f"{name}: {row['computers']} paired, {row['invitations']} invited; runs in {row['runs']}"
        for name, row in found.items()
    ]
    return {"members": found}, lines or ["Nobody yet. `gaitwright invite NAME` lets someone in."]


def revoke(arguments: Namespace) -> Result:
    count = members.revoke(arguments.name)
    return {"revoked": count}, [f"{arguments.name} is turned away. Their jobs stop; the runs stay."]


def _served_path() -> Path:
    return config_folder() / "served.json"
