"""The Character panel."""
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from gaitwright.core.errors import RigError
from gaitwright.core.rig import bundled_rigs

from .. import studio
from ..character import active_rig, stored_character
from .base import Button, Tab, main_button, paragraph, task_state


class ObjectSettings:
    # Of an imported robot, one to a line.
    repairs: StringProperty()
    import_problems: StringProperty()


class AddRig(Button):
    """Add a physical character at the 3D cursor"""

    bl_idname, bl_label = "gaitwright.add_rig", "Add Rig"
    section = "rig"
    name: EnumProperty(
        items=[(name, name.title(), "") for name in bundled_rigs()], default="mascot"
    )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.add_rig(self.name)


class _Browse(Button):
    section = "rig"
    filepath: StringProperty(subtype="FILE_PATH")

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))

    def invoke(self, context: Any, _: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class ImportRobot(_Browse):
    """Make a physical character of a robot's URDF or MJCF file"""

    bl_idname, bl_label = "gaitwright.import_robot", "Import Robot"
    filter_glob: StringProperty(default="*.urdf;*.xml;*.mjcf", options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.import_robot(self.path)


class AddRigFolder(_Browse):
    """Add a rig that was saved from here, or made on the command line"""

    bl_idname, bl_label = "gaitwright.add_rig_folder", "Add Rig Folder"
    filter_glob: StringProperty(default="rig.toml", options={"HIDDEN"})

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.add_rig(self.path.parent if self.path.is_file() else self.path)


class SaveRigFolder(_Browse):
    """Write the rig into a new folder, for the command line or another file"""

    bl_idname, bl_label = "gaitwright.save_rig_folder", "Save Rig Folder"
    needs = ("rig",)

    def invoke(self, context: Any, event: Any) -> set[str]:
        name = bpy.path.clean_name(active_rig(context).name)
        self.filepath = str(Path(self.filepath).parent / name)
        return super().invoke(context, event)

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.save_rig(rig, self.path)
        self.report({"INFO"}, f"Saved the rig in {self.path}")


class GAITWRIGHT_MT_rigs(bpy.types.Menu):
    """Add, import or save a rig"""

    bl_label = "Rigs"

    def draw(self, context: Any) -> None:
        layout = self.layout
        for name in bundled_rigs():
            text = f"Add {name.title()}"
            layout.operator(AddRig.bl_idname, text=text, icon="OUTLINER_OB_ARMATURE").name = name
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        for button, icon in (
            (ImportRobot, "IMPORT"),
            (AddRigFolder, "FILE_FOLDER"),
            (SaveRigFolder, "EXPORT"),
        ):
            layout.operator(button.bl_idname, text=f"{button.bl_label}...", icon=icon)


class GAITWRIGHT_PT_rig(Tab):
    bl_label = "Character"

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        if rig is None:
            main_button(layout, AddRig, "OUTLINER_OB_ARMATURE")
            row = layout.row(align=True)
            row.operator(ImportRobot.bl_idname, icon="IMPORT")
            _more_rigs(row)
            return
        row = layout.row(align=True)
        try:
            figure = stored_character(rig).figure
        except RigError as error:
            row.label(text=rig.name)
            paragraph(layout.box(), str(error), "ERROR")
        else:
            size = f"{figure.masses.sum():.0f} kg, {len(figure.joint_names)} joints"
            row.label(text=f"{rig.name}: {size}")
        row.prop(rig, "show_in_front", text="", icon="BONE_DATA")
        _more_rigs(row)
        task_state(layout, "rig")
        for problem in rig.gaitwright.import_problems.splitlines():
            paragraph(layout.box(), problem, "ERROR")
        if repairs := rig.gaitwright.repairs.splitlines():
            header, body = layout.panel("gaitwright_repairs", default_closed=True)
            header.label(text=f"Changes on Import ({len(repairs)})")
            for repair in repairs if body else ():
                paragraph(body, repair, "DOT")


def _more_rigs(row: Any) -> None:
    row.menu(GAITWRIGHT_MT_rigs.__name__, text="", icon="DOWNARROW_HLT")


def _import_entry(menu: Any, _: Any) -> None:
    menu.layout.operator(ImportRobot.bl_idname, text="Robot (.urdf, MJCF .xml)")


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_import_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_import_entry)


CLASSES = (
    AddRig,
    ImportRobot,
    AddRigFolder,
    SaveRigFolder,
    GAITWRIGHT_MT_rigs,
    GAITWRIGHT_PT_rig,
)
