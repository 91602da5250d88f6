"""The Costume panel."""
# mypy: disable-error-code="valid-type"

import math
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, StringProperty

from gaitwright.core.costume import Costume
from gaitwright.core.errors import RigError
from gaitwright.core.stance import span_in_degrees

from .. import shell_objects, studio, wardrobe
from ..character import active_rig, stored_character
from . import stance
from .base import Button, FoldedForRig, paragraph, task_state

_HIDDEN = {"HIDDEN", "SKIP_SAVE"}


class ObjectSettings:
    costume_shell: StringProperty()  # the shell that this object is, of the rig that it rides on
    costume_shape: StringProperty()


class _Dialog(Button):
    section, needs = "costume", ("rig",)

    def invoke(self, context: Any, _: Any) -> set[str]:
        self.suggest(context, active_rig(context))
        return context.window_manager.invoke_props_dialog(self, confirm_text=self.bl_label)

    def suggest(self, context: Any, rig: Any) -> None:
        raise NotImplementedError

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop_search(self, "bone", active_rig(context).data, "bones")


class AttachShell(_Dialog):
    """Fix a mesh to a bone where it now is, as a shell with a mass"""

    bl_idname, bl_label = "gaitwright.attach_shell", "Attach Shell"
    mesh: StringProperty(name="Mesh", options={"SKIP_SAVE"})
    bone: StringProperty(name="Bone", options={"SKIP_SAVE"})
    mass: FloatProperty(name="Mass (kg)", default=0.5, min=0.0, soft_max=20.0)
    solid: BoolProperty(
        name="Collides",
        description="Keep the rest of the body out of its convex hull. Turn it off for a skirt",
        default=True,
    )

    def suggest(self, context: Any, rig: Any) -> None:
        near = (context.scene.objects.get(self.mesh), context.object, *context.selected_objects)
        meshes = (obj for obj in near if obj and obj.type == "MESH")
        if mesh := next((obj for obj in meshes if not shell_objects.is_skin(obj, rig)), None):
            self.mesh = mesh.name
            self.bone = (mesh.parent == rig and mesh.parent_bone) or _nearest_bone(rig, mesh)
            if shell := wardrobe.known(rig).costume.shells.get(mesh.gaitwright.costume_shell):
                self.mass, self.solid = shell.mass, shell.solid

    def draw(self, context: Any) -> None:
        super().draw(context)
        self.layout.prop_search(self, "mesh", context.scene, "objects")
        self.layout.prop(self, "mass")
        self.layout.prop(self, "solid")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        mesh = bpy.data.objects.get(self.mesh)
        studio.attach_shell(rig, mesh, self.bone, self.mass, solid=self.solid)


def _nearest_bone(rig: Any, mesh: Any) -> str:
    """Of those that stand for a body part, by their middles."""
    character = stored_character(rig)
    to_rig = np.array(rig.matrix_world.inverted_safe() @ mesh.matrix_world)
    middle = to_rig[:3] @ [*np.mean(mesh.bound_box, axis=0), 1.0]
    names = {character.bones.names[body] for body in character.figure.parts.values()}
    bones = (bone for bone in rig.pose.bones if bone.name in names)
    return min(bones, key=lambda bone: float(np.linalg.norm(middle - bone.center))).name


def _bone_values(rig: Any, bone: str) -> dict[str, Any]:
    """What `studio.change_bone` can set for this bone, as it is now."""
    character = stored_character(rig)
    if bone not in character.bones.names:
        return {}
    figure, body = character.figure, character.bones.names.index(bone)
    shells = wardrobe.known(rig).costume.shells.values()
    carried = sum(shell.mass for shell in shells if shell.body == figure.body_names[body])
    values = {"mass": figure.masses[body] - carried}
    for joint in np.flatnonzero(figure.joint_bodies == body):
        torque = figure.torque_limits[joint]
        values |= {"limits": figure.joint_range[joint], "strength": min(torque, 1e6)}
    return values


def _show_bone(dialog: Any, context: Any) -> None:
    """Only in the dialog: a script's values are not to be replaced."""
    if dialog.asking:
        for name, value in _bone_values(active_rig(context), dialog.bone).items():
            setattr(dialog, name, value)


class ChangeBone(_Dialog):
    """Change a part's mass, its joint's range or its motor's strength"""

    bl_idname, bl_label = "gaitwright.change_bone", "Change Bone"
    asking: BoolProperty(options=_HIDDEN)
    bone: StringProperty(name="Bone", options={"SKIP_SAVE"}, update=_show_bone)
    mass: FloatProperty(
        name="Mass (kg)", description="Without its shells", min=0.0, options={"SKIP_SAVE"}
    )
    limits: FloatVectorProperty(
        name="Range",
        description="The least and the most angle of its joint",
        size=2,
        unit="ROTATION",
        min=-math.tau,
        max=math.tau,
        step=100,
        precision=1,
        options={"SKIP_SAVE"},
    )
    strength: FloatProperty(
        name="Motor (N m)", description="Its most torque", min=0.0, step=100, options={"SKIP_SAVE"}
    )
    both_sides: BoolProperty(
        name="Both Sides", description="Change the other arm or leg alike", default=True
    )

    def suggest(self, context: Any, rig: Any) -> None:
        character, active = stored_character(rig), rig.data.bones.active
        head = character.bones.names[character.figure.parts.get("head", 0)]
        self.asking = True
        self.bone = self.bone or (active.name if active and rig.mode == "POSE" else head)

    def draw(self, context: Any) -> None:
        super().draw(context)
        for name in _bone_values(active_rig(context), self.bone):
            self.layout.prop(self, name)
        self.layout.prop(self, "both_sides")

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        changes = {
            name: np.array(getattr(self, name), dtype=float).round(5).tolist()
            for name, now in _bone_values(rig, self.bone).items()
            if self.properties.is_property_set(name)
            and not np.allclose(getattr(self, name), now, atol=1e-4)
        }
        studio.change_bone(rig, self.bone, both_sides=self.both_sides, **changes)


class TakeOff(Button):
    """Put this back as the rig had it. A shell's mesh stays in the scene"""

    bl_idname, bl_label = "gaitwright.take_off", "Take Off"
    section, needs = "costume", ("rig",)
    kind: StringProperty(options=_HIDDEN)  # a field of `Costume`; none for all
    item: StringProperty(options=_HIDDEN)

    def act(self, context: Any, rig: Any, settings: Any) -> None:
        names = [self.item] if self.item else []
        rest = studio.costume_of(rig).without(self.kind, *names) if self.kind else Costume()
        studio.dress(rig, rest)


def _rows(rig: Any, costume: Costume) -> Iterator[tuple[str, str, str, str, str]]:
    """Each change: its kind, name, words and icon, and the bone at which to edit it."""
    character = stored_character(rig)
    figure, bones = character.figure, character.bones.names
    of_body = dict(zip(figure.body_names, bones, strict=True))
    of_joint = {
        name: bones[body]
        for name, body in zip(figure.joint_names, figure.joint_bodies, strict=True)
    }
    for name, shell in costume.shells.items():
        yield "shells", name, f"{name}: {shell.mass:.3g} kg", "MESH_ICOSPHERE", ""
    for name, mass in costume.masses.items():
        yield "masses", name, f"{name}: {mass:.3g} kg", "PHYSICS", of_body[name]
    for name, span in costume.ranges.items():
        yield "ranges", name, f"{name}: {span_in_degrees(span)}", "CON_ROTLIMIT", of_joint[name]
    for name, torque in costume.strengths.items():
        yield "strengths", name, f"{name}: {torque:.4g} N m", "AUTO", of_joint[name]
    if costume.stance:
        yield "stance", "", "Changed stance", "ARMATURE_DATA", ""


class GAITWRIGHT_PT_costume(FoldedForRig):
    bl_label, bl_parent_id = "Costume", "GAITWRIGHT_PT_rig"

    def draw_header(self, context: Any) -> None:
        if stance.known_of(rig := active_rig(context)) and wardrobe.run_is_of_another_body(rig):
            self.layout.label(icon="ERROR")

    def draw(self, context: Any) -> None:
        layout, rig = self.layout, active_rig(context)
        row = layout.row(align=True)
        row.operator(AttachShell.bl_idname, icon="MESH_ICOSPHERE")
        row.operator(ChangeBone.bl_idname, icon="BONE_DATA")
        task_state(layout, "costume")
        if rig is None:
            return
        try:
            known = wardrobe.known(rig)
        except RigError as error:
            paragraph(layout.box(), str(error), "ERROR")
            return
        if known.costume:
            self.draw_costume(rig, known.costume)
        if known.faults:
            advice = "Analyse Stance looks for a pose without that."
            paragraph(layout.box(), f"{known.faults[0]} {advice}", "ERROR")
        if wardrobe.run_is_of_another_body(rig):
            paragraph(
                layout.box(),
                "The gait was learned in another costume, and still plays that body. "
                "Retarget and train again for this one.",
                "ERROR",
            )

    def draw_costume(self, rig: Any, costume: Costume) -> None:
        column = self.layout.column(align=True)
        for kind, name, words, icon, bone in _rows(rig, costume):
            row = column.row(align=True)
            mesh = shell_objects.shell_object(rig, name) if kind == "shells" else None
            if mesh:
                row.operator(AttachShell.bl_idname, text=words, icon=icon).mesh = mesh.name
            elif bone:
                row.operator(ChangeBone.bl_idname, text=words, icon=icon).bone = bone
            else:
                row.label(text=words, icon=icon)
            remove = row.operator(TakeOff.bl_idname, text="", icon="X")
            remove.kind, remove.item = kind, name
            if kind == "shells" and not mesh:
                paragraph(column, "It has no object here, but is still worn.", "INFO")
            elif mesh and shell_objects.has_changed(mesh):
                paragraph(column, "Its mesh has changed. Click to attach it anew.", "ERROR")
        self.layout.operator(TakeOff.bl_idname, text="Take All Off", icon="LOOP_BACK")


CLASSES = (AttachShell, ChangeBone, TakeOff, GAITWRIGHT_PT_costume, *stance.CLASSES)
