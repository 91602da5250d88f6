"""The preferences, which say where the backend is."""
# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from gaitwright.core.messages import DEFAULT_PORT


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__.rpartition(".")[0]

    command: StringProperty(
        name="Backend Command",
        description="The gaitwright program. If empty, it is looked for on PATH, "
        "and then where its set-up registered it",
        subtype="FILE_PATH",
    )
    port: IntProperty(
        name="Port",
        description="Where the backend listens, on this computer only",
        default=DEFAULT_PORT,
        min=1024,
        max=65535,
    )

    def draw(self, _: Any) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "command")
        self.layout.prop(self, "port")


CLASSES = (Preferences,)
