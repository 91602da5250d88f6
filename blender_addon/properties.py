"""The panel's settings, and what the add-on keeps on rigs and actions."""
# mypy: disable-error-code="valid-type"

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

from gaitwright.core.messages import DEFAULT_PORT
from gaitwright.core.styles import bundled_styles

from .errands import EXPORT_SUFFIXES

_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
_STYLES = bundled_styles()


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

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


class GaitwrightLine(bpy.types.PropertyGroup):
    """Only its `name`."""


class GaitwrightProblem(bpy.types.PropertyGroup):
    frame: FloatProperty()


class GaitwrightPart(bpy.types.PropertyGroup):
    """One row of the bone map; its `name` is the role."""

    bone: StringProperty(name="Bone", description="The source's bone that starts at this joint")
    matched: StringProperty()
    confidence: FloatProperty()


def _jump(self: Any, context: Any) -> None:
    if 0 <= self.problem_index < len(self.problems):
        context.scene.frame_set(round(self.problems[self.problem_index].frame))


class GaitwrightAction(bpy.types.PropertyGroup):
    format_version: IntProperty()
    clean: BoolProperty()
    lines: CollectionProperty(type=GaitwrightLine)
    problems: CollectionProperty(type=GaitwrightProblem)
    problem_index: IntProperty(name="Problem", default=-1, update=_jump, options=set())
    # Set on baked actions, so that Train goes back to what they were learned from.
    learned_from: PointerProperty(type=bpy.types.Action)


class GaitwrightRig(bpy.types.PropertyGroup):
    run: StringProperty()
    training: BoolProperty()
    reference: PointerProperty(type=bpy.types.Action)
    verdict: StringProperty()
    folder: StringProperty()


class GaitwrightScene(bpy.types.PropertyGroup):
    source: EnumProperty(
        name="Source",
        items=[
            ("STYLE", "Style", "A gait made to measure for the rig"),
            ("FILE", "File", "BVH, AMC, FBX, glTF or VRM animation, or a Gaitwright motion"),
            ("ACTION", "Action", "The animation of any armature in this file"),
        ],
    )
    style: EnumProperty(
        name="Style",
        # Files store the number, which must not shift when a style is added.
        items=[
            (name, name.title(), "", int.from_bytes(name.encode()) % 1_000_003) for name in _STYLES
        ],
        default="swagger",
    )
    path: StringProperty(name="File", subtype="FILE_PATH", options=_PATH_OPTIONS)
    armature: PointerProperty(
        name="Armature", type=bpy.types.Object, poll=lambda _, obj: obj.type == "ARMATURE"
    )
    action: PointerProperty(
        name="Action",
        description="If empty, the armature's animation as it plays now",
        type=bpy.types.Action,
    )
    ease: BoolProperty(
        name="Ease to Fit the Motors",
        description="Slow and soften the moments that ask too much of the rig's motors",
    )
    bone_names: CollectionProperty(type=GaitwrightLine)
    bone_map: CollectionProperty(type=GaitwrightPart)
    bones_confirmed: BoolProperty(
        name="Use as Shown",
        description="Take this map as it is, even where Gaitwright is in doubt about the skeleton",
    )
    show_balance: BoolProperty(
        name="Balance Overlay",
        description="Show the centre of mass over the area that the feet support",
        default=True,
    )
    minutes: FloatProperty(
        name="Minutes",
        description="The most time to train. It stops sooner once the gait is finished",
        default=5.0,
        min=0.1,
        soft_max=60.0,
    )
    own_speed: BoolProperty(
        name="At the Clip's Own Speed", description="Walk as fast as the reference", default=True
    )
    forward: FloatProperty(name="Forward", unit="VELOCITY", default=0.5, step=5)
    sideways: FloatProperty(name="Leftward", unit="VELOCITY", step=5)
    turn: FloatProperty(name="Turn Left", description="Each second", unit="ROTATION", step=100)
    seconds: FloatProperty(name="Seconds", default=10.0, min=0.1, soft_max=120.0, step=100)
    export_format: EnumProperty(name="Format", items=[(key, key, "") for key in EXPORT_SUFFIXES])


CLASSES = (
    Preferences,
    GaitwrightLine,
    GaitwrightProblem,
    GaitwrightPart,
    GaitwrightAction,
    GaitwrightRig,
    GaitwrightScene,
)
_OWNERS = {"Scene": GaitwrightScene, "Object": GaitwrightRig, "Action": GaitwrightAction}


def attach() -> None:
    for owner, group in _OWNERS.items():
        getattr(bpy.types, owner).gaitwright = PointerProperty(type=group)


def detach() -> None:
    for owner in _OWNERS:
        del getattr(bpy.types, owner).gaitwright
