"""The trainings that have not ended, on disk, so that the next server at this port has them."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from gaitwright.core import messages, wire
from gaitwright.core.errors import BackendError
from gaitwright.core.files import write_file
from gaitwright.core.home import data_folder

FORMAT_VERSION = 1
BEGUN = msgspec.Raw(wire.encode(None))
log = logging.getLogger(__name__)


class Entry(msgspec.Struct):
    format_version: int
    owner: str
    key: str  # of the computer that asked for it
    order: messages.Submit


class Backlog:
    def __init__(self, port: int) -> None:
        self._folder = data_folder() / "queue" / str(port)
        self.training_lock = self._folder / "training.lock"

    def add(self, owner: str, key: str, order: messages.Submit) -> Path:
        path = self._folder / f"{time.time_ns()}_{order.job}.job"
        write_file(path, wire.encode(Entry(FORMAT_VERSION, owner, key, order)))
        return path

    def entries(self) -> Iterator[tuple[Path, Entry]]:
        """Oldest first."""
        for path in sorted(self._folder.glob("*.job")):
            try:
                yield path, _read(path)
            except BackendError as error:
                log.warning("%s", error)


def take_request(path: Path) -> msgspec.Raw:
    """The next time it gives `BEGUN`: a client that was told of a failure expects no new start."""
    entry = _read(path)
    request, entry.order.request = entry.order.request, BEGUN
    write_file(path, wire.encode(entry), overwrite=True)
    return request


def _read(path: Path) -> Entry:
    try:
        entry: Entry = wire.decode(path.read_bytes(), Entry)
    except (OSError, msgspec.DecodeError) as error:
        raise BackendError(f"Cannot read the waiting training {path}. Train again.") from error
    if entry.format_version > FORMAT_VERSION:
        raise BackendError(f"The waiting training {path} is from a newer Gaitwright. Update it.")
    return entry
