"""The whole job once: the mascot learns the swagger, and is filmed beside its reference."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitwright import api
from gaitwright.core.files import refuse_filled, write_file
from gaitwright.core.rig import Rig
from gaitwright.export.formats import export_motion
from gaitwright.export.pictures import in_step, side_by_side
from gaitwright.report import PAGE_FILE

if TYPE_CHECKING:
    from gaitwright.learn.trainer import Outcome

_CLIP_SECONDS = 10.0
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
    return outcome, files | {"report": files["run"] / PAGE_FILE}
