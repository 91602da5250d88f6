"""Directing and baking the learned gait."""
# mypy: disable-error-code="valid-type"

from typing import Any

from bpy.props import (
    BoolProperty,
    FloatProperty,
    StringProperty,
)

from .. import studio
from .base import Button, Tab, main_button


class SceneSettings:
    own_speed: BoolProperty(
        name="At the Clip's Own Speed", description="Walk as fast as the reference", default=True
    )
    forward: FloatProperty(name="Forward", unit="VELOCITY", default=0.5, step=5)
    sideways: FloatProperty(name="Leftward", unit="VELOCITY", step=5)
    turn: FloatProperty(name="Turn Left", description="Each second", unit="ROTATION", step=100)
    seconds: FloatProperty(name="Seconds", default=10.0, min=0.1, soft_max=120.0, step=100)


class ObjectSettings:
    own_pace: BoolProperty(name="At the Clip's Own Speed", default=True)
    pace: FloatProperty(name="Speed", unit="VELOCITY", default=0.4, min=0.0, step=5)


class ActionSettings:
    bake_notes: StringProperty()


class Bake(Button):
    """Simulate the learned gait from standing, and key it as a new action"""

    bl_idname, bl_label = "gaitwright.bake", "Bake"
    section, needs = "bake", ("rig", "run")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        command = (settings.forward, settings.sideways, settings.turn)
        studio.bake(rig, settings.seconds, None if settings.own_speed else command)


class GAITWRIGHT_PT_bake(Tab):
    bl_label = "Bake"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.gaitwright
        layout.prop(settings, "own_speed")
        column = layout.column(align=True)
        for field in () if settings.own_speed else ("forward", "sideways", "turn"):
            column.prop(settings, field)
        column.prop(settings, "seconds")
        main_button(layout, Bake, "ACTION")


CLASSES = (
    Bake,
    GAITWRIGHT_PT_bake,
)
