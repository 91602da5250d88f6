"""What all handlers share."""

from __future__ import annotations

import functools

from gaitwright.core import requests
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure
from gaitwright.service.worker import Work


@functools.singledispatch
def handle(request: requests.Request, work: Work) -> object:
    raise NotImplementedError(type(request).__name__)


def rig_of(files: requests.Files) -> Rig:
    return _same_rig(tuple(files.items()))


@functools.lru_cache(maxsize=2)
def _same_rig(files: tuple[tuple[str, bytes], ...]) -> Rig:
    """Compiled models are cached by the rig's identity."""
    return Rig.from_files(dict(files))


def checked(motion: Motion, rig: Rig) -> Motion:
    """Held to the same checks as a motion file."""
    motion = Motion.from_bytes(motion.to_bytes())
    rig_figure(rig).check(motion)
    return motion
