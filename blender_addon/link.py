"""This Blender's one link to the backend, which is started when nothing answers."""

from typing import Any

import bpy

from gaitwright.core.client import Client, Job
from gaitwright.core.errors import BackendError
from gaitwright.core.launch import start_backend
from gaitwright.core.remote import RemoteClient, is_this_computer
from gaitwright.core.requests import Request
from gaitwright.core.requests.about import About, Introduce

from .tasks import Steps, Waiting

_client: Client | None = None
_made_for: tuple[Any, ...] = ()
# What the linked backend has said of itself.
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
    global _client, _made_for
    chosen = preferences()
    port, address, key = chosen.port, chosen.address.strip(), chosen.server_key.strip()
    if is_remote() and address and not is_this_computer(address) and (reason := offline_reason()):
        raise BackendError(reason)
    wanted = (port, address, key) if is_remote() else (port,)
    if _client is None or _made_for != wanted:
        close()
        if is_remote():
            _client = RemoteClient(address, port, key)
        else:
            _client = Client(port=port, launch=lambda: start_backend(port, preferred_command()))
        _made_for = wanted
    return _client


def close() -> None:
    global _client, about
    if _client:
        _client.close()
    _client = about = None


def ask(request: Request, doing: str) -> Steps[Any]:
    """The backend's answer. Abandoning the steps cancels the job."""
    global about
    backend = client()
    if about is None or not backend.connected:
        about = yield from introduce(backend, doing)
    return (yield from _answer(backend, request, doing))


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
    return "Reaching the backend" if is_remote() else "Starting the backend", 0.0


def preferred_command() -> str:
    return bpy.path.abspath(preferences().command)
