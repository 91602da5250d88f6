"""What all buttons and panels share. A button only calls `studio`, and says why it is grey."""
# mypy: disable-error-code="valid-type"

import textwrap
from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    StringProperty,
)

from gaitwright.core.errors import GaitwrightError

from .. import tasks, training
from ..character import active_rig
from ..sampling import has_animation, own_action
from ..studio.base import NO_ACTION, NO_RUN, STILL_TRAINING


def chosen_source(context: Any) -> Any:
    settings = context.scene.gaitwright
    if settings.source == "FILE":
        return Path(bpy.path.abspath(settings.path)) if settings.path else None
    return settings.style if settings.source == "STYLE" else settings.armature


class Button(bpy.types.Operator):
    section = ""  # whose task the panel shows under it
    needs: tuple[str, ...] = ()

    @classmethod
    def obstacle(cls, context: Any) -> str:
        """Why it cannot be pressed now; empty if it can."""
        # Its own running task is no obstacle: Blender would leave it grey under the pointer.
        rig, kind = active_rig(context), context.scene.gaitwright.source
        if "rig" in cls.needs and rig is None:
            return "There is no rig yet. Add one first."
        if "action" in cls.needs and own_action(rig) is None:
            return NO_ACTION
        if "animation" in cls.needs and not has_animation(rig):
            return NO_ACTION
        if "run" in cls.needs and rig.gaitwright.training:
            return STILL_TRAINING
        if {"run", "take"} & set(cls.needs) and not rig.gaitwright.run:
            return STILL_TRAINING if training.session_of(rig) else NO_RUN
        if "skeleton" in cls.needs and kind == "STYLE":
            return "A style is made for the rig, and needs no bone map."
        if "source" in cls.needs and chosen_source(context) is None:
            return "Choose a file first." if kind == "FILE" else "Choose an armature first."
        if "map" in cls.needs and not context.scene.gaitwright.bone_map:
            return "There is no bone map yet. Match the bones first."
        return ""

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason.rstrip("."))
        return not reason

    def execute(self, context: Any) -> set[str]:
        try:
            self.act(context, active_rig(context), context.scene.gaitwright)
        except GaitwrightError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        raise NotImplementedError


class FileButton(Button):
    filepath: StringProperty(subtype="FILE_PATH")
    # The file browser warns before it overwrites; a script must ask for that.
    overwrite: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def suggestion(self, context: Any) -> tuple[str, str]:
        """The file's stem and suffix."""
        return "bone map", ".json"

    def invoke(self, context: Any, _: Any) -> set[str]:
        stem, suffix = self.suggestion(context)
        self.filepath = str(Path(self.filepath).parent / (bpy.path.clean_name(stem) + suffix))
        self.overwrite = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class Stop(Button):
    """Stop. A training keeps the best that it has learned"""

    bl_idname, bl_label = "gaitwright.stop", "Stop"
    which: StringProperty(default=training.SECTION, options={"HIDDEN", "SKIP_SAVE"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        task = tasks.running(self.which)
        if session := next((each for each in training.running() if each.task is task), None):
            training.stop(session)
        elif task:
            task.abandon()


class Tab(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Gaitwright"


class Folded(Tab):
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012


class FoldedForRig(Folded):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_rig(context) is not None


def paragraph(layout: Any, text: str, icon: str = "NONE", indent: str = "") -> None:
    """Blender's labels do not wrap."""
    context = bpy.context
    width = context.region.width / context.preferences.system.ui_scale
    letters = (width - (70 if icon == "NONE" else 95)) / 5.6
    column = layout.column(align=True)
    column.scale_y = 0.8
    lines = textwrap.wrap(text, max(int(letters), 12), subsequent_indent=indent)
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)


def main_button(layout: Any, button: Any, icon: str) -> None:
    row = layout.row()
    row.scale_y = 1.4
    row.operator(button.bl_idname, icon=icon)
    task_state(layout, button.section)


def why_grey(layout: Any, button: Any) -> None:
    """The tooltip says it too, but a new user does not point at a grey button."""
    if reason := button.obstacle(bpy.context):
        paragraph(layout, reason, "INFO")


def task_state(layout: Any, section: str) -> None:
    """The progress of the section's task, or its error."""
    task = tasks.latest.get(section)
    if task and task.running:
        row = layout.row(align=True)
        row.progress(factor=task.status.fraction, text=task.status.text)
        row.operator(Stop.bl_idname, text="", icon="X").which = section
    elif task and task.error:
        paragraph(layout.box(), task.error, "ERROR")


CLASSES = (Stop,)
