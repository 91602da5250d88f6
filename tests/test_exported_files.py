"""The files of blender/day_export.py in readers other than Blender's, and the root's path."""

import json
import struct

import numpy as np
import pytest
import ufbx
from blender_days import needs_blender
from scipy.spatial.transform import Rotation

from gaitwright.core.root_motion import root_track

Y_UP = Rotation.from_euler("x", -90, degrees=True).as_matrix()
SECONDS = np.arange(61) / 30
SWAY = np.stack(
    [0 * SECONDS, 0.04 * np.sin(2 * np.pi * SECONDS), 0.2 * np.cos(2 * np.pi * SECONDS)]
).T


def matrix(found):
    return np.array([[*column] for column in found]).T


@needs_blender
@pytest.mark.parametrize(
    ("name", "unit", "up"),
    [("plain", 1.0, Y_UP), ("unity", 1.0, Y_UP), ("unreal", 0.01, np.eye(3))],
)
def test_ufbx_reads_the_same_poses(blender_day, name, unit, up):
    path = blender_day("day_export") / f"{name}.fbx"
    scene, wanted = ufbx.load_file(str(path)), np.load(f"{path}.npz")
    assert scene.settings.unit_meters == pytest.approx(unit)
    assert scene.settings.axes.up == ufbx.CoordinateAxis(2 if up is Y_UP else 4)
    assert scene.settings.frames_per_second == 25

    def poses(scene):
        nodes = {node.name: matrix(node.node_to_world) for node in scene.nodes}
        return np.array([nodes[bone] for bone in wanted["names"]])

    rest = poses(scene)
    np.testing.assert_allclose(unit * rest[..., 3] @ up, wanted["rest"], atol=1e-4)
    for frame, (heads, turns) in enumerate(zip(wanted["heads"], wanted["turns"], strict=True)):
        posed = poses(ufbx.evaluate_scene(scene, scene.anim, frame / 25))
        assert np.linalg.norm(unit * posed[..., 3] @ up - heads, axis=1).max() < 1e-3
        turned = up.T @ posed[..., :3] @ np.linalg.inv(rest[..., :3]) @ up
        apart = Rotation.from_matrix(turned) * Rotation.from_matrix(turns).inv()
        assert np.degrees(apart.magnitude()).max() < 0.5

    for node in scene.nodes:
        assert [*node.local_transform.scale] == pytest.approx([1, 1, 1], abs=1e-4)
        # A reader blends Euler keys, so a flip shows between two frames.
        times = np.arange(2 * len(wanted["heads"]) - 1) / 50
        turns = [[*ufbx.evaluate_transform(scene.anim, node, time).rotation] for time in times]
        steps = Rotation.from_quat(turns[1:]) * Rotation.from_quat(turns[:-1]).inv()
        assert np.degrees(steps.magnitude()).max() < 20, node.name
    if name != "plain":
        (root,) = (node for node in scene.nodes if node.bone and not node.parent.bone)
        assert root.name == "root" and (root.parent.name == "Armature") == (name == "unreal")
        np.testing.assert_allclose(matrix(root.node_to_world), np.eye(3, 4), atol=1e-5)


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
def test_gltf_rotations_do_not_flip(blender_day):
    curves = gltf_curves(blender_day("day_export") / "unreal.glb")
    assert np.ptp(curves["root", "rotation"][:, 3]) > 1.5  # it does turn all the way round
    for (_, kind), keys in curves.items():
        assert kind != "rotation" or (keys[1:] * keys[:-1]).sum(axis=1).min() > 0.9


@needs_blender
def test_a_loops_root_goes_straight_ahead_and_the_rest_closes(blender_day):
    folder = blender_day("day_export")
    curves = gltf_curves(folder / "loop.glb")
    root, forward = curves.pop(("root", "translation")), np.load(folder / "loop_travel.npy")[0]
    np.testing.assert_allclose(root, np.linspace([0, 0, 0], [0, 0, forward], len(root)), atol=2e-3)
    for keys in curves.values():
        np.testing.assert_allclose(keys[0], keys[-1], atol=1e-4)


@needs_blender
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
