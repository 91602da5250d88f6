"""The Export panel."""
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from .. import studio, tasks
from ..character import active_rig
from ..exporting.order import FORMATS, PRESETS, SUFFIXES, VIDEO
from ..sampling import own_action
from .base import FileButton, Tab, paragraph, task_state


class SceneSettings:
    export_format: EnumProperty(name="Format", items=[(key, key, "") for key in FORMATS])
    export_preset: EnumProperty(
        name="Preset", items=[(key, key.title(), each.about) for key, each in PRESETS.items()]
    )


class ExportButton(FileButton):
    section = "export"
    needs: tuple[str, ...] = ("rig", "action")
    suffixes: tuple[str, ...] = SUFFIXES
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def suggestion(self, context: Any) -> tuple[str, str]:
        suffix = FORMATS[context.scene.gaitwright.export_format][0]
        return own_action(active_rig(context)).name, suffix

    def target(self, context: Any) -> tuple[Path, bool]:
        """The path, and whether to overwrite. The browser cannot warn of a name that we finish."""
        path = Path(bpy.path.abspath(self.filepath))
        if path.suffix.lower() in self.suffixes:
            return path, self.overwrite
        return Path(f"{path}{self.suggestion(context)[1]}"), False


class Export(ExportButton):
    """Write the body's bones and meshes to a file, with the animation as it plays"""

    bl_idname, bl_label = "gaitwright.export", "Export"
    replace_others: BoolProperty(
        name="Replace Other Files",
        description="Also replace the footfalls and textures that lie beside the file",
    )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        path, overwrite = self.target(context)
        studio.export(
            rig,
            path,
            preset=settings.export_preset,
            overwrite=overwrite,
            keep_side_files=not self.replace_others,
        )


class ExportVideo(ExportButton):
    """Film the animation on a tiled floor, from a camera that travels along"""

    bl_idname, bl_label = "gaitwright.export_video", "Video"
    suffixes = (VIDEO,)

    def suggestion(self, context: Any) -> tuple[str, str]:
        return super().suggestion(context)[0], VIDEO

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        path, overwrite = self.target(context)
        studio.export_video(rig, path, overwrite=overwrite)


class GAITWRIGHT_PT_export(Tab):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.gaitwright
        layout.row().prop(settings, "export_format", expand=True)
        layout.row().prop(settings, "export_preset", expand=True)
        row = layout.row()
        row.scale_y = 1.4
        row.operator(Export.bl_idname, icon="EXPORT")
        row = layout.row(align=True)
        row.operator(ExportVideo.bl_idname, icon="FILE_MOVIE")
        task_state(layout, "export")
        if (task := tasks.latest.get("export")) and (wrote := task.result):
            what = wrote.name if isinstance(wrote, Path) else f"{len(wrote)} clips"
            paragraph(layout, f"Wrote {what}", "CHECKMARK")


CLASSES = (
    Export,
    ExportVideo,
    GAITWRIGHT_PT_export,
)
