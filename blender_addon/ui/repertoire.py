"""The clips that Train learns as one repertoire."""
# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from gaitwright.core.styles import bundled_styles

from ..character import active_rig
from ..playback import actions_for
from .base import Button, FoldedForRig

_MINUTES = 5  # for each clip


class GaitwrightRepertoireClip(bpy.types.PropertyGroup):
    """Its `name` is what the style or the move will be called."""

    style: StringProperty()  # a bundled one, or else
    action: PointerProperty(name="Action", type=bpy.types.Action)
    is_move: BoolProperty(
        name="Always a Move",
        description="Learn it as a one-off move, even if it looks like a gait. "
        "Jumps and gestures are moves anyway",
        options=set(),
    )


class ObjectSettings:
    use_repertoire: BoolProperty(
        name="Repertoire",
        description="Train learns these clips as the styles and moves of one character",
        options=set(),
    )
    repertoire: CollectionProperty(type=GaitwrightRepertoireClip)
    use_step: BoolProperty(
        name="Jump onto a Step", description="Also learn its first jump onto a step", options=set()
    )
    step_height: FloatProperty(
        name="Height", unit="LENGTH", default=0.15, min=0.04, max=1.0, step=1, options=set()
    )


def choices(rig: Any) -> dict[str, Any]:
    """The arguments of `studio.train`."""
    state = rig.gaitwright
    if not state.use_repertoire:
        return {}
    return {
        "clips": {clip.name: clip.style or clip.action for clip in state.repertoire},
        "moves": [clip.name for clip in state.repertoire if clip.is_move],
        "step": state.step_height * state.use_step,
    }


def obstacle(rig: Any) -> str:
    names = [clip.name for clip in rig.gaitwright.repertoire]
    if not names:
        return "The repertoire is empty. Add a clip to it, or untick it."
    if len(set(names) - {""}) < len(names):
        return "Each clip of the repertoire needs a name of its own. Rename one."
    return ""


class AddClip(Button):
    """Add this clip to what is learned"""

    bl_idname, bl_label = "gaitwright.add_to_repertoire", "Add to Repertoire"
    bl_options, needs = {"UNDO"}, ("rig",)
    style: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    action: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        clip = rig.gaitwright.repertoire.add()
        clip.name, clip.style = self.style or self.action, self.style
        clip.action = bpy.data.actions.get(self.action)
        rig.gaitwright.use_repertoire, count = True, len(rig.gaitwright.repertoire)
        if settings.minutes == _MINUTES * (count - 1):  # unless the user has set a time
            settings.minutes += _MINUTES


class RemoveClip(Button):
    """Take this clip out of the repertoire. Its action stays in the file"""

    bl_idname, bl_label = "gaitwright.remove_from_repertoire", "Remove from Repertoire"
    bl_options, needs = {"UNDO"}, ("rig",)
    index: IntProperty(options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        rig.gaitwright.repertoire.remove(self.index)


class GAITWRIGHT_MT_repertoire(bpy.types.Menu):
    bl_label = "Add Clip"

    def draw(self, context: Any) -> None:
        layout = self.layout
        for style in bundled_styles():
            text = style.replace("_", " ").title()
            layout.operator(AddClip.bl_idname, text=text, icon="PRESET").style = style
        layout.separator()
        for action in actions_for(rig) if (rig := active_rig(context)) else ():
            if not action.gaitwright.learned_from:
                layout.operator(
                    AddClip.bl_idname, text=action.name, icon="ACTION"
                ).action = action.name


class GAITWRIGHT_PT_repertoire(FoldedForRig):
    bl_label, bl_parent_id = "Repertoire", "GAITWRIGHT_PT_train"

    def draw_header(self, context: Any) -> None:
        self.layout.prop(active_rig(context).gaitwright, "use_repertoire", text="")

    def draw(self, context: Any) -> None:
        layout, state = self.layout, active_rig(context).gaitwright
        column = layout.column()
        column.active = state.use_repertoire
        for index, clip in enumerate(state.repertoire):
            lines = column.column(align=True)
            row = lines.row(align=True)
            row.prop(clip, "name", text="", icon="PRESET" if clip.style else "NONE")
            row.prop(clip, "is_move", text="", icon="MARKER_HLT" if clip.is_move else "MARKER")
            row.operator(RemoveClip.bl_idname, text="", icon="X").index = index
            if not clip.style:
                lines.prop(clip, "action", text="")
        layout.menu(GAITWRIGHT_MT_repertoire.__name__, icon="ADD")
        layout.prop(state, "use_step")
        if state.use_step:
            layout.prop(state, "step_height")


CLASSES = (
    GaitwrightRepertoireClip,
    AddClip,
    RemoveClip,
    GAITWRIGHT_MT_repertoire,
    GAITWRIGHT_PT_repertoire,
)
