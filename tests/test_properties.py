"""What must hold for any input: readers, messages, matching and names."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import msgspec
import numpy as np
import puppets
import pytest
import robots
import spoiling
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.spatial.transform import Rotation

from gaitwright.core import messages, wire
from gaitwright.core.errors import RigError
from gaitwright.core.matching import ROLES, match
from gaitwright.core.motion import Motion
from gaitwright.core.requests import DescribeRig, any_request
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import RobotFiles
from gaitwright.export.formats import export_motion, export_rig
from gaitwright.motion.readers import parse_clip
from gaitwright.rigging.importing import import_robot
from gaitwright.rigging.model import rig_figure

ODD = "<b a=\"1\">'Ünï' &amp; 歩く \\ رجل --> {0} %s"
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="{}"), min_size=1)
SEEDS = st.integers(0, 2**32 - 1)
ORDERS = st.permutations("XYZ").map("".join)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", spoiling.KINDS)
def test_a_damaged_file_is_read_or_refused(kind):
    for seed in range({"urdf": 3, "mjcf": 3, "policy": 20}.get(kind, 60)):
        spoiling.spoil_and_read(kind, seed)


@pytest.mark.parametrize("key", ["pos", "size"])
def test_a_number_that_mujoco_lets_pass_is_refused(key):
    document = robots.mjcf(robots.humanoid())
    robots.named(document, "left_shin").find("geom").set(key, "inf 1 1")
    with pytest.raises(RigError, match="not a usable number"):
        import_robot(RobotFiles("tin", ElementTree.tostring(document)))


@given(st.lists(st.tuples(NAMES, ORDERS), min_size=1, max_size=6, unique_by=lambda b: b[0]), SEEDS)
def test_any_bvh_tree_is_posed_as_scipy_poses_it(bones, seed):
    random, lines, path, rows, expected = np.random.default_rng(seed), ["HIERARCHY"], [], [], []
    for name, order in bones:
        for _ in range(random.integers(len(path)) if path else 0):
            lines.append("}")
            path.pop()
        offset, degrees = random.normal(size=3), random.uniform(-720, 720, (2, 3))
        lines += [f"{'JOINT' if path else 'ROOT'} {name}", "{", "OFFSET {} {} {}".format(*offset)]
        lines.append("CHANNELS 3 " + " ".join(f"{axis}rotation" for axis in order))
        place, turn = path[-1] if path else (np.zeros((2, 3)), Rotation.identity(2))
        own = Rotation.from_euler(order, degrees, degrees=True)
        path.append((place + turn.apply(offset), turn * own))
        expected.append(path[-1])
        rows.append(degrees)
    lines += ["}"] * len(path) + ["MOTION", "Frames: 2", "Frame Time: 0.04"]
    lines += [" ".join(map(str, row)) for row in np.hstack(rows)]
    clip = parse_clip("a.bvh", {"a.bvh": "\r\n".join(lines).encode()})
    assert clip.skeleton.names == tuple(name for name, _ in bones)
    for bone, (place, turn) in enumerate(expected):
        np.testing.assert_allclose(clip.pos[:, bone], place, atol=1e-9)
        assert puppets.rotation(clip.quat[:, bone]).approx_equal(turn).all()


@given(ORDERS, ORDERS, SEEDS)
def test_any_amc_bone_turns_about_its_own_axes(axis_order, order, seed):
    axis, degrees = np.random.default_rng(seed).uniform(-180, 180, (2, 3))
    freedoms = " ".join(f"r{each}" for each in order.lower())
    asf = spoiling.ASF.replace("0 0 20 XYZ", "{} {} {} ".format(*axis) + axis_order)
    amc = "1\nroot 0 0 0 0 0 0\nfemur {} {} {}".format(*degrees)
    files = {"a.asf": asf.replace("rx rz", freedoms).encode(), "a.amc": amc.encode()}
    angles = axis[["XYZ".index(each) for each in axis_order]]
    frame = Rotation.from_euler(axis_order.lower(), angles, degrees=True)
    turn = frame * Rotation.from_euler(order.lower(), degrees, degrees=True) * frame.inv()
    np.testing.assert_allclose(parse_clip("a.amc", files).pos[0, -1], turn.apply([0, -2, 0]))


@given(st.lists(NAMES, min_size=1, max_size=4), st.integers(1, 5), st.booleans(), SEEDS)
def test_any_motion_comes_back_from_a_file_and_from_a_message(names, frames, loop, seed):
    random = np.random.default_rng(seed)
    root, angles = random.normal(size=(frames, 3)), random.normal(size=(frames, len(names)))
    turns = puppets.wxyz(Rotation.random(frames, random))
    motion = Motion(tuple(names), root, turns, angles, random.random((frames, 2)) < 0.5, loop)
    sent = wire.decode(wire.encode(messages.Frames("job", motion)), messages.Event).motion
    for copy in (sent, Motion.from_bytes(motion.to_bytes())):
        assert (copy.joint_names, copy.loop) == (motion.joint_names, loop)
        for field in ("root_pos", "root_quat", "joint_pos", "contacts"):
            np.testing.assert_allclose(getattr(copy, field), getattr(motion, field), atol=1e-12)


@given(arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes()))
def test_any_array_travels_in_any_layout(array):
    copy = wire.decode(wire.encode(array.T), np.ndarray)
    np.testing.assert_array_equal(copy, array.T, strict=True)


@settings(max_examples=100)
@given(st.randoms(use_true_random=True), st.dictionaries(st.text(), st.binary(), max_size=2))
def test_a_damaged_message_is_read_or_refused(luck, files):
    frames = messages.Frames("job", Motion.from_bytes(spoiling.a_motion())[:1])
    for value, kind in ((frames, messages.Event), (DescribeRig(files), any_request())):
        content = wire.encode(value)
        assert wire.encode(wire.decode(content, kind)) == content
        try:
            read = wire.decode(spoiling.spoil_bytes(content, luck), kind)
        except msgspec.DecodeError:
            continue
        assert isinstance(read, kind)


@settings(max_examples=10)
@given(st.tuples(*[st.floats(-180, 180)] * 3), st.floats(-3, 3), st.booleans(), NAMES)
def test_matching_holds_in_any_axes_and_units_under_any_names(degrees, power, twists, word):
    limbs = puppets.LEG + puppets.ARM
    clip = puppets.walk(puppets.skeleton(puppets.with_twists(limbs) if twists else limbs))
    names = [f"{word}{bone}" for bone in range(len(clip.skeleton.names))]
    found = match(puppets.renamed(puppets.transformed(clip, degrees, 10**power), names))
    own = {role: clip.skeleton.names[names.index(bone)] for role, bone in found.bones.items()}
    assert own == {role: role for role in ROLES}


def test_odd_names_survive_a_rig_and_its_exports(tmp_path):
    parts = [
        replace(part, name=f"{ODD} {part.name}", parent=part.parent and f"{ODD} {part.parent}")
        for part in robots.humanoid(arms=())
    ]
    document = robots.urdf(parts)
    document.set("name", ODD)
    import_robot(RobotFiles("tin.urdf", ElementTree.tostring(document))).rig.save(tmp_path)
    rig = Rig.load(tmp_path)
    figure = rig_figure(rig)
    assert rig.name == ODD and rig.parts["left_foot"] == f"{ODD} left_foot"
    assert set(figure.joint_names) == {f"{part.name}_joint" for part in parts[1:]}
    for format, tag in (("urdf", "joint"), ("mjcf", "body/joint")):
        (text,) = [text for name, text in export_rig(rig, format, "tin").items() if "/" not in name]
        joints = ElementTree.fromstring(text).iterfind(f".//{tag}")
        assert set(figure.joint_names) <= {joint.get("name") for joint in joints}
    motion = figure.standing().tiled(3)
    glb = export_motion(motion, rig, "glb")
    nodes = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])["nodes"]
    assert set(figure.body_names) <= {node["name"] for node in nodes}
    bones = parse_clip("a.bvh", {"a.bvh": export_motion(motion, rig, "bvh")}).skeleton.names
    assert sum("歩く" in bone and not bone.endswith("_end") for bone in bones) == len(parts)
    assert Motion.from_bytes(export_motion(motion, rig, "npz")).joint_names == figure.joint_names
