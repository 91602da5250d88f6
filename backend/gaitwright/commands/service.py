"""The sub-commands that run the backend for the add-on."""

from __future__ import annotations

import logging
from argparse import Namespace

from gaitwright.commands import Result


def serve(arguments: Namespace) -> Result:
    from gaitwright.service import server

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    given = {name: getattr(arguments, name) for name in ("host", "port", "idle_minutes")}
    server.serve(**{name: value for name, value in given.items() if value is not None})
    return {"stopped": True}, ["The backend has stopped."]


def register(_: Namespace) -> Result:
    from gaitwright.core.launch import register_backend

    return {"record": str(register_backend())}, ["The add-on will start this backend."]
