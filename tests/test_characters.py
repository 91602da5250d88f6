"""The rigs that blender/day_characters.py makes of characters, and how parts are weighed."""

import itertools

import numpy as np
import pytest
import trimesh
from blender_days import needs_blender
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gaitwright.core.rig import Rig
from gaitwright.motion.quality import inspect
from gaitwright.motion.readers import read_clip
from gaitwright.motion.retarget import retarget
from gaitwright.motion.styles import style_motion
from gaitwright.rigging.character import flesh, shells
from gaitwright.rigging.character.layout import Segment
from gaitwright.rigging.check import check_rig
from gaitwright.rigging.meshes import rig_meshes


@pytest.fixture
def made(blender_day):
    return lambda name: Rig.load(blender_day("day_characters") / "rigs" / name)


@needs_blender
@pytest.mark.xdist_group("day_characters")
@pytest.mark.parametrize("name", ["doll", "askew", "giant", "child", "ape", "rigify", "mannequin"])
def test_a_made_rig_stands_and_takes_a_clean_style(made, name):
    rig = made(name)
    checked = check_rig(rig)
    assert checked["ok"] and checked["stands"], checked
    assert not inspect(style_motion("swagger", rig), rig).faults()


@needs_blender
@pytest.mark.xdist_group("day_characters")
@pytest.mark.parametrize("name", ["unreal_names_zombie", "CesiumMan"])
def test_an_imported_character_stands_and_takes_clean_mocap(data, made, name):
    rig = made(name)
    assert check_rig(rig)["stands"] and check_rig(rig)["ok"]
    assert not retarget(read_clip(data / "mocap" / "cmu" / "137_38.bvh"), rig).report.faults()


@needs_blender
@pytest.mark.xdist_group("day_characters")
def test_the_rig_folder_has_the_characters_colours_and_height(made):
    rig = made("doll")
    colours = {tuple(mesh.rgba[:3].round(1)) for mesh in rig_meshes(rig)}
    assert colours == {(1, 0, 0), (0, 0, 1), (0.6, 0.6, 0.6)}
    assert check_rig(rig)["height"] == pytest.approx(1.95, abs=0.03)  # in its hat, knees soft


def test_a_cartoons_head_is_hollow_and_a_giant_arm_stays_heavy():
    volumes = {"pelvis": 0.012, "chest": 0.02, "head": 0.2}
    volumes |= {"left_thigh": 0.0105, "right_thigh": 0.0095}
    volumes |= {"left_forearm": 0.0025, "right_forearm": 0.001}
    masses, hollow = flesh.masses(volumes)
    assert hollow == ["head"] and 0.14 < masses["head"] / sum(masses.values()) < 0.18
    assert masses["left_thigh"] == masses["right_thigh"] == pytest.approx(8.5)
    assert masses["left_forearm"] == pytest.approx(2.5 * masses["right_forearm"])


def test_a_splayed_and_tilted_foot_is_set_square():
    corners = np.array(list(itertools.product((-0.06, 0.2), (-0.05, 0.05), (-0.09, 0.0))))
    askew = Rotation.from_euler("xyz", [12, 8, 25], degrees=True)
    foot = Segment("left_shin", 0, np.zeros(3), np.array([0.1, 0, 0]), Rotation.identity())
    squared = flesh.squared(foot, trimesh.convex.convex_hull(askew.apply(corners)))
    assert np.degrees((squared.turn * askew).magnitude()) < 1.5


def test_a_shell_of_few_corners_holds_most_of_a_round_solid():
    ball = trimesh.creation.icosphere(3)
    corners = shells.hull_corners(ball)
    assert len(corners) == shells.HULL_VERTICES
    assert ConvexHull(corners).volume > 0.75 * ball.volume
