"""The server's hold on a worker process. Nothing here blocks the server's loop."""

from __future__ import annotations

import contextlib
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import zmq

from gaitwright.core import wire
from gaitwright.service import worker

NEWS = "inproc://news"


class Worker:
    """What it says arrives at `NEWS` as (name, event); an empty event means that it has ended."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], *, trainer: bool) -> None:
        self.trainer = trainer
        spawn = multiprocessing.get_context("spawn")
        orders, self._orders = spawn.Pipe(duplex=False)
        self._events, events = spawn.Pipe(duplex=False)
        self._process = spawn.Process(target=worker.main, args=(orders, events, trainer))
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
