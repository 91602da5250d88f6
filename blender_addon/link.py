"""This Blender's one link to the backend, which is started when nothing answers."""

from typing import Any

import bpy

from gaitwright.core.client import Client, Job
from gaitwright.core.launch import start_backend
from gaitwright.core.requests import Request

from .tasks import Steps, Waiting

_client: Client | None = None


def preferences() -> Any:
    return bpy.context.preferences.addons[__package__].preferences


def client() -> Client:
    global _client
    port = preferences().port
    if _client is None or _client.port != port:
        close()
        _client = Client(port=port, launch=lambda: start_backend(port, _preferred_command()))
    return _client


def close() -> None:
    global _client
    if _client:
        _client.close()
    _client = None


def ask(request: Request, doing: str) -> Steps[Any]:
    """The backend's answer. Abandoning the steps cancels the job."""
    backend = client()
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
    return doing if backend.connected else "Starting the backend", 0.0


def _preferred_command() -> str:
    return bpy.path.abspath(preferences().command)
