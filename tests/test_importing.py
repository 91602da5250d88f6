"""Robots from URDF and MJCF, against Pinocchio's and MuJoCo's own reading of the same files."""

import functools
import json
import re
import shutil

import mujoco
import numpy as np
import pinocchio as pin
import pytest
from robots import Y, Z, add, humanoid, mjcf, named, nameless, save, turned, urdf

from gaitwright import api, cli
from gaitwright.core import quaternions
from gaitwright.core.errors import RigError
from gaitwright.core.rig import Rig
from gaitwright.rigging.faults import stance_faults
from gaitwright.rigging.model import posed, rig_figure, rig_model, shells
from gaitwright.sim.scene import validation_model

LIMBS = {"thigh": "thigh", "shin": "shin", "foot": "foot"}
LIMBS |= {"upper_arm": "arm", "forearm": "forearm", "hand": "palm"}
PARTS = {"pelvis": "pelvis", "chest": "torso", "head": "skull"} | {
    f"{side}_{role}": f"{side}_{name}" for side in ("left", "right") for role, name in LIMBS.items()
}
REAL = {
    "unitree_g1/g1_29dof_rev_1_0.urdf": 29,
    "unitree_g1/g1_29dof_rev_1_0.xml": 29,
    "booster_t1/T1_serial.urdf": 23,
    "booster_t1/T1_serial.xml": 23,
    "booster_t1/T1_locomotion.urdf": 12,
    "booster_t1/T1_locomotion.xml": 12,
    "robotera_xbot_l/urdf/XBot-L.urdf": 12,
    "robotera_xbot_l/mjcf/XBot-L.xml": 12,
}


@pytest.fixture
def bring(tmp_path):
    """Imports a document. Gives the rig, and its repairs as one text."""

    def imported(document):
        made = api.import_rig(save(document, tmp_path / "robot.xml"))
        return made.rig, "\n".join(made.repairs)

    return imported


def read_by_pinocchio(path, angles):
    """Total mass, centre of mass, and each link's position and rotation, in the root's frame."""
    model = pin.buildModelFromUrdf(str(path), pin.JointModelFreeFlyer())
    data, q = model.createData(), pin.neutral(model)
    for name, angle in angles.items():
        q[model.idx_qs[model.getJointId(name)]] = angle
    pin.framesForwardKinematics(model, data, q)
    poses = {
        frame.name: (pose.translation.copy(), pose.rotation.copy())
        for frame, pose in zip(model.frames, data.oMf, strict=True)
        if frame.type == pin.FrameType.BODY
    }
    inertia = pin.ccrba(model, data, q, np.zeros(model.nv))[3:, 3:6]
    return pin.computeTotalMass(model), pin.centerOfMass(model, data, q), inertia, poses


def read_by_mujoco(path, angles):
    return measure(mujoco.MjModel.from_xml_path(str(path)), angles)


def measure(model, angles):
    data = mujoco.MjData(model)
    for name, angle in angles.items():
        data.joint(name).qpos = angle
    mujoco.mj_forward(model, data)
    origin, frames = data.xpos[1], data.xmat.reshape(-1, 3, 3)
    poses = {
        model.body(body).name: ((data.xpos[body] - origin) @ frames[1], frames[1].T @ frames[body])
        for body in range(1, model.nbody)
    }
    xx, yy, zz, xy, xz, yz = data.crb[1, :6]
    inertia = frames[1].T @ [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]] @ frames[1]
    return model.body_subtreemass[1], (data.subtree_com[1] - origin) @ frames[1], inertia, poses


def assert_same_body(rig, read, path):
    figure = rig_figure(rig)
    pose = np.random.default_rng(0).uniform(*figure.joint_range.T)
    angles = dict(zip(figure.joint_names, pose, strict=True))
    *expected, links = read(path, angles)
    *found, bodies = measure(rig_model(rig), angles)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=5e-5)
    assert set(rig.parts.values()) <= set(links)
    for name in bodies.keys() & links.keys():
        for ours, theirs in zip(bodies[name], links[name], strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-5, err_msg=name)


def assert_stands(rig):
    """For three seconds in validation physics, on its servos and its soles alone."""
    figure, model = rig_figure(rig), validation_model(rig)
    assert not list(stance_faults(rig, figure))
    data = mujoco.MjData(model)
    data.qpos, data.ctrl = [0, 0, figure.stance_height, 1, 0, 0, 0, *figure.stance], figure.stance
    mujoco.mj_step(model, data, 1500)
    assert data.xmat[1, 8] > 0.99 and data.qpos[2] > 0.95 * figure.stance_height
    assert set(model.geom_bodyid[data.contact.geom].ravel() - 1) == {-1, *figure.feet}


@pytest.fixture(scope="module")
def real(data):
    return functools.cache(lambda name: api.import_rig(data / "robots" / name).rig)


@pytest.mark.parametrize("name", REAL)
def test_real_robots_keep_their_mass_and_kinematics_and_stand(real, data, name, tmp_path):
    rig, source = real(name), data / "robots" / name
    if source.suffix == ".urdf":
        assert_same_body(rig, read_by_pinocchio, source)
    else:
        # MuJoCo needs the file mended by hand. The meshes weigh only in one of them.
        text = re.sub('sensornoise="enable"|<pair .*?>', "", source.read_text())
        text = text.replace('"../meshes/"', f'"{source.parent.parent / "meshes"}"')
        if (source.parent / "meshes.tar.xz").exists():
            text = re.sub("<mesh .*?>|<geom [^>]*mesh=.*?>", "", text)
        (tmp_path / "mended.xml").write_text(text)
        assert_same_body(rig, read_by_mujoco, tmp_path / "mended.xml")
    assert len(rig_figure(rig).joint_names) == REAL[name]
    assert re.search("knee|shank", rig.parts["left_shin"], re.IGNORECASE)
    assert all("left" in rig.parts[f"left_{part}"].lower() for part in ("thigh", "shin", "foot"))
    assert sum(map(len, rig.files.values())) < 3 << 20
    assert_stands(rig)


@pytest.mark.parametrize(
    "name", [name for name in REAL if re.search(r"(g1.*|serial|-L).urdf", name)]
)
def test_real_robots_take_clean_motions(real, data, name):
    assert api.retarget(data / "mocap" / "cmu" / "07_01.bvh", real(name))[1].faults() == []


@pytest.mark.parametrize(("write", "read"), [(urdf, read_by_pinocchio), (mjcf, read_by_mujoco)])
def test_a_robot_in_a_t_pose_becomes_a_whole_rig(bring, tmp_path, write, read):
    rig, _ = bring(write(humanoid()))
    assert rig.parts == PARTS
    assert_same_body(rig, read, tmp_path / "robot.xml")
    assert_stands(rig)
    figure, model = rig_figure(rig), rig_model(rig)
    assert (figure.torque_limits == 60).all()
    assert (model.actuator_gainprm[:, 0] * 0.15 <= 60.1).all() and model.dof_armature[6:].all()
    assert model.geom_type[shells(model, figure.feet[0] + 1)] == [mujoco.mjtGeom.mjGEOM_BOX]
    np.testing.assert_allclose(np.ptp(figure.sole_corners[0], axis=0), [0.2, 0.08, 0], atol=1e-5)
    np.testing.assert_allclose(rig.command_range[0], [-0.33, 1.0], atol=0.01)
    data = posed(model, figure.stance)
    _, out, up = data.body("left_palm").xpos - data.body("left_arm").xpos
    assert 0 < out < 0.15 and up < -0.35
    assert rig.stance["left_shin_joint"] == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize(("forward", "up"), [(Y, Z), ((-1, 0, 0), Z), (Z, Y)])
def test_parts_and_facing_come_from_the_structure(bring, forward, up):
    parts = humanoid()
    hidden = nameless(turned(parts, forward, up))
    rig, repairs = bring(urdf(hidden))
    names = {new.name: old.name for new, old in zip(hidden, parts, strict=True)}
    assert {role: names[name] for role, name in rig.parts.items()} == PARTS
    assert "face +X" in repairs
    assert_stands(rig)


@pytest.mark.parametrize("arms", [(), ("right",)])
def test_arms_may_be_missing(bring, arms):
    rig, _ = bring(urdf(humanoid(arms)))
    limbs = [role for role in PARTS if role.endswith(("arm", "hand"))]
    kept = [role for role in PARTS if role not in limbs or role.startswith(arms)]
    assert rig.parts == {role: PARTS[role] for role in kept}
    assert_stands(rig)


def test_fingers_toes_and_mimic_joints_are_locked(bring, tmp_path):
    document = urdf(humanoid(fingers=True, toes=True))
    named(document, "left_tip0").remove(named(document, "left_tip0").find("inertial"))
    add(named(document, "left_ankle_joint"), "mimic", joint="left_shin_joint")
    rig, repairs = bring(document)
    assert rig.parts == PARTS and len(rig_figure(rig).joint_names) == len(humanoid()) - 1
    assert re.search("Locked .*left_toe_joint", repairs) and "mimic joint left_tip0" in repairs
    assert "mimic joint left_ankle_joint a motor" in repairs
    assert_same_body(rig, read_by_pinocchio, tmp_path / "robot.xml")


def test_several_joints_in_a_body_and_their_refs_keep_their_meaning(bring, tmp_path):
    document = mjcf(humanoid())
    for side in ("left", "right"):
        hip, socket, thigh = (named(document, f"{side}_{n}") for n in ("hip", "socket", "thigh"))
        thigh[:0] = [hip.find("joint"), socket.find("joint")]
        thigh.set("pos", hip.get("pos"))
        named(document, "pelvis").remove(hip)
        named(document, "pelvis").append(thigh)
        named(document, f"{side}_socket_joint").attrib |= {"ref": "10", "pos": "0.01 0 0.01"}
        named(document, f"{side}_shin_joint").attrib |= {"ref": "-30", "range": "-30 100"}
    rig, repairs = bring(document)
    assert rig.parts == PARTS and "a body of its own" in repairs
    assert_same_body(rig, read_by_mujoco, tmp_path / "robot.xml")
    assert rig.stance["left_shin_joint"] == pytest.approx(0.4 - np.radians(30), abs=0.03)
    assert_stands(rig)


def test_a_messy_mjcf_is_mended(bring):
    document = mjcf(humanoid())
    add(add(document, "option", collision="all"), "flag", sensornoise="enable")
    add(add(document, "contact"), "pair", geom1="nothing", geom2="ground")
    add(add(document, "asset"), "texture", name="wood", type="2d", file="wood.png")
    add(add(document, "keyframe"), "key", qpos="1 2")
    add(add(document, "equality"), "joint", joint1="neck_joint", joint2="torso_joint")
    world, pelvis = document.find("worldbody"), named(document, "pelvis")
    add(world, "geom", type="plane", size="5 5 1")
    ball = add(world, "body", name="football")
    world[:] = world[::-1]
    add(ball, "freejoint"), add(ball, "geom", size=0.1)
    pelvis.remove(pelvis.find("freejoint"))
    for axis in np.eye(3):
        add(pelvis, "joint", type="slide", axis=axis)
    add(named(document, "left_shin"), "inertial", pos="0 0 -0.1", mass=1.4, diaginertia="1 1 3")
    named(document, "left_palm_joint").attrib |= {"type": "ball", "range": "0 40"}
    del named(document, "left_thigh").attrib["name"]
    document.remove(document.find("actuator"))
    rig, repairs = bring(document)
    for words in (
        *("flag sensornoise", "option collision", "the floor", "contact pairs", "football"),
        *("free joint", "inertia of left_shin", "ball joint left_palm_joint", "no name"),
        *("Chose a motor", "mimic joint neck_joint"),
    ):
        assert words in repairs
    assert rig_figure(rig).masses.sum() == pytest.approx(sum(p.mass for p in humanoid()), 1e-4)
    assert_stands(rig)


def test_a_messy_urdf_is_mended(bring):
    document = urdf(humanoid())
    for parent, child, kind in (("world", "rail", "prismatic"), ("rail", "pelvis", "fixed")):
        add(document, "link", name=parent)
        joint = add(document, "joint", name=f"to_{child}", type=kind)
        add(joint, "parent", link=parent), add(joint, "child", link=child)
        add(joint, "origin", xyz="0 0 0.4")
    add(add(add(add(document, "link", name="ground"), "visual"), "geometry"), "box", size="9 9 1")
    named(document, "skull").remove(named(document, "skull").find("inertial"))
    named(document, "left_hip")[:] = []
    named(document, "left_shin").find(".//inertia").set("ixx", "-1")
    named(document, "left_arm").find(".//inertia").attrib |= dict.fromkeys(
        ("ixx", "iyy", "izz"), "9"
    )
    named(document, "left_foot").find(".//inertia").attrib.clear()
    named(document, "neck").find(".//mass").set("value", "nan")
    named(document, "neck_joint").set("type", "continuous")
    named(document, "torso_joint").find("limit").attrib |= {"lower": "1", "upper": "-1"}
    rig, repairs = bring(document)
    for words in (
        *("Left out ground", "base free", "missing mass of neck and skull", "Limited neck_joint"),
        *("impossible inertia of left_arm and left_shin", "missing inertia of left_foot"),
        "Swapped the limits of torso_joint",
    ):
        assert words in repairs
    assert rig.parts == PARTS and rig_figure(rig).body_names[0] == "pelvis"
    assert 0.3 < rig_model(rig).body("skull").mass < 5
    assert_stands(rig)


def test_a_robot_drawn_with_splayed_legs_stands_on_flat_soles(bring):
    document = urdf(humanoid())
    for side, roll in (("left", 0.25), ("right", -0.25)):
        named(document, f"{side}_socket_joint").find("origin").set("rpy", f"{roll} 0 0")
    rig, _ = bring(document)
    figure = rig_figure(rig)
    feet = figure.play(figure.standing())[1][0, figure.feet]
    assert np.abs(quaternions.to_rotation_vector(feet)).max() < 0.005
    assert_stands(rig)


def test_a_robot_with_no_shapes_stands_on_guessed_soles(bring):
    document = urdf(humanoid())
    for link in document.iter("link"):
        link.remove(link.find("visual"))
    rig, repairs = bring(document)
    assert rig.parts == PARTS and "Guessed a sole for left_foot and right_foot" in repairs
    assert_stands(rig)


def without(parts, *names):
    parents = {part.name: part.parent for part in parts}
    for part in parts:
        while part.parent.endswith(names):
            part.parent = parents[part.parent]
    return [part for part in parts if not part.name.endswith(names)]


def spoiled(name, path, attribute, value):
    document = urdf(humanoid())
    named(document, name).find(path).set(attribute, value)
    return document


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (urdf([part for part in humanoid(()) if "right" not in part.name]), "No two legs"),
        (urdf(without(humanoid(()), "ankle", "foot")), "left_shin lacks a knee or an ankle"),
        (spoiled("neck_joint", "parent", "link", "nobody"), "'nobody' of the joint neck_joint"),
        (spoiled("torso_joint", "parent", "link", "skull"), "torso is its own ancestor"),
        (spoiled("neck_joint", "axis", "xyz", "0 0 0"), "axis of the joint neck_joint"),
        (spoiled("skull", "visual/origin", "xyz", "1,5 0 0"), "link skull, xyz='1,5 0 0'"),
        (spoiled("skull", "visual/origin", "xyz", "${size} 0 0"), "xacro"),
    ],
)
def test_what_cannot_be_repaired_is_named(bring, document, words):
    with pytest.raises(RigError, match=re.escape(words)):
        bring(document)


def test_the_command_writes_a_folder_that_loads_alone(tmp_path, capsys):
    document = urdf(humanoid())
    document.set("name", 'tin "man" <&>')
    source, folder = save(document, tmp_path / "in" / "tin.urdf"), tmp_path / "rig"
    command = ["rig", "import", str(source), "-o", str(folder), "--json"]
    assert cli.main(command) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["parts"] == PARTS and result["stands"] and result["repairs"]
    assert cli.main(command) == 1 and "already holds" in capsys.readouterr().err
    shutil.rmtree(source.parent)
    assert mujoco.MjModel.from_xml_path(str(folder / "model.xml")).nu == len(humanoid()) - 1
    assert Rig.load(folder).name == 'tin "man" <&>'
