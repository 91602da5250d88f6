"""The strip along the foot of the timeline: a lane each for balance, joint limits and clipping."""

from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError

from . import surveys
from .character import active_rig

# The name and the colour of each lane of `stability.LANES`.
LOOKS = {
    "balance": ("Balance", (0.95, 0.27, 0.22)),
    "limits": ("Limits", (1.0, 0.82, 0.2)),
    "clipping": ("Clipping", (0.75, 0.45, 1.0)),
}
_FINE, _SLIGHT = (0.2, 0.42, 0.27), (0.85, 0.6, 0.45)
_THIN, _LANE = 3, 10  # pixels
_SCROLL_BAR, _MARKERS, _RULER = 12, 28, 23
_EDITORS = ("SpaceDopeSheetEditor", "SpaceGraphEditor", "SpaceNLA")

_handlers: dict[Any, Any] = {}


def show() -> None:
    for editor in (getattr(bpy.types, name) for name in _EDITORS):
        _handlers[editor] = editor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL")


def hide() -> None:
    while _handlers:
        editor, handler = _handlers.popitem()
        editor.draw_handler_remove(handler, "WINDOW")


def _draw() -> None:
    context = bpy.context
    scene, space, region = context.scene, context.space_data, context.region
    if not scene.gaitwright.show_strip or getattr(space, "mode", "") == "DRIVERS":
        return
    if (rig := active_rig(context)) is None:
        return
    try:
        watched = surveys.watch(rig, scene)
    except RigError:
        return  # the panel says what is wrong with it
    if (survey := watched.survey) is None:
        return
    scale = context.preferences.system.ui_scale
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    room = region.height / scale - _RULER - _SCROLL_BAR
    markers = scene.timeline_markers and space.show_markers and room > _MARKERS + 3 * _THIN
    bottom = _SCROLL_BAR + _MARKERS * bool(markers)
    height = min(max((region.height / scale - _RULER - bottom) // 3, _THIN), _LANE)
    alpha = 0.45 if watched.stale else 0.95

    def pixels(stretches: Array) -> Array:
        ends = stretches + np.array([-0.5, 0.5]) * survey.step
        ends = ((ends - left) * region.width / (right - left)).clip(-9, region.width + 9)
        # One frame of a long clip must still show.
        return np.stack([ends[:, 0], np.maximum(ends[:, 1], ends[:, 0] + 2 * scale)], axis=1)

    whole = pixels(survey.frames[None, [0, -1]])
    lanes = [lane for lane in LOOKS if lane != "clipping" or not survey.trouble]
    blf.size(0, (height - 1) * scale)
    for row, lane in enumerate(reversed(lanes)):
        (name, colour), low = LOOKS[lane], (bottom + row * height) * scale
        high = low + (height - 1) * scale
        _bars(whole, low, high, (*_FINE, alpha))
        _bars(pixels(survey.marked[lane]), low, high, (*colour, alpha))
        if lane == "balance":
            _bars(pixels(survey.slight), low, high, (*_SLIGHT, alpha))
        if height < _LANE - 2:
            continue  # too thin for its name
        start = max(whole[0, 0] - 42 * scale, 0.0)
        _bars(np.array([[start, start + 42 * scale]]), low, high + scale, (0.1, 0.1, 0.1, 0.8))
        blf.color(0, *colour, 1.0)
        blf.position(0, start + 3 * scale, low + scale, 0)
        blf.draw(0, name)
    gpu.state.blend_set("NONE")


def _bars(ends: Array, low: float, high: float, rgba: tuple[float, ...]) -> None:
    if not len(ends):
        return
    across = ends[:, [0, 1, 1, 0, 1, 0]]
    up = np.broadcast_to([low, low, high, low, high, high], across.shape)
    corners = np.ascontiguousarray(np.stack([across, up], axis=-1).reshape(-1, 2), np.float32)
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    shader.bind()
    shader.uniform_float("color", rgba)
    batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)
