"""The whole job once: the mascot learns the swagger, and is filmed beside its reference."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitwright import api
from gaitwright.core.files import refuse_filled, write_file
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export.formats import export_motion
from gaitwright.export.pictures import side_by_side

if TYPE_CHECKING:
    from gaitwright.learn.trainer import Outcome

_CLIP_SECONDS = 10.0
_SETTLED_SECONDS = 3
_FILMED_CYCLES = 4


def make_demo(folder: Path, **training: Any) -> tuple[Outcome, dict[str, Path]]:
    """`training` goes to `api.train`. Returns its outcome, and the files that were made."""
    refuse_filled(folder)
    files = {"run": folder / "run", "clip": folder / "swagger.glb", "film": folder / "swagger.gif"}
    rig = Rig.load("mascot")
    reference = api.reference("swagger", rig)
    outcome = api.train([reference], rig, files["run"], **training)
    learned = api.rollout(files["run"], None, _CLIP_SECONDS)
    write_file(files["clip"], export_motion(learned, rig, "glb"))
    panels = {"Reference": reference, "Learned under physics": in_step(learned, reference)}
    film = side_by_side(rig, panels, seconds=_FILMED_CYCLES * reference.seconds)
    write_file(files["film"], film)
    return outcome, files


def in_step(walk: Motion, cycle: Motion) -> Motion:
    """A rollout from the moment, once under way, at which it best matches the start of a cycle."""
    starts = _SETTLED_SECONDS * FPS + np.arange(len(cycle))
    errors = [np.abs(walk.joint_pos[at : at + len(cycle)] - cycle.joint_pos).sum() for at in starts]
    part = walk[starts[np.argmin(errors)] :]
    return part.moved(cycle.heading[0] - part.heading[0], np.zeros(3))
