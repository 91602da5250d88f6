"""The Balance panel."""
# mypy: disable-error-code="valid-type"

import math
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty

from gaitwright.core.errors import RigError
from gaitwright.core.steadying import MARGIN

from .. import overlay, readings, strip, studio, surveys
from ..character import active_rig, stored_character
from .base import Button, FoldedForRig, paragraph


def _redraw(settings: Any, context: Any) -> None:
    surveys.redraw()


class SceneSettings:
    show_balance: BoolProperty(
        name="Balance Overlay",
        description="Show the centre of mass over the area that the feet support: green while the "
        "rig keeps its balance, orange while it does not",
        default=True,
        update=_redraw,
    )
    show_strip: BoolProperty(
        name="Timeline Strip",
        description="Mark the frames that lose balance, pass a joint's limit or clip two shells",
        default=True,
        options=set(),
        update=_redraw,
    )
    judge_held: BoolProperty(
        name="As a Held Pose",
        description="Judge each frame in the viewport as if the rig froze there. Every good walk "
        "would tip between steps",
        options=set(),
        update=_redraw,
    )


class FixBalance(Button):
    """Change this pose as little as will make it stand, with its feet where they are"""

    bl_idname, bl_label = "gaitwright.fix_balance", "Fix Balance"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012
    needs = ("rig",)
    margin: FloatProperty(
        name="Margin",
        description="How far inside the support to bring the centre of mass, if there is room",
        subtype="DISTANCE",
        default=MARGIN,
        min=0.001,
        soft_max=0.1,
        options={"SKIP_SAVE"},
    )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        if not self.properties.is_property_set("margin"):
            self.margin = MARGIN * stored_character(rig).figure.scale
        if turn := studio.fix_balance(rig, self.margin):
            self.report({"INFO"}, f"It stands. No joint turned more than {math.degrees(turn):.1f}°")
        else:
            self.report({"INFO"}, "It stands")


class JumpToMark(Button):
    """Go to the start of the next marked stretch, and round to the first after the last"""

    bl_idname, bl_label = "gaitwright.jump_to_mark", "Next Mark"
    needs = ("rig",)
    lane: EnumProperty(items=[(lane, name, "") for lane, (name, _) in strip.LOOKS.items()])

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        scene = context.scene
        survey = surveys.watch(rig, scene).survey
        if starts := [math.ceil(first) for first, _ in survey.marked[self.lane]] if survey else []:
            scene.frame_set(next((at for at in starts if at > scene.frame_current), starts[0]))


class GAITWRIGHT_PT_balance(FoldedForRig):
    bl_label, bl_parent_id = "Balance", "GAITWRIGHT_PT_motion"

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.gaitwright, "show_balance", text="")

    def draw(self, context: Any) -> None:
        layout, scene, rig = self.layout, context.scene, active_rig(context)
        try:
            found = rig and readings.reading(rig, scene)
        except RigError:
            return  # the Character panel says what is wrong with it
        if found:
            icon = "TIME" if found.pending else "CHECKMARK" if found.balance.holds else "ERROR"
            layout.label(text=found.verdict, icon=icon)
        layout.operator(FixBalance.bl_idname, icon="ARMATURE_DATA")
        column = layout.column(align=True)
        column.prop(scene.gaitwright, "judge_held")
        column.prop(scene.gaitwright, "show_strip")
        if rig and scene.gaitwright.show_strip:
            _draw_marks(layout, surveys.watch(rig, scene), scene.frame_current_final)


def _draw_marks(layout: Any, watched: surveys.Watch, frame: float) -> None:
    survey = watched.survey
    if trouble := watched.error or (survey and survey.trouble):
        paragraph(layout.box(), trouble, "ERROR")
    if survey is None:
        return
    column = layout.column(align=True)
    column.active = not watched.stale
    for (lane, stretches), marks in zip(survey.marked.items(), survey.found.marks.T, strict=True):
        if lane == "clipping" and survey.trouble:
            continue
        row, count = column.row(), math.ceil(marks.sum() * survey.step)
        amount = f"{count} frame{'s' * (count > 1)}" if count else "fine"
        row.label(text=f"{strip.LOOKS[lane][0]}: {amount}", icon="ERROR" if count else "CHECKMARK")
        if len(stretches):
            row.operator(JumpToMark.bl_idname, text="", icon="NEXT_KEYFRAME").lane = lane
    for note in survey.notes(frame).values():
        paragraph(layout, note, "INFO")


def register() -> None:
    surveys.register()
    overlay.show()
    strip.show()


def unregister() -> None:
    strip.hide()
    overlay.hide()
    surveys.unregister()


CLASSES = (FixBalance, JumpToMark, GAITWRIGHT_PT_balance)
