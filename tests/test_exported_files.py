"""The files of blender/day_export.py in readers other than Blender's, and the root's path."""

import json
import struct
import sys

import numpy as np
import pytest
from blender_days import ROOT, needs_blender, run
from scipy.spatial.transform import Rotation

from gaitwright.core.root_motion import root_track

READER = ROOT / "tests" / "read_with_ufbx.py"
Y_UP = Rotation.from_euler("x", -90, degrees=True).as_matrix()
SECONDS = np.arange(61) / 30
SWAY = np.stack(
    [0 * SECONDS, 0.04 * np.sin(2 * np.pi * SECONDS), 0.2 * np.cos(2 * np.pi * SECONDS)]
).T


@needs_blender
@pytest.mark.xdist_group("day_export")
@pytest.mark.parametrize(
    ("name", "unit", "up", "root"),
    [
        ("plain", 1.0, "Y", None),
        ("unity", 1.0, "Y", "root"),
        ("unreal", 0.01, "Z", "root"),
        ("doll", 0.01, "Z", "Root"),
    ],
)
def test_ufbx_reads_the_same_poses(blender_day, name, unit, up, root):
    path = blender_day("day_export") / f"{name}.fbx"
    read, wanted = json.loads(run(sys.executable, READER, path)), np.load(f"{path}.npz")
    assert (read["unit"], read["up"], read["rate"]) == (pytest.approx(unit), f"POSITIVE_{up}", 25)
    to_blender = Y_UP.T if up == "Y" else np.eye(3)
    nodes = [[pose[bone] for bone in wanted["names"]] for pose in (read["rest"], *read["poses"])]
    found = to_blender @ np.array(nodes).swapaxes(-1, -2)
    places, axes = unit * found[..., 3], found[..., :3]
    np.testing.assert_allclose(np.linalg.norm(axes, axis=-2), 1, atol=1e-4)  # nothing is scaled
    np.testing.assert_allclose(places[0], wanted["rest"], atol=1e-4)
    assert np.linalg.norm(places[1::2] - wanted["heads"], axis=-1).max() < 1e-3
    assert degrees_between(axes[1::2] @ np.linalg.inv(axes[0]), wanted["turns"]) < 0.5
    # A reader blends Euler keys, so a flip shows as a spin between two frames.
    assert degrees_between(axes[1:-1], axes[2:]) < 25
    if root:
        top = read["parents"][root]
        assert read["parents"][top] == "" and (top == "Armature") == (up == "Z")
        for node in {top, root} - {"Root"}:
            np.testing.assert_allclose(read["rest"][node], np.eye(4, 3), atol=1e-3)


def degrees_between(a, b):
    between = (a @ b.swapaxes(-1, -2)).reshape(-1, 3, 3)
    return np.degrees(Rotation.from_matrix(between).magnitude().max())


def gltf_curves(path):
    """(node, property) -> keys."""
    content = path.read_bytes()
    (length,) = struct.unpack_from("<I", content, 12)
    about, curves = json.loads(content[20 : 20 + length]), {}
    (take,) = about["animations"]
    for channel in take["channels"]:
        keys = about["accessors"][take["samplers"][channel["sampler"]]["output"]]
        start = 28 + length + about["bufferViews"][keys["bufferView"]]["byteOffset"]
        values = np.frombuffer(content, "<f4", keys["count"] * int(keys["type"][-1]), start)
        target = about["nodes"][channel["target"]["node"]]["name"], channel["target"]["path"]
        curves[target] = values.reshape(keys["count"], -1)
    return curves


@needs_blender
@pytest.mark.xdist_group("day_export")
def test_gltf_rotations_do_not_flip(blender_day):
    curves = gltf_curves(blender_day("day_export") / "unreal.glb")
    assert np.ptp(curves["root", "rotation"][:, 3]) > 1.5  # it does turn all the way round
    for (_, kind), keys in curves.items():
        assert kind != "rotation" or (keys[1:] * keys[:-1]).sum(axis=1).min() > 0.9


@needs_blender
@pytest.mark.xdist_group("day_export")
def test_a_loops_root_goes_straight_ahead_and_the_rest_closes(blender_day):
    folder = blender_day("day_export")
    curves = gltf_curves(folder / "loop.glb")
    root, forward = curves.pop(("root", "translation")), np.load(folder / "loop_travel.npy")[0]
    np.testing.assert_allclose(root, np.linspace([0, 0, 0], [0, 0, forward], len(root)), atol=2e-3)
    for keys in curves.values():
        np.testing.assert_allclose(keys[0], keys[-1], atol=1e-4)


@needs_blender
@pytest.mark.xdist_group("day_export")
def test_each_clip_of_a_game_set_goes_its_way(blender_day):
    folder, ends, sides = blender_day("day_export") / "set", {}, {}
    for path in folder.glob("*.glb"):
        curves, clip = gltf_curves(path), path.stem.partition("@")[2]
        places, turns = curves["root", "translation"], curves["root", "rotation"]
        np.testing.assert_allclose(places[0], 0, atol=1e-4)
        turned = Rotation.from_quat(turns[-1]) * Rotation.from_quat(turns[0]).inv()
        ends[clip] = places[-1, 2], turned.as_rotvec()[1]
        sides[clip] = json.loads((folder / f"{path.name}.footfalls.json").read_bytes())
    assert ends["idle"] == pytest.approx((0, 0), abs=1e-4) and not sides["idle"]["footfalls"]
    assert (
        ends["walk"][0] > 0.2 and ends["back"][0] < -0.05 and len(sides["walk"]["footfalls"]) == 2
    )
    assert ends["turn_left"][1] > 0.1 and ends["turn_right"][1] < -0.1
    assert {clip for clip, side in sides.items() if not side["loop"]} == {"start", "stop"}


@pytest.mark.parametrize("loop", [True, False])
@pytest.mark.parametrize("speed", [0.0, 0.7])
def test_the_root_has_the_travel_and_none_of_the_sway(loop, speed):
    way = np.outer(SECONDS, [speed, 0, 0])
    np.testing.assert_allclose(root_track(way + SWAY, 30, 0.6, loop=loop), way, atol=1e-6)


def test_the_root_waits_until_a_start_has_begun():
    way = np.outer(np.clip(np.arange(121) / 30 - 0.7, 0, None), [0.7, 0, 0])
    track = root_track(way, 30, 0.6, loop=False)
    assert np.abs(track[:5]).max() < 1e-9 and track[-1] == pytest.approx(way[-1])
