"""Real backends for the tests of the service, and waiting for them."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from blender.ports import free_port

GAITWRIGHT = [sys.executable, "-m", "gaitwright"]


def until(client, condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
        if client:
            client.poll()


def finish(client, job):
    until(client, lambda: job.ending)
    return job.result()


def ask(client, request):
    return finish(client, client.submit(request))


def exhaust(steps):
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value
        time.sleep(0.002)


def learning(client, job):
    until(client, lambda: job.ending or (job.progress and job.progress.score is not None))
    assert not job.ending, job.ending


def processes(session):
    """The living processes of a session, orphans too. Linux only."""
    found = set()
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, own, *_ = path.read_text().rpartition(")")[2].split()
        except (OSError, ValueError):
            continue
        if int(own) == session and state != "Z":
            found.add(int(path.parent.name))
    return found


class Computer:
    """A home folder of its own, with the command line and perhaps a backend."""

    def __init__(self, home):
        self.home, self.port, self.server = home, free_port(), None
        self.log = home / "serve.log"
        self._env = os.environ | {"GAITWRIGHT_HOME": str(home)}

    def start(self, *arguments, **options):
        command = [*GAITWRIGHT, *map(str, arguments)]
        return subprocess.Popen(command, env=self._env, start_new_session=True, **options)

    def run(self, *arguments, typed=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(*arguments, "--json", text=True, **pipes)
        output, errors = process.communicate(typed)
        assert process.returncode == 0, errors
        return json.loads(output)

    def serve(self):
        with self.log.open("wb") as log:
            self.server = self.start("serve", f"--port={self.port}", stdout=log, stderr=log)
        until(None, lambda: "serves" in self.log.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, self.log.read_text()

    def kill(self):
        if self.server:
            self.server.kill()
            self.server.wait()
