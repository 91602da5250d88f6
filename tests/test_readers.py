from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from puppets import rotation
from scipy.spatial.transform import Rotation

from gaitwright.core import mocap_files
from gaitwright.core.errors import ClipError
from gaitwright.motion.readers import parse_clip, posing, read_clip

BVH = """HIERARCHY
ROOT Hips
{
  OFFSET 0 9 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Upper Arm
  {
    OFFSET 1 2 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0 3 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.008333
0 10 0 0 0 0 0 0 0
5 10 0 90 0 0 10 20 30
"""
ASF = """:units
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    name femur
    direction 0 -1 0
    length 2
    axis 0 0 20 XYZ
    dof rx rz
    limits (-160.0 20.0)
           (-70.0 70.0)
  end
:hierarchy
  begin
    root femur
  end
"""
AMC = """# a comment
:FULLY-SPECIFIED
:DEGREES
1
root 0 0 0 0 0 0
femur 0 0
2
root 1 2 3 10 20 30
femur 40 50
"""


def bvh(text):
    return parse_clip("take.bvh", {"take.bvh": text.encode()})


def amc(motion=AMC, skeleton=ASF):
    return parse_clip("take.amc", {"take.amc": motion.encode(), "body.asf": skeleton.encode()})


@pytest.mark.parametrize("order", ["".join(axes) for axes in permutations("XYZ")])
def test_bvh_in_any_rotation_order(order):
    channels = " ".join(f"{axis}rotation" for axis in order)
    clip = bvh(BVH.replace("3 Zrotation Xrotation Yrotation", f"3 {channels}"))
    hips = Rotation.from_euler("z", 90, degrees=True)
    arm = hips * Rotation.from_euler(order, [10, 20, 30], degrees=True)
    assert clip.skeleton.names == ("Hips", "Upper Arm", "Upper Arm_end")
    assert clip.fps == 120
    assert (rotation(clip.quat[1, 1]) * arm.inv()).magnitude() < 1e-9
    assert np.allclose(clip.pos[1, 2], np.add([3, 11, 0], arm.apply([0, 3, 0])))


@pytest.mark.parametrize(("values", "expected"), [("4 5 6", [4, 15, 6]), ("0 0 0", [1, 12, 0])])
def test_a_joints_position_channels_replace_its_offset_unless_unused(values, expected):
    text = BVH.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition")
    text = text[: text.index("0 10 0 0")] + f"0 10 0 0 0 0 {values} 0 0 0\n" * 2
    assert np.allclose(bvh(text).pos[0, 1], expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t"),
        str.upper,
        str.lower,
        str.rstrip,
    ],
)
def test_other_ways_of_saving_read_alike(change):
    assert np.array_equal(bvh(change(BVH)).pos, bvh(BVH).pos)
    assert np.array_equal(amc(change(AMC), change(ASF)).pos, amc().pos)


def test_braces_may_share_lines():
    text = BVH.replace("\n    {\n      OFFSET 0 3 0\n    }", " { OFFSET 0 3 0 }")
    assert np.array_equal(bvh(text.replace("Hips\n{", "Hips{")).pos, bvh(BVH).pos)


def test_names_stay_as_written_and_unique():
    names = bvh(BVH.replace("Hips", "腰é").replace("Upper Arm", "腰é")).skeleton.names
    assert names == ("腰é", "腰é.001", "腰é_end")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("20 30", "nan 30", "line 20: 'nan' is not"),
        ("20 30", "1e999 30", "line 20: '1e999' is not"),
        ("20 30", "2,5 30", "line 20: '2,5' is not"),
        (" 20 30", "", "line 20: expected 9 values but found 7"),
        ("0 0 0\n5", "0 0 0 0\n5", "line 19: expected 9 values but found 10"),
        ("Frames: 2", "Frames: 3", "line 20: the file ends in frame 2 of 3"),
        ("CHANNELS 3", "CHANNELS 4", "line 9: it announces 4 channels but lists 3"),
        ("3 Zrotation", "3 Wrotation", "line 9: 'Wrotation' is not a channel"),
        ("OFFSET 1 2 0", "OFFSET 1 2", "line 8: expected 3 values"),
        ("OFFSET 1 2 0", "", "line 14: Upper Arm has no OFFSET"),
        ("0.008333", "0", "line 18: a frame time of 0"),
        ("}\nMOTION", "MOTION", "line 15: 'MOTION' does not belong"),
        ("HIERARCHY", "<html>", "line 1: a BVH file starts with HIERARCHY"),
    ],
)
def test_a_broken_bvh_names_the_line(old, new, message):
    with pytest.raises(ClipError, match=f"take.bvh, {message}"):
        bvh(BVH.replace(old, new))


def test_amc_turns_each_bone_about_its_own_axes():
    clip = amc()
    axis = Rotation.from_euler("z", 20, degrees=True)
    root = Rotation.from_euler("xyz", [10, 20, 30], degrees=True)
    femur = root * axis * Rotation.from_euler("xz", [40, 50], degrees=True) * axis.inv()
    assert clip.skeleton.names == ("root", "femur", "femur_end")
    assert np.allclose(clip.pos[1, 2], np.add([1, 2, 3], femur.apply([0, -2, 0])))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("40 50", "40 NaN", "take.amc, line 9: 'NaN' is not"),
        ("40 50", "40", "take.amc, line 9: expected 2 values but found 1"),
        ("femur 40 50\n", "", "take.amc, line 8: the file ends in frame 2"),
        ("femur 0 0\n", "", "take.amc, line 6: the frame before this line has no values for femur"),
        ("femur 0 0", "tail 0 0", "take.amc, line 6: the skeleton has no moving bone 'tail'"),
        ("length 2", "length inf", "body.asf, line 12: 'inf' is not"),
        ("length 2", "", "body.asf, line 9: this bone has no length"),
        ("root femur", "root femur\nfemur femur", "body.asf, line 21: .* has two parents"),
    ],
)
def test_a_broken_amc_or_asf_names_the_line(old, new, message):
    with pytest.raises(ClipError, match=message):
        amc(AMC.replace(old, new), ASF.replace(old, new))


def test_a_cut_anywhere_before_the_last_value_names_a_line():
    for size in range(BVH.rindex(" ")):
        with pytest.raises(ClipError, match=r"line \d+"):
            bvh(BVH[:size])


@given(st.data())
def test_damage_gives_a_clip_or_a_refusal(data):
    for read, text in ((bvh, BVH), (amc, AMC), (lambda damaged: amc(skeleton=damaged), ASF)):
        start = data.draw(st.integers(0, len(text)))
        end = start + data.draw(st.integers(0, 30))
        try:
            clip = read(text[:start] + data.draw(st.text(max_size=4)) + text[end:])
        except ClipError:
            continue
        assert np.isfinite(clip.pos).all()


def test_the_skeleton_is_found_beside_an_amc(tmp_path):
    (tmp_path / "16_15.amc").write_text(AMC)
    (tmp_path / "09.asf").write_text("another performer")
    with pytest.raises(ClipError, match=r"same folder as 16\.asf"):
        read_clip(tmp_path / "16_15.amc")
    (tmp_path / "16.ASF").write_text(ASF)
    assert read_clip(tmp_path / "16_15.amc").name == "16_15"


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.fbx", "in Blender"), ("a.GLB", "in Blender"), ("a.asf", "no motion"), ("a.c3d", "not a")],
)
def test_other_formats_get_directions(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"x")
    with pytest.raises(ClipError, match=message):
        read_clip(tmp_path / name)


def test_a_missing_file(tmp_path):
    with pytest.raises(ClipError, match=r"Cannot read .*gone\.bvh"):
        read_clip(tmp_path / "gone.bvh")


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (mocap_files, "MAX_BYTES", "larger than"),
        (posing, "MAX_BONES", "more than 2 bones"),
        (posing, "MAX_POSES", "the limit is"),
    ],
)
def test_limits(monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(ClipError, match=message):
        bvh(BVH)


def test_amc_agrees_with_its_independent_bvh_conversion(data):
    ours = read_clip(data / "mocap/cmu/asf_amc/16_15.amc")
    theirs = read_clip(data / "mocap/cmu/16_15.bvh")
    for a, b in (("ltoes", "LeftToeBase"), ("rtibia", "RightLeg"), ("head", "Head")):
        here = ours.quat[:, ours.skeleton.names.index(a)]
        there = theirs.quat[1:, theirs.skeleton.names.index(b)]
        assert (rotation(here) * rotation(there).inv()).magnitude().max() < 1e-3
