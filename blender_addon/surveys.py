"""Each rig's stability along the timeline, worked out in the background and again after edits.

Whatever draws a rig asks for its survey, so none is made for a rig that nobody looks at.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import bpy
import numpy as np

from gaitwright.core import stability, zmp
from gaitwright.core.arrays import Array
from gaitwright.core.errors import GaitwrightError, MotionError, RigError
from gaitwright.core.footwork import spans
from gaitwright.core.mjcf import read_solids
from gaitwright.core.shells import Shells
from gaitwright.core.slices import Sliced

from . import tasks
from .character import Character, bone_indices, character_of, is_rig, stored_character
from .handles import Handle
from .keying import frame_rate
from .playback import frame_span, has_animation, playing_actions
from .sampling import sample_bones
from .scratch import is_scratch
from .tasks import Busy, Steps

SECTION = "balance"
MAX_FRAMES = 60_000
_LEAST_RATE = 20  # poses a second; a slower scene is also read between its frames
_QUIET = 0.25  # seconds without an edit before a survey starts
_EDITORS = ("VIEW_3D", "DOPESHEET_EDITOR", "GRAPH_EDITOR", "NLA_EDITOR")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Solids:
    shells: Shells | None
    inertias: Array
    trouble: str = ""  # why there are no shells


@dataclass(frozen=True, eq=False)
class Survey:
    frames: Array  # (T,) of the scene, evenly `step` apart
    step: float
    placed: Array  # (4, 4) the object's world matrix at the start, which sets the floor
    found: stability.Stability
    marked: dict[str, Array]  # lane -> (N, 2) first and last frame of each marked stretch
    slight: Array  # (N, 2) likewise, of the lost balance that a small sway would keep
    trouble: str  # why clipping was not looked for

    def row(self, frame: float) -> int | None:
        row = round((frame - self.frames[0]) / self.step)
        return row if 0 <= row < len(self.frames) else None

    def notes(self, frame: float) -> dict[str, str]:
        """What is wrong at that frame, by lane."""
        keys = {lane: (self.row(frame), index) for index, lane in enumerate(stability.LANES)}
        return {
            lane: self.found.notes[key] for lane, key in keys.items() if key in self.found.notes
        }


@dataclass
class Watch:
    """What is known of one rig in one scene."""

    rig: Handle
    scene: Handle
    survey: Survey | None = None  # none for a rig that does not move
    error: str = ""
    edits: int = 0
    state: tuple = ()  # that the survey or the error is of
    stale: bool = True
    by_hand: bool = False  # the last edit was to its pose or place, and to no keys
    actions: tuple[int, ...] = ()  # that it played when last looked at


_solids: WeakKeyDictionary[Character, Solids] = WeakKeyDictionary()
_watches: dict[tuple[int, int], Watch] = {}
_edited_at = 0.0
_background: tuple[Watch, tasks.Task] | None = None


def solids_of(character: Character) -> Sliced[Solids]:
    if character not in _solids:
        try:
            _solids[character] = Solids(*(yield from read_solids(character.rig, character.figure)))
        except RigError as error:
            points = np.zeros((len(character.figure.masses), 3, 3))
            _solids[character] = Solids(None, points, str(error))
    return _solids[character]


def watch(obj: Any, scene: Any) -> Watch:
    """The latest survey, at once. If it is stale, a new one follows."""
    key = obj.session_uid, scene.session_uid
    found = _watches.get(key) or Watch(Handle(obj), Handle(scene))
    actions = tuple(action.session_uid for action in playing_actions(obj))
    found.by_hand, found.actions = found.by_hand and actions == found.actions, actions
    found.stale = found.state != _state(found, obj, scene)
    _watches[key] = found
    if found.stale and not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh, first_interval=_QUIET)
    return found


def start(obj: Any, scene: Any) -> tasks.Task:
    global _background
    if running := tasks.running(SECTION):
        running.abandon()
    _background = None
    return tasks.start(SECTION, "Checking balance", _update(watch(obj, scene)), undoable=False)


def refresh() -> float | None:
    """A timer, which starts the next survey that is due."""
    global _background
    for key, each in list(_watches.items()):
        if not is_rig(each.rig.find()) or each.scene.find() is None:
            del _watches[key]
    if (due := next((each for each in _watches.values() if each.stale), None)) is None:
        return None
    running = tasks.running(SECTION)
    if _background and _background[1] is running and _busy():
        running.abandon()
    elif not running and not _busy():
        _background = due, start(due.rig.get(), due.scene.get())
    return _QUIET / 2


def _busy() -> bool:
    """Whether the user is in the middle of an edit, or another thread reads the file's data."""
    windows = bpy.context.window_manager.windows
    modal = [each.bl_idname for window in windows for each in window.modal_operators]
    return (
        time.monotonic() - _edited_at < _QUIET
        or any(name.startswith("TRANSFORM_OT") for name in modal)
        or bpy.app.is_job_running("RENDER")
    )


def _state(watched: Watch, obj: Any, scene: Any) -> tuple:
    shown = scene.use_preview_range and (scene.frame_preview_start, scene.frame_preview_end)
    timing = shown, scene.frame_start, scene.frame_end, frame_rate(scene)
    return watched.edits, stored_character(obj), timing


def _update(watched: Watch) -> Steps[Survey | None]:
    state = _state(watched, watched.rig.get(), watched.scene.get())
    made, error = None, ""
    try:
        made = yield from _survey(watched.rig, watched.scene)
        return made
    except GeneratorExit:
        made, error, state = watched.survey, watched.error, watched.state
        raise
    except GaitwrightError as refusal:
        error = str(refusal)
        raise
    finally:
        watched.survey, watched.error, watched.state = made, error, state
        watched.stale = False
        redraw()


def _survey(rig: Handle, scene: Handle) -> Steps[Survey | None]:
    obj, timeline = rig.get(), scene.get()
    character, rate = character_of(obj), frame_rate(timeline)
    if not has_animation(obj) and obj.parent is None:
        return None
    figure, bones = character.figure, character.bones
    keyed = frame_span(obj, timeline)
    first, last = min(keyed[0], timeline.frame_start), max(keyed[1], timeline.frame_end)
    if timeline.use_preview_range:
        first, last = timeline.frame_preview_start, timeline.frame_preview_end
    step = 1 / math.ceil(_LEAST_RATE / rate)
    if (last - first) / step > MAX_FRAMES:
        raise MotionError(
            f"The animation is too long to check as a whole, at over {MAX_FRAMES:,} frames. "
            "Set a preview range."
        )
    frames = np.arange(math.ceil(first), math.floor(last) + step / 2, step)

    def convert(matrices: Array) -> tuple[Array, ...]:
        pos, quat = bones.body_poses(matrices)
        return pos, quat, bones.joint_angles(quat)

    picked = bone_indices(obj, bones)
    placed, *poses = yield from sample_bones(
        rig, scene, None, frames, picked, convert, relative=True
    )
    # Before its first key and after its last, a rig only seems to stop dead.
    alive = (frames >= keyed[0]) & (frames <= keyed[1])
    for start in range(0, len(frames), 200):
        part = slice(start, start + 201)
        moves = stability.changes(zmp.mass_centres(figure, poses[0][part], poses[1][part]))
        alive[part][1:-1] |= moves[1:] & moves[:-1]
        yield Busy("Checking balance", 1.0)
    if not len(rows := np.flatnonzero(alive)):
        return None
    kept = slice(rows[0], rows[-1] + 1)
    frames, (pos, quat, joint_pos) = frames[kept], (each[kept] for each in poses)

    solids = yield from _stepped(solids_of(character))
    found = yield from _stepped(
        stability.survey(
            figure, solids.shells, solids.inertias, (pos, quat, joint_pos), rate / step
        )
    )
    marked = {
        lane: frames[spans(marks) - [0, 1]]
        for lane, marks in zip(stability.LANES, found.marks.T, strict=True)
    }
    slight = frames[spans(found.slight) - [0, 1]]
    return Survey(frames, step, placed, found, marked, slight, solids.trouble)


def _stepped(work: Sliced[T]) -> Steps[T]:
    try:
        while True:
            next(work)
            yield Busy("Checking balance", 1.0)
    except StopIteration as end:
        return end.value


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in _EDITORS:
                area.tag_redraw()


@bpy.app.handlers.persistent
def _note_edits(scene: Any, depsgraph: Any) -> None:
    global _edited_at
    if not _watches or is_scratch(scene):
        return
    if keyed := depsgraph.id_type_updated("ACTION"):  # a new key does not update the rig itself
        _doubt_all()
    changed = {
        update.id.original.session_uid
        for update in depsgraph.updates
        if update.is_updated_geometry or update.is_updated_transform
    }
    for (rig, _), each in _watches.items():
        if rig in changed:
            each.edits, each.by_hand, _edited_at = each.edits + 1, not keyed, time.monotonic()


@bpy.app.handlers.persistent
def _doubt_all(*_: Any) -> None:
    global _edited_at
    for each in _watches.values():
        each.edits, each.by_hand, _edited_at = each.edits + 1, False, time.monotonic()


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    _watches.clear()


_HANDLERS = (
    ("depsgraph_update_post", _note_edits),
    ("undo_post", _doubt_all),
    ("redo_post", _doubt_all),
    ("load_pre", _forget),
)


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
    _forget()
