"""The Export panel."""
# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from .. import studio, tasks
from ..character import active_rig
from ..exporting.order import FORMATS, PRESETS, SUFFIXES, VIDEO
from ..physical import origin
from ..playback import has_animation, own_action
from ..studio.base import NO_ACTION
from .base import FileButton, Folded, paragraph, task_state, why_grey


class SceneSettings:
    export_format: EnumProperty(name="Format", items=[(key, key, "") for key in FORMATS])
    export_preset: EnumProperty(
        name="Preset", items=[(key, key.title(), each.about) for key, each in PRESETS.items()]
    )
    export_armature: EnumProperty(
        name="Armature",
        items=[
            ("RIG", "Rig", "The physical rig, with a bone for each joint"),
            (
                "CHARACTER",
                "Character",
                "The character that the rig was made from, on its own bones",
            ),
        ],
    )


def _wants_character(context: Any) -> bool:
    wanted = context.scene.gaitwright.export_armature == "CHARACTER"
    return wanted and origin.has_origin(active_rig(context))


def _armature(context: Any) -> Any:
    rig = active_rig(context)
    return rig.gaitwright.character if _wants_character(context) else rig


def _is_unbaked(rig: Any) -> bool:
    action = rig and rig.gaitwright.reference and own_action(rig)
    return bool(action and not action.gaitwright.learned_from)


class SaveButton(FileButton):
    needs: tuple[str, ...] = ("rig",)
    suffixes: tuple[str, ...] = ()  # that a name may have, besides the suggested one
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def target(self, context: Any) -> tuple[Path, bool]:
        """The path, and whether to overwrite. The browser cannot warn of a name that we finish."""
        path, suffix = Path(bpy.path.abspath(self.filepath)), self.suggestion(context)[1]
        if path.suffix.lower() in (suffix, *self.suffixes):
            return path, self.overwrite
        return Path(f"{path}{suffix}"), False


class ExportButton(SaveButton):
    section = "export"
    suffixes: tuple[str, ...] = SUFFIXES

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        character = _wants_character(context)
        if character and (reason := origin.missing_character(active_rig(context))):
            return reason
        if "run" in cls.needs or has_animation(_armature(context)):
            return ""
        return (
            "The character has no action yet. Press Put on Character." if character else NO_ACTION
        )

    def suggestion(self, context: Any) -> tuple[str, str]:
        armature, suffix = _armature(context), FORMATS[context.scene.gaitwright.export_format][0]
        return (own_action(armature) or armature).name, suffix


class Export(ExportButton):
    """Write the body's bones and meshes to a file, with the animation as it plays"""

    bl_idname, bl_label = "gaitwright.export", "Export"
    replace_others: BoolProperty(
        name="Replace Other Files",
        description="Also replace the footfalls and textures that lie beside the file",
        options={"SKIP_SAVE"},
    )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        path, overwrite = self.target(context)
        studio.export(
            _armature(context),
            path,
            preset=settings.export_preset,
            overwrite=overwrite,
            keep_side_files=not self.replace_others,
        )


class ExportGameSet(ExportButton):
    """Bake idle, start, walk, both turns, back and stop, and write a file for each"""

    bl_idname, bl_label = "gaitwright.export_game_set", "Game Set"
    needs = ("rig", "run")
    check_existing: BoolProperty(options={"HIDDEN"})  # the chosen name is only the files' stem
    in_place: BoolProperty(name="In Place", description="Leave the travel to the game")
    replace_others: BoolProperty(
        name="Replace Other Files",
        description="Replace the clips and side files of an earlier set of this name",
        options={"SKIP_SAVE"},
    )

    def suggestion(self, context: Any) -> tuple[str, str]:
        return _armature(context).name, super().suggestion(context)[1]

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.export_game_set(
            rig,
            self.target(context)[0],
            preset=settings.export_preset,
            on_character=_wants_character(context),
            in_place=self.in_place,
            overwrite=self.replace_others,
        )


class ExportVideo(ExportButton):
    """Film the animation on a tiled floor, from a camera that travels along"""

    bl_idname, bl_label = "gaitwright.export_video", "Video"
    suffixes = (VIDEO,)

    def suggestion(self, context: Any) -> tuple[str, str]:
        return super().suggestion(context)[0], VIDEO

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        path, overwrite = self.target(context)
        studio.export_video(_armature(context), path, overwrite=overwrite)


class GAITWRIGHT_PT_export(Folded):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.gaitwright
        if origin.has_origin(active_rig(context)):
            layout.row().prop(settings, "export_armature", expand=True)
        layout.row().prop(settings, "export_format", expand=True)
        layout.row().prop(settings, "export_preset", expand=True)
        row = layout.row()
        row.scale_y = 1.4
        row.operator(Export.bl_idname, icon="EXPORT")
        why_grey(layout, Export)
        if _is_unbaked(active_rig(context)):
            paragraph(layout, "The rig plays your clip. For the learned gait, bake first.", "INFO")
        row = layout.row(align=True)
        row.operator(ExportGameSet.bl_idname, icon="DOCUMENTS")
        row.operator(ExportVideo.bl_idname, icon="FILE_MOVIE")
        task_state(layout, "export")
        if (task := tasks.latest.get("export")) and (wrote := task.result):
            what = wrote.name if isinstance(wrote, Path) else f"{len(wrote)} clips"
            paragraph(layout, f"Wrote {what}", "CHECKMARK")


CLASSES = (
    Export,
    ExportGameSet,
    ExportVideo,
    GAITWRIGHT_PT_export,
)
