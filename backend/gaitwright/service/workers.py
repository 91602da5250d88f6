"""The server's hold on a worker process. Nothing here blocks the server's loop."""

from __future__ import annotations

import contextlib
import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import zmq

from gaitwright.core import wire
from gaitwright.service import worker

NEWS = "inproc://news"
_SPARE_SECONDS = 120.0


class Worker:
    """What it says arrives at `NEWS` as (name, event); an empty event means that it has ended."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], training_lock: Path | None) -> None:
        self.trainer = training_lock is not None
        self.owner = ""  # of its last job, whose rig and run it may still have loaded
        spawn = multiprocessing.get_context("spawn")
        orders, self._orders = spawn.Pipe(duplex=False)
        self._events, events = spawn.Pipe(duplex=False)
        self._process = spawn.Process(target=worker.main, args=(orders, events, training_lock))
        self._process.start()
        orders.close()
        events.close()
        self.name = self._process.name.encode()
        # ZeroMQ cannot poll a pipe on Windows, and a full pipe blocks: one thread each way.
        self._writer = ThreadPoolExecutor(1)
        self._dismissed = False
        self._reader = threading.Thread(target=self._relay, args=(context,), daemon=True)
        self._reader.start()

    def send(self, order: worker.Instruction) -> None:
        if not self._dismissed:
            self._writer.submit(self._orders.send_bytes, wire.encode(order))

    def dismiss(self) -> None:
        """It stops its job, as if cancelled, and ends."""
        if not self._dismissed:
            self._dismissed = True
            self._writer.submit(self._orders.close)
            self._writer.shutdown(wait=False)

    def kill(self) -> None:
        self._process.kill()

    def join(self, seconds: float) -> None:
        self._reader.join(seconds)
        self.kill()
        self._reader.join()

    def _relay(self, context: zmq.Context[zmq.Socket[bytes]]) -> None:
        with context.socket(zmq.PUSH) as news, self._events:
            news.sndhwm = 0
            news.connect(NEWS)
            with contextlib.suppress(EOFError, OSError):
                while True:
                    news.send_multipart([self.name, self._events.recv_bytes()])
            self._process.join()
            news.send_multipart([self.name, b""])


class Crew:
    """All workers. Idle ones are kept warm, so that a click pays for no start and no import."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], training_lock: Path) -> None:
        self._context, self._training_lock = context, training_lock
        self.workers: dict[bytes, Worker] = {}
        self._idle_since: dict[Worker, float] = {}
        self.keep_one_warm()

    def take(self, owner: str, *, trainer: bool) -> Worker:
        if trainer or not self._idle_since:
            taken = self._hire(self._training_lock if trainer else None)
        else:
            taken = max(reversed(self._idle_since), key=lambda each: each.owner == owner)
            del self._idle_since[taken]
        taken.owner = owner
        return taken

    def rest(self, idle: Worker) -> None:
        self._idle_since[idle] = time.monotonic()

    def keep_one_warm(self) -> None:
        if not self._idle_since:
            self.rest(self._hire(None))

    def thin_out(self) -> None:
        for idle, since in list(self._idle_since.items())[:-1]:
            if time.monotonic() - since > _SPARE_SECONDS:
                del self._idle_since[idle]
                idle.dismiss()

    def bury(self, dead: Worker) -> None:
        dead.dismiss()
        del self.workers[dead.name]
        self._idle_since.pop(dead, None)

    def close(self) -> None:
        """A training gets the time to save."""
        for each in self.workers.values():
            each.dismiss()
        for each in self.workers.values():
            each.join(worker.SAVE_SECONDS if each.trainer else 0)

    def _hire(self, training_lock: Path | None) -> Worker:
        hired = Worker(self._context, training_lock)
        self.workers[hired.name] = hired
        return hired
