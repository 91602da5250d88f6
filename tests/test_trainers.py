"""Exports for other trainers, against MuJoCo and Pinocchio. Pickles are inspected, never run."""

import functools
import io
import json
import pickletools
from dataclasses import replace

import mujoco
import numpy as np
import pinocchio
import pytest
from scipy.spatial.transform import Rotation
from strangers import stranger

from gaitwright import api
from gaitwright.cli import main
from gaitwright.core import quaternions
from gaitwright.core.errors import OutputError
from gaitwright.core.handover import TARGETS, writing
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export.formats import FORMATS, RIG_FORMATS, export_motion, export_rig
from gaitwright.rigging.model import rig_figure, rig_model, rig_spec, shells

ODD_NAME = "<arm> \"&' 腕"


@functools.cache
def awkward():
    """Hinges off their origins, turned frames, a fixed body, odd shapes, an odd name and none."""
    rig = stranger(speed_limit=9.0)
    spec = rig_spec(rig)
    for body in spec.bodies[6::3]:
        body.quat = quaternions.from_euler(np.array([0.2, -0.3, 0.4]))
    spec.bodies[-1].quat = quaternions.from_euler(np.array([0.3, np.pi / 2, 0.1]))
    shin = spec.body(rig.parts["left_shin"])
    pad = shin.add_body(name=ODD_NAME, pos=[0.05, 0, 0])
    pad.add_geom(type=mujoco.mjtGeom.mjGEOM_ELLIPSOID, size=[0.01, 0.02, 0.03])
    pad.add_body(pos=[0, 0, -0.1]).add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=[0.01] * 3)
    for motor in spec.actuators[1:]:
        motor.forcerange = [-40, 40]
    spec.compile()
    return Rig.from_files(rig.files | {"model.xml": spec.to_xml().encode()})


@pytest.fixture(params=["mascot", "awkward"])
def rig(request, mascot):
    return mascot if request.param == "mascot" else awkward()


def swaying(rig, frames=20):
    figure, random = rig_figure(rig), np.random.default_rng(0)
    time, (low, high) = np.arange(frames)[:, None] / FPS, figure.joint_range.T
    joints = low + (high - low) * (0.5 + 0.4 * np.sin(2 * time + random.uniform(0, 6, len(low))))
    turns = quaternions.from_euler([0.2, -0.3, 2.9] + time * [0.5, 0.3, 1.0])
    contacts = np.zeros((frames, 2), dtype=bool)
    return Motion(figure.joint_names, 1 + time * [1, -0.5, 0.1], turns, joints, contacts)


def states(rig, motion):
    """Hinge positions, matrices, and the spins and velocities there, by MuJoCo's own account."""
    model, rows = rig_model(rig), []
    poses = np.hstack([motion.root_pos, motion.root_quat, motion.joint_pos])
    data = mujoco.MjData(model)
    for frame, pose in enumerate(poses):
        data.qpos, around = pose, poses[max(frame - 1, 0) : frame + 2]
        mujoco.mj_differentiatePos(model, data.qvel, (len(around) - 1) / FPS, around[0], around[-1])
        mujoco.mj_forward(model, data)
        pos = data.xpos.copy()
        pos[model.jnt_bodyid] = data.xanchor
        spin = data.cvel[:, :3].copy()
        velocity = data.cvel[:, 3:] + np.cross(spin, pos - data.subtree_com[1])
        rows.append((pos[1:], data.xmat[1:].reshape(-1, 3, 3).copy(), spin[1:], velocity[1:]))
    return [np.array(each) for each in zip(*rows, strict=True)]


def operations(content):
    return [(op.name, value) for op, value, _ in pickletools.genops(content)]


def blocks(content, kind):
    """The arrays' bytes in an .npy of a dictionary, in order."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    assert np.lib.format.read_array_header_1_0(stream) == ((), False, np.dtype(object))
    found = operations(stream.read())
    assert found[0] == ("PROTO", 4)
    assert not [text for _, text in found if isinstance(text, str) and text.startswith("numpy.")]
    return [np.frombuffer(value, kind) for _, value in found if isinstance(value, bytes)]


@pytest.mark.parametrize(
    ("format", "keys"),
    [
        ("isaaclab", "positions rotations angular_velocities linear_velocities"),
        ("mjlab-npz", "pos_w quat_w ang_vel_w lin_vel_w"),
    ],
)
def test_bodies_are_where_mujoco_has_them_and_as_fast(rig, format, keys):
    motion = swaying(rig)
    file = np.load(io.BytesIO(export_motion(motion, rig, format)))
    pos, quat, spin, velocity = (file[f"body_{key}"] for key in keys.split())
    expected = states(rig, motion)
    np.testing.assert_allclose(pos, expected[0], atol=1e-5)
    np.testing.assert_allclose(quaternions.to_matrix(quat), expected[1], atol=1e-5)
    np.testing.assert_allclose(spin[1:-1], expected[2][1:-1], atol=0.02)
    np.testing.assert_allclose(velocity[1:-1], expected[3][1:-1], atol=0.02)


def test_poselibs_tree_and_rotations_give_the_bodies(rig):
    motion = swaying(rig)
    parents, offsets, turns, root, *_ = blocks(export_motion(motion, rig, "isaacgym"), "<f4")
    turns, pos = turns.reshape(len(motion), -1, 4), [root.reshape(-1, 3)]
    world = [Rotation.from_quat(turns[:, 0].astype(float))]
    for body, parent in list(enumerate(parents.view("<i8")))[1:]:
        pos.append(pos[parent] + world[parent].apply(offsets.reshape(-1, 3)[body].astype(float)))
        world.append(world[parent] * Rotation.from_quat(turns[:, body].astype(float)))
    np.testing.assert_allclose(np.stack(pos, axis=1), states(rig, motion)[0], atol=1e-5)


def test_mjlab_and_amp_rsl_rl_get_the_root_as_xyzw(mascot):
    motion = swaying(mascot)
    parts = motion.root_pos, np.roll(motion.root_quat, -1, axis=1), motion.joint_pos
    table = np.loadtxt(io.BytesIO(export_motion(motion, mascot, "mjlab")), delimiter=",")
    np.testing.assert_allclose(table, np.hstack(parts), atol=1e-6)
    rows = blocks(export_motion(motion, mascot, "amp-rsl-rl"), "<f8")
    np.testing.assert_array_equal(np.hstack(rows), np.hstack([parts[i].ravel() for i in (2, 0, 1)]))


def test_a_loop_runs_on_across_its_seam(mascot):
    walk = api.reference("walk", mascot)
    long = replace(walk.tiled(3), loop=False)
    once, thrice = (np.load(io.BytesIO(export_motion(m, mascot, "isaaclab"))) for m in (walk, long))
    for key in ("dof_velocities", "body_linear_velocities"):
        np.testing.assert_allclose(once[key], thrice[key][len(walk) : 2 * len(walk)], atol=1e-4)
    np.testing.assert_allclose(once["body_positions"][:, 0], walk.root_pos, atol=1e-6)

    found = operations(export_motion(walk, mascot, "mimickit"))
    assert [value for name, value in found if name == "BININT1"] == [1, FPS]  # it wraps
    frames = np.reshape([value for name, value in found if name == "BINFLOAT"], (len(walk) + 1, -1))
    closed = long[: len(frames)]
    turns = Rotation.from_quat(np.roll(closed.root_quat, -1, axis=1)).as_rotvec()
    expected = np.hstack([closed.root_pos, turns, closed.joint_pos])
    np.testing.assert_allclose(frames, expected, atol=1e-9)


def written(rig, format, folder):
    path = folder / f"my robot #1{TARGETS[format].suffix}"
    files = export_rig(rig, format, path.name)
    assert len(list(writing(path, files, overwrite=False, overwrite_others=False))) > 5
    return path


@pytest.mark.parametrize("format", RIG_FORMATS)
def test_mujoco_and_pinocchio_load_the_same_robot(rig, format, tmp_path):
    path, figure, motion = written(rig, format, tmp_path), rig_figure(rig), swaying(rig)[:1]
    motion = replace(motion, root_pos=np.zeros((1, 3)), root_quat=quaternions.IDENTITY[None])
    own, (pos, turns, *_) = rig_model(rig), (each[0] for each in states(rig, motion))
    own_data, limited = mujoco.MjData(own), np.isfinite(figure.torque_limits)
    own_data.qpos = [0, 0, 0, 1, 0, 0, 0, *motion.joint_pos[0]]
    mujoco.mj_forward(own, own_data)
    inertias = own_data.cinert[1:].sum(axis=0)

    model = mujoco.MjModel.from_xml_path(str(path))
    data, hinges = mujoco.MjData(model), [model.joint(name).id for name in figure.joint_names]
    data.qpos = own_data.qpos[-model.nq :]
    mujoco.mj_forward(model, data)
    np.testing.assert_allclose(data.xpos[1:], pos, atol=1e-8)
    np.testing.assert_allclose(data.xmat[1:].reshape(-1, 3, 3), turns, atol=1e-8)
    np.testing.assert_allclose(data.cinert[1:].sum(axis=0), inertias, atol=1e-6)
    np.testing.assert_allclose(model.jnt_range[hinges], figure.joint_range)
    np.testing.assert_allclose(
        model.jnt_actfrcrange[hinges, 1][limited], figure.torque_limits[limited]
    )
    assert model.nmesh > 5
    if format == "mjcf":
        np.testing.assert_allclose(
            data.geom_xpos[shells(model)], own_data.geom_xpos[shells(own)], atol=1e-8
        )
        np.testing.assert_allclose(data.qacc, own_data.qacc, rtol=1e-5, atol=1e-4)
        assert model.exclude_signature.tolist() == own.exclude_signature.tolist()
        robot = pinocchio.buildModelFromMJCF(str(path))
    else:
        robot = pinocchio.buildModelFromUrdf(str(path), pinocchio.JointModelFreeFlyer())
    joints = [robot.getJointId(name) for name in figure.joint_names]
    at, pose, data = np.array(robot.idx_qs)[joints], pinocchio.neutral(robot), robot.createData()
    pose[at] = motion.joint_pos[0]
    centre = pinocchio.centerOfMass(robot, data, pose)
    np.testing.assert_allclose(centre, own_data.subtree_com[1], atol=1e-8)
    assert data.mass[0] == pytest.approx(figure.masses.sum())
    places = [data.oMi[joint].translation for joint in joints]
    np.testing.assert_allclose(places, pos[figure.joint_bodies], atol=1e-8)
    np.testing.assert_allclose(robot.upperPositionLimit[at], figure.joint_range[:, 1])
    if format == "urdf":
        np.testing.assert_allclose(
            robot.effortLimit[at - 1][limited], figure.torque_limits[limited]
        )
        np.testing.assert_allclose(robot.velocityLimit[at - 1], figure.speed_limits)


@pytest.mark.parametrize("format", RIG_FORMATS)
def test_the_rig_imports_again(mascot, figure, format, tmp_path):
    again = rig_figure(api.import_rig(written(mascot, format, tmp_path)).rig)
    assert (again.joint_names, again.body_names) == (figure.joint_names, figure.body_names)
    for key in ("masses", "joint_range", "torque_limits", "joint_axes"):
        np.testing.assert_allclose(getattr(again, key), getattr(figure, key), atol=1e-6)
    np.testing.assert_allclose(again.body_pos[1:], figure.body_pos[1:], atol=1e-6)
    assert again.leg_length == pytest.approx(figure.leg_length, abs=0.005)


def test_the_command_writes_a_rig_whole_or_not_at_all(figure, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    figure.standing().save(tmp_path / "still.npz")
    assert main(["export", "mascot", "--format", "urdf", "-o", "out", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert len(result["files"]) == len(list(tmp_path.glob("out/**/*.*")))
    (tmp_path / result["output"]).unlink()
    line = ["export", "still.npz", "--format", "urdf", "-o", result["output"]]
    assert main(line) == 1 and "already exists" in capsys.readouterr().err
    assert not (tmp_path / result["output"]).exists()
    assert main([*line, "--overwrite"]) == 0
    assert main(["export", "still.npz", "--format", "onnx", "-o", "policy.onnx"]) == 1
    assert "no run at" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["../beside.obj", "meshes\\..\\..\\beside.obj", "C:beside.obj"])
def test_side_files_stay_in_their_folder(name, tmp_path):
    files = {"a.urdf": b"", name: b""}
    with pytest.raises(OutputError, match="outside"):
        list(writing(tmp_path / "in" / "a.urdf", files, overwrite=True, overwrite_others=True))
    assert not list(tmp_path.iterdir())


def test_the_panel_offers_only_what_can_be_written():
    assert set(TARGETS) <= {*FORMATS, *RIG_FORMATS, "onnx"}
