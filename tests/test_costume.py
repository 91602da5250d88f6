from dataclasses import replace

import mujoco
import numpy as np
import performers
import pytest
from strangers import robot, stranger

from gaitwright.core import quaternions
from gaitwright.core.balance import balance
from gaitwright.core.costume import TABLE, Costume, Shell, undressed, worn
from gaitwright.core.errors import RigError
from gaitwright.core.rig import Rig
from gaitwright.evaluate.stage import Stage
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.presets import changed
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.quality import inspect
from gaitwright.motion.retarget import retarget
from gaitwright.motion.styles import style_motion
from gaitwright.motion.torque import torque_demand
from gaitwright.rigging.dressing import dress
from gaitwright.rigging.meshes import capsule, rig_meshes
from gaitwright.rigging.model import rig_figure, rig_model, shells
from gaitwright.rigging.overlaps import shell_overlaps
from gaitwright.rigging.stance import analyse_stance
from gaitwright.sim.scene import training_model, validation_model
from gaitwright.task.material import Material

SQUARE = (
    np.array([[0, -1, -1], [0, 1, -1], [0, 1, 1], [0, -1, 1.0]]),
    np.array([[0, 1, 2], [0, 2, 3]]),
)


def ball(body, radius, at=(0, 0, 0), mass=1.0, **more):
    vertices, faces = capsule(1.0, 0.0, 32)
    return Shell(body, vertices * radius + at, faces, mass, **more)


def wearing(rig, shell):
    return dress(rig, Costume({"shell": shell}))


def standing_balance(rig):
    figure = rig_figure(rig)
    return balance(figure, *(each[0] for each in figure.play(figure.standing())))


def inertia_tensor(model, name):
    body = model.body(name)
    axes = quaternions.to_matrix(body.iquat)
    return axes * body.inertia @ axes.T


@pytest.fixture(scope="module")
def costume():
    return Costume(
        shells={'pack "<&>" ü': ball("pelvis", 0.08, (-0.2, 0, 0.2), 3.0, rgba=(1, 0, 0, 1))},
        masses={"head": 8.0},
        ranges={"left_elbow": (-1.0, -0.5)},
        strengths={"left_knee": 12.0},
        stance={"head_yaw": 0.1},
    )


def test_a_costume_changes_the_body_and_keeps_what_it_is(mascot, figure, costume):
    rig = dress(mascot, costume)
    dressed, joint = rig_figure(rig), figure.joint_names.index
    assert (rig.name, rig.parts) == (mascot.name, mascot.parts)
    assert (dressed.joint_names, dressed.body_names) == (figure.joint_names, figure.body_names)
    assert dressed.joint_range[joint("left_elbow")] == pytest.approx([-1, -0.5])
    assert dressed.stance[[joint("left_elbow"), joint("head_yaw")]] == pytest.approx([-0.5, 0.1])
    assert dressed.torque_limits[[joint("left_knee"), joint("right_knee")]].tolist() == [12, 33]
    assert standing_balance(rig).centre[0] < standing_balance(mascot).centre[0] - 0.015
    assert sum(mesh.rgba.tolist() == [1, 0, 0, 1] for mesh in rig_meshes(rig)) == 1
    assert len(rig_meshes(rig)) == len(rig_meshes(mascot)) + 1
    for model in (training_model(rig), validation_model(rig)):
        assert model.body_mass.sum() == pytest.approx(25 + 4 + 3)
        assert model.body("head").inertia == pytest.approx(
            2 * rig_model(mascot).body("head").inertia
        )
        assert model.actuator("left_knee").forcerange.tolist() == [-12, 12]


def test_it_survives_saving_and_comes_off_without_a_trace(mascot, costume, tmp_path):
    dress(mascot, costume).save(tmp_path)
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "model.xml")).body_mass.sum() > 31.9
    rig = Rig.load(tmp_path)
    assert dress(mascot, worn(rig)).files == dress(rig, costume).files == rig.files
    assert undressed(rig).files == dress(rig, Costume()).files == mascot.files
    lighter = dress(rig, worn(rig).without("shells") | Costume(masses={"head": 2.0}))
    assert rig_figure(lighter).masses.sum() == pytest.approx(23)
    assert not any(name.endswith(".msh") for name in lighter.files)
    assert worn(lighter).strengths == {"left_knee": 12}


def test_a_shell_has_the_inertia_of_a_hollow_ball(mascot):
    at, before = np.array([0.05, 0.02, 0.3]), rig_model(mascot)
    after = rig_model(wearing(mascot, ball("head", 0.1, at, 2.0)))
    apart = at - before.body("head").ipos
    steiner = 4 * 2 / 6 * (apart @ apart * np.eye(3) - np.outer(apart, apart))
    expected = inertia_tensor(before, "head") + 2 / 3 * 2 * 0.1**2 * np.eye(3) + steiner
    np.testing.assert_allclose(inertia_tensor(after, "head"), expected, atol=2e-4)
    np.testing.assert_allclose(after.body("head").ipos, at - apart * 4 / 6, atol=1e-5)


@pytest.mark.parametrize("triangles", [1, 2])
def test_a_flat_mesh_is_a_shell_too(mascot, triangles):
    rig = wearing(mascot, Shell("pelvis", 0.1 * SQUARE[0] - [0.2, 0, 0], SQUARE[1][:triangles], 1))
    assert len(shells(rig_model(rig))) == len(shells(rig_model(mascot))) + 1
    assert rig_figure(rig).masses.sum() == pytest.approx(26)


def test_styles_and_mocap_keep_clear_of_a_solid_shell(mascot):
    ring = ball("pelvis", (0.3, 0.25, 0.1))
    solid, ghost = wearing(mascot, ring), wearing(mascot, replace(ring, solid=False))
    plain = style_motion("walk", mascot)
    assert max(shell_overlaps(solid, plain.joint_pos).values()) > 0.05
    assert not shell_overlaps(ghost, plain.joint_pos)
    rig = dress(solid, worn(solid) | Costume(stance=analyse_stance(solid).chosen.angles))
    for motion in (style_motion("walk", rig), retarget(performers.walk(), rig).motion):
        assert max(shell_overlaps(rig, motion.joint_pos).values(), default=0) < 0.002
        assert inspect(motion, rig).clean


def test_a_shell_may_hold_its_neighbour(mascot, figure):
    rig = wearing(mascot, ball("left_shoulder", 0.06))
    assert not shell_overlaps(rig, figure.stance[None])


def test_boots_give_new_soles_in_training_too(mascot, figure):
    boots = {
        side: ball(f"{side}_foot", (0.16, 0.06, 0.04), (0.05, 0, -0.045))
        for side in ("left", "right")
    }
    rig = dress(mascot, Costume(boots))
    booted = rig_figure(rig)
    assert booted.stance_height == pytest.approx(figure.stance_height + 0.03, abs=1e-4)
    assert np.ptp(booted.sole_corners[0, :, 0]) == pytest.approx(0.32, abs=1e-4)
    assert training_model(rig).ngeom == training_model(mascot).ngeom + 2


def test_a_rig_that_shows_its_shells_shows_the_new_one():
    rig = wearing(stranger(), ball(stranger().parts["head"], 0.05, (0, 0, 0.2)))
    assert len(rig_meshes(rig)) == len(rig_meshes(stranger())) + 1


def test_a_model_in_degrees_with_a_mesh_folder_is_dressed_alike(mascot, tmp_path):
    text = mascot.files["model.xml"].replace(b'angle="radian"', b'angle="degree" meshdir="parts"')
    costume = Costume({"hat": ball("head", 0.1, (0, 0, 0.3))}, ranges={"head_yaw": (-0.5, 0.25)})
    dress(Rig.from_files(mascot.files | {"model.xml": text}), costume).save(tmp_path)
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "model.xml"))
    assert model.joint("head_yaw").range == pytest.approx([-0.5, 0.25], abs=1e-5)


def test_a_model_whose_fixed_bodies_are_fused_keeps_its_masses(mascot):
    badge = b'<body name="badge"><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body>'
    text = mascot.files["model.xml"].replace(b"<compiler", b'<compiler fusestatic="true"')
    text = text.replace(b'<body name="left_hip"', badge + b'<body name="left_hip"')
    bare = Rig.from_files(mascot.files | {"model.xml": text})
    gained = rig_figure(dress(bare, Costume(masses={"head": 5}))).masses - rig_figure(bare).masses
    assert gained == pytest.approx([0] * 20 + [1])


def test_a_real_robot_keeps_all_but_what_is_changed(data):
    bare = robot(data, "t1")
    rig = wearing(bare, ball("H2", 0.1, (0, 0, 0.2)))
    before, after = rig_figure(bare), rig_figure(rig)
    assert after.masses.sum() == pytest.approx(before.masses.sum() + 1, abs=1e-3)
    for name in ("body_pos", "body_quat", "joint_range", "sole_corners"):
        np.testing.assert_allclose(getattr(after, name), getattr(before, name), atol=1e-5)


@pytest.mark.parametrize(
    ("costume", "words"),
    [
        (Costume(masses={"tail": 1}), "no body 'tail'"),
        (Costume(strengths={"head": 1}), "no joint 'head'"),
        (Costume(masses={"head": 0}), "cannot weigh 0 kg"),
        (Costume(masses={"head": np.nan}), "cannot weigh nan"),
        (Costume(strengths={"left_knee": -3}), "cannot have -3 N m"),
        (Costume(ranges={"left_knee": (1, 0)}), "smaller angle first"),
        (Costume(stance={"left_knee": np.inf}), "no number for left_knee"),
        (Costume({"hat": ball("head", 0.1, mass=-1)}), "hat cannot weigh -1"),
        (Costume({"hat": ball("head", 10.0)}), "hat reaches more than"),
        (Costume({"hat": ball("head", np.nan)}), "hat reaches more than"),
        (Costume({"hat": ball("head", 0.0)}), "hat has no surface"),
        (Costume({"hat": Shell("head", SQUARE[0], SQUARE[1] + 2, 1)}), "no whole triangles"),
        (Costume({"hat": Shell("head", SQUARE[0], SQUARE[1][:0], 1)}), "no whole triangles"),
        (Costume({"hat": Shell("head", SQUARE[0], SQUARE[1].repeat(10**5 + 1, 0), 1)}), "Simplify"),
    ],
)
def test_an_impossible_costume_is_refused(mascot, costume, words):
    with pytest.raises(RigError, match=words):
        dress(mascot, costume)


@pytest.mark.parametrize(
    ("table", "words"), [(b"format_version = 2", "Update Gaitwright"), (b"[shells", "damaged")]
)
def test_a_costume_that_cannot_be_read_says_so(mascot, table, words):
    with pytest.raises(RigError, match=words):
        worn(Rig.from_files(mascot.files | {TABLE: table}))


@pytest.fixture(scope="module")
def heavy_head(mascot):
    return dress(mascot, Costume(masses={"head": 8.0}))


def test_a_doubled_head_changes_the_gait_and_its_torques(mascot, heavy_head):
    light, heavy = style_motion("swagger", mascot), style_motion("swagger", heavy_head)
    assert np.abs(heavy.root_pos - light.root_pos).max() > 0.003
    effort = [
        np.abs(torque_demand(*each)).mean(axis=0) for each in ((light, mascot), (heavy, heavy_head))
    ]
    gain = dict(zip(light.joint_names, effort[1] / effort[0], strict=True))
    assert gain["head_pitch"] > 1.7 and gain["left_knee"] > 1.08


def test_a_doubled_head_changes_the_learned_gait(mascot, heavy_head):
    """With the weights that a training starts from, so that no chance is in the difference."""
    recipe, takes = changed(Recipe(), {"ppo": {"simulations": 4}}), []
    for rig in (mascot, heavy_head):
        material = Material.of([style_motion("swagger", rig)], rig)
        learner, _ = new_learner(material, rig, recipe, 0, None)
        assert learner.experience > 0  # the base policy still fits
        commands = learner.controller.own_velocity.expand(200, 1, 3)
        takes.append(Stage(rig, learner.controller).play(commands))
    light, heavy = takes
    assert light.upright.all() and heavy.upright.all() and heavy.qpos[-1, 0, 0] > 1
    assert np.degrees(np.abs(heavy.qpos - light.qpos)[100:, 0, 7:17].mean()) > 1
    assert heavy.foot_forces.mean() / light.foot_forces.mean() == pytest.approx(29 / 25, abs=0.06)
