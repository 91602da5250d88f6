"""The Balance panel."""
# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.props import BoolProperty

from .. import overlay
from .base import Tab, paragraph


class SceneSettings:
    show_balance: BoolProperty(
        name="Balance Overlay",
        description="Show the centre of mass over the area that the feet support",
        default=True,
    )


class GAITWRIGHT_PT_balance(Tab):
    bl_label = "Balance Overlay"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.gaitwright, "show_balance", text="")

    def draw(self, context: Any) -> None:
        paragraph(
            self.layout,
            "The dot is the centre of mass, and the patch is what the feet support. Green: this "
            "pose would stand. Orange: it would tip, as every good walk does between steps.",
        )


CLASSES = (GAITWRIGHT_PT_balance,)
register, unregister = overlay.show, overlay.hide
