"""The Key by Hand panel, for the control rig."""
# mypy: disable-error-code="valid-type"

from typing import Any, ClassVar

import bpy
from bpy.props import IntProperty

from .. import controls, studio
from ..character import active_rig
from ..control_layout import PREFIX
from ..keying import frame_rate
from ..playback import fit_preview_range, has_animation
from ..studio.base import NO_ACTION
from .base import Button, FoldedForRig, paragraph, task_state

_EVENTS = ("frame_change_pre", "depsgraph_update_post")


class NewCycle(Button):
    """Start a walk cycle on the IK controls. Key it on the spot: Train gives it its travel"""

    bl_idname, bl_label = "gaitwright.new_cycle", "New Cycle"
    bl_options: ClassVar = {"UNDO"}
    needs = ("rig",)
    frames: IntProperty(name="Frames", description="For two steps", default=24, min=4, soft_max=120)

    def invoke(self, context: Any, _: Any) -> set[str]:
        self.frames = round(frame_rate(context.scene))
        return context.window_manager.invoke_props_dialog(self)

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        fit_preview_range(context.scene, studio.new_cycle(rig, self.frames).wait())
        # A key on the first frame then goes on the last too, and the cycle stays closed.
        context.scene.tool_settings.use_keyframe_cycle_aware = True
        controls.enter_mode(rig, "POSE")


class TakeOver(Button):
    """Copy what the rig plays onto the IK controls, as a new action"""

    bl_idname, bl_label = "gaitwright.take_over", "Take Over"
    needs = ("rig",)
    step: IntProperty(name="Frame Step", default=2, min=1, soft_max=12)

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return super().obstacle(context) or (
            "" if has_animation(active_rig(context)) else NO_ACTION
        )

    def invoke(self, context: Any, _: Any) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.take_over(rig, self.step)
        controls.enter_mode(rig, "POSE")


class RemoveControls(Button):
    """Take the controls out of the armature. Their actions play again when they are added back"""

    bl_idname, bl_label = "gaitwright.remove_controls", "Remove Controls"
    bl_options: ClassVar = {"UNDO"}
    needs = ("rig",)

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        return "" if controls.has_controls(active_rig(context)) else "The rig has no controls."

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.remove_controls(rig)


class GAITWRIGHT_PT_hand_keys(FoldedForRig):
    bl_label, bl_parent_id = "Key by Hand", "GAITWRIGHT_PT_motion"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        row = layout.row(align=True)
        row.operator(NewCycle.bl_idname, icon="ADD")
        row.operator(TakeOver.bl_idname, icon="CON_KINEMATIC")
        row.operator(RemoveControls.bl_idname, text="", icon="TRASH")
        task_state(layout, "controls")
        if not rig or not controls.has_controls(rig):
            return
        if not controls.in_force(rig):
            paragraph(layout, "This action does not use the controls. Take it over first.", "INFO")
            return
        column = layout.column(align=True)
        limbs = {
            each.subtarget.removesuffix(" goal").removeprefix(PREFIX).title(): each
            for each in controls.constraints_of(rig)
            if each.type == "IK"
        }
        for name in sorted(limbs, key=lambda name: ("." not in name, name)):
            column.prop(limbs[name], "influence", text=f"{name} IK")


def register() -> None:
    for event in _EVENTS:
        getattr(bpy.app.handlers, event).append(controls.follow_actions)


def unregister() -> None:
    for event in _EVENTS:
        getattr(bpy.app.handlers, event).remove(controls.follow_actions)


CLASSES = (NewCycle, TakeOver, RemoveControls, GAITWRIGHT_PT_hand_keys)
