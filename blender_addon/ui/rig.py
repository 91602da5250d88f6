"""The Character panel."""
# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.props import EnumProperty

from gaitwright.core.errors import RigError
from gaitwright.core.rig import bundled_rigs

from .. import studio
from ..character import active_rig, stored_character
from .base import Button, Tab, main_button, paragraph, task_state


class AddRig(Button):
    """Add a physical character at the 3D cursor"""

    bl_idname, bl_label = "gaitwright.add_rig", "Add Rig"
    section = "rig"
    name: EnumProperty(
        items=[(name, name.title(), "") for name in bundled_rigs()], default="mascot"
    )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.add_rig(self.name)


class GAITWRIGHT_PT_rig(Tab):
    bl_label = "Character"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        if rig is None:
            main_button(layout, AddRig, "OUTLINER_OB_ARMATURE")
            return
        try:
            figure = stored_character(rig).figure
        except RigError as error:
            paragraph(layout.box(), str(error), "ERROR")
            return
        row = layout.row(align=True)
        summary = f"{rig.name}: {figure.masses.sum():.0f} kg, {len(figure.joint_names)} joints"
        row.label(text=summary, icon="OUTLINER_OB_ARMATURE")
        row.prop(rig, "show_in_front", text="", icon="BONE_DATA")
        row.operator_menu_enum(AddRig.bl_idname, "name", text="", icon="ADD")
        task_state(layout, "rig")


CLASSES = (
    AddRig,
    GAITWRIGHT_PT_rig,
)
