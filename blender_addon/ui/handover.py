"""The part of the Export panel for robots and other trainers."""
# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty

from gaitwright.core.handover import TARGETS, Target
from gaitwright.core.requests.directing import MAX_SECONDS

from .. import studio, tasks
from ..character import active_rig
from ..playback import has_animation, own_action
from ..studio.base import NO_ACTION, NO_RUN
from .base import Folded, main_button, paragraph, why_grey
from .export import SaveButton

_ICONS = {"motion": "ACTION", "rig": "ARMATURE_DATA", "policy": "NODETREE"}


class SceneSettings:
    handover_format: EnumProperty(
        name="Format",
        items=[
            (key, f"{each.holds.title()}: {each.label}", each.advice, _ICONS[each.holds], number)
            for number, (key, each) in enumerate(TARGETS.items())
        ],
    )
    handover_motion: EnumProperty(
        name="Motion",
        items=[
            ("PLAYED", "As It Plays", "The rig's animation: your clip, or a bake"),
            ("LEARNED", "Learned Gait", "The chosen take from standing, at the clip's own speed"),
        ],
    )
    handover_seconds: FloatProperty(name="Seconds", default=10, min=1, max=MAX_SECONDS, step=100)


def _target(context: Any) -> Target:
    return TARGETS[context.scene.gaitwright.handover_format]


def _is_learned(context: Any) -> bool:
    holds, motion = _target(context).holds, context.scene.gaitwright.handover_motion
    return holds == "policy" or (holds == "motion" and motion == "LEARNED")


class ExportFor(SaveButton):
    """Write the motion, the rig or the learned policy for a robot or another trainer"""

    bl_idname, bl_label = "gaitwright.export_for", "Export"
    section = "handover"
    replace_others: BoolProperty(
        name="Replace Meshes",
        description="Also replace the meshes of an earlier export of this name",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        if _is_learned(context):
            return "" if active_rig(context).gaitwright.run else NO_RUN
        still = _target(context).holds == "motion" and not has_animation(active_rig(context))
        return NO_ACTION if still else ""

    def suggestion(self, context: Any) -> tuple[str, str]:
        rig, target = active_rig(context), _target(context)
        return ((target.holds != "rig" and own_action(rig)) or rig).name, target.suffix

    def draw(self, context: Any) -> None:
        if _target(context).holds == "rig":
            self.layout.prop(self, "replace_others")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        path, overwrite = self.target(context)
        studio.export_for(
            rig,
            settings.handover_format,
            path,
            learned_seconds=settings.handover_seconds if _is_learned(context) else None,
            overwrite=overwrite,
            keep_side_files=not self.replace_others,
        )


class GAITWRIGHT_PT_handover(Folded):
    bl_label, bl_parent_id = "Robots and Other Trainers", "GAITWRIGHT_PT_export"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.gaitwright
        layout.prop(settings, "handover_format", text="")
        if _target(context).holds == "motion":
            layout.row().prop(settings, "handover_motion", expand=True)
            if _is_learned(context):
                layout.prop(settings, "handover_seconds")
        main_button(layout, ExportFor, "EXPORT")
        why_grey(layout, ExportFor)
        if (task := tasks.latest.get(ExportFor.section)) and task.result:
            paragraph(layout, f"Wrote {task.result.name}", "CHECKMARK")
        paragraph(layout, _target(context).advice)


CLASSES = (ExportFor, GAITWRIGHT_PT_handover)
