"""Filmstrips and animated GIFs of motions, drawn with no OpenGL or display."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gaitwright.core.arrays import Array
from gaitwright.core.errors import OutputError
from gaitwright.core.ground import Ground
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import LEG
from gaitwright.core.rig import Rig
from gaitwright.export.actors import Actor, rig_actor, stick_actor
from gaitwright.export.stage import BACKDROP, Stage
from gaitwright.motion.performance import Performance
from gaitwright.rigging.model import rig_figure

MAX_GIF_SECONDS = 60.0
UNDER_WAY = 2 * FPS  # frames after which a rollout has reached its pace
_GIF_FRAME_STEP = 2
_GIF_COLOURS = 64
_LABEL_HEIGHT = 24
# Played beyond a loop's last picture, for the camera to settle on.
_RUN_OUT_SECONDS = 3.0


def filmstrip(
    rig: Rig,
    rows: Mapping[str, Motion | Performance],
    *,
    start: float = 0.0,
    seconds: float | None = None,
    columns: int = 8,
    view: str = "three-quarter",
    height: int = 240,
    ground: Ground | None = None,
) -> Image.Image:
    """A labelled row of evenly spaced stills for each motion, or source as a stick figure.

    Each row covers `seconds` from `start`: by default one cycle of a loop, and all the rest of
    anything else. Loops go on; other rows hold their last frame. `view` is one of `stage.VIEWS`.
    """
    size = (round(0.68 * height), height)
    shots = {}
    for label, played in rows.items():
        span = seconds or len(played) / FPS - (0 if _loops(played) else start)
        times = start + np.linspace(0, max(span, 0), columns, endpoint=False)
        shots[label] = _shot(rig, played, np.round(times * FPS).astype(int))
    stages = _stages(rig, shots, view, size, ground)

    sheet = Image.new("RGB", (columns * size[0], len(rows) * (height + _LABEL_HEIGHT)), BACKDROP)
    for row, (label, (_, frames)) in enumerate(shots.items()):
        top = row * (height + _LABEL_HEIGHT)
        for column, frame in enumerate(frames):
            sheet.paste(stages[label].draw(frame), (column * size[0], top + _LABEL_HEIGHT))
            corner = (column * size[0] + 4, top + _LABEL_HEIGHT + height - 14)
            _write(sheet, corner, f"{frame / FPS:.2f} s", 10)
        _write(sheet, (8, top + 3), label, 16)
    return sheet


def side_by_side(
    rig: Rig,
    motions: Mapping[str, Motion | Performance],
    *,
    start: float = 0.0,
    seconds: float | None = None,
    view: str = "three-quarter",
    height: int = 280,
) -> bytes:
    """A looping GIF with a labelled panel for each motion, in real time.

    By default it lasts as long as the longest of them; loops go on, others hold their last frame.
    """
    seconds = seconds or max(len(played) for played in motions.values()) / FPS - start
    if seconds > MAX_GIF_SECONDS:
        raise OutputError(
            f"A GIF holds at most {MAX_GIF_SECONDS:.0f} s, and this would be {seconds:.0f} s. "
            "Trim the motion, or export it as glb."
        )
    size = (round(0.85 * height), height)
    wanted = round(start * FPS) + np.arange(0, max(1, round(seconds * FPS)), _GIF_FRAME_STEP)
    shots = {label: _shot(rig, played, wanted) for label, played in motions.items()}
    stages = _stages(rig, shots, view, size)
    blank = Image.new("RGB", (len(shots) * size[0], height + _LABEL_HEIGHT), BACKDROP)
    for panel, label in enumerate(shots):
        _write(blank, (panel * size[0] + 8, 3), label, 16)

    def picture(index: int) -> Image.Image:
        sheet = blank.copy()
        for panel, (label, (_, frames)) in enumerate(shots.items()):
            sheet.paste(stages[label].draw(frames[index]), (panel * size[0], _LABEL_HEIGHT))
        return sheet

    # One palette for all frames, and no dithering: either would flicker and double the file.
    samples = np.concatenate([picture(index) for index in _some(np.arange(len(wanted)), 4)])
    palette = _palette(samples)
    first, *rest = (
        picture(index).quantize(palette=palette, dither=Image.Dither.NONE)
        for index in range(len(wanted))
    )
    buffer = io.BytesIO()
    duration = 1000 * _GIF_FRAME_STEP // FPS
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    return buffer.getvalue()


def frame_in_step(walk: Motion, cycle: Motion) -> int:
    """The frame, once under way, at which a rollout best matches the start of a cycle."""
    starts = UNDER_WAY + np.arange(len(cycle))
    errors = [np.abs(walk.joint_pos[at : at + len(cycle)] - cycle.joint_pos).sum() for at in starts]
    return int(starts[np.argmin(errors)])


def in_step(walk: Motion, cycle: Motion) -> Motion:
    """A rollout from that frame on, facing as the cycle does."""
    part = walk[frame_in_step(walk, cycle) :]
    return part.moved(cycle.heading[0] - part.heading[0], np.zeros(3))


def _palette(pixels: Array) -> Image.Image:
    """Common colours count for more, but not so much that the backdrop crowds out the eyes."""
    colours, counts = np.unique(pixels.reshape(-1, 3), axis=0, return_counts=True)
    weighted = np.repeat(colours, np.sqrt(counts).astype(int), axis=0)
    return Image.fromarray(weighted[None]).quantize(_GIF_COLOURS, Image.Quantize.MEDIANCUT, 3)


def _loops(played: Motion | Performance) -> bool:
    return isinstance(played, Motion) and played.loop


def _shot(rig: Rig, played: Motion | Performance, frames: Array) -> tuple[Actor, Array]:
    """An actor, and the nearest to `frames` that it has."""
    if isinstance(played, Motion):
        actor = rig_actor(rig, played.lasting(frames[-1] / FPS + _RUN_OUT_SECONDS))
    else:
        figure = rig_figure(rig)
        joints = figure.play(figure.standing())[0][0, [figure.parts[f"left_{p}"] for p in LEG]]
        actor = stick_actor(played, float(np.linalg.norm(np.diff(joints, axis=0), axis=1).sum()))
    return actor, np.clip(frames, 0, len(actor.pos) - 1)


def _stages(
    rig: Rig,
    shots: dict[str, tuple[Actor, Array]],
    view: str,
    size: tuple[int, int],
    ground: Ground | None = None,
) -> dict[str, Stage]:
    """All at one scale, so that heights compare. A fallen character does not fill its panel."""
    tall = rig_actor(rig, rig_figure(rig).standing()).height(np.array([0]))
    for actor, frames in shots.values():
        for frame in _some(frames, 16)[:, None]:
            under = ground.under(actor.pos[frame, 0, :2])[0] if ground else 0.0
            tall = max(tall, actor.height(frame) - under)
    return {label: Stage(actor, view, size, tall, ground) for label, (actor, _) in shots.items()}


def _some(values: Array, most: int) -> Array:
    return values[:: -(-len(values) // most)]


def _write(sheet: Image.Image, corner: tuple[int, int], text: str, size: int) -> None:
    ImageDraw.Draw(sheet).text(corner, text, (52, 58, 76), ImageFont.load_default(size))
