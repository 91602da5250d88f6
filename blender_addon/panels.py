"""The sidebar tab, in the order of the work."""

import textwrap
from pathlib import Path
from typing import Any

import bpy

from gaitwright.core.errors import RigError
from gaitwright.core.home import runs_root

from . import operators, tasks, training
from .character import active_rig, stored_character
from .sampling import own_action

LISTED_RUNS = 12
_DOUBTFUL = 0.6  # confidence


def _paragraph(layout: Any, text: str, icon: str = "NONE", indent: str = "") -> None:
    """Blender's labels do not wrap."""
    context = bpy.context
    width = context.region.width / context.preferences.system.ui_scale
    letters = (width - (70 if icon == "NONE" else 95)) / 5.6
    column = layout.column(align=True)
    column.scale_y = 0.8
    lines = textwrap.wrap(text, max(int(letters), 12), subsequent_indent=indent)
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)


def _main_button(layout: Any, button: Any, icon: str) -> None:
    row = layout.row()
    row.scale_y = 1.4
    row.operator(button.bl_idname, icon=icon)
    _task_state(layout, button.section)


def _task_state(layout: Any, section: str) -> None:
    """The progress of the section's task, or its error."""
    task = tasks.latest.get(section)
    if task and task.running:
        row = layout.row(align=True)
        row.progress(factor=task.status.fraction, text=task.status.text)
        row.operator(operators.Stop.bl_idname, text="", icon="X").which = section
    elif task and task.error:
        _paragraph(layout.box(), task.error, "ERROR")


def _short(role: str) -> str:
    side, _, part = role.replace("upper_arm", "arm").partition("_")
    return f"{side[0]} {part}".title() if part else side.title()


class Tab(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Gaitwright"


class GAITWRIGHT_PT_rig(Tab):
    bl_label = "Character"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        if rig is None:
            _main_button(layout, operators.AddRig, "OUTLINER_OB_ARMATURE")
            return
        try:
            figure = stored_character(rig).figure
        except RigError as error:
            _paragraph(layout.box(), str(error), "ERROR")
            return
        row = layout.row(align=True)
        summary = f"{rig.name}: {figure.masses.sum():.0f} kg, {len(figure.joint_names)} joints"
        row.label(text=summary, icon="OUTLINER_OB_ARMATURE")
        row.prop(rig, "show_in_front", text="", icon="BONE_DATA")
        row.operator_menu_enum(operators.AddRig.bl_idname, "name", text="", icon="ADD")
        _task_state(layout, "rig")


class GAITWRIGHT_PT_motion(Tab):
    bl_label = "Motion"

    def draw(self, context: Any) -> None:
        layout, settings, rig = self.layout, context.scene.gaitwright, active_rig(context)
        layout.row().prop(settings, "source", expand=True)
        fields = {"STYLE": ["style"], "FILE": ["path"], "ACTION": ["armature", "action"]}
        for field in fields[settings.source]:
            layout.prop(settings, field, text="")
        if settings.source != "STYLE":
            layout.prop(settings, "ease")
        _main_button(layout, operators.Retarget, "ARMATURE_DATA")
        if rig and own_action(rig):
            row = layout.row(align=True)
            row.prop(rig.animation_data, "action", text="")
            row.operator(operators.FitTimeline.bl_idname, text="", icon="PREVIEW_RANGE")


class Detail(Tab):
    bl_parent_id = "GAITWRIGHT_PT_motion"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = active_rig(context)
        return bool(rig and own_action(rig))


class GAITWRIGHT_PT_bone_map(Detail):
    bl_label = "Bone Map"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.gaitwright.source != "STYLE"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.gaitwright
        row = layout.row(align=True)
        row.operator(operators.MatchBones.bl_idname, icon="BONE_DATA")
        row.operator(operators.LoadBoneMap.bl_idname, text="", icon="FILE_FOLDER")
        row.operator(operators.SaveBoneMap.bl_idname, text="", icon="FILE_TICK")
        column = layout.column(align=True)
        for part in settings.bone_map:
            own = part.bone != part.matched
            split = column.split(factor=0.3, align=True)
            split.label(text=_short(part.name))
            rest = split.split(factor=0.76, align=True)
            field = rest.row(align=True)
            field.alert = bool(part.bone) and not own and part.confidence < _DOUBTFUL
            field.prop_search(part, "bone", settings, "bone_names", text="", icon="BLANK1")
            rest.label(text=" yours" if own else f" {part.confidence:.0%}" if part.bone else "")
        if settings.bone_map:
            layout.prop(settings, "bones_confirmed")


class GAITWRIGHT_UL_problems(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.label(text=f"{round(item.frame)}: {item.name}")


class GAITWRIGHT_PT_figures(Detail):
    bl_label = ""

    def draw_header(self, context: Any) -> None:
        review = own_action(active_rig(context)).gaitwright
        if not review.lines:
            self.layout.label(text="Not Checked")
        elif review.clean:
            self.layout.label(text="Clean Motion", icon="CHECKMARK")
        else:
            self.layout.label(text="Not Clean", icon="ERROR")

    def draw(self, context: Any) -> None:
        layout, review = self.layout, own_action(active_rig(context)).gaitwright
        column = layout.column(align=True)
        for line in review.lines[1 if review.clean else 0 :]:
            _paragraph(column, line.name, indent="    ")
        if review.problems:
            layout.label(text="Frames to look at:")
            layout.template_list(
                "GAITWRIGHT_UL_problems", "", review, "problems", review, "problem_index", rows=3
            )
        if 0 <= review.problem_index < len(review.problems):
            _paragraph(layout, review.problems[review.problem_index].name, "INFO")
        layout.operator(operators.Check.bl_idname, icon="FILE_REFRESH")


class GAITWRIGHT_PT_tools(Detail):
    bl_label = "Clip Tools"

    def draw(self, context: Any) -> None:
        grid = self.layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True)
        grid.operator(operators.Trim.bl_idname, icon="TRACKING_CLEAR_FORWARDS")
        grid.operator(operators.Mirror.bl_idname, icon="MOD_MIRROR")
        grid.operator(operators.Retime.bl_idname, icon="MOD_TIME")
        grid.operator(operators.BestCycle.bl_idname, icon="FILE_REFRESH")


class GAITWRIGHT_PT_balance(Tab):
    bl_label = "Balance Overlay"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.gaitwright, "show_balance", text="")

    def draw(self, context: Any) -> None:
        _paragraph(
            self.layout,
            "The dot is the centre of mass, and the patch is what the feet support. Green: this "
            "pose would stand. Orange: it would tip, as every good walk does between steps.",
        )


class GAITWRIGHT_PT_train(Tab):
    bl_label = "Train"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        if (task := tasks.running(training.SECTION)) and training.watched:
            self.draw_running(task, training.watched)
            return
        layout.prop(context.scene.gaitwright, "minutes")
        _main_button(layout, operators.Train, "PLAY")
        if rig and (reference := training.reference_of(rig)) != own_action(rig):
            _paragraph(layout, f"Learns {reference.name}, not its bake.", "INFO")
        if rig and rig.gaitwright.verdict:
            box = layout.box()
            _paragraph(box, rig.gaitwright.verdict)
            _main_button(box, operators.OpenReport, "URL")
            # The file may be from someone else, and opening a path can start a program.
            folder = Path(rig.gaitwright.folder)
            if folder.parent.parent == runs_root() and folder.is_dir():
                show = box.operator("wm.path_open", text="Open Run Folder", icon="FILE_FOLDER")
                show.filepath = str(folder)

    def draw_running(self, task: tasks.Task, watched: training.Watched) -> None:
        layout, progress = self.layout, watched.job.progress
        bar = layout.row()
        bar.scale_y = 1.4
        if watched.stopping:
            bar.progress(factor=task.status.fraction, text="Keeping the best so far")
        elif progress and progress.seconds_left is not None:
            minutes, seconds = divmod(round(progress.seconds_left), 60)
            bar.progress(factor=progress.fraction, text=f"Up to {minutes}:{seconds:02} left")
            _paragraph(layout, progress.status[:1].upper() + progress.status[1:])
            layout.label(text=f"Score {progress.score:.0%}")
        else:
            bar.progress(factor=0.0, text=task.status.text)
        layout.operator(operators.Stop.bl_idname, icon="SNAP_FACE")


class GAITWRIGHT_PT_runs(Tab):
    bl_label, bl_parent_id = "Earlier Runs", "GAITWRIGHT_PT_train"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Any) -> None:
        layout, task = self.layout, tasks.latest.get("runs")
        _paragraph(layout, f"Runs are kept in {runs_root()}")
        _main_button(layout, operators.FindRuns, "VIEWZOOM")
        if task and task.result == []:
            layout.label(text="There are none yet.")
        column = layout.column(align=True)
        for run in ((task and task.result) or [])[:LISTED_RUNS]:
            label = run.rpartition("_")[0].replace("_", "  ") or run
            column.operator(operators.Attach.bl_idname, text=label).run = run


class GAITWRIGHT_PT_bake(Tab):
    bl_label = "Bake"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.gaitwright
        layout.prop(settings, "own_speed")
        column = layout.column(align=True)
        for field in () if settings.own_speed else ("forward", "sideways", "turn"):
            column.prop(settings, field)
        column.prop(settings, "seconds")
        _main_button(layout, operators.Bake, "ACTION")


class GAITWRIGHT_PT_export(Tab):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        self.layout.row().prop(context.scene.gaitwright, "export_format", expand=True)
        _main_button(self.layout, operators.Export, "EXPORT")
        if (task := tasks.latest.get("export")) and task.result:
            _paragraph(self.layout, f"Wrote {task.result.name}", "CHECKMARK")


CLASSES = (
    *(GAITWRIGHT_PT_rig, GAITWRIGHT_PT_motion, GAITWRIGHT_PT_bone_map),
    *(GAITWRIGHT_UL_problems, GAITWRIGHT_PT_figures, GAITWRIGHT_PT_tools, GAITWRIGHT_PT_balance),
    *(GAITWRIGHT_PT_train, GAITWRIGHT_PT_runs, GAITWRIGHT_PT_bake, GAITWRIGHT_PT_export),
)
