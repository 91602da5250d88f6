"""Finding and decoding a robot's meshes and includes, and reading nothing else."""

import zipfile

import numpy as np
import pytest
import trimesh
from robots import add, humanoid, mjcf, named, save, urdf

from gaitwright import api
from gaitwright.core.errors import RigError
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import RobotFiles, gather_robot
from gaitwright.rigging.importing import import_robot
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure

SIZE = np.array([0.1, 0.12, 0.15])
BOX = trimesh.creation.box(SIZE)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def with_mesh(reference, link="skull", **attributes):
    document = urdf(humanoid())
    geometry = named(document, link).find("visual/geometry")
    geometry.clear()
    add(geometry, "mesh", filename=str(reference), **attributes)
    return document


def head_of(rig):
    head = rig_figure(rig).parts["head"]
    return [mesh for mesh in rig_meshes(rig) if mesh.body == head]


@pytest.mark.parametrize(
    ("robot", "reference", "mesh"),
    [
        ("tin/urdf/tin.urdf", "package://tin_description/meshes/head.stl", "tin/meshes/head.stl"),
        ("tin/robots/tin.urdf", "package://tin/meshes/head.stl", "tin/meshes/head.stl"),
        ("tin/a/b/tin.urdf", "package://all/robots/tin/meshes/head.stl", "tin/meshes/head.stl"),
        ("tin/any/tin.urdf", "../meshes/head.stl", "tin/meshes/head.stl"),
        ("tin/tin.urdf", "meshes/meshes/head.stl", "tin/meshes/head.stl"),
        ("tin/tin.urdf", r"C:\Users\ann\Meshes\HEAD.STL", "tin/meshes/head.stl"),
        ("tin/tin.urdf", "file:///home/ann/visual/my%20head.stl", "tin/visual/my head.stl"),
    ],
)
def test_meshes_are_found_by_any_kind_of_path(tmp_path, robot, reference, mesh):
    put(tmp_path / mesh, "wanted")
    put(tmp_path / "tin" / "collision" / "head.stl", "a namesake")
    files = gather_robot(save(with_mesh(reference), tmp_path / robot))
    assert files.meshes == {reference: b"wanted"}


@pytest.mark.parametrize("suffix", ["stl", "stl_ascii", "obj", "ply", "glb", "dae"])
def test_meshes_keep_their_size_and_their_sharp_edges(tmp_path, suffix):
    content = BOX.copy().apply_scale(100 if suffix == "dae" else 1).export(file_type=suffix)
    if suffix == "dae":
        content = content.replace(b"<up_axis>", b'<unit name="cm" meter="0.01"/><up_axis>')
    name = f"head.{suffix[:3]}"
    put(tmp_path / name, content)
    document = with_mesh(name, scale="1 -1 1")
    (head,) = head_of(api.import_rig(save(document, tmp_path / "tin.urdf")).rig)
    np.testing.assert_allclose(np.ptp(head.vertices, axis=0), SIZE, atol=1e-4)
    assert trimesh.Trimesh(head.vertices, head.faces).volume == pytest.approx(SIZE.prod(), 1e-3)
    assert len(head.vertices) == 24


def test_a_dense_mesh_in_millimetres_comes_out_of_its_archive(tmp_path):
    ball = trimesh.creation.icosphere(6, radius=80)
    with zipfile.ZipFile(tmp_path / "meshes.zip", "w") as archive:
        archive.writestr("meshes/head.stl", ball.export(file_type="stl"))
    imported = api.import_rig(save(with_mesh("meshes/head.stl"), tmp_path / "tin.urdf"))
    (head,) = head_of(imported.rig)
    assert len(head.faces) < len(ball.faces) and len(head.vertices) < 0.51 * len(head.faces)
    np.testing.assert_allclose(np.ptp(head.vertices, axis=0), 0.16, atol=1e-3)
    assert "skull as millimetres" in " ".join(imported.repairs)


def test_a_lost_mesh_is_left_out_unless_it_is_a_foot_or_a_mass(tmp_path):
    put(tmp_path / "bad.stl", b"\xff" * 200)
    imported = api.import_rig(save(with_mesh("bad.stl"), tmp_path / "tin.urdf"))
    assert not head_of(imported.rig) and "Left out bad.stl: damaged or empty." in imported.repairs
    with pytest.raises(RigError, match=r"left_foot has no shape .* gone\.stl"):
        api.import_rig(save(with_mesh("gone.stl", "left_foot"), tmp_path / "tin.urdf"))
    document = mjcf(humanoid())
    add(add(document, "asset"), "mesh", file="hat.dae")
    add(named(document, "skull"), "geom", type="mesh", mesh="hat")
    with pytest.raises(RigError, match=r"mass of skull comes from the mesh hat\.dae"):
        api.import_rig(save(document, tmp_path / "tin.xml"))
    put(tmp_path / "hat.dae", BOX.export(file_type="dae"))
    figure = rig_figure(api.import_rig(tmp_path / "tin.xml").rig)
    assert figure.masses[figure.parts["head"]] == pytest.approx(1 + 1000 * SIZE.prod())


def test_a_scene_brings_the_robot_that_it_includes(tmp_path):
    save(mjcf(humanoid()), tmp_path / "parts" / "tin.xml")
    scene = '\n<?xml version="1.0"?><mujoco><!-- a -- b --><include file="parts/tin.xml"/></mujoco>'
    assert "head" in api.import_rig(put(tmp_path / "scene.xml", scene)).rig.parts


def test_files_outside_the_robots_folder_are_not_read(tmp_path):
    secret = put(tmp_path / "private" / "secret.stl", BOX.export(file_type="stl"))
    notes = put(tmp_path / "private" / "notes.xml", "<mujoco/>")
    put(tmp_path / "tin" / "key.txt", "not a mesh")
    (tmp_path / "tin" / "link.stl").symlink_to(secret)
    (tmp_path / "tin" / "key.stl").symlink_to(tmp_path / "tin" / "key.txt")
    for reference in (
        *(secret, "../private/secret.stl", f"file://{secret}", "link.stl", "key.txt", "key.stl"),
        *("package://private/secret.stl", "package://tin/private/secret.stl"),
    ):
        assert not gather_robot(save(with_mesh(reference), tmp_path / "tin" / "tin.urdf")).meshes
    for reference in (notes, "../private/notes.xml", "key.txt"):
        scene = put(tmp_path / "tin" / "a.xml", f'<mujoco><include file="{reference}"/></mujoco>')
        with pytest.raises(RigError, match="not an XML file in the robot's folder"):
            gather_robot(scene)


def test_the_backend_reads_no_file_that_a_request_names(tmp_path):
    document = mjcf(humanoid())
    secret = put(tmp_path / "secret.stl", BOX.export(file_type="stl"))
    add(add(document, "asset"), "mesh", file=str(secret))
    add(named(document, "skull"), "geom", type="mesh", mesh="secret", density=0)
    add(document.find("worldbody"), "include", file=str(put(tmp_path / "x.xml", "broken")))
    imported = import_robot(RobotFiles("tin.xml", save(document, tmp_path / "t.xml").read_bytes()))
    assert len(head_of(imported.rig)[0].faces) == 12


def test_a_rig_folder_names_no_file_outside_itself(tmp_path, mascot):
    secret = put(tmp_path / "secret.stl", BOX.export(file_type="stl"))
    for extra in (
        f'<asset><mesh file="{secret}"/></asset>',
        f'<compiler meshdir="{tmp_path}"/><asset><mesh file="secret.stl"/></asset>',
        '<compiler meshdir="parts"/><asset><mesh file="../../secret.stl"/></asset>',
        '<include file="../other.xml"/>',
    ):
        text = mascot.files["model.xml"].replace(b"<worldbody>", f"{extra}<worldbody>".encode())
        with pytest.raises(RigError, match="not in its folder"):
            rig_figure(Rig.from_files(mascot.files | {"model.xml": text, "secret.stl": b""}))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "not well-formed"),
        ("<html/>", "not a robot's description"),
        ("<robot/>", "no links"),
        ("<mujoco/>", "No link has a mass"),
        ('<mujoco><include file="tin.xml"/></mujoco>', "without end"),
        ('<!DOCTYPE r [<!ENTITY e SYSTEM "tin.xml">]><robot>&e;</robot>', "not well-formed"),
        (
            "<mujoco><worldbody>" + "<body>" * 5000 + "</body>" * 5000 + "</worldbody></mujoco>",
            "deep",
        ),
    ],
    ids=range(7),
)
def test_files_that_hold_no_robot_are_refused(tmp_path, content, words):
    with pytest.raises(RigError, match=words):
        api.import_rig(put(tmp_path / "tin.xml", content), tmp_path / "rig")
    assert not (tmp_path / "rig").exists()
