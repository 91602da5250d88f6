"""Asking a backend what it is."""

from msgspec import Struct

from gaitwright.core.requests.base import Request


class About(Struct):
    version: str
    machine: str = ""
    process: int = 0  # the server's


class Introduce(Request):
    returns = About
