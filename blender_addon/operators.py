"""The buttons. Each one only calls `studio`, and says why when it is greyed out."""
# mypy: disable-error-code="valid-type"

import math
from pathlib import Path
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from gaitwright.core.errors import GaitwrightError
from gaitwright.core.rig import bundled_rigs

from . import studio, tasks, training
from .character import active_rig
from .errands import EXPORT_SUFFIXES
from .sampling import own_action


def _chosen_source(context: Any) -> Any:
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
            return studio.NO_ACTION
        if "run" in cls.needs and tasks.running(training.SECTION):
            return "Wait for the training to end, or stop it."
        if "run" in cls.needs and not rig.gaitwright.run:
            return studio.NO_RUN
        if "skeleton" in cls.needs and kind == "STYLE":
            return "A style is made for the rig, and needs no bone map."
        if "source" in cls.needs and _chosen_source(context) is None:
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


class AddRig(Button):
    """Add a physical character at the 3D cursor"""

    bl_idname, bl_label = "gaitwright.add_rig", "Add Rig"
    section = "rig"
    name: EnumProperty(
        items=[(name, name.title(), "") for name in bundled_rigs()], default="mascot"
    )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.add_rig(self.name)


class Retarget(Button):
    """Put this motion on the rig as a new action, with planted feet and within its limits"""

    bl_idname, bl_label = "gaitwright.retarget", "Retarget"
    section, needs = "motion", ("rig", "source")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.retarget(rig, _chosen_source(context), action=settings.action, ease=settings.ease)


class MatchBones(Button):
    """Find which of the source's bones is which body part. Retarget does this too"""

    bl_idname, bl_label = "gaitwright.match_bones", "Match Bones"
    needs = ("skeleton", "source")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.match_bones(_chosen_source(context), action=settings.action)


class SaveBoneMap(FileButton):
    """Save the bone map as a preset"""

    bl_idname, bl_label = "gaitwright.save_bone_map", "Save Preset"
    needs = ("map",)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.save_bone_map(Path(bpy.path.abspath(self.filepath)), overwrite=self.overwrite)


class LoadBoneMap(FileButton):
    """Use a saved bone map for this source"""

    bl_idname, bl_label = "gaitwright.load_bone_map", "Load Preset"
    needs = ("skeleton", "source")
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        preset = Path(bpy.path.abspath(self.filepath))
        studio.match_bones(_chosen_source(context), action=settings.action, preset=preset)


class ClipTool(Button):
    needs = ("rig", "action")


class Check(ClipTool):
    """Measure the rig's action as it is now, with your changes"""

    bl_idname, bl_label = "gaitwright.check", "Check Again"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.check(rig)


class Trim(ClipTool):
    """Make a new action of a part of this one"""

    bl_idname, bl_label = "gaitwright.trim", "Trim"
    first: IntProperty(name="First Frame")
    last: IntProperty(name="Last Frame")

    def invoke(self, context: Any, _: Any) -> set[str]:
        self.first, self.last = map(round, own_action(active_rig(context)).frame_range)
        return context.window_manager.invoke_props_dialog(self)

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.trim(rig, self.first, self.last)


class Mirror(ClipTool):
    """Make a new action with left and right swapped"""

    bl_idname, bl_label = "gaitwright.mirror", "Mirror"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.mirror(rig)


class Retime(ClipTool):
    """Make a faster or slower action, still with planted feet"""

    bl_idname, bl_label = "gaitwright.retime", "Retime"
    speed: FloatProperty(name="Times as Fast", default=1.2, soft_min=0.25, soft_max=4.0)

    def invoke(self, context: Any, _: Any) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.retime(rig, self.speed)


class BestCycle(ClipTool):
    """Make a seamless loop of the most typical stride"""

    bl_idname, bl_label = "gaitwright.best_cycle", "Best Cycle"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.best_cycle(rig)


class FitTimeline(Button):
    """Set the timeline's preview range to this action"""

    bl_idname, bl_label = "gaitwright.fit_timeline", "Fit Timeline"
    bl_options: ClassVar = {"UNDO"}
    needs = ("rig", "action")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        first, last = own_action(rig).frame_range
        context.scene.use_preview_range = True
        context.scene.frame_preview_start = math.floor(first)
        context.scene.frame_preview_end = math.ceil(last)


class Train(Button):
    """Teach the rig its action under real physics. It goes on if you close Blender"""

    bl_idname, bl_label = "gaitwright.train", "Train"
    section, needs = training.SECTION, ("rig", "action")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.train(rig, settings.minutes)


class Stop(Button):
    """Stop. A training keeps the best that it has learned"""

    bl_idname, bl_label = "gaitwright.stop", "Stop"
    which: StringProperty(default=training.SECTION, options={"HIDDEN", "SKIP_SAVE"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        if self.which == training.SECTION:
            studio.stop_training()
        elif task := tasks.running(self.which):
            task.abandon()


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


class Bake(Button):
    """Simulate the learned gait from standing, and key it as a new action"""

    bl_idname, bl_label = "gaitwright.bake", "Bake"
    section, needs = "bake", ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        command = (settings.forward, settings.sideways, settings.turn)
        studio.bake(rig, settings.seconds, None if settings.own_speed else command)


class Export(FileButton):
    """Write the rig with its action to a file"""

    bl_idname, bl_label = "gaitwright.export", "Export"
    section, needs = "export", ("rig", "action")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def suggestion(self, context: Any) -> tuple[str, str]:
        suffix = EXPORT_SUFFIXES[context.scene.gaitwright.export_format]
        return own_action(active_rig(context)).name, suffix

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        path = Path(bpy.path.abspath(self.filepath))
        if path.suffix.lower() in EXPORT_SUFFIXES.values():
            studio.export(rig, path, overwrite=self.overwrite)
        else:
            studio.export(rig, Path(f"{path}{self.suggestion(context)[1]}"))


CLASSES = (
    *(AddRig, Retarget, MatchBones, SaveBoneMap, LoadBoneMap),
    *(Check, Trim, Mirror, Retime, BestCycle, FitTimeline),
    *(Train, Stop, FindRuns, Attach, OpenReport, Bake, Export),
)
