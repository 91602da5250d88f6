"""Requests that copy a run from the backend's computer."""

from typing import Annotated

from msgspec import Meta

from gaitwright.core.messages import JobId
from gaitwright.core.requests.base import Request

PIECE_BYTES = 1 << 20  # small enough for one tick of Blender's, and to be sent again


class ListRunFiles(Request):
    """Each file's size, by its name within the run."""

    returns = dict[str, int]
    run: JobId


class FetchRunPiece(Request):
    returns = bytes
    run: JobId
    name: str  # one of those that are listed
    offset: Annotated[int, Meta(ge=0)]
