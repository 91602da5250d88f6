"""Directing and baking the learned gait."""
# mypy: disable-error-code="valid-type"

import contextlib
import math
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty
from mathutils import Vector

from gaitwright.core.errors import GaitwrightError

from .. import acting, courses, driving, link, repertoires, studio, tasks
from ..character import active_rig
from ..directing import FALL_MARKER
from ..playback import own_action
from ..scenery import STAYS_LEVEL
from ..studio.direction import LOOP_IS_STEADY
from .base import Button, Folded, Tab, main_button, paragraph, why_grey
from .direct_settings import ActionSettings as ActionSettings
from .direct_settings import GaitwrightShove
from .direct_settings import ObjectSettings as ObjectSettings
from .direct_settings import SceneSettings as SceneSettings
from .drive import LEGEND, Drive, key_tolerance, repertoire_keys, reveal_rig

_loaded_run = ""


def _goal_field(rig: Any) -> str:
    return "course_curve" if rig.gaitwright.course == "CURVE" else "course_target"


def _goal(rig: Any) -> Any:
    """The curve or the empty that the rig is to follow, unless it has been deleted."""
    goal = None if rig.gaitwright.course == "SPEED" else getattr(rig.gaitwright, _goal_field(rig))
    return goal if goal and goal.users_collection else None


def _ground(rig: Any) -> Any:
    ground = rig.gaitwright.ground
    return ground if ground and ground.users_collection else None


def _is_keyed(rig: Any, scene: Any) -> bool:
    by_speed = rig.gaitwright.course == "SPEED" and not scene.gaitwright.own_speed
    return by_speed and courses.is_keyed(scene)


class Bake(Button):
    """Simulate the learned gait from where the rig stands, and key it as a new action"""

    bl_idname, bl_label = "gaitwright.bake", "Bake"
    section, needs = "bake", ("rig", "run")

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        rig, scene = active_rig(context), context.scene
        state = rig.gaitwright
        steady = state.course == "SPEED" and not state.shoves and not _is_keyed(rig, scene)
        if scene.gaitwright.bake_length == "LOOP" and (scene.gaitwright.use_tempo or not steady):
            return LOOP_IS_STEADY
        level = scene.gaitwright.bake_length == "LOOP" or scene.gaitwright.bake_in_place
        if level and _ground(rig):
            return STAYS_LEVEL
        if state.course != "SPEED" and _goal(rig) is None:
            return f"Choose a {'curve' if state.course == 'CURVE' else 'target'}, or add one."
        return ""

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        scene, goal, length = context.scene, _goal(rig), settings.bake_length
        keyed, frames = _is_keyed(rig, scene), (scene.frame_start, scene.frame_end)
        if scene.use_preview_range:
            frames = scene.frame_preview_start, scene.frame_preview_end
        steady = not (settings.own_speed or keyed or goal)
        shoves = [
            (each.frame, courses.on_floor(rig, _toward(each.angle), each.strength))
            for each in rig.gaitwright.shoves
        ]
        timed = length == "SECONDS" and not (goal and settings.until_arrival)
        studio.bake(
            rig,
            settings.seconds if timed else None,
            (settings.forward, settings.sideways, settings.turn) if steady else None,
            keyed=keyed,
            follow=goal,
            frames=frames if length == "RANGE" else None,
            loop=length == "LOOP",
            shoves=shoves,
            ground=_ground(rig),
            timeline=True,
            tempo=(settings.beats_per_minute, settings.first_beat) if settings.use_tempo else None,
            in_place=settings.bake_in_place,
            tolerance=key_tolerance(settings),
        )


def _toward(angle: float) -> Any:
    return Vector((math.cos(angle), math.sin(angle), 0.0))


class BakeGameSet(Button):
    """Bake idle, start, walk, turns, back, stop and any styles and moves as actions that join"""

    bl_idname, bl_label = "gaitwright.bake_game_set", "Bake Game Set"
    section, needs = "bake", ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.bake_game_set(
            rig, in_place=settings.bake_in_place, tolerance=key_tolerance(settings)
        )


class Edit(Button):
    bl_options, needs = {"UNDO"}, ("rig",)


class AddGoal(Edit):
    """Add one ahead of the rig"""

    bl_idname, bl_label = "gaitwright.add_goal", "Add"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        add = studio.add_path if rig.gaitwright.course == "CURVE" else studio.add_target
        setattr(rig.gaitwright, _goal_field(rig), add(rig))


class AddShove(Edit):
    """Shove the character at the current frame of the next bake"""

    bl_idname, bl_label = "gaitwright.add_shove", "Add Shove"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        shove = rig.gaitwright.shoves.add()
        shove.frame, shove.strength = context.scene.frame_current, settings.shove_strength
        shove.angle = rig.matrix_world.to_euler().z + math.pi / 2


class RemoveShove(Edit):
    """Remove this shove"""

    bl_idname, bl_label = "gaitwright.remove_shove", "Remove Shove"
    index: IntProperty(options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        rig.gaitwright.shoves.remove(self.index)


class AddMove(Edit):
    """Begin this move on the current frame of a bake. Drag or delete its marker in the timeline"""

    bl_idname, bl_label = "gaitwright.add_move", "Add Move"
    move: StringProperty(options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.add_move(self.move, context.scene.frame_current)


def _load_gait() -> None:
    rig = active_rig(bpy.context)
    if rig and not Drive.obstacle(bpy.context) and not tasks.running("gait"):
        studio.describe_gait(rig)


def _load_ahead(rig: Any) -> None:
    """Spare the first click the seconds of loading. It never starts a backend for that."""
    global _loaded_run
    run = rig.gaitwright.run
    with contextlib.suppress(GaitwrightError):  # a click will say why there is no link
        if run != _loaded_run and not Drive.obstacle(bpy.context) and link.client().connected:
            _loaded_run = run
            bpy.app.timers.register(_load_gait)


def _keyable(layout: Any, owner: Any, field: str) -> None:
    row = layout.row(align=True)
    row.prop(owner, field)
    row.prop_decorator(owner, field)


class GAITWRIGHT_PT_direct(Folded):
    bl_label = "Direct"

    def draw(self, context: Any) -> None:
        layout, settings, rig = self.layout, context.scene.gaitwright, active_rig(context)
        if session := driving.current():  # no button can be clicked meanwhile
            self._draw_keys(session)
            return
        main_button(layout, Drive, "PLAY")
        why_grey(layout, Drive)
        layout.prop(settings, "shove_strength", text="Shove")
        if rig is None:
            return
        _load_ahead(rig)
        layout.label(text="Where it goes in a bake:")
        layout.row().prop(rig.gaitwright, "course", expand=True)
        if rig.gaitwright.course == "SPEED":
            layout.prop(settings, "own_speed")
            column = layout.column(align=True)
            for field in () if settings.own_speed else courses.COMMAND_FIELDS:
                _keyable(column, settings, field)
        else:
            self._draw_goal(rig)
        layout.prop(rig.gaitwright, "ground")
        for index, shove in enumerate(rig.gaitwright.shoves):
            column = layout.column(align=True)
            row = column.row(align=True)
            row.prop(shove, "frame", text="Shove at")
            row.operator(RemoveShove.bl_idname, text="", icon="X").index = index
            column.prop(shove, "angle")
            column.prop(shove, "strength")
        layout.operator(AddShove.bl_idname, icon="FORCE_WIND")

    def _draw_goal(self, rig: Any) -> None:
        row = self.layout.row(align=True)
        row.prop(rig.gaitwright, _goal_field(rig), text="")
        row.operator(AddGoal.bl_idname, text="", icon="ADD")
        if goal := _goal(rig):
            keyed = courses.keys_of(goal, "pace") is not None
            if not keyed:
                self.layout.prop(goal.gaitwright, "own_pace")
            if keyed or not goal.gaitwright.own_pace:
                _keyable(self.layout, goal.gaitwright, "pace")

    def _draw_keys(self, session: driving.Drive) -> None:
        if session.fallen:
            paragraph(self.layout.box(), "It fell. Start over, or keep the fall.", "ERROR")
        else:
            paragraph(self.layout.box(), tasks.latest[driving.SECTION].status.text, "REC")
        column = self.layout.column(align=True)
        styles, moves = repertoire_keys(session)
        for keys, effect in (*LEGEND, *styles.items(), *moves.items()):
            row = column.split(factor=0.4)
            row.label(text=keys)
            row.label(text=effect, icon="CHECKMARK" if effect == session.style else "NONE")


class GAITWRIGHT_PT_acting(Tab):
    bl_label, bl_parent_id = "Styles, Moves and Tempo", "GAITWRIGHT_PT_direct"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool((rig := active_rig(context)) and rig.gaitwright.run and not driving.current())

    def draw(self, context: Any) -> None:
        layout, scene, settings = self.layout, context.scene, context.scene.gaitwright
        repertoire = repertoires.of(active_rig(context))
        if repertoire and len(repertoire.styles) > 1:
            _keyable(layout, settings, "gait")
            _keyable(layout, settings, "blend")
            if settings.blend or courses.keys_of(scene, "blend"):
                _keyable(layout, settings, "other_gait")
        if repertoire and repertoire.moves:
            layout.label(text="Add a move on this frame:")
            buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
            for name in repertoire.moves:
                buttons.operator(AddMove.bl_idname, text=name, icon="MARKER_HLT").move = name
            column = layout.column(align=True)
            for marker in acting.move_markers(scene):
                column.prop(marker, "frame", text=marker.name.removeprefix(acting.MOVE_MARKER))
        layout.prop(settings, "use_tempo")
        if settings.use_tempo:
            column = layout.column(align=True)
            column.prop(settings, "beats_per_minute")
            column.prop(settings, "first_beat")


class GAITWRIGHT_PT_bake(Folded):
    bl_label = "Bake"

    def draw(self, context: Any) -> None:
        layout, settings, rig = self.layout, context.scene.gaitwright, active_rig(context)
        layout.row().prop(settings, "bake_length", expand=True)
        if settings.bake_length == "SECONDS":
            if has_end := rig and rig.gaitwright.course != "SPEED":
                layout.prop(settings, "until_arrival")
            if not (has_end and settings.until_arrival):
                layout.prop(settings, "seconds")
        layout.prop(settings, "bake_in_place")
        layout.prop(settings, "reduce_keys")
        if settings.reduce_keys:
            layout.prop(settings, "key_tolerance")
        main_button(layout, Bake, "ACTION")
        why_grey(layout, Bake)
        layout.operator(BakeGameSet.bl_idname)
        if rig:
            _load_ahead(rig)
        if action := rig and own_action(rig):
            fell = action.pose_markers.get(FALL_MARKER) is not None
            if action.gaitwright.learned_from and not fell:
                paragraph(layout, f"The rig plays {action.name}.", "CHECKMARK")
            for number, note in enumerate(action.gaitwright.bake_notes.splitlines()):
                paragraph(layout, note, "ERROR" if fell and not number else "INFO")


CLASSES = (
    GaitwrightShove,
    Drive,
    Bake,
    BakeGameSet,
    AddGoal,
    AddMove,
    AddShove,
    RemoveShove,
    GAITWRIGHT_PT_direct,
    GAITWRIGHT_PT_acting,
    GAITWRIGHT_PT_bake,
)


def register() -> None:
    bpy.app.handlers.save_pre.append(reveal_rig)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(reveal_rig)
    if bpy.app.timers.is_registered(_load_gait):
        bpy.app.timers.unregister(_load_gait)
