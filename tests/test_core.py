import io
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gaitwright.core import footwork, quaternions
from gaitwright.core.errors import MotionError, OutputError, RigError
from gaitwright.core.files import pack_arrays, unpack_arrays, write_file
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import ARM, LEG
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure, rig_model

seeds = st.integers(0, 2**31)


@given(seeds)
def test_quaternions_agree_with_scipy(seed):
    a, b = Rotation.random(5, rng=seed), Rotation.random(5, rng=seed + 1)
    qa, qb = a.as_quat(scalar_first=True), b.as_quat(scalar_first=True)
    assert np.allclose(quaternions.to_matrix(quaternions.multiply(qa, qb)), (a * b).as_matrix())
    assert np.allclose(quaternions.to_rotation_vector(qa), a.as_rotvec())
    assert np.allclose(quaternions.to_euler(qa), a.as_euler("xyz"))
    for quat in (
        quaternions.from_matrix(a.as_matrix()),
        quaternions.from_euler(a.as_euler("xyz")),
        quaternions.from_rotation_vector(a.as_rotvec()),
    ):
        assert np.allclose(np.abs((quat * qa).sum(axis=1)), 1)


@given(seed=seeds)
def test_figure_agrees_with_mujoco(mascot, figure, seed):
    random, model = np.random.default_rng(seed), rig_model(mascot)
    root_pos, root_quat = random.normal(size=3), quaternions.normalise(random.normal(size=4))
    joints = random.uniform(*figure.joint_range.T)
    data = mujoco.MjData(model)
    data.qpos = np.concatenate([root_pos, root_quat, joints])
    mujoco.mj_forward(model, data)
    pos, quat = figure.poses(root_pos, root_quat, joints)
    assert np.allclose(pos, data.xpos[1:])
    assert np.allclose(quaternions.to_matrix(quat), data.xmat[1:].reshape(-1, 3, 3))
    assert np.allclose(figure.centre_of_mass(pos, quat), data.subtree_com[1])


def test_mascot_is_built_to_its_figures(mascot, figure):
    assert figure.masses.sum() == pytest.approx(25)
    assert figure.masses[figure.parts["head"]] == 4
    assert [len(figure.chain(foot)) for foot in figure.feet] == [5, 5]
    assert len(figure.joint_names) == 20
    assert figure.torque_limits.max() == 33
    assert mascot.command_range.tolist() == [[-0.3, 0.9], [-0.3, 0.3], [-0.3, 0.3]]


def test_a_turning_loop_tiles_along_its_circle(figure):
    angles = np.arange(120) * 0.01
    circle = replace(
        figure.standing(120),
        root_pos=np.stack([2 * np.sin(angles), 2 - 2 * np.cos(angles), 0 * angles + 0.5], 1),
        root_quat=quaternions.from_yaw(angles),
    )
    tiled = replace(circle[:40], loop=True).tiled(3)
    assert np.allclose(tiled.root_pos, circle.root_pos, atol=1e-4)
    assert np.allclose(tiled.heading, angles)


def test_motion_file_holds_the_contract(figure):
    content = figure.standing(3).to_bytes()
    arrays = np.load(io.BytesIO(content))
    assert (arrays["format_version"], arrays["fps"], arrays["loop"]) == (1, 50, True)
    assert arrays["joint_pos"].shape == (3, 20)
    assert tuple(arrays["joint_names"]) == Motion.from_bytes(content).joint_names


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "newer"),
        ({"fps": 30}, "30 frames a second"),
        ({"root_pos": np.full((3, 3), np.nan)}, "finite"),
        ({"joint_pos": np.zeros((3, 7))}, "shape"),
        ({"root_quat": np.zeros((3, 4))}, "unit length"),
        ({"joint_names": np.array([{}], dtype=object)}, "pickle"),
    ],
)
def test_a_broken_motion_names_its_fault(figure, change, cause):
    content = pack_arrays(unpack_arrays(figure.standing(3).to_bytes()) | change)
    with pytest.raises(MotionError, match=cause):
        Motion.from_bytes(content)


@given(share=st.floats(0, 0.99))
def test_a_cut_off_motion_is_refused(figure, share):
    content = figure.standing(3).to_bytes()
    with pytest.raises(MotionError):
        Motion.from_bytes(content[: int(share * len(content))])


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("rig.toml", b'left_foot = "left_foot"', b"", "lacks left_foot"),
        ("rig.toml", b'head = "head"', b'head = "hat"', "no body 'hat'"),
        ("rig.toml", b"format_version = 1", b"format_version = 2", "newer"),
        ("rig.toml", b"[commands]", b"[commands", "not a usable rig"),
        ("model.xml", b'<freejoint name="root"/>', b"", "free joint"),
        ("model.xml", b"</worldbody>", b"", "model.xml is not well-formed"),
    ],
)
def test_a_broken_rig_names_its_fault(mascot, name, old, new, cause):
    with pytest.raises(RigError, match=cause):
        rig_figure(Rig.from_files(mascot.files | {name: mascot.files[name].replace(old, new)}))


def test_a_rig_cannot_write_outside_its_folder(mascot):
    with pytest.raises(RigError, match="outside"):
        Rig.from_files(mascot.files | {"../stray.xml": b""})


def test_a_rig_folder_brings_its_meshes(mascot, tmp_path):
    text = mascot.files["model.xml"].replace(b"<asset>", b'<asset><mesh file="parts/hat.obj"/>')
    hat = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
    Rig.from_files(mascot.files | {"model.xml": text, "parts/hat.obj": hat}).save(tmp_path)
    assert rig_model(Rig.load(tmp_path)).nmeshvert == 4


def test_files_are_not_overwritten_unasked(tmp_path):
    write_file(tmp_path / "take", b"first")
    with pytest.raises(OutputError, match="already exists"):
        write_file(tmp_path / "take", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_slip_counts_planted_feet_but_no_meant_drag():
    soles = np.zeros((11, 2, 4, 3))
    soles[:, 0, :, 0] = 0.1 * np.arange(11)[:, None] / FPS
    assert footwork.foot_slip(soles, 1) == pytest.approx(0.05)
    assert footwork.foot_slip(soles, 1, dragged=np.tile([True, False], (11, 1))) == 0
    soles[:, 1, :, 2] = 0.01
    assert footwork.foot_slip(soles, 1) == pytest.approx(0.1)


def test_the_athlete_is_built_as_specified():
    rig = Rig.load("athlete")
    figure = rig_figure(rig)
    assert figure.masses.sum() == pytest.approx(35)
    assert [len(figure.limb_joints("left", limb)) for limb in (LEG, ARM)] == [6, 4]
    knee = figure.joint_names.index("left_knee")
    assert (figure.torque_limits[knee], figure.speed_limits[knee]) == (250, 12)
    assert rig.command_range.tolist() == [[-0.5, 1.0], [-0.4, 0.4], [-0.6, 0.6]]
    unbounded = rig.files["rig.toml"].replace(b"fastest_walk = 1.0", b"")
    assert Rig.from_files(rig.files | {"rig.toml": unbounded}).command_range[0, 1] == 2.2
