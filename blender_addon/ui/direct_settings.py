"""What the Direct and Bake panels keep in the file."""
# mypy: disable-error-code="valid-type"

import functools
import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from gaitwright.core.acting import FASTEST_TEMPO, SLOWEST_TEMPO

from .. import repertoires
from ..acting import style_number
from ..character import active_rig
from ..scenery import can_be_ground


def _shove_strength() -> Any:
    return FloatProperty(
        name="Strength",
        description="The speed that a shove adds",
        unit="VELOCITY",
        default=0.4,
        min=0.0,
        soft_max=2.0,
        max=10.0,
        step=5,
        options=set(),
    )


def _styles(_: Any, context: Any) -> list[tuple[str, str, str, int]]:
    rig = active_rig(context or bpy.context)
    repertoire = rig and repertoires.of(rig)
    return _style_items(*(repertoire.styles if repertoire else ()))


@functools.cache  # Blender does not keep these texts alive
def _style_items(*names: str) -> list[tuple[str, str, str, int]]:
    first = ("FIRST", f"First ({names[0]})" if names else "First", "The take's first style", 0)
    return [first, *((name, name, "", style_number(name)) for name in names)]


class GaitwrightShove(bpy.types.PropertyGroup):
    frame: IntProperty(name="Frame", options=set())
    angle: FloatProperty(
        name="Toward",
        description="The way that it is shoved: 0° is the scene's +X, and 90° its +Y",
        unit="ROTATION",
        step=500,
        precision=0,
        options=set(),
    )
    strength: _shove_strength()


class SceneSettings:
    own_speed: BoolProperty(
        name="At the Clip's Own Speed", description="Walk as fast as the reference", default=True
    )
    forward: FloatProperty(name="Forward", unit="VELOCITY", default=0.5, step=5)
    sideways: FloatProperty(name="Leftward", unit="VELOCITY", step=5)
    turn: FloatProperty(name="Turn Left", description="Each second", unit="ROTATION", step=100)
    gait: EnumProperty(name="Style", description="Key it to switch on the way", items=_styles)
    other_gait: EnumProperty(name="Toward", description="The style to blend in", items=_styles)
    blend: FloatProperty(
        name="Blend", description="How much of another style", min=0.0, max=1.0, subtype="FACTOR"
    )
    use_tempo: BoolProperty(
        name="Step on the Beat", description="Lock the footfalls to a tempo", options=set()
    )
    beats_per_minute: FloatProperty(
        name="Beats a Minute",
        default=120.0,
        min=SLOWEST_TEMPO,
        max=FASTEST_TEMPO,
        step=100,
        precision=1,
        options=set(),
    )
    first_beat: FloatProperty(
        name="A Beat at Frame",
        description="Any frame on which a beat falls",
        default=1.0,
        step=100,
        precision=1,
        options=set(),
    )
    seconds: FloatProperty(name="Seconds", default=10.0, min=0.1, soft_max=120.0, step=100)
    shove_strength: _shove_strength()
    bake_length: EnumProperty(
        name="Length",
        items=(
            ("SECONDS", "Time", "From the scene's first frame, for a time"),
            ("RANGE", "Range", "The scene's frame range, or its preview range if that is on"),
            ("LOOP", "Loop", "One stride that repeats without a seam"),
        ),
    )
    until_arrival: BoolProperty(
        name="Until It Arrives", description="For as long as the walk takes", default=True
    )
    bake_in_place: BoolProperty(
        name="In Place", description="Leave out the travel and the turning, and keep the sway"
    )
    reduce_keys: BoolProperty(name="Fewer Keys", description="Key only where the curves need it")
    key_tolerance: FloatProperty(
        name="Within",
        description="How far a bone may turn from its simulated pose",
        unit="ROTATION",
        default=math.radians(0.5),
        min=math.radians(0.01),
        max=math.radians(10),
        step=10,
        precision=2,
    )


class ObjectSettings:
    # Of a rig.
    course: EnumProperty(
        name="Walk",
        items=(
            ("SPEED", "Speed", "At a speed and a turn, which can be keyed on the timeline"),
            ("CURVE", "Curve", "Along a curve, from its first point"),
            ("EMPTY", "Target", "To an empty, and face the way of its arrow or its X axis"),
        ),
        options=set(),
    )
    course_curve: PointerProperty(
        name="Curve", type=bpy.types.Object, poll=lambda _, obj: obj.type == "CURVE"
    )
    course_target: PointerProperty(
        name="Target", type=bpy.types.Object, poll=lambda _, obj: obj.type == "EMPTY"
    )
    ground: PointerProperty(
        name="Ground",
        description="The mesh that it walks on in a bake. With none, the floor is level",
        type=bpy.types.Object,
        poll=lambda state, obj: can_be_ground(state.id_data, obj),
    )
    shoves: CollectionProperty(type=GaitwrightShove)
    # Of a curve or a target. On the rig, their keys would go into the action that a bake replaces.
    own_pace: BoolProperty(name="At the Clip's Own Speed", default=True, options=set())
    pace: FloatProperty(
        name="Speed",
        description="Key it to change the speed on the way; at zero it stops",
        unit="VELOCITY",
        default=0.4,
        min=0.0,
        step=5,
    )


class ActionSettings:
    bake_notes: StringProperty()
