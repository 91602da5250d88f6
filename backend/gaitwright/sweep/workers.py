"""Where trials run: in processes on this machine, or on a Ray cluster."""

import contextlib
import logging
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import urlsplit

from gaitwright.core.errors import BackendError
from gaitwright.sim.batch import cores
from gaitwright.sweep.trial import run_trial

_CORES_A_TRIAL = 4  # more speed one training up less than they would a second
_CONNECT_SECONDS = 10


class WorkerLost(Exception):
    """The process or machine died under a trial."""


class Processes:
    """`run` blocks, and may be called by several threads. `close` ends those calls."""

    def __init__(self, gpu: bool) -> None:
        self.room = 1 if gpu else max(cores() // _CORES_A_TRIAL, 1)  # for trials at once
        self._started: list[Any] = []
        self._idle: list[Any] = []
        self._lock, self._closed = threading.Lock(), False
        # A worker that is killed cannot clear up after itself.
        self._scratch = tempfile.TemporaryDirectory(prefix="gaitwright-sweep-")

    def run(self, order: bytes) -> bytes:
        with self._lock:
            if self._closed:
                raise WorkerLost
            pipe = self._idle.pop() if self._idle else self._start()
        try:
            pipe.send_bytes(order)
            result = pipe.recv_bytes()
        except (EOFError, OSError) as error:
            raise WorkerLost from error
        self._idle.append(pipe)
        return result

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._started:
            process.kill()
            process.join()
        self._scratch.cleanup()

    def _start(self) -> Any:
        spawn = multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe()
        process = spawn.Process(target=_work, args=(theirs, self._scratch.name), daemon=True)
        with theirs:
            process.start()
        self._started.append(process)
        return ours


def _work(pipe: Connection, scratch: str) -> None:
    def follow_the_sweep() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the sweep's to answer
    threading.Thread(target=follow_the_sweep, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(run_trial(pipe.recv_bytes()))


class Cluster:
    """As `Processes`, on a Ray cluster whose machines have Gaitwright installed."""

    def __init__(self, address: str, gpu: bool) -> None:
        try:
            import ray
        except ImportError as error:
            raise BackendError(
                "A cluster needs Ray. Install it with `pip install gaitwright[cluster]`."
            ) from error
        try:
            # Ray would try for many minutes, and start a cluster of its own for some words.
            head = urlsplit(address if "//" in address else f"//{address}")
            if not (head.hostname and head.port):
                raise ValueError("it is not HOST:PORT")
            socket.create_connection((head.hostname, head.port), _CONNECT_SECONDS).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise BackendError(
                f"Cannot join the Ray cluster at {address}: {error}. "
                "Give the address that `ray start --head` prints."
            ) from error
        machines = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        each = min(max(machines) or _CORES_A_TRIAL, _CORES_A_TRIAL)
        self.room = max(sum(machine // each for machine in machines), 1)
        if gpu:
            self.room = int(ray.cluster_resources().get("GPU", 0))
        if not self.room:
            ray.shutdown()
            raise BackendError(f"The cluster at {address} has no GPU. Leave out --device.")
        self._task = ray.remote(num_cpus=1 if gpu else each, num_gpus=int(gpu), max_retries=0)(
            run_trial
        )
        self._ray, self._running = ray, set[Any]()
        self._changed, self._closed = threading.Condition(), False

    def run(self, order: bytes) -> bytes:
        with self._changed:
            if self._closed:
                raise WorkerLost
            self._running.add(task := self._task.remote(order))
        try:
            return self._ray.get(task)
        except self._ray.exceptions.RayError as error:
            raise WorkerLost(str(error).strip().splitlines()[-1]) from error
        finally:
            with self._changed:
                self._running.remove(task)
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for task in self._running:
                self._ray.cancel(task, force=True)
            self._changed.wait_for(lambda: not self._running, _CONNECT_SECONDS)
        self._ray.shutdown()
