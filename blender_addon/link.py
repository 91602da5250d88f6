"""This Blender's links to its own backend, which starts when nothing answers, and to another's."""

import contextlib
from collections.abc import Callable, Generator
from typing import Any, cast

import bpy
import msgspec

from gaitwright import __version__
from gaitwright.core import pairing, wire
from gaitwright.core.client import Client, Job
from gaitwright.core.errors import BackendError, GaitwrightError
from gaitwright.core.homecoming import fetch_run, own_runs
from gaitwright.core.launch import find_backend, registered, start_backend
from gaitwright.core.messages import Done, is_job_id
from gaitwright.core.remote import RemoteClient, is_this_computer
from gaitwright.core.requests import Request
from gaitwright.core.requests.about import About, Introduce

from .tasks import Steps, T, Waiting

_clients: dict[Callable[..., Client], tuple[tuple[Any, ...], Client]] = {}
# What the chosen backend has said of itself.
about: About | None = None


def preferences() -> Any:
    return bpy.context.preferences.addons[__package__].preferences


def is_remote() -> bool:
    return bool(preferences().place == "REMOTE")


def offline_reason() -> str:
    """Why the add-on may not use the network; empty if it may."""
    if bpy.app.online_access:
        return ""
    if bpy.app.online_access_override:
        return "Blender was started in offline mode. Start it without --offline-mode."
    return "Blender is offline. Turn on Allow Online Access, in Preferences > System > Network."


def client() -> Client:
    """That of the backend which the preferences choose."""
    if not is_remote():
        return _kept(_local, preferences().port)
    chosen = preferences()
    address, key = chosen.address.strip(), chosen.server_key.strip()
    _require_reachable(address)
    return _kept(RemoteClient, address, remote_port(), key)


def remote_port() -> int:
    return int(preferences().remote_port or preferences().port)


def client_for(run: str) -> Client:
    """A run that has come home plays here, at once and with the other computer gone."""
    at_home = is_remote() and is_job_id(run) and (own_runs() / run).is_dir()
    return _kept(_local, preferences().port) if at_home and can_play_here() else client()


def holder(job: Job) -> Client:
    """The client that has this job, whichever backend has been chosen since."""
    return next((kept for _, kept in _clients.values() if kept.holds(job)), None) or client()


def forget_about() -> None:
    global about
    about = None


def close() -> None:
    for _, kept in _clients.values():
        kept.close()
    _clients.clear()
    forget_about()


def ask(request: Request, doing: str, run: str = "") -> Steps[Any]:
    """The backend's answer. Abandoning the steps cancels the job.

    `run` is the one that it is about, if the request itself names none.
    """
    global about
    backend = client_for(run or getattr(request, "run", ""))
    chosen = isinstance(backend, RemoteClient) == is_remote()
    if chosen and (about is None or not backend.connected):
        about = yield from introduce(backend, doing)
    return (yield from _answer(backend, request, doing))


def pair(text: str) -> Steps[pairing.Pairing]:
    invitation = pairing.Invitation.parse(text)
    _require_reachable(invitation.host)
    paired = yield from _showing(pairing.pair(invitation), lambda _: Waiting("Pairing"))
    chosen = preferences()
    chosen.place, chosen.address, chosen.remote_port = "REMOTE", paired.address, paired.port
    chosen.server_key, chosen.paired = paired.server_key, paired.words
    bpy.context.preferences.is_dirty = True  # or Blender would not save them
    return paired


def bring_home(backend: Client, job: Job) -> Steps[None]:
    """Copy an ended training's run from another computer, and say in its ending where it is.

    If the link is lost meanwhile it raises, so that the take stays one to catch up with.
    """
    if not (isinstance(backend, RemoteClient) and backend.connected):
        return
    folder, trouble = own_runs() / job.id, ""
    try:
        if not folder.exists():
            copying = fetch_run(backend, job.id, folder)
            yield from _showing(copying, lambda share: Waiting("Bringing the run home", share))
    except GaitwrightError as error:
        if not backend.connected:
            raise
        trouble = f" It is still only on {backend.host}: {error}"
    if isinstance(job.ending, Done):
        trained = job.result()
        trained.verdict += trouble
        trained.folder = trained.folder if trouble else str(folder)
        job.ending = Done(job.id, msgspec.Raw(wire.encode(trained)))


def introduce(backend: Client, doing: str) -> Steps[About]:
    try:
        return (yield from _answer(backend, Introduce(), doing))
    except BackendError as error:
        if Introduce.__name__ not in str(error):
            raise
        return About("0.2 or older")  # it does not know the request


def _answer(backend: Client, request: Request, doing: str) -> Steps[Any]:
    job = backend.submit(request)
    try:
        while not job.ending:
            yield Waiting(*standing(backend, job, doing))
            backend.poll()
    finally:
        backend.cancel(job)
    return job.result()


def standing(backend: Client, job: Job, doing: str) -> tuple[str, float]:
    """How far a job is, in words and as a fraction."""
    if job.progress:
        return job.progress.status, job.progress.fraction
    if backend.connected:
        return doing, 0.0
    return "Reaching the backend" if isinstance(
        backend, RemoteClient
    ) else "Starting the backend", 0.0


def preferred_command() -> str:
    return bpy.path.abspath(preferences().command)


def _kept(make: Callable[..., Client], *settings: Any) -> Client:
    """The same client for as long as its settings stay."""
    if make in _clients and _clients[make][0] != settings:
        _clients.pop(make)[1].close()
        forget_about()
    if make not in _clients:
        _clients[make] = settings, make(*settings)
    return _clients[make][1]


def _local(port: int) -> Client:
    return Client(port=port, launch=lambda: start_backend(port, preferred_command()))


def can_play_here() -> bool:
    chosen, record = preferences(), registered()
    if is_this_computer(chosen.address.strip()) and remote_port() == chosen.port:
        return False  # a tunnel has the port
    if not preferred_command() and record and record.build not in ("", __version__):
        return False
    try:
        return bool(find_backend(preferred_command()))
    except BackendError:
        return False


def _require_reachable(address: str) -> None:
    if address and not is_this_computer(address) and (reason := offline_reason()):
        raise BackendError(reason)


def _showing(work: Generator[Any, None, T], status: Callable[[Any], Waiting]) -> Steps[T]:
    with contextlib.closing(work):
        while True:
            try:
                yield status(next(work))
            except StopIteration as end:
                return cast(T, end.value)
