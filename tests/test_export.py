import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree
from strangers import stranger

from gaitwright.core import quaternions
from gaitwright.core.errors import MotionError, OutputError
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.export.formats import FORMATS, export_motion
from gaitwright.motion.styles import style_motion
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure, rig_spec

TESTS = Path(__file__).parent
FRAMES = 12


def flailing(rig):
    """Any pose at all: joints anywhere in their range, and the root any way up."""
    figure, random = rig_figure(rig), np.random.default_rng(0)
    return Motion(
        figure.joint_names,
        random.normal(size=(FRAMES, 3)),
        quaternions.normalise(random.normal(size=(FRAMES, 4))),
        random.uniform(*figure.joint_range.T, (FRAMES, len(figure.stance))),
        np.zeros((FRAMES, 2), dtype=bool),
    )


@pytest.fixture(scope="module")
def rigs(mascot):
    spec = rig_spec(stranger())
    for body in spec.bodies[6::3]:
        body.quat = quaternions.from_euler(np.array([0.2, -0.3, 0.4]))
    spec.compile()
    askew = Rig.from_files(stranger().files | {"model.xml": spec.to_xml().encode()})
    return {"mascot": mascot, "askew": askew}


@pytest.fixture(scope="module")
def opened(rigs, tmp_path_factory):
    """What Blender makes of each rig's glb and bvh."""
    environment = TESTS.parent / ".venv-blender"
    pythons = [*environment.glob("bin/python"), *environment.glob("Scripts/python.exe")]
    if not pythons:
        pytest.skip("needs Blender's bpy module in .venv-blender")
    folder = tmp_path_factory.mktemp("exports")
    paths = [folder / f"{name}.{format}" for name in rigs for format in ("glb", "bvh")]
    for path in paths:
        rig = rigs[path.stem]
        path.write_bytes(export_motion(flailing(rig), rig, path.suffix[1:]))
    subprocess.run([pythons[0], TESTS / "open_in_blender.py", str(FRAMES), *paths], check=True)
    return {path.name: dict(np.load(f"{path}.npz")) for path in paths}


@pytest.mark.parametrize("name", ["mascot", "askew"])
def test_blender_opens_a_glb_with_bones_skin_and_colours(rigs, opened, name):
    rig, scene = rigs[name], opened[f"{name}.glb"]
    figure, meshes = rig_figure(rig), rig_meshes(rig)
    pos, quat = figure.play(flailing(rig))
    bones = [scene["names"].tolist().index(body) for body in figure.body_names]
    assert np.linalg.norm(scene["heads"][:, bones] - pos, axis=-1).max() < 0.001

    ours = np.concatenate(
        [pos[-1, m.body] + quaternions.rotate(quat[-1, m.body], m.vertices) for m in meshes]
    )
    assert KDTree(ours).query(scene["last_vertices"])[0].max() < 0.001
    assert KDTree(scene["last_vertices"]).query(ours)[0].max() < 0.001
    shown = 1.055 * scene["colours"] ** (1 / 2.4) - 0.055
    assert KDTree(shown).query([mesh.rgba[:3] for mesh in meshes])[0].max() < 0.005


@pytest.mark.parametrize("name", ["mascot", "askew"])
def test_blender_opens_a_bvh_with_a_bone_at_every_hinge(rigs, opened, name):
    figure, scene = rig_figure(rigs[name]), opened[f"{name}.bvh"]
    pos, quat = figure.play(flailing(rigs[name]))
    pos[:, figure.joint_bodies] += quaternions.rotate(
        quat[:, figure.joint_bodies], figure.joint_anchors
    )
    bones = [scene["names"].tolist().index(body.replace(" ", "_")) for body in figure.body_names]
    assert np.linalg.norm(scene["heads"][:, bones] - pos, axis=-1).max() < 0.001


def test_npz_comes_back_as_it_went(mascot):
    motion = style_motion("limp", mascot)
    again = Motion.from_bytes(export_motion(motion, mascot, "npz"))
    assert again.loop and (again.joint_pos == motion.joint_pos).all()


@pytest.mark.parametrize("format", ["png", "gif"])
def test_pictures_open_and_show_the_character(mascot, format):
    content = export_motion(style_motion("march", mascot)[:10], mascot, format)
    picture = Image.open(io.BytesIO(content))
    assert picture.format == format.upper()
    assert (np.ptp(np.asarray(picture.convert("RGB")), axis=-1) > 80).mean() > 0.03


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_takes_one_frame_and_refuses_another_rigs_motion(mascot, figure, format):
    assert export_motion(figure.standing()[:1], mascot, format)
    with pytest.raises(MotionError, match="other joints"):
        export_motion(flailing(stranger()), mascot, format)


def test_an_unknown_format_lists_the_known_ones(mascot, figure):
    with pytest.raises(OutputError, match="glb, bvh"):
        export_motion(figure.standing(), mascot, "mov")
