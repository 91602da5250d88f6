"""What a client and the backend say to each other about jobs.

Every message is two frames: `PROTOCOL`, then one of these as msgpack.
"""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from gaitwright.core.motion import Motion

# Raise the number when one of these types, a request or a type that they carry changes.
PROTOCOL = b"gaitwright 2"
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 24816
MAX_MESSAGE_BYTES = 512 << 20

# A training's id is also the name of its run's folder.
JobId = Annotated[str, Meta(pattern=r"\A[0-9a-z][0-9a-z_-]{0,63}\Z")]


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


class Progress(Message):
    status: str
    fraction: float = 0.0
    seconds_left: float | None = None
    score: float | None = None
    samples_per_second: float | None = None


class Frames(Message):
    """The learning character, going on from the last `Frames`."""

    motion: Motion


class Done(Message):
    result: Raw  # of the type that the request `returns`


class Failed(Message):
    reason: str


class Cancelled(Message):
    pass


Order = Submit | Follow | Watch | Cancel | Release
Ending = Done | Failed | Cancelled
Event = Progress | Frames | Ending
