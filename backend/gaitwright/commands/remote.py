"""The sub-commands that use a backend on another computer."""

from __future__ import annotations

import contextlib
import getpass
import math
import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import msgspec
from tqdm import tqdm

from gaitwright import api
from gaitwright.commands import Result
from gaitwright.commands.training import named_clips
from gaitwright.core import pairing, requests
from gaitwright.core.client import Client, Job
from gaitwright.core.errors import BackendError
from gaitwright.core.files import refuse_filled, write_file
from gaitwright.core.ground import ground_kinds
from gaitwright.core.home import config_folder
from gaitwright.core.homecoming import fetch_run
from gaitwright.core.remote import RemoteClient
from gaitwright.core.rig import Rig

FORMAT_VERSION = 1
_PAUSE = 0.01


class _Record(msgspec.Struct):
    format_version: int
    pairing: pairing.Pairing


def pair(_: Namespace) -> Result:
    # Not an argument, which other users of the computer and the shell's history would see.
    text = getpass.getpass("Connection string: ") if sys.stdin.isatty() else sys.stdin.read(4096)
    paired = _finish(pairing.pair(pairing.Invitation.parse(text)))
    write_file(_record_path(), msgspec.json.encode(_Record(FORMAT_VERSION, paired)), overwrite=True)
    return msgspec.structs.asdict(paired), [paired.words]


def train(arguments: Namespace) -> Result:
    refuse_filled(arguments.output)
    requests.check_intent(arguments.purpose, arguments.stylishness)
    with contextlib.closing(_client()) as client:
        rig, clips = Rig.load(arguments.rig), named_clips(arguments.clips)
        request = requests.Train(
            rig.files,
            [api.reference(clip, rig) for clip in clips.values()],
            arguments.minutes,
            arguments.seed,
            arguments.purpose,
            arguments.stylishness,
            arguments.start_from,
            ground_kinds(arguments.ground),
            names=tuple(clips),
        )
        job = client.submit(request, arguments.output.name)
        try:
            _follow(client, job)
        except KeyboardInterrupt:  # as on this computer, the first one stops it gently
            client.cancel(job)
            _follow(client, job)
        return _bring_home(client, job, arguments.output)


def runs(_: Namespace) -> Result:
    with contextlib.closing(_client()) as client:
        names = _follow(client, client.submit(requests.ListRuns())).result()
    return {"runs": names}, names or ["You have no runs there."]


def fetch(arguments: Namespace) -> Result:
    refuse_filled(arguments.output)
    with contextlib.closing(_client()) as client:
        # First, since a training is waited for however long the backend stays out of reach.
        _follow(client, client.submit(requests.ListRuns())).result()
        return _bring_home(client, _follow(client, client.attach(arguments.run)), arguments.output)


def _bring_home(client: Client, job: Job, folder: Path) -> Result:
    try:
        result = msgspec.to_builtins(job.result())
    except BackendError as error:
        listed = client.connected and _follow(client, client.submit(requests.ListRuns())).result()
        if not listed or job.id not in listed:
            raise
        result = {"ok": False, "verdict": str(error)}  # its last checkpoint is worth having
    _finish(fetch_run(client, job.id, folder))
    result |= {"name": job.id, "run": str(folder)}
    return result, [result["verdict"], f"The run is in {folder}."]


def _follow(client: Client, job: Job) -> Job:
    # It is drawn only by news, so that a refusal is the one thing printed.
    with tqdm(total=1.0, bar_format="{percentage:3.0f}% |{bar:20}| {desc}", delay=math.inf) as bar:
        while not job.ending:
            time.sleep(_PAUSE)
            client.poll()
            if (news := job.progress) and (news.status, news.fraction) != (bar.desc, bar.n):
                bar.n, bar.delay = news.fraction, 0
                bar.set_description_str(news.status)
    return job


def _finish(steps: Any) -> Any:
    with contextlib.closing(steps):
        while True:
            try:
                next(steps)
            except StopIteration as end:
                return end.value
            time.sleep(_PAUSE)


def _client() -> Client:
    try:
        paired = msgspec.json.decode(_record_path().read_bytes(), type=_Record).pairing
    except (OSError, msgspec.DecodeError) as error:
        raise BackendError(
            "This computer is not paired. Run `gaitwright remote pair`, and paste a connection "
            "string from `gaitwright invite` on the other one."
        ) from error
    return RemoteClient(paired.address, paired.port, paired.server_key)


def _record_path() -> Path:
    return config_folder() / "remote.json"
