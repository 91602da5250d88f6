"""What a client and the backend say to each other about jobs.

Every message is two frames: `PROTOCOL`, then one of these as msgpack.
"""

import re
from typing import Annotated

from msgspec import Meta, Raw, Struct

from gaitwright.core.errors import BackendError
from gaitwright.core.motion import Motion

# Raise the number when one of these types, a request or a type that they carry changes.
PROTOCOL = b"gaitwright 2"
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 24816
MAX_MESSAGE_BYTES = 512 << 20

# A training's id is also the name of its run's folder. Windows takes some names for devices.
_JOB_ID = r"\A(?!(con|prn|aux|nul|com\d|lpt\d)\Z)[0-9a-z][0-9a-z_-]{0,63}\Z"
JobId = Annotated[str, Meta(pattern=_JOB_ID)]


def is_job_id(text: str) -> bool:
    return re.match(_JOB_ID, text) is not None


def check_size(content: bytes) -> None:
    """ZeroMQ would drop the link without a word. Its limit also counts what is wrapped around."""
    if len(content) > MAX_MESSAGE_BYTES - 1024:
        raise BackendError(
            f"This is {len(content) >> 20} MB of data, and the backend's link takes "
            f"{MAX_MESSAGE_BYTES >> 20} MB at a time. Use a shorter take."
        )


class Message(Struct, tag=True):
    job: JobId


class Submit(Message):
    """Start a job. The request stays packed until it reaches the process that works on it."""

    request: Raw


class Follow(Message):
    """Send this job's news to this connection from now on."""


class Watch(Message):
    """Ask a training for its next `Frames`. With nobody asking, none are simulated."""


class Cancel(Message):
    """A training stops and keeps its best policy; any other job ends with `Cancelled`."""


class Release(Message):
    """The job's ending has arrived and need not be kept."""


class Enrol(Message):
    """Trade the invitation with which this connection was made for a lasting key."""

    key: str


class Progress(Message):
    status: str
    fraction: float = 0.0
    seconds_left: float | None = None
    score: float | None = None
    samples_per_second: float | None = None
    place: int = 0  # in the queue: 1 is next, and 0 has begun


class Frames(Message):
    """The learning character, going on from the last `Frames`."""

    motion: Motion


class Done(Message):
    result: Raw  # of the type that the request `returns`


class Failed(Message):
    reason: str


class Cancelled(Message):
    pass


Order = Submit | Follow | Watch | Cancel | Release | Enrol
Ending = Done | Failed | Cancelled
Event = Progress | Frames | Ending
