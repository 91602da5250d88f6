"""The arguments of the sub-commands that run the backend for the add-on."""

from typing import Any

from gaitwright.cli.options import command


def add(top: Any) -> None:
    serve = command(top, "serve", "run the backend for the Blender add-on", "service.serve")
    serve.add_argument("--host", help="the address to listen at (default: this machine alone)")
    serve.add_argument("--port", type=int)
    serve.add_argument("--idle-minutes", type=float, metavar="N", help="end when unused this long")

    command(
        top,
        "register",
        "make this installation the backend that the add-on starts",
        "service.register",
    )
