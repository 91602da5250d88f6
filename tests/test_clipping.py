"""Shells as Blender reads and measures them, against MuJoCo."""

import struct

import mujoco
import numpy as np
import pytest

from gaitwright.core import clipping, quaternions
from gaitwright.core.errors import RigError
from gaitwright.core.mjcf import read_solids
from gaitwright.core.rig import Rig
from gaitwright.core.slices import at_once
from gaitwright.rigging.meshes import capsule
from gaitwright.rigging.model import rig_figure, rig_model, shells

# One of each way in which MJCF gives a shape its size and place, on the mascot's bodies.
WORN = {
    "left_forearm": '<geom type="box" size=".03 .02 .06" pos="0 0 -.1" euler=".3 .2 .9"/>',
    "right_forearm": '<geom class="plate" size=".05" axisangle="1 2 0 .7"/>',
    "left_upper_arm": '<geom type="cylinder" size=".05" fromto="0 0 -.03 .02 .01 -.12"/>',
    "right_upper_arm": '<geom type="ellipsoid" size=".04 .06 .08" xyaxes="1 1 0 0 1 1"/>',
    "left_shin": '<frame pos="0 0 -.1" zaxis="0 1 2"><geom type="mesh" mesh="pod"/></frame>',
    "right_shin": '<geom type="mesh" mesh="rock" pos="0 0 -.1" quat="1 .2 .4 0"/>',
    "left_thigh": '<geom type="mesh" mesh="wedge" pos="0 0 -.15"/>',
    "right_thigh": '<geom type="box" size=".05" fromto="0 0 -.1 .03 0 -.2" contype="2"/>',
}
SECTIONS = """
<default>
  <default class="plate"><geom type="box" size=".1 .03 .02" euler="1 0 0"/></default>
</default>
<compiler meshdir="meshes" eulerseq="zYx"/>
<asset>
  <mesh file="pod.stl" scale="1 -1.2 1" refquat="1 .3 0 0" refpos="0 .01 0"/>
  <mesh name="rock" file="stone.obj"/>
  <mesh name="wedge" vertex="0 0 .1  .08 0 0  -.05 .07 0  -.05 -.07 0"/>
</asset>
<contact><pair geom1="belly" geom2="left_thigh"/></contact>
"""


def edited(rig, model, **files):
    return Rig.from_files(rig.files | files | {"model.xml": model.encode()})


@pytest.fixture(scope="module")
def armoured(mascot):
    model = mascot.files["model.xml"].decode()
    for body, geom in WORN.items():
        anchor = f'<geom name="{body}" class="shell"'
        model = model.replace(anchor, geom + anchor)
    model = model.replace("<worldbody>", '<include file="armour.xml"/><worldbody>')
    vertices, faces = capsule(0.055, 0.04, 24)
    triangles = (struct.pack("<12fH", 0, 0, 0, *each.ravel(), 0) for each in vertices[faces])
    stone = np.random.default_rng(0).uniform(-0.06, 0.06, (30, 3))
    files = {
        "armour.xml": f"<mujoco>{SECTIONS}</mujoco>".encode(),
        "meshes/pod.stl": bytes(80) + struct.pack("<I", len(faces)) + b"".join(triangles),
        "meshes/stone.obj": "".join(f"v {x} {y} {z}\r\n" for x, y, z in stone).encode(),
    }
    return edited(mascot, model, **files)


@pytest.fixture(params=["mascot", "athlete", "armoured"])
def rig(request, armoured):
    return armoured if request.param == "armoured" else Rig.load(request.param)


def test_overlaps_are_those_that_mujoco_finds(rig):
    figure, model = rig_figure(rig), rig_model(rig)
    own, _ = at_once(read_solids(rig, figure))
    poses = np.random.default_rng(1).uniform(*figure.joint_range.T, (300, len(figure.stance)))
    poses[100:] = (poses[100:] + figure.stance) / 2
    found = at_once(clipping.overlaps(own, *figure.poses(np.zeros(3), quaternions.IDENTITY, poses)))
    geoms = sorted(shells(model), key=lambda geom: model.geom_bodyid[geom])
    # The file lists a body's shells before its children, as MuJoCo numbers them.
    assert own.bodies.tolist() == (model.geom_bodyid[geoms] - 1).tolist()
    ours = np.zeros((len(poses), model.ngeom, model.ngeom))
    ours[found.frames, *np.array(geoms)[found.shells].T] = found.depths

    data, theirs = mujoco.MjData(model), np.zeros_like(ours)
    for frame, angles in enumerate(poses):
        data.qpos = [0, 0, 0, 1, 0, 0, 0, *angles]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        np.maximum.at(theirs[frame], tuple(np.sort(data.contact.geom).T), -data.contact.dist)
    assert (theirs > 0.002).sum() > 50
    assert not ((ours > 0.003) & (theirs < 0.001)).any()
    assert not ((theirs > 0.003) & (ours < 0.001)).any()
    shallow = (theirs > 0) & (theirs < 0.02)
    assert np.quantile(np.abs(ours - theirs)[shallow], 0.95) < 5e-4


def test_inertias_and_heights_are_mujocos(rig):
    figure, model = rig_figure(rig), rig_model(rig)
    own, inertias = at_once(read_solids(rig, figure))
    axes = quaternions.to_matrix(model.body_iquat[1:])
    expected = axes * model.body_inertia[1:, None] @ axes.transpose(0, 2, 1)
    np.testing.assert_allclose(inertias, expected, atol=1e-7)
    lowest = clipping.heights(own, *figure.play(figure.standing())).min()
    assert lowest == pytest.approx(0, abs=1e-6)


def test_what_only_mujoco_can_work_out_is_refused_by_name(mascot):
    chain = '<replicate count="2" offset="0 0 .1"><geom size=".02"/></replicate>'
    anchor = '<geom name="chest"'
    rig = edited(mascot, mascot.files["model.xml"].decode().replace(anchor, chain + anchor))
    with pytest.raises(RigError, match="uses <replicate>"):
        at_once(read_solids(rig, rig_figure(rig)))
