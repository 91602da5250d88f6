"""The arguments of the sub-commands that run the backend for the add-on, and say who may use it."""

from typing import Any

from gaitwright.cli.options import command


def add(top: Any) -> None:
    serve = command(top, "serve", "run the backend for the Blender add-on", "service.serve")
    serve.add_argument(
        "--host", help="the address to listen at; 0.0.0.0 is all (default: this machine alone)"
    )
    serve.add_argument("--port", type=int)
    serve.add_argument("--idle-minutes", type=float, metavar="N", help="end when unused this long")

    command(
        top,
        "register",
        "make this installation the backend that the add-on starts",
        "service.register",
    )

    invite = command(
        top, "invite", "print a connection string that lets one computer in", "service.invite"
    )
    invite.add_argument("name", metavar="NAME", help="the animator; one name, one set of runs")
    invite.add_argument("--host", help="how they reach this machine (default: as last served)")
    invite.add_argument("--port", type=int, help="(default: as last served)")
    command(top, "members", "list who may use this machine's backend", "service.list_members")
    revoke = command(top, "revoke", "turn an animator away; their runs stay", "service.revoke")
    revoke.add_argument("name", metavar="NAME")
