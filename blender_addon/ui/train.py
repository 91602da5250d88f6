"""The Train panel."""
# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from gaitwright.core.home import runs_root

from .. import puppets, studio, takes, tasks, training
from ..character import active_rig
from . import repertoire
from . import takes as takes_ui
from .base import Button, Folded, Stop, Tab, main_button, paragraph, why_grey

LISTED_RUNS = 12
_names: Any = None  # the draw handler


class ObjectSettings(repertoire.ObjectSettings):
    takes: CollectionProperty(type=takes_ui.GaitwrightTake)
    take_index: IntProperty(
        name="Take",
        description="The take that is baked and driven. Double-click to rename it",
        default=-1,
        update=lambda state, _: takes.mirror(state),
        options=set(),
    )
    # Of the chosen take.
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
        precision=1,
        step=100,
        options=set(),
    )
    purpose: EnumProperty(name="Purpose", items=takes_ui.PURPOSES, options=set())
    stylishness: FloatProperty(
        name="Safer \N{LEFT RIGHT ARROW} More Stylish",
        description="To the left it practises harder shoves and fears a fall more. "
        "To the right it keeps closer to your clip",
        min=-1.0,
        max=1.0,
        precision=1,
        options=set(),
    )
    ground: EnumProperty(
        name="Ground",
        description="What it learns besides a level floor. Shift-click to choose several",
        items=takes_ui.GROUNDS,
        options={"ENUM_FLAG"},
    )
    seed: IntProperty(
        name="Seed", description="Another number gives another attempt", min=0, options=set()
    )
    show_learner: BoolProperty(
        name="Watch It Learn",
        description="Show the learner beside a ghost of your clip",
        default=True,
        options=set(),
    )
    compare_on_timeline: BoolProperty(
        name="Compare on the Timeline",
        description="The takes that are shown follow the current frame, to be scrubbed",
        options=set(),
    )


class Train(takes_ui.Learning):
    """Teach the rig its animation under real physics. It goes on if you close Blender"""

    bl_idname, bl_label = "gaitwright.train", "Train"
    needs = ("rig", "animation")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.train(rig, **self.choices(settings), **repertoire.choices(rig))


class FindRuns(Button):
    """List your trainings, running or ended, also those started from other files"""

    bl_idname, bl_label = "gaitwright.find_runs", "Find Runs"
    section = "runs"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.list_runs()


class Attach(Button):
    """Give this run to the rig as a take, to watch it or to bake it"""

    bl_idname, bl_label = "gaitwright.attach", "Use Run"
    needs = ("rig",)
    run: StringProperty(options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.attach(rig, self.run)


class GAITWRIGHT_PT_train(Tab):
    bl_label = "Train"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        own = rig and training.session_of(rig)
        # As after appending a rig. Drawing may change nothing, so a timer catches up.
        behind = rig and (takes.unlisted(rig) or training.unwatched(rig))
        if behind and not bpy.app.timers.is_registered(training.resume):
            bpy.app.timers.register(training.resume)
        if own:
            _draw_running(layout, own)
        else:
            _draw_idle(layout, rig, context.scene.gaitwright)
        for other in training.running():
            if other is not own and other.task:
                obj, row = other.rig.find(), layout.row(align=True)
                name = obj.name if obj else "A deleted rig"
                row.progress(factor=other.task.status.fraction, text=f"{name}: {_time_left(other)}")
                row.operator(Stop.bl_idname, text="", icon="X").which = other.task.section


def _draw_idle(layout: Any, rig: Any, settings: Any) -> None:
    row = layout.row()
    row.scale_y = 1.4
    row.operator(Train.bl_idname, icon="PLAY")
    if rig is None:
        return
    why_grey(layout, Train)
    if (last := training.latest(rig)) and last.task and last.task.error:
        paragraph(layout.box(), last.task.error, "ERROR")
    if rig.gaitwright.use_repertoire:
        paragraph(layout, "Learns the repertoire below. Allow 5 minutes for each clip.", "INFO")
    elif reference := training.learned_from(rig):
        paragraph(layout, f"Learns {reference.name}, not its bake.", "INFO")
    elif take := training.baked_layers(rig):
        paragraph(layout, f"Learns the clip of {take.name}, not its bake.", "INFO")
    layout.prop(settings, "minutes")
    layout.row().prop(settings, "purpose", expand=True)
    layout.prop(settings, "stylishness", slider=True)


def _draw_running(layout: Any, session: Any) -> None:
    bar, progress = layout.row(), session.job and session.job.progress
    bar.scale_y = 1.4
    bar.progress(factor=session.task.status.fraction, text=_time_left(session))
    # Above the text, whose length changes, so that it stays under the pointer.
    layout.operator(Stop.bl_idname, icon="SNAP_FACE").which = session.task.section
    if progress and progress.score is not None:
        paragraph(layout, progress.status)
        layout.label(text=f"Score {progress.score:.0%}")


def _time_left(session: Any) -> str:
    progress = session.job and session.job.progress
    if session.stopping:
        return "Keeping the best so far"
    if progress and progress.seconds_left is not None:
        return "Up to {}:{:02} left".format(*divmod(round(progress.seconds_left), 60))
    return session.task.status.text


class GAITWRIGHT_PT_training_options(Folded):
    bl_label, bl_parent_id = "More", "GAITWRIGHT_PT_train"

    def draw(self, context: Any) -> None:
        self.layout.prop(context.scene.gaitwright, "show_learner")
        self.layout.prop(context.scene.gaitwright, "seed")
        self.layout.label(text="Also learn ground that is:")
        grid = self.layout.grid_flow(row_major=True, columns=2, align=True)
        for kind, *_ in takes_ui.GROUNDS:
            grid.prop_enum(context.scene.gaitwright, "ground", kind)


class GAITWRIGHT_PT_runs(Folded):
    bl_label, bl_parent_id = "Earlier Runs", "GAITWRIGHT_PT_training_options"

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


def register() -> None:
    global _names
    _names = bpy.types.SpaceView3D.draw_handler_add(puppets.draw_names, (), "WINDOW", "POST_PIXEL")


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_names, "WINDOW")
    if bpy.app.timers.is_registered(training.resume):
        bpy.app.timers.unregister(training.resume)


CLASSES = (
    Train,
    FindRuns,
    Attach,
    GAITWRIGHT_PT_train,
    *repertoire.CLASSES,
    *takes_ui.CLASSES,
    GAITWRIGHT_PT_training_options,
    GAITWRIGHT_PT_runs,
)
