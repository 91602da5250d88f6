"""The Style Sliders panel, with the mix. It also brings in the panel for hand-keying."""
# mypy: disable-error-code="valid-type"

import contextlib
import math
from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from gaitwright.core.errors import GaitwrightError
from gaitwright.core.sliders import AT_REST, MOST_CLIPS, SLIDERS
from gaitwright.core.styles import bundled_styles

from .. import studio, styling, tasks
from ..character import active_rig
from ..playback import actions_for, has_animation
from ..studio.base import NO_ACTION
from . import hand_keys
from .base import Button, Tab, paragraph, task_state

# How Blender shows each unit: its subtype, and what one of ours is in that.
_UNITS = {"x": ("PERCENTAGE", 100.0), "deg": ("ANGLE", math.radians(1)), "cm": ("DISTANCE", 0.01)}


class GaitwrightClip(bpy.types.PropertyGroup):
    """One source of an action's keys. Its `content` is a custom property."""

    is_style: BoolProperty()
    weight: FloatProperty(default=1.0)


class GaitwrightSliders(bpy.types.PropertyGroup):
    """All that an action was made from, so that a copy of it can be taken further."""

    __annotations__ = {
        "clips": CollectionProperty(type=GaitwrightClip),
        "digest": StringProperty(),  # of the keys as they were made
        "pace": StringProperty(),
        "note": StringProperty(),
        **{name: FloatProperty(default=slider.rest) for name, slider in SLIDERS.items()},
    }


class ActionSettings:
    sliders: PointerProperty(type=GaitwrightSliders)


def _knob(name: str) -> Any:
    slider = SLIDERS[name]
    subtype, size = _UNITS[slider.unit]

    def shown(_: Any) -> float:
        rig = active_rig(bpy.context)
        return size * (styling.shown_value(rig, name) if rig else slider.rest)

    def move(_: Any, value: float) -> None:
        value = min(max(round(value / size, 4), slider.least), slider.most)
        # While other work runs the slider stays put; a property cannot report an error.
        with contextlib.suppress(GaitwrightError):
            studio.restyle(active_rig(bpy.context), **{name: value})

    return FloatProperty(
        name=name.replace("_", " ").title(),
        description=slider.meaning,
        subtype=subtype,
        default=slider.rest * size,
        min=slider.least * size,
        max=slider.most * size,
        precision=2 if slider.unit == "cm" else 0,
        options={"SKIP_SAVE"},
        get=shown,
        set=move,
    )


def _weights(_: Any) -> list[float]:
    rig = active_rig(bpy.context)
    return ((styling.shown_weights(rig) if rig else []) + [0.0] * MOST_CLIPS)[:MOST_CLIPS]


def _weigh(_: Any, weights: tuple[float, ...]) -> None:
    rig = active_rig(bpy.context)
    with contextlib.suppress(GaitwrightError):
        studio.weigh_mix(rig, weights[: len(styling.shown_weights(rig)) if rig else 0])


class GaitwrightKnobs(bpy.types.PropertyGroup):
    """What the panel drags. It stores nothing, so a drag outlasts the actions that it makes."""

    __annotations__ = {
        "weights": FloatVectorProperty(
            name="Weight",
            description="How much of this clip is in the mix, against the others",
            size=MOST_CLIPS,
            min=0,
            soft_max=1,
            default=[1.0] * MOST_CLIPS,
            options={"SKIP_SAVE"},
            get=_weights,
            set=_weigh,
        ),
        **{name: _knob(name) for name in SLIDERS},
    }


class StyleButton(Button):
    needs = ("rig",)

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return super().obstacle(context) or (
            "" if has_animation(active_rig(context)) else NO_ACTION
        )


class ResetSliders(StyleButton):
    """Put all sliders back"""

    bl_idname, bl_label = "gaitwright.reset_sliders", "Reset Sliders"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.restyle(rig, **AT_REST)


class AddToMix(StyleButton):
    """Blend this clip's most typical stride into the rig's motion"""

    bl_idname, bl_label = "gaitwright.add_to_mix", "Add to Mix"
    style: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    action: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    filepath: StringProperty(subtype="FILE_PATH")

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        full = len(styling.shown_weights(active_rig(context))) >= MOST_CLIPS
        return f"A mix holds {MOST_CLIPS} clips at most. Remove one first." if full else ""

    def invoke(self, context: Any, _: Any) -> set[str]:
        if self.style or self.action:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        if self.action:
            studio.add_to_mix(rig, bpy.data.actions.get(self.action))
        else:
            studio.add_to_mix(rig, self.style or Path(bpy.path.abspath(self.filepath)))


class RemoveFromMix(StyleButton):
    """Take this clip out of the mix"""

    bl_idname, bl_label = "gaitwright.remove_from_mix", "Remove from Mix"
    index: IntProperty(options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.remove_from_mix(rig, self.index)


class GAITWRIGHT_MT_mix(bpy.types.Menu):
    bl_label = "Add to Mix"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        layout.operator_context = "INVOKE_DEFAULT"
        for style in bundled_styles():
            layout.operator(
                AddToMix.bl_idname, text=style.replace("_", " ").title(), icon="PRESET"
            ).style = style
        layout.separator()
        layout.operator(AddToMix.bl_idname, text="File...", icon="FILE_FOLDER")
        layout.separator()
        for action in actions_for(rig) if rig else ():
            entry = layout.operator(AddToMix.bl_idname, text=action.name, icon="ACTION")
            entry.action = action.name


class GAITWRIGHT_PT_style(Tab):
    bl_label = "Style Sliders"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not StyleButton.obstacle(context)

    def draw(self, context: Any) -> None:
        layout, knobs = self.layout, context.window_manager.gaitwright_style
        action = styling.subject_of(active_rig(context))
        kept = action and action.gaitwright.sliders
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.prop(knobs, "attitude", slider=True)
        row.operator(ResetSliders.bl_idname, text="", icon="LOOP_BACK")
        # Always one row, so that no slider moves from under the pointer.
        if styling.keeps_waiting():
            task_state(layout, styling.SECTION)
        else:
            layout.label(text=(kept and kept.pace) or "Sliders work on a copy")

        header, body = layout.panel("gaitwright_sliders", default_closed=True)
        header.label(text="More Sliders")
        if body:
            _draw_sliders(body, knobs)
        header, body = layout.panel("gaitwright_mix", default_closed=True)
        header.label(text="Mix")
        if body:
            _draw_mix(body, knobs, kept.clips if kept else [])
        if kept and kept.note:
            paragraph(layout, kept.note, "INFO")
        if not tasks.running(styling.SECTION):
            task_state(layout, styling.SECTION)


def _draw_sliders(layout: Any, knobs: Any) -> None:
    for group in dict.fromkeys(slider.group for slider in SLIDERS.values() if slider.group):
        column = layout.column(align=True)
        column.label(text=group)
        for name in (name for name, slider in SLIDERS.items() if slider.group == group):
            column.prop(knobs, name, slider=True)


def _draw_mix(layout: Any, knobs: Any, clips: Any) -> None:
    if len(clips) > 1:
        column, weights = layout.column(align=True), knobs.weights[:]
        for index, clip in enumerate(clips):
            row, share = column.row(align=True), weights[index] / (sum(weights) or 1)
            row.prop(knobs, "weights", index=index, text=f"{share:.0%} {clip.name}", slider=True)
            row.operator(RemoveFromMix.bl_idname, text="", icon="X").index = index
    else:
        paragraph(layout, "Blend other walks into this one.")
    layout.menu("GAITWRIGHT_MT_mix", icon="ADD")


def register() -> None:
    bpy.types.WindowManager.gaitwright_style = PointerProperty(type=GaitwrightKnobs)
    hand_keys.register()


def unregister() -> None:
    hand_keys.unregister()
    del bpy.types.WindowManager.gaitwright_style


CLASSES = (
    GaitwrightClip,
    GaitwrightSliders,
    GaitwrightKnobs,
    ResetSliders,
    AddToMix,
    RemoveFromMix,
    GAITWRIGHT_MT_mix,
    GAITWRIGHT_PT_style,
    *hand_keys.CLASSES,
)
