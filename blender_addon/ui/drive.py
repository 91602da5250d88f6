"""Driving by keyboard."""

from typing import Any

import bpy
from mathutils import Vector

from .. import courses, driving, studio, tasks
from .base import Button

LEGEND = (
    ("W S", "Forward, back"),
    ("A D", "Turn"),
    ("Q E", "Step aside"),
    ("Shift", "Hurry"),
    ("Space", "Shove"),
    ("Backspace", "Start over"),
    ("Enter", "Keep"),
    ("Esc", "Discard"),
)
# The keys that push each axis of the stick up, and those that push it down.
_AXES = (
    ({"W", "UP_ARROW"}, {"S", "DOWN_ARROW"}),
    ({"Q"}, {"E"}),
    ({"A", "LEFT_ARROW"}, {"D", "RIGHT_ARROW"}),
)
_HURRY = {"LEFT_SHIFT", "RIGHT_SHIFT"}
_STEERING = _HURRY.union(*(keys for axis in _AXES for keys in axis))
_ENDINGS = {"RET": True, "NUMPAD_ENTER": True, "ESC": False}  # whether each keeps the drive
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD_", "MOUSE", "TIMER")
_DIGITS = ("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
_STYLE_KEYS = dict(zip(_DIGITS, "123456789", strict=True))
_MOVE_KEYS = "ZXCVBNMFGHJKL"
_FOLLOWING = 0.15  # of the way to the character, by which the view moves each time


def key_tolerance(settings: Any) -> float:
    return settings.key_tolerance if settings.reduce_keys else 0.0


def repertoire_keys(session: driving.Drive) -> tuple[dict[str, str], dict[str, str]]:
    """The styles and the moves, by what is written on their keys."""
    if session.abilities is None:
        return {}, {}
    repertoire = session.abilities.repertoire
    styles = repertoire.styles if len(repertoire.styles) > 1 else []
    moves = [move.name for move in repertoire.feats if not move.rise]
    return dict(zip(_STYLE_KEYS.values(), styles, strict=False)), dict(
        zip(_MOVE_KEYS, moves, strict=False)
    )


class Drive(Button):
    """Steer the learned character with the keyboard, shove it, and keep that as an action"""

    bl_idname, bl_label = "gaitwright.drive", "Drive"
    section, needs = driving.SECTION, ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.drive(rig, in_place=settings.bake_in_place, tolerance=key_tolerance(settings))

    def invoke(self, context: Any, _: Any) -> set[str]:
        if (result := self.execute(context)) != {"FINISHED"}:
            return result
        self._held: set[str] = set()
        self._followed: Any = None
        self._timer = context.window_manager.event_timer_add(1 / 30, window=context.window)
        context.window_manager.modal_handler_add(self)
        context.workspace.status_text_set("     ".join(": ".join(pair) for pair in LEGEND))
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if (session := driving.current()) is None or (rig := session.rig.find()) is None:
            self.cancel(context)
            return {"CANCELLED"}
        pressed = event.value == "PRESS" and not event.is_repeat
        styles, moves = repertoire_keys(session)
        view = context.area.spaces.active.region_3d if _in_3d_view(context) else None
        if event.type == "TIMER" and view:
            self._follow(view, rig.matrix_world @ Vector((*session.place[:2], 0.0)))
        elif event.type == "WINDOW_DEACTIVATE":  # the keys' releases will go elsewhere
            self._held.clear()
        elif event.type in _STEERING:
            (self._held.discard if event.value == "RELEASE" else self._held.add)(event.type)
        elif pressed and event.type == "SPACE":
            # Away from the viewer, or up the screen in a view from above.
            away = view.view_rotation @ Vector((0, 1, -1)) if view else Vector((0, 1, 0))
            studio.shove(*courses.on_floor(rig, away, context.scene.gaitwright.shove_strength))
        elif pressed and (style := styles.get(_STYLE_KEYS.get(event.type, ""))):
            studio.switch_style(style)
        elif pressed and event.type in moves:
            studio.play_move(moves[event.type])
        elif pressed and event.type == "BACK_SPACE":
            session.restart()
        elif pressed and event.type in _ENDINGS:
            studio.end_drive(keep=_ENDINGS[event.type])
            self.cancel(context)
            return {"FINISHED"}
        stick = (bool(up & self._held) - bool(down & self._held) for up, down in _AXES)
        studio.steer(*stick, hurry=bool(_HURRY & self._held))
        orbiting = event.alt and event.type == "LEFTMOUSE"  # with an emulated middle button
        passes = orbiting or event.type.startswith(_NAVIGATION)
        return {"PASS_THROUGH" if passes else "RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        if driving.current():  # its window was closed
            tasks.latest[driving.SECTION].abandon()

    def _follow(self, view: Any, place: Any) -> None:
        self._followed = self._followed or place
        step = _FOLLOWING * (place - self._followed)
        self._followed = self._followed + step
        if view.view_perspective != "CAMERA":
            view.view_location += step


def _in_3d_view(context: Any) -> bool:
    return context.area is not None and context.area.type == "VIEW_3D"


@bpy.app.handlers.persistent
def reveal_rig(*_: Any) -> None:
    """Before a save: the rig is hidden only for as long as it is driven."""
    if session := driving.current():
        session.reveal_rig()
