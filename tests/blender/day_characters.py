"""Making characters physical, and putting the rig's motion back on them."""

import math
import re

import bpy
import dolls
import numpy as np
from mathutils import Matrix
from session import (
    DATA,
    FOLDER,
    blender_stays_light,
    finish,
    inventory,
    live,
    ops,
    part,
    refused,
    rig,
    settings,
)

FRAMES = (1, 6, 13, 22)


def studio():
    return part("studio")


def clear():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    bpy.context.view_layer.update()


def select(obj):
    bpy.context.view_layer.objects.active = obj


def figure(made):
    return part("character").character_of(made).figure


def origin(made):
    return part("physical.origin").linked(made)[1]


def make(character, name=None, **options):
    made = studio().make_physical(character, **options).wait()
    if name:
        part("character").character_of(made).rig.save(FOLDER / "rigs" / name)
    return made


def skin_points(armature):
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = [obj.evaluated_get(graph) for obj in armature.children if obj.type == "MESH"]
    return np.array([obj.matrix_world @ v.co for obj in meshes for v in obj.data.vertices])


def state(character):
    """All that a user would notice a change of."""
    bpy.context.view_layer.update()
    bones = [
        (bone.name, bone.rotation_mode, bone.matrix.copy(), bone.bone.matrix_local.copy())
        for bone in character.pose.bones
    ]
    meshes = [
        (obj.name, obj.vertex_groups.keys(), obj.modifiers.keys()) for obj in character.children
    ]
    return character.matrix_world.copy(), bones, meshes, skin_points(character).tolist()


def miss(made, frames=FRAMES):
    """Millimetres between the joints of rig and character, and degrees that their turns part."""
    character, roles = made.gaitwright.character, origin(made).roles
    limbs = [role for role in figure(made).parts if role not in ("pelvis", "chest")]
    apart, turns = [], []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        pairs = [
            (
                made.matrix_world @ made.pose.bones[role].matrix,
                character.matrix_world @ character.pose.bones[roles[role]].matrix,
            )
            for role in limbs
        ]
        apart += [(ours.translation - theirs.translation).length for ours, theirs in pairs]
        turns.append([(ours.inverted() @ theirs).to_quaternion() for ours, theirs in pairs])
    angles = [
        a.rotation_difference(b).angle for now in turns for a, b in zip(turns[0], now, strict=True)
    ]
    angle = max(min(each, 2 * math.pi - each) for each in angles)
    return 1000 * max(apart) / made.scale.x, math.degrees(angle)


def walks_as_its_rig(made, skin=0.001):
    studio().retarget(made, "swagger").wait()
    action = studio().put_on_character(made, at_rig=True).wait()
    millimetres, degrees = miss(made)
    assert millimetres < 1 and degrees < 0.5, (millimetres, degrees)
    assert action.gaitwright.miss_distance < 0.001
    if skin:
        ours, theirs = skin_points(made), skin_points(made.gaitwright.character)
        nearest = np.linalg.norm(ours[::7, None] - theirs, axis=-1).min(axis=1) / made.scale.x
        assert len(ours) == len(theirs) and nearest.max() < skin, nearest.max()
    return action


def the_button_makes_a_rig_and_leaves_the_character():
    assert not ops.make_physical.poll() and not ops.put_on_character.poll()
    doll = dolls.doll()
    dolls.put_on_hat(doll)
    doll.location, doll.rotation_euler.z = (3, 1, 0.5), 0.7
    doll.pose.bones["Shin.L"].rotation_mode = "ZXY"
    doll.pose.bones["Hips"].rotation_mode = "AXIS_ANGLE"
    for frame in (1, 30):
        for name in ("Finger.L", "Head", "Collar.R", "Root"):
            doll.pose.bones[name].rotation_quaternion = (1, 0.2 + frame / 60, 0, 0)
            doll.pose.bones[name].keyframe_insert("rotation_quaternion", frame=frame)
        doll.keyframe_insert("location", frame=frame)
    doll.animation_data.action.name = "Wave"
    before, (blocks, _) = state(doll), inventory()
    select(bpy.data.objects["Limbs"])
    ops.match_character()
    assert "Shin.L" in [row.bone for row in settings().physical.bone_map]
    ops.make_physical()
    made = finish("physical")
    assert made == rig() and made.gaitwright.character == doll and state(doll) == before
    added = {kind: len(names) - len(blocks[kind]) for kind, names in inventory()[0].items()}
    assert added == dict.fromkeys(added, 0) | {"objects": 4, "meshes": 3, "armatures": 1}, added
    worn = {each.name for obj in made.children for each in obj.data.materials}
    assert worn == {"Trunk", "Limbs"}
    part("character").character_of(made).rig.save(FOLDER / "rigs" / "doll")

    body = figure(made)
    assert len(body.joint_names) == 25 and abs(body.leg_length - 0.9) < 0.005
    # The thigh is a tube of 16 sides, 7.5 cm in radius and 40 cm long.
    thigh = body.masses[body.parts["left_thigh"] - 2 :][:3].sum()
    assert abs(thigh / (850 * 8 * math.sin(math.pi / 8) * 0.075**2 * 0.401) - 1) < 0.01, thigh
    # The hat was read where it rests, not where the posed head holds it.
    centre = body.mass_centres[body.parts["head"]]
    assert abs(centre[0]) < 0.005 and centre[2] > 0.2, centre


def the_motion_goes_back_and_the_fingers_keep_theirs():
    made, doll, wave = rig(), bpy.data.objects["Doll"], bpy.data.actions["Wave"]
    assert not ops.put_on_character.poll()
    curves = len(part("playback").curves_of(wave))
    action = walks_as_its_rig(made, skin=None)
    assert doll.animation_data.action == action != wave and wave.users
    assert len(part("playback").curves_of(wave)) == curves
    bpy.context.scene.frame_set(30)
    assert abs(doll.pose.bones["Finger.L"].rotation_quaternion.x - 0.7) < 1e-5
    assert doll.pose.bones["Shin.L"].rotation_mode == "ZXY"
    assert max(miss(made, (1, 60, 77.5, 131))) < 0.5  # the loop goes on, as the rig's does

    thin = studio().put_on_character(made, at_rig=True, tolerance=0.02).wait()
    keys = [
        sum(len(curve.keyframe_points) for curve in part("playback").curves_of(each))
        for each in (action, thin)
    ]
    assert keys[1] < keys[0] / 3 and miss(made, range(1, 30))[1] < 3

    select(doll)
    ops.put_on_character()
    finish("character")
    bpy.context.scene.frame_set(1)
    hips = doll.pose.bones["Hips"].head
    assert hips.xy.length < 0.1 and 0.8 < hips.z < 0.95
    bpy.context.scene.frame_set(50)
    assert doll.pose.bones["Hips"].head.y < -0.8  # the way that it faces


def mass_and_strength_can_be_changed():
    made = rig()
    select(made)
    before, action = figure(made), made.animation_data.action
    settings().physical.mass, settings().physical.strength = 120, 0.5
    ops.update_body()
    finish("physical")
    after, ratio = figure(made), 120 / before.masses.sum()
    np.testing.assert_allclose(after.masses, ratio * before.masses, rtol=1e-3)
    np.testing.assert_allclose(after.torque_limits, 0.5 * ratio * before.torque_limits, rtol=1e-2)
    assert made.animation_data.action == action
    settings().physical.mass, settings().physical.strength = 0, 1
    with refused("Give a mass from"):
        studio().update_body(made, mass=0.01).wait()
    assert figure(made) is after
    costume = type(studio().costume_of(made))(masses={"head": 9.0})
    studio().dress(made, costume).wait()
    studio().update_body(made).wait()
    assert figure(made).masses[after.parts["head"]] == 9.0
    assert abs(figure(made).masses[0] - before.masses[0]) < 1e-3


def the_link_survives_renaming_undo_and_reopening():
    doll = bpy.data.objects["Doll"]
    doll.name, rig().name, doll.data.bones["Shin.R"].name = "Hero", "Stunt", "Wade"
    bpy.ops.ed.undo_push(message="Renamed")
    bpy.context.scene.collection.objects.unlink(doll)
    bpy.ops.ed.undo_push(message="Deleted")
    with refused("was deleted"):
        studio().put_on_character(rig())
    bpy.ops.ed.undo()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "hero.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "hero.blend"))
    studio().put_on_character(rig(), at_rig=True).wait()
    assert origin(rig()).roles["right_shin"] == "Wade" and max(miss(rig())) < 0.5

    select(bpy.data.objects["Hero"])
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.context.object.data.edit_bones["Wade"].head.z += 0.05
    bpy.ops.object.mode_set(mode="OBJECT")
    with refused("moved in Edit Mode"):
        studio().put_on_character(rig())


def names_axes_units_and_pose_make_no_difference():
    clear()
    plain = figure(make(dolls.doll()))
    clear()
    space = Matrix.Rotation(-math.pi / 2, 4, "X") @ Matrix.Scale(100, 4)
    doll = dolls.doll(arms=45, space=space @ Matrix.Rotation(2.0, 4, "Z"))
    doll.matrix_world = Matrix.Rotation(1.0, 4, "Z") @ space.inverted()
    for number, bone in enumerate(doll.data.bones):
        if "." not in bone.name:  # the Mirror modifier goes by the others' last letter
            bone.name = f"b{number}"
        else:
            bone.name = f"j{sum(map(ord, bone.name[:-2]))}{bone.name[-2:]}"
    bpy.context.view_layer.update()
    made = make(doll, "askew")
    np.testing.assert_allclose(figure(made).masses, plain.masses, rtol=0.01)
    np.testing.assert_allclose(figure(made).body_pos, plain.body_pos, atol=1e-3)
    walks_as_its_rig(made)


def a_giant_without_hands_is_simulated_at_a_persons_size():
    clear()
    doll = dolls.doll(without=("Hand", "Finger", "Toe"))
    doll.scale = (-20, 20, 20)
    bpy.context.view_layer.update()
    made = make(doll, "giant")
    assert "simulated at 1.7 m" in origin(made).notes[0] and "left_forearm" in figure(made).parts
    walks_as_its_rig(made)
    assert abs(figure(make(doll, "child", height=0.875)).leg_length - 0.45) < 0.005


def a_squashed_ape_keeps_its_hands_off_the_floor():
    clear()
    doll = dolls.doll()
    doll.scale = (1.5, 1.2, 0.6)
    bpy.context.view_layer.update()
    assert "Apply the scale" in origin(make(doll, "ape")).notes[-1]


def ik_legs_follow_their_controls():
    clear()
    doll = dolls.doll()
    dolls.add_leg_ik(doll)
    walks_as_its_rig(make(doll))


def a_rigify_human_is_keyed_on_its_controls():
    clear()
    human = dolls.rigify_human()
    made = make(human, "rigify")
    studio().retarget(made, "swagger").wait()
    action = studio().put_on_character(made, at_rig=True).wait()
    keyed = {curve.group.name for curve in part("playback").curves_of(action)}
    assert {"torso", "head", "foot_ik.L", "shin_fk.R"} <= keyed
    assert not any(name.startswith(("MCH", "DEF", "ORG")) for name in keyed), keyed
    assert human.pose.bones["root"].matrix_basis == Matrix()
    # Its IK squashes a bent limb a little, and the action says so.
    assert 1 < miss(made)[0] <= 1000 * action.gaitwright.miss_distance < 20
    for bone in human.pose.bones:
        if "IK_FK" in bone:
            bone["IK_FK"] = 1.0
    human.update_tag()
    assert max(miss(made)) < 0.5
    for bone in human.pose.bones:
        bone.ik_stretch = 0
        if "IK_FK" in bone:
            bone["IK_FK"] = 0.0
    human.update_tag()
    assert max(miss(made)) < 1


def a_bare_armature_becomes_a_mannequin():
    clear()
    doll = dolls.doll(without=("Collar", "UpperArm", "Forearm", "Hand", "Finger"))
    bpy.data.batch_remove(doll.children)
    made = make(doll, "mannequin")
    assert "No mesh" in origin(made).notes[0] and 40 < figure(made).masses.sum() < 90
    assert len(made.children) == 1


def a_texture_colours_the_body():
    clear()
    doll, image = dolls.doll(), bpy.data.images.new("Green", 8, 8)
    image.generated_color = (0, 1, 0, 1)
    trunk = next(obj for obj in doll.children if obj.name.startswith("Trunk")).data
    trunk.uv_layers.new()
    trunk.materials[0].use_nodes = True
    tree = trunk.materials[0].node_tree
    picture = tree.nodes.new("ShaderNodeTexImage")
    picture.image = image
    tree.links.new(picture.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    model = part("character").character_of(make(doll)).rig.files["model.xml"].decode()
    colours = [
        [round(float(x)) for x in rgba.split()] for rgba in re.findall('rgba="(.*?)"', model)
    ]
    assert [0, 1, 0, 1] in colours and tuple(image.size) == (8, 8), colours


def what_cannot_walk_is_refused():
    clear()
    doll = dolls.doll(without=("Thigh.R", "Shin.R", "Foot.R", "Toe.R"))
    before = inventory()
    ops.make_physical()
    with refused("Choose the bones"):
        finish("physical")
    assert inventory() == before and len(settings().physical.bone_map) > 0
    with refused("Select a character"):
        studio().make_physical(dolls.linked("Lamp", None))
    with refused("no bone 'Tail'"):
        make(doll, bones={"head": "Tail"})
    with refused("not made from a character"):
        studio().put_on_character(studio().add_rig().wait())


def imported_characters():
    if DATA is None:
        return "needs ../shared/data"
    for name in ("unreal_names_zombie", "CesiumMan"):
        clear()
        bpy.ops.import_scene.gltf(filepath=str(DATA / "mocap" / "other" / f"{name}.glb"))
        character = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
        walks_as_its_rig(make(character, name), skin=None)


STAGES = [
    the_button_makes_a_rig_and_leaves_the_character,
    the_motion_goes_back_and_the_fingers_keep_theirs,
    mass_and_strength_can_be_changed,
    the_link_survives_renaming_undo_and_reopening,
    names_axes_units_and_pose_make_no_difference,
    a_giant_without_hands_is_simulated_at_a_persons_size,
    a_squashed_ape_keeps_its_hands_off_the_floor,
    ik_legs_follow_their_controls,
    a_rigify_human_is_keyed_on_its_controls,
    a_bare_armature_becomes_a_mannequin,
    a_texture_colours_the_body,
    what_cannot_walk_is_refused,
    imported_characters,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
