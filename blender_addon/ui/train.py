"""The Train panel."""
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    FloatProperty,
    PointerProperty,
    StringProperty,
)

from gaitwright.core.home import runs_root

from .. import studio, tasks, training
from ..character import active_rig
from ..sampling import own_action
from .base import Button, Stop, Tab, main_button, paragraph

LISTED_RUNS = 12


class ObjectSettings:
    run: StringProperty()
    training: BoolProperty()
    reference: PointerProperty(type=bpy.types.Action)
    verdict: StringProperty()
    folder: StringProperty()


class SceneSettings:
    minutes: FloatProperty(
        name="Minutes",
        description="The most time to train. It stops sooner once the gait is finished",
        default=5.0,
        min=0.1,
        soft_max=60.0,
    )


class Train(Button):
    """Teach the rig its action under real physics. It goes on if you close Blender"""

    bl_idname, bl_label = "gaitwright.train", "Train"
    section, needs = training.SECTION, ("rig", "action")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.train(rig, settings.minutes)


class FindRuns(Button):
    """List your trainings, running or ended, also those started from other files"""

    bl_idname, bl_label = "gaitwright.find_runs", "Find Runs"
    section = "runs"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.list_runs()


class Attach(Button):
    """Give this run to the rig, to watch it or to bake it"""

    bl_idname, bl_label = "gaitwright.attach", "Use Run"
    needs = ("rig",)
    run: StringProperty(options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.attach(rig, self.run)


class OpenReport(Button):
    """Show how the training went, with pictures and charts, in your web browser"""

    bl_idname, bl_label = "gaitwright.open_report", "Open Report"
    section, needs = "report", ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.open_report(rig)


class GAITWRIGHT_PT_train(Tab):
    bl_label = "Train"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        if (task := tasks.running(training.SECTION)) and training.watched:
            self.draw_running(task, training.watched)
            return
        layout.prop(context.scene.gaitwright, "minutes")
        main_button(layout, Train, "PLAY")
        if rig and (reference := training.reference_of(rig)) != own_action(rig):
            paragraph(layout, f"Learns {reference.name}, not its bake.", "INFO")
        if rig and rig.gaitwright.verdict:
            box = layout.box()
            paragraph(box, rig.gaitwright.verdict)
            main_button(box, OpenReport, "URL")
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
            paragraph(layout, progress.status[:1].upper() + progress.status[1:])
            layout.label(text=f"Score {progress.score:.0%}")
        else:
            bar.progress(factor=0.0, text=task.status.text)
        layout.operator(Stop.bl_idname, icon="SNAP_FACE")


class GAITWRIGHT_PT_runs(Tab):
    bl_label, bl_parent_id = "Earlier Runs", "GAITWRIGHT_PT_train"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Any) -> None:
        layout, task = self.layout, tasks.latest.get("runs")
        paragraph(layout, f"Runs are kept in {runs_root()}")
        main_button(layout, FindRuns, "VIEWZOOM")
        if task and task.result == []:
            layout.label(text="There are none yet.")
        column = layout.column(align=True)
        for run in ((task and task.result) or [])[:LISTED_RUNS]:
            label = run.rpartition("_")[0].replace("_", "  ") or run
            column.operator(Attach.bl_idname, text=label).run = run


CLASSES = (
    Train,
    FindRuns,
    Attach,
    OpenReport,
    GAITWRIGHT_PT_train,
    GAITWRIGHT_PT_runs,
)
