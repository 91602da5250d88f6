"""The panel that makes the user's own character physical, and gives it the rig's motion."""
# mypy: disable-error-code="valid-type"

import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    PointerProperty,
    StringProperty,
)

from gaitwright.core.errors import RigError

from .. import bone_map, studio
from ..character import active_rig, is_rig
from ..physical import origin
from ..physical.reading import armature_of
from ..playback import has_animation, own_action
from ..sampling import NO_ANIMATION
from ..studio.bodies import NO_CHARACTER
from .base import Button, Folded, main_button, paragraph, task_state, why_grey

_EXACT = 0.001, math.radians(0.5)
_DOUBTFUL = 0.6  # confidence


class GaitwrightOwnPart(bpy.types.PropertyGroup):
    bone: StringProperty(name="Bone", description="The character's bone that starts at this joint")
    matched: StringProperty()
    confidence: FloatProperty()


class GaitwrightPhysical(bpy.types.PropertyGroup):
    mass: FloatProperty(
        name="Mass (kg; 0 is auto)",
        description="Of the whole body. At 0 it is worked out from the mesh",
        min=0,
        soft_max=500,
        step=100,
        precision=1,
    )
    strength: FloatProperty(
        name="Strength",
        description="Of all its motors. 1 is a fit person of this size and mass",
        default=1,
        min=0.1,
        max=10,
    )
    height: FloatProperty(
        name="Height (m; 0 is auto)",
        description="Its size in physics. At 0 it is as tall as it is modelled",
        min=0,
        max=3,
    )
    at_rig: BoolProperty(
        name="Go Where the Rig Goes",
        description="Take the rig's place and path in the scene, instead of starting from where "
        "the character stands",
    )
    fewer_keys: BoolProperty(
        name="Fewer Keys",
        description="Leave out keys for as long as no bone strays by half a degree",
    )
    bone_names: CollectionProperty(type=GaitwrightOwnPart)
    bone_map: CollectionProperty(type=GaitwrightOwnPart)
    bones_confirmed: BoolProperty(
        name="Use as Shown",
        description="Take these bones, even where Gaitwright is in doubt about the skeleton",
    )


class SceneSettings:
    physical: PointerProperty(type=GaitwrightPhysical)


class ObjectSettings:
    character: PointerProperty(
        name="Character",
        description="The armature that this rig was made from, or a copy of it",
        type=bpy.types.Object,
        poll=lambda _, obj: obj.type == "ARMATURE" and not is_rig(obj),
    )


class ActionSettings:
    # How far the character's simulated bones are from the rig's, in metres and radians.
    miss_distance: FloatProperty()
    miss_angle: FloatProperty()


def _selected(context: Any) -> Any:
    return armature_of(context.view_layer.objects.active)


def _made_rig(context: Any) -> Any:
    """The rig that the panel is about: the selected character's own, else the active one."""
    if (character := _selected(context)) is None:
        return active_rig(context)
    made = (obj for obj in reversed(context.scene.objects.values()) if is_rig(obj))
    return next((obj for obj in made if obj.gaitwright.character == character), None)


class CharacterButton(Button):
    @classmethod
    def obstacle(cls, context: Any) -> str:
        return "" if _selected(context) else NO_CHARACTER


class MakePhysical(CharacterButton):
    """Make a rig with the selected character's joints, weight and looks, and leave it as it is"""

    bl_idname, bl_label = "gaitwright.make_physical", "Make Physical"
    section = "physical"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        own = settings.physical
        studio.match_character(_selected(context))
        studio.make_physical(
            _selected(context),
            mass=own.mass,
            strength=own.strength,
            height=own.height,
            bones=bone_map.corrections(own).bones,
        )


class MatchCharacter(CharacterButton):
    """Find which of the character's bones is which body part. Make Physical does this too"""

    bl_idname, bl_label = "gaitwright.match_character", "Match Bones"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        studio.match_character(_selected(context))


class MadeButton(Button):
    @classmethod
    def obstacle(cls, context: Any) -> str:
        return origin.missing_character(_made_rig(context))


class UpdateBody(MadeButton):
    """Give the rig this mass and strength. It keeps its actions, and must be trained again"""

    bl_idname, bl_label = "gaitwright.update_body", "Update Body"
    section = "physical"

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        own = settings.physical
        studio.update_body(_made_rig(context), mass=own.mass, strength=own.strength)


class PutOnCharacter(MadeButton):
    """Give the character the rig's motion as a new action. Fingers and face keep their own"""

    bl_idname, bl_label = "gaitwright.put_on_character", "Put on Character"
    section = "character"

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return super().obstacle(context) or (
            "" if has_animation(_made_rig(context)) else NO_ANIMATION
        )

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        own = settings.physical
        tolerance = own.fewer_keys * _EXACT[1]
        studio.put_on_character(_made_rig(context), at_rig=own.at_rig, tolerance=tolerance)


class GAITWRIGHT_PT_physical(Folded):
    bl_label, bl_parent_id = "Your Own Character", "GAITWRIGHT_PT_rig"

    def draw(self, context: Any) -> None:
        layout, own = self.layout, context.scene.gaitwright.physical
        character, rig = _selected(context), _made_rig(context)
        made = origin.has_origin(rig)
        if character or made:
            column = layout.column(align=True)
            for name in ("mass", "strength", "height") if character else ("mass", "strength"):
                column.prop(own, name)
        if made and not character:
            layout.operator(UpdateBody.bl_idname, icon="FILE_REFRESH")
            task_state(layout, UpdateBody.section)
        else:
            main_button(layout, MakePhysical, "PHYSICS")
            why_grey(layout, MakePhysical)
        if made:
            _draw_way_back(layout, rig, own)


def _draw_way_back(layout: Any, rig: Any, own: Any) -> None:
    try:
        for note in origin.stored_origin(rig).notes:
            paragraph(layout, note, "INFO")
    except RigError as error:
        paragraph(layout.box(), str(error), "ERROR")
    layout.separator()
    layout.prop(rig.gaitwright, "character", text="")
    layout.prop(own, "at_rig")
    layout.prop(own, "fewer_keys")
    main_button(layout, PutOnCharacter, "OUTLINER_OB_ARMATURE")
    if action := rig.gaitwright.character and own_action(rig.gaitwright.character):
        distance, angle = action.gaitwright.miss_distance, action.gaitwright.miss_angle
        if distance > _EXACT[0] or angle > _EXACT[1]:
            paragraph(
                layout,
                f"Its bones are up to {1000 * distance:.0f} mm and {math.degrees(angle):.1f}° "
                "from the rig's. Its IK, constraints or uneven scale allow no closer; FK may.",
                "INFO",
            )


class GAITWRIGHT_PT_physical_bones(Folded):
    bl_label, bl_parent_id = "Bones", "GAITWRIGHT_PT_physical"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _selected(context) is not None

    def draw(self, context: Any) -> None:
        layout, own = self.layout, context.scene.gaitwright.physical
        layout.operator(MatchCharacter.bl_idname, icon="BONE_DATA")
        column = layout.column(align=True)
        for part in own.bone_map:
            row = column.row()
            row.alert = part.bone == part.matched and 0 < part.confidence < _DOUBTFUL
            title = part.name.replace("_", " ").replace("upper ", "").title()
            row.prop_search(part, "bone", own, "bone_names", text=title, icon="BONE_DATA")
        if own.bone_map:
            layout.prop(own, "bones_confirmed")


CLASSES = (
    GaitwrightOwnPart,
    GaitwrightPhysical,
    MakePhysical,
    MatchCharacter,
    UpdateBody,
    PutOnCharacter,
    GAITWRIGHT_PT_physical,
    GAITWRIGHT_PT_physical_bones,
)
