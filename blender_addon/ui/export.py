"""The Export panel."""
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from .. import studio, tasks
from ..character import active_rig
from ..errands import EXPORT_SUFFIXES
from ..sampling import own_action
from .base import FileButton, Tab, main_button, paragraph


class SceneSettings:
    export_format: EnumProperty(name="Format", items=[(key, key, "") for key in EXPORT_SUFFIXES])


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


class GAITWRIGHT_PT_export(Tab):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        self.layout.row().prop(context.scene.gaitwright, "export_format", expand=True)
        main_button(self.layout, Export, "EXPORT")
        if (task := tasks.latest.get("export")) and task.result:
            paragraph(self.layout, f"Wrote {task.result.name}", "CHECKMARK")


CLASSES = (
    Export,
    GAITWRIGHT_PT_export,
)
