"""The file formats that a motion can be exported in. Each name is also the file's suffix."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image

from gaitwright.core.errors import OutputError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export.bvh import write_bvh
from gaitwright.export.glb import write_glb
from gaitwright.export.pictures import filmstrip, side_by_side
from gaitwright.export.stage import VIEWS
from gaitwright.rigging.model import rig_figure

_LOOP_GIF_SECONDS = 3.0
_ROW_FRAMES = 64
_MOST_ROWS = 6


def export_motion(motion: Motion, rig: Rig, format: str) -> bytes:
    """The content of a file in one of `FORMATS`."""
    if format not in FORMATS:
        raise OutputError(f"There is no format {format!r}. Choose one of {', '.join(FORMATS)}.")
    rig_figure(rig).check(motion)
    return FORMATS[format](motion, rig)


def _write_gif(motion: Motion, rig: Rig) -> bytes:
    return side_by_side(rig, {rig.name: motion.lasting(_LOOP_GIF_SECONDS)}, height=360)


def _write_png(motion: Motion, rig: Rig) -> bytes:
    """A cycle from every side; of a longer take, about a stride from each of several places."""
    if motion.loop:
        strips = [filmstrip(rig, {view: motion}, view=view) for view in VIEWS]
        sheet = Image.fromarray(np.concatenate([np.asarray(strip) for strip in strips]))
    else:
        count = min(_MOST_ROWS, -(-len(motion) // _ROW_FRAMES))
        starts = np.linspace(0, max(0, len(motion) - _ROW_FRAMES), count).astype(int)
        sheet = filmstrip(
            rig, {f"from {at / FPS:.2f} s": motion[at : at + _ROW_FRAMES] for at in starts}
        )
    buffer = io.BytesIO()
    sheet.save(buffer, "PNG")
    return buffer.getvalue()


def _write_npz(motion: Motion, rig: Rig) -> bytes:
    return motion.to_bytes()


FORMATS: dict[str, Callable[[Motion, Rig], bytes]] = {
    "glb": write_glb,
    "bvh": write_bvh,
    "gif": _write_gif,
    "png": _write_png,
    "npz": _write_npz,
}
