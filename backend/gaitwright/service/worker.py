"""A worker process: it takes one job at a time from the server, and ends when the server does."""

from __future__ import annotations

import contextlib
import importlib
import logging
import os
import queue
import signal
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from gaitwright.core import messages, wire
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.requests import any_request
from gaitwright.service.backlog import BEGUN
from gaitwright.service.runs import stored_ending

PROGRESS_SECONDS = 0.1
# A job that takes longer to stop, being deep in one long call, is ended with its process.
CANCEL_SECONDS = 2.0
SAVE_SECONDS = 300.0  # for a training, whose report takes long on a busy computer
log = logging.getLogger(__name__)


class Assignment(messages.Message):
    runs: str  # the folder of this client's runs
    request: msgspec.Raw


Instruction = Assignment | messages.Cancel | messages.Watch


class _Cancelled(Exception):
    pass


@dataclass
class Work:
    """What a handler sees of its job."""

    job: str
    runs: Path
    events: Any  # the pipe to the server
    cancelled: threading.Event = field(default_factory=threading.Event)
    watched: threading.Event = field(default_factory=threading.Event)
    started: float = field(default_factory=time.monotonic)
    _told_at: float = 0.0

    def tell(self, event: messages.Event) -> None:
        # With the server gone, a training must still reach its last save.
        with contextlib.suppress(OSError):
            self.events.send_bytes(wire.encode(event))

    def step(self, status: str, fraction: float) -> None:
        """Report progress, and leave the handler if the job was cancelled."""
        if self.cancelled.is_set():
            raise _Cancelled
        if time.monotonic() - self._told_at > PROGRESS_SECONDS:
            self._told_at = time.monotonic()
            self.tell(messages.Progress(self.job, status, fraction))


def main(orders: Any, events: Any, training_lock: Path | None) -> None:
    """With a lock it is a trainer, which has one job."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's, which dismisses it
    inbox: queue.SimpleQueue[tuple[Work, msgspec.Raw] | None] = queue.SimpleQueue()
    grace = SAVE_SECONDS if training_lock else CANCEL_SECONDS
    threading.Thread(target=_listen, args=(orders, events, inbox, grace), daemon=True).start()
    if training_lock:
        if item := inbox.get():
            # The trainer of a server that was killed may still be saving, perhaps this very run.
            with FileLock(training_lock):
                work, request = item
                began = request == BEGUN or (work.runs / work.job).exists()
                work.tell(stored_ending(work.runs, work.job) if began else _perform(*item))
        return
    # Loaded ahead of the first click. If that fails, the first job reports why.
    with contextlib.suppress(ImportError):
        importlib.import_module("gaitwright.service.handlers")
    while item := inbox.get():
        item[0].tell(_perform(*item))
        del item  # a long take would stay in memory until the next job


def _listen(orders: Any, events: Any, inbox: queue.SimpleQueue[Any], grace: float) -> None:
    work = Work("", Path(), events)
    with contextlib.suppress(EOFError, OSError):
        while True:
            order = wire.decode(orders.recv_bytes(), Instruction)
            if isinstance(order, Assignment):
                work = Work(order.job, Path(order.runs), events)
                inbox.put((work, order.request))
            elif order.job == work.job:
                (work.cancelled if isinstance(order, messages.Cancel) else work.watched).set()
            del order
    work.cancelled.set()
    inbox.put(None)
    time.sleep(grace)
    os._exit(1)  # no server may be left to end it


def _perform(work: Work, content: msgspec.Raw) -> messages.Ending:
    try:
        request = wire.decode(content, any_request())
    except msgspec.DecodeError as error:
        return messages.Failed(work.job, f"The request cannot be used: {error}. Correct it.")
    try:
        from gaitwright.service.handlers import handle  # heavy: never in the server's process

        result = wire.encode(handle(request, work))
        messages.check_size(result)
        return messages.Done(work.job, msgspec.Raw(result))
    except _Cancelled:
        return messages.Cancelled(work.job)
    except GaitwrightError as error:
        return messages.Failed(work.job, str(error))
    except Exception as error:
        log.exception("Job %s failed.", work.job)
        return messages.Failed(
            work.job,
            f"The backend met a fault of its own ({type(error).__name__}: {error}). "
            "Please report it, with the backend's log.",
        )
