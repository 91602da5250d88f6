import json

import numpy as np
import pytest
from strangers import robot, stranger

from gaitwright.core.rig import Rig
from gaitwright.rigging.check import check_rig
from gaitwright.rigging.meshes import rig_meshes, with_normals
from gaitwright.rigging.model import rig_model, rig_spec, shells


def with_model(rig, change):
    spec = rig_spec(rig)
    change(spec)
    spec.compile()
    return Rig.from_files(rig.files | {"model.xml": spec.to_xml().encode()})


def with_stance(rig, **angles):
    return Rig(**vars(rig) | {"stance": rig.stance | angles})


def test_the_mascot_is_fit_to_train(mascot):
    report = json.loads(json.dumps(check_rig(mascot)))
    assert report["ok"] and not report["problems"] and not report["overlaps"]
    assert report["mass"] == pytest.approx(25) and report["joints"] == 20
    assert 1.1 < report["height"] < 1.3


def test_soft_servos_are_a_note_and_weak_motors_a_problem():
    def soften(spec):
        for servo in spec.actuators:
            servo.set_to_position(kp=45, kv=3)

    def weaken(spec):
        for servo in spec.actuators:
            servo.forcerange = [-0.05, 0.05]

    firm, soft, weak = (
        check_rig(rig)
        for rig in (stranger(), with_model(stranger(), soften), with_model(stranger(), weaken))
    )
    assert firm["ok"] and firm["stands"] and "learn to balance" not in firm["notes"][-1]
    assert soft["ok"] and not soft["stands"] and "learn to balance" in soft["notes"][-1]
    assert not weak["ok"] and not weak["stands"] and "stronger" in weak["problems"][0]


@pytest.mark.parametrize(
    ("angles", "words"),
    [
        ({"left_shoulder_roll": -0.39}, "shells of pelvis and left_forearm overlap"),
        ({"left_elbow": 0.5}, "left_elbow at 0.5, outside"),
        ({"left_hip_pitch": -0.5, "left_knee": 1.0, "left_ankle": -0.5}, "mm off the floor"),
    ],
)
def test_a_bad_stance_is_named(mascot, angles, words):
    report = check_rig(with_stance(mascot, **angles))
    assert not report["ok"] and any(words in problem for problem in report["problems"])


def test_swapped_sides_are_named(mascot):
    swap = {"left_foot": mascot.parts["right_foot"], "right_foot": mascot.parts["left_foot"]}
    report = check_rig(Rig(**vars(mascot) | {"parts": mascot.parts | swap}))
    assert any("not on the left" in problem for problem in report["problems"])


def test_shells_that_block_a_knee_are_named(data):
    assert check_rig(robot(data, "t1"))["ok"]
    problems = check_rig(robot(data, "t1", nested_excluded=False))["problems"]
    assert "Hip_Roll_Left and Shank_Left meet when the knee bends" in problems[0]


@pytest.mark.parametrize(
    ("kind", "volume"),
    [
        ("sphere", 4 / 3 * np.pi * 0.1**3),
        ("capsule", 4 / 3 * np.pi * 0.1**3 + np.pi * 0.1**2 * 0.4),
        ("ellipsoid", 4 / 3 * np.pi * 0.1 * 0.2 * 0.3),
        ("cylinder", np.pi * 0.1**2 * 0.4),
        ("box", 8 * 0.1 * 0.2 * 0.3),
    ],
)
def test_each_shape_is_a_solid_that_faces_outward(kind, volume):
    rig = stranger()
    geom = f'<geom type="{kind}" size="0.1 0.2 0.3" pos="1 2 3" euler="1 2 3" rgba="1 0 0 1"'
    text = rig.files["model.xml"].replace(
        b"<inertial", f'{geom} contype="0" conaffinity="0"/><inertial'.encode(), 1
    )
    (mesh,) = rig_meshes(Rig.from_files(rig.files | {"model.xml": text}))
    assert mesh.body == 0 and mesh.rgba.tolist() == [1, 0, 0, 1]
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(volume, rel=0.02)
    vertices, normals, _ = with_normals(mesh)
    assert len(vertices) == len(mesh.vertices)
    assert np.allclose(np.linalg.norm(normals, axis=1), 1)
    assert ((vertices - [1, 2, 3]) * normals).sum(axis=1).min() > 0.09


def test_a_rig_with_no_looks_shows_its_shells():
    assert len(rig_meshes(stranger())) == len(shells(rig_model(stranger())))
