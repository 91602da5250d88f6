"""The Motion panel, with its bone map, figures and clip tools."""
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any, ClassVar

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

from gaitwright.core.styles import bundled_styles

from .. import studio
from ..character import active_rig
from ..playback import fit_preview_range, frame_span, own_action
from .base import Button, FileButton, Folded, Tab, chosen_source, main_button, paragraph, why_grey

_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
_STYLES = bundled_styles()
_DOUBTFUL = 0.6  # confidence


class GaitwrightLine(bpy.types.PropertyGroup):
    """Only its `name`."""


class GaitwrightProblem(bpy.types.PropertyGroup):
    frame: FloatProperty()


class GaitwrightPart(bpy.types.PropertyGroup):
    """One row of the bone map; its `name` is the role."""

    bone: StringProperty(name="Bone", description="The source's bone that starts at this joint")
    matched: StringProperty()
    confidence: FloatProperty()


def _jump(self: Any, context: Any) -> None:
    if 0 <= self.problem_index < len(self.problems):
        context.scene.frame_set(round(self.problems[self.problem_index].frame))


class ActionSettings:
    format_version: IntProperty()
    clean: BoolProperty()
    lines: CollectionProperty(type=GaitwrightLine)
    problems: CollectionProperty(type=GaitwrightProblem)
    problem_index: IntProperty(name="Problem", default=-1, update=_jump, options=set())
    # Set on baked actions, so that Train goes back to what they were learned from.
    learned_from: PointerProperty(type=bpy.types.Action)


class SceneSettings:
    source: EnumProperty(
        name="Source",
        items=[
            ("STYLE", "Style", "A gait made to measure for the rig"),
            (
                "FILE",
                "File",
                "BVH, AMC, FBX, glTF, VRMA, a robot's CSV log, or a Gaitwright motion",
            ),
            ("ACTION", "Action", "The animation of any armature in this file"),
        ],
    )
    style: EnumProperty(
        name="Style",
        # Files store the number, which must not shift when a style is added.
        items=[
            (name, name.replace("_", " ").title(), "", int.from_bytes(name.encode()) % 1_000_003)
            for name in _STYLES
        ],
        default="swagger",
    )
    path: StringProperty(name="File", subtype="FILE_PATH", options=_PATH_OPTIONS)
    armature: PointerProperty(
        name="Armature", type=bpy.types.Object, poll=lambda _, obj: obj.type == "ARMATURE"
    )
    action: PointerProperty(
        name="Action",
        description="If empty, the armature's animation as it plays now",
        type=bpy.types.Action,
    )
    ease: BoolProperty(
        name="Ease to Fit the Motors",
        description="Slow and soften the moments that ask too much of the rig's motors",
    )
    bone_names: CollectionProperty(type=GaitwrightLine)
    bone_map: CollectionProperty(type=GaitwrightPart)
    bones_confirmed: BoolProperty(
        name="Use as Shown",
        description="Take this map as it is, even where Gaitwright is in doubt about the skeleton",
    )


class Retarget(Button):
    """Put this motion on the rig as a new action, with planted feet and within its limits"""

    bl_idname, bl_label = "gaitwright.retarget", "Retarget"
    section, needs = "motion", ("rig", "source")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.retarget(rig, chosen_source(context), action=settings.action, ease=settings.ease)


class MatchBones(Button):
    """Find which of the source's bones is which body part. Retarget does this too"""

    bl_idname, bl_label = "gaitwright.match_bones", "Match Bones"
    needs = ("skeleton", "source")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.match_bones(chosen_source(context), action=settings.action)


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
        studio.match_bones(chosen_source(context), action=settings.action, preset=preset)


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
        self.first, self.last = map(round, frame_span(active_rig(context), context.scene))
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


class PlantFeet(ClipTool):
    """Make a new action of what Train would learn: with its travel, and with feet that stay put"""

    bl_idname, bl_label = "gaitwright.plant_feet", "Plant Feet"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.plant_feet(rig)


class FitTimeline(Button):
    """Set the timeline's preview range to this action"""

    bl_idname, bl_label = "gaitwright.fit_timeline", "Fit Timeline"
    bl_options: ClassVar = {"UNDO"}
    needs = ("rig", "action")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        fit_preview_range(context.scene, own_action(rig))


def _short(role: str) -> str:
    side, _, part = role.replace("upper_arm", "arm").partition("_")
    return f"{side[0]} {part}".title() if part else side.title()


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
        main_button(layout, Retarget, "ARMATURE_DATA")
        if rig:
            why_grey(layout, Retarget)
        if rig and own_action(rig):
            row = layout.row(align=True)
            row.prop(rig.animation_data, "action", text="")
            row.operator(FitTimeline.bl_idname, text="", icon="PREVIEW_RANGE")


class Detail(Folded):
    bl_parent_id = "GAITWRIGHT_PT_motion"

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
        row.operator(MatchBones.bl_idname, icon="BONE_DATA")
        row.operator(LoadBoneMap.bl_idname, text="", icon="FILE_FOLDER")
        row.operator(SaveBoneMap.bl_idname, text="", icon="FILE_TICK")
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
            paragraph(column, line.name, indent="    ")
        if review.problems:
            layout.label(text="Frames to look at:")
            layout.template_list(
                "GAITWRIGHT_UL_problems", "", review, "problems", review, "problem_index", rows=3
            )
        if 0 <= review.problem_index < len(review.problems):
            paragraph(layout, review.problems[review.problem_index].name, "INFO")
        layout.operator(Check.bl_idname, icon="FILE_REFRESH")


class GAITWRIGHT_PT_tools(Detail):
    bl_label = "Clip Tools"

    def draw(self, context: Any) -> None:
        grid = self.layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True)
        grid.operator(Trim.bl_idname, icon="TRACKING_CLEAR_FORWARDS")
        grid.operator(Mirror.bl_idname, icon="MOD_MIRROR")
        grid.operator(Retime.bl_idname, icon="MOD_TIME")
        grid.operator(BestCycle.bl_idname, icon="FILE_REFRESH")
        self.layout.operator(PlantFeet.bl_idname, icon="SNAP_ON")


CLASSES = (
    GaitwrightLine,
    GaitwrightProblem,
    GaitwrightPart,
    Retarget,
    MatchBones,
    SaveBoneMap,
    LoadBoneMap,
    Check,
    Trim,
    Mirror,
    Retime,
    BestCycle,
    PlantFeet,
    FitTimeline,
    GAITWRIGHT_PT_motion,
    GAITWRIGHT_PT_bone_map,
    GAITWRIGHT_UL_problems,
    GAITWRIGHT_PT_figures,
    GAITWRIGHT_PT_tools,
)
