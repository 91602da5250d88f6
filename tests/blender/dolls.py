"""Skinned characters, built in Blender in the many ways that people build them."""

import math
import random

import bmesh
import bpy
from mathutils import Matrix, Vector


def joints(arms=0.0):
    """Bone: parent, head, tail, and the radius of its flesh. 1.75 m tall, facing -Y.

    `arms` is how many degrees they hang below a T.
    """
    table = {
        "Root": (None, (0, 0, 0), (0, 0.3, 0), 0),
        "Hips": ("Root", (0, 0, 0.93), (0, 0, 1.06), 0.14),
        "Spine": ("Hips", (0, 0, 1.06), (0, 0, 1.24), 0.13),
        "Chest": ("Spine", (0, 0, 1.24), (0, 0, 1.47), 0.14),
        "Neck": ("Chest", (0, 0, 1.47), (0, 0, 1.54), 0.05),
        "Head": ("Neck", (0, 0, 1.54), (0, 0, 1.75), 0.09),
    }
    for side, x in (("L", 1), ("R", -1)):
        along = Vector((x * math.cos(math.radians(arms)), 0, -math.sin(math.radians(arms))))
        arm = [Vector((0.2 * x, 0, 1.42)) + along * reach for reach in (0, 0.29, 0.54, 0.63, 0.7)]
        arm[1].y += 0.02
        leg = [(0.1 * x, 0, 0.9), (0.11 * x, -0.025, 0.5), (0.12 * x, 0, 0.09)]
        ball, tip = (0.12 * x, -0.13, 0.03), (0.12 * x, -0.19, 0.03)
        table |= {
            f"Collar.{side}": ("Chest", (0.03 * x, 0, 1.42), arm[0], 0),
            f"UpperArm.{side}": (f"Collar.{side}", *arm[:2], 0.045),
            f"Forearm.{side}": (f"UpperArm.{side}", *arm[1:3], 0.038),
            f"Hand.{side}": (f"Forearm.{side}", *arm[2:4], 0.03),
            f"Finger.{side}": (f"Hand.{side}", *arm[3:], 0.012),
            f"Thigh.{side}": ("Hips", *leg[:2], 0.075),
            f"Shin.{side}": (f"Thigh.{side}", *leg[1:], 0.05),
            f"Foot.{side}": (f"Shin.{side}", leg[2], ball, 0.05),
            f"Toe.{side}": (f"Foot.{side}", ball, tip, 0),
        }
    return table


def linked(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def doll(name="Doll", arms=0.0, space=None, without=()):
    """`space` is applied to bones and meshes. The limbs are half a mesh with a Mirror modifier."""
    space, rolls = space or Matrix(), random.Random(1)
    table = {k: v for k, v in joints(arms).items() if not k.startswith(tuple(without))}
    armature = linked(name, bpy.data.armatures.new(name))
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for bone, (parent, head, tail, _) in table.items():
        made = armature.data.edit_bones.new(bone)
        made.head, made.tail = space @ Vector(head), space @ Vector(tail)
        made.roll, made.parent = rolls.uniform(-3, 3), armature.data.edit_bones.get(parent or "")
        made.use_connect = bool(made.parent) and made.head == made.parent.tail
    bpy.ops.object.mode_set(mode="OBJECT")
    flesh = {bone: each[1:] for bone, each in table.items() if each[3]}
    trunk = skin(armature, "Trunk", {k: v for k, v in flesh.items() if "." not in k}, (1, 0, 0))
    limbs = skin(armature, "Limbs", {k: v for k, v in flesh.items() if ".L" in k}, (0, 0, 1))
    for group in [each.name for each in limbs.vertex_groups]:
        limbs.vertex_groups.new(name=group.replace(".L", ".R"))
    limbs.modifiers.new("Mirror", "MIRROR")
    limbs.modifiers.move(1, 0)
    trunk.data.transform(space)
    limbs.matrix_parent_inverse = space
    bpy.context.view_layer.update()
    return armature


def skin(armature, name, flesh, colour):
    """A tube around each bone, and a box on the floor for a foot."""
    shape = bmesh.new()
    weights = shape.verts.layers.deform.verify()
    for group, (bone, (head, tail, radius)) in enumerate(flesh.items()):
        head, along = Vector(head), Vector(tail) - Vector(head)
        if "foot" in bone.lower():
            box = Matrix.LocRotScale((head.x, head.y - 0.06, 0.04), None, (2 * radius, 0.26, 0.08))
            made = bmesh.ops.create_cube(shape, size=1, matrix=box)
        else:
            made = bmesh.ops.create_cone(
                shape,
                cap_ends=True,
                segments=16,
                radius1=radius,
                radius2=radius,
                depth=along.length,
                matrix=Matrix.LocRotScale(head + along / 2, along.to_track_quat("Z"), None),
            )
        for vertex in made["verts"]:
            vertex[weights][group] = 1.0
    obj = linked(name, bpy.data.meshes.new(name))
    shape.to_mesh(obj.data)
    for bone in flesh:
        obj.vertex_groups.new(name=bone)
    obj.data.materials.append(bpy.data.materials.new(name))
    obj.data.materials[0].diffuse_color = (*colour, 1)
    if tree := obj.data.materials[0].node_tree:  # from Blender 5 on, every material has one
        tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*colour, 1)
    obj.parent = obj.modifiers.new("Armature", "ARMATURE").object = armature
    return obj


def put_on_hat(armature):
    """A mesh with no weights, parented to the head's bone."""
    hat = linked("Hat", bpy.data.meshes.new("Hat"))
    shape = bmesh.new()
    bmesh.ops.create_cube(shape, size=0.2, matrix=Matrix.Translation((0, 0.1, 0)))
    shape.to_mesh(hat.data)
    hat.parent, hat.parent_type, hat.parent_bone = armature, "BONE", "Head"
    return hat


def add_leg_ik(armature):
    """Foot controls that the feet hang on, with poles that hang on those."""
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for side in "LR":
        foot, thigh = bones[f"Foot.{side}"], bones[f"Thigh.{side}"]
        bend = thigh.vector.cross(bones[f"Shin.{side}"].vector)
        pole_at = thigh.tail + 0.5 * thigh.vector.cross(bend).normalized()
        thigh.align_roll(bend)
        thigh.roll += math.pi * (thigh.x_axis.dot(pole_at - thigh.tail) < 0)
        parent = bones["Root"]
        for name, head in ((f"Reach.{side}", foot.head), (f"Aim.{side}", pole_at)):
            made = bones.new(name)
            made.head, made.tail, made.parent = head, head + Vector((0, 0.1, 0)), parent
            made.use_deform, parent = False, made
        foot.use_connect, foot.parent = False, bones[f"Reach.{side}"]
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in "LR":
        solver = armature.pose.bones[f"Shin.{side}"].constraints.new("IK")
        solver.target = solver.pole_target = armature
        solver.subtarget, solver.pole_subtarget = f"Reach.{side}", f"Aim.{side}"
        solver.chain_count = 2


def rigify_human():
    """Rigify's basic human, generated, with a tube on each of its larger deforming bones."""
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    armature = bpy.context.object
    radii = {"spine.004": 0.05, "spine.005": 0.05, "spine.006": 0.1, "spine": 0.14, "thigh": 0.08}
    radii |= {"shin": 0.055, "foot": 0.05, "upper_arm": 0.05, "forearm": 0.04, "hand": 0.03}
    flesh = {
        bone.name: (bone.head_local, bone.tail_local, sizes[0])
        for bone in armature.data.bones
        if (sizes := [size for word, size in radii.items() if bone.name.startswith(f"DEF-{word}")])
    }
    skin(armature, "Body", flesh, (0, 1, 0))
    return armature
