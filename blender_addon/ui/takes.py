"""The Takes panel, and what physics changed in the chosen take."""
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    PointerProperty,
    StringProperty,
)

from gaitwright.core.home import runs_root
from gaitwright.core.requests import Change

from .. import lineup, studio, takes, training
from ..character import active_rig
from ..studio.base import NO_ACTION, STILL_TRAINING
from . import repertoire
from .base import Button, Folded, Tab, paragraph, task_state

PURPOSES = [
    ("ROBOT", "For a Robot", "It must also cope with slippery floors, weak motors and hard shoves"),
    (
        "SCREEN",
        "For the Screen",
        "Easier conditions: sooner done, but not fit for hardware",
    ),
]
GROUNDS = [
    ("uneven", "Uneven", "Also learn to walk over bumps of 3 cm"),
    ("sloped", "Sloped", "Also learn to walk up, down and across a slope of 5°"),
    ("soft", "Soft", "Also learn to walk on a mat or a lawn, that gives 1 to 3 cm"),
    ("slippery", "Slippery", "Also learn to walk on a floor with hardly any grip"),
]
_CAUSES = {
    "torque": "not enough torque",
    "speed": "too fast",
    "shell": "shells collide",
    "range": "out of range",
    "balance": "to keep its balance",
    "practice": "not learned yet",
}


class GaitwrightLayer(bpy.types.PropertyGroup):
    action: PointerProperty(type=bpy.types.Action)
    place: StringProperty()


class GaitwrightTake(bpy.types.PropertyGroup):
    run: StringProperty()
    reference: PointerProperty(type=bpy.types.Action)
    layers: CollectionProperty(type=GaitwrightLayer)
    purpose: EnumProperty(items=PURPOSES)
    stylishness: FloatProperty()
    follows: StringProperty()
    ground: EnumProperty(items=GROUNDS, options={"ENUM_FLAG"})
    training: BoolProperty()
    begun: BoolProperty()
    ready: BoolProperty()
    verdict: StringProperty()
    folder: StringProperty()
    seconds: FloatProperty()
    shown: BoolProperty()


class Learning(Button):
    """A button that starts a training."""

    bl_options = {"UNDO"}  # noqa: RUF012
    section = training.SECTION

    @classmethod
    def obstacle(cls, context: Any) -> str:
        rig = active_rig(context)
        if rig and training.session_of(rig):
            return STILL_TRAINING
        reason = super().obstacle(context)
        if rig and "animation" in cls.needs and rig.gaitwright.use_repertoire:
            return repertoire.obstacle(rig) or ("" if reason == NO_ACTION else reason)
        return reason

    @staticmethod
    def choices(settings: Any) -> dict[str, Any]:
        names = ("minutes", "seed", "stylishness", "ground")
        return {"purpose": settings.purpose.lower()} | {
            each: getattr(settings, each) for each in names
        }


class Continue(Learning):
    """Train on from this take, on the clip that it learned, with the settings above. \
The result is a new take"""

    bl_idname, bl_label = "gaitwright.continue_take", "Continue"
    needs = ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.continue_take(rig, **self.choices(settings))


class Retrain(Learning):
    """Learn the animation as it is now, starting from what this take knows. \
After a small edit that is much quicker than Train. The result is a new take"""

    bl_idname, bl_label = "gaitwright.retrain", "Retrain Edits"
    needs = ("rig", "animation", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.train(
            rig, start_from=rig.gaitwright.run, **self.choices(settings), **repertoire.choices(rig)
        )


class RestoreTake(Button):
    """Put back the keys and sliders that this take came from. The present ones stay in the file"""

    bl_idname, bl_label = "gaitwright.restore_take", "Restore Keys"
    section, needs = "restore", ("rig", "take")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.restore_take(rig)


class RemoveTake(Button):
    """Remove this take from the file. Its run stays under Earlier Runs"""

    bl_idname, bl_label = "gaitwright.remove_take", "Remove Take"
    bl_options = {"UNDO"}  # noqa: RUF012
    needs = ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.remove_take(rig)


class CompareTake(Button):
    """Show this take beside the rig, or hide it again"""

    bl_idname, bl_label = "gaitwright.compare_take", "Compare"
    bl_options = {"UNDO"}  # noqa: RUF012
    needs = ("rig",)
    run: StringProperty(options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.compare_takes(rig, {take.run for take in lineup.shown(rig)} ^ {self.run})


class AppraiseTake(Button):
    """Play this take beside its clip, and measure what differs and why"""

    bl_idname, bl_label = "gaitwright.appraise_take", "Find Out"
    needs = ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.appraise_take(rig)


class OpenReport(Button):
    """Show how the training went, with pictures and charts, in your web browser"""

    bl_idname, bl_label = "gaitwright.open_report", "Open Report"
    section, needs = "report", ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.open_report(rig)


class GAITWRIGHT_UL_takes(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, data: Any, take: Any, icon: int, owner: Any, name: str
    ) -> None:
        row = layout.row(align=True)
        state = "TIME" if take.training else "CHECKMARK" if take.ready else "DOT"
        row.prop(take, "name", text="", icon=state, emboss=False)
        if not take.training:
            eye = "HIDE_OFF" if take.shown else "HIDE_ON"
            row.operator(CompareTake.bl_idname, text="", icon=eye, emboss=False).run = take.run


class GAITWRIGHT_PT_takes(Tab):
    bl_label, bl_parent_id = "Takes", "GAITWRIGHT_PT_train"

    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = active_rig(context)
        return bool(rig and rig.gaitwright.takes)

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        state, take = rig.gaitwright, takes.chosen(rig)
        layout.template_list("GAITWRIGHT_UL_takes", "", state, "takes", state, "take_index", rows=2)
        if lineup.shown(rig):
            layout.prop(context.scene.gaitwright, "compare_on_timeline")
        if take is None:
            return
        box = layout.box()
        if take.verdict:
            paragraph(box, take.verdict)
        paragraph(box, _facts(take))
        grid = layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True)
        grid.operator(Continue.bl_idname)
        grid.operator(Retrain.bl_idname)
        grid.operator(RestoreTake.bl_idname)
        grid.operator(RemoveTake.bl_idname)
        row = layout.row(align=True)
        row.operator(OpenReport.bl_idname, icon="URL")
        # The file may be from someone else, and opening a path can start a program.
        folder = Path(take.folder)
        if folder.parent.parent == runs_root() and folder.is_dir():
            row.operator("wm.path_open", text="", icon="FILE_FOLDER").filepath = str(folder)
        for button in (RestoreTake, OpenReport):
            task_state(layout, button.section)


def _facts(take: Any) -> str:
    facts = [f"For {'a robot' if take.purpose == 'ROBOT' else 'the screen'}"]
    if lean := round(100 * take.stylishness):
        facts.append(f"{abs(lean)}% {'more stylish' if lean > 0 else 'safer'}")
    facts += [kind for kind, *_ in GROUNDS if kind in take.ground]
    if take.seconds:
        facts.append("{}:{:02}".format(*divmod(round(take.seconds), 60)))
    if take.follows:
        facts.append(f"from {take.follows}")
    return ", ".join(facts)


class GAITWRIGHT_PT_changes(Folded):
    bl_label, bl_parent_id = "What Physics Changed", "GAITWRIGHT_PT_train"

    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = active_rig(context)
        return bool(rig and (take := takes.chosen(rig)) and not take.training)

    def draw(self, context: Any) -> None:
        layout, take = self.layout, takes.chosen(active_rig(context))
        task_state(layout, takes.appraisal_section(take.run))
        if (appraisal := takes.appraisal_of(take)) is None:
            layout.operator(AppraiseTake.bl_idname, icon="VIEWZOOM")
            return
        if appraisal.style_error is not None:
            paragraph(layout, f"The average joint is {appraisal.style_error:.1f}° off your clip.")
        for number, change in enumerate(appraisal.changes):
            header, body = layout.panel(f"gaitwright {change.part}", default_closed=number > 0)
            header.label(text=f"{change.part}: {_CAUSES[change.cause]}")
            if body:
                _draw_change(body, change)
        if appraisal.kept:
            paragraph(layout, f"As in your clip: {', '.join(appraisal.kept).lower()}.", "CHECKMARK")


def _draw_change(layout: Any, change: Change) -> None:
    paragraph(layout, change.what, "ARROW_LEFTRIGHT")
    paragraph(layout, change.why, "QUESTION")
    paragraph(layout, change.remedy, "LIGHT")


CLASSES = (
    GaitwrightLayer,
    GaitwrightTake,
    Continue,
    Retrain,
    RestoreTake,
    RemoveTake,
    CompareTake,
    AppraiseTake,
    OpenReport,
    GAITWRIGHT_UL_takes,
    GAITWRIGHT_PT_takes,
    GAITWRIGHT_PT_changes,
)
