"""The file formats that a motion or a rig can be exported in."""

import io
from collections.abc import Callable, Collection

import numpy as np
from PIL import Image

from gaitwright.core.errors import OutputError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export import trainers
from gaitwright.export.bvh import write_bvh
from gaitwright.export.glb import write_glb
from gaitwright.export.mjcf import write_mjcf
from gaitwright.export.pictures import filmstrip, side_by_side
from gaitwright.export.stage import VIEWS
from gaitwright.export.urdf import write_urdf
from gaitwright.rigging.model import rig_figure

_LOOP_GIF_SECONDS = 3.0
_ROW_FRAMES = 64
_MOST_ROWS = 6


def export_motion(motion: Motion, rig: Rig, format: str) -> bytes:
    """The content of a file in one of `FORMATS`."""
    check_format(format, FORMATS)
    rig_figure(rig).check(motion)
    return FORMATS[format](motion, rig)


def export_rig(rig: Rig, format: str, name: str) -> dict[str, bytes]:
    """The file `name` in one of `RIG_FORMATS`, and its meshes, by relative path."""
    check_format(format, RIG_FORMATS)
    return RIG_FORMATS[format](rig, name)


def check_format(format: str, known: Collection[str]) -> None:
    if format not in known:
        raise OutputError(f"There is no format {format!r}. Choose one of {', '.join(known)}.")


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
    "isaacgym": trainers.write_isaac_gym,
    "isaaclab": trainers.write_isaac_lab,
    "mjlab": trainers.write_mjlab,
    "mjlab-npz": trainers.write_mjlab_npz,
    "mimickit": trainers.write_mimickit,
    "amp-rsl-rl": trainers.write_amp_rsl_rl,
}
RIG_FORMATS = {"urdf": write_urdf, "mjcf": write_mjcf}
