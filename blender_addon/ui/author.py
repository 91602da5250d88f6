"""Style sliders and mixes."""
# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, PointerProperty

from gaitwright.core.sliders import SLIDERS


class GaitwrightClip(bpy.types.PropertyGroup):
    """One source of an action's keys. Its `content` is a custom property."""

    is_style: BoolProperty()
    weight: FloatProperty(default=1.0)


class GaitwrightSliders(bpy.types.PropertyGroup):
    """All that an action was made from, so that a copy of it can be taken further."""

    __annotations__ = {
        "clips": CollectionProperty(type=GaitwrightClip),
        **{name: FloatProperty(default=slider.rest) for name, slider in SLIDERS.items()},
    }


class ActionSettings:
    sliders: PointerProperty(type=GaitwrightSliders)


CLASSES = (GaitwrightClip, GaitwrightSliders)
