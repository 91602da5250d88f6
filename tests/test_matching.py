from dataclasses import replace

import numpy as np
import puppets
import pytest
from puppets import ARM, FINGERS, LEG, TRUNK, renamed, skeleton, unnamed, walk, with_twists

from gaitwright.core.clip import Skeleton
from gaitwright.core.errors import MatchError
from gaitwright.core.matching import ROLES, match, parse_preset, preset_text, propose
from gaitwright.core.parts import PARTS, REQUIRED_PARTS
from gaitwright.motion.readers import read_clip

# The trunk, then one side, in the order of the puppet; then how each side is written.
CONVENTIONS = {
    "mixamo": (
        "mixamorig1:{}",
        "Hips Spine Spine2 Neck Head",
        "*UpLeg *Leg *Foot *ToeBase *Shoulder *Arm *ForeArm *Hand",
        "Left Right",
    ),
    "unreal": (
        "{}",
        "pelvis spine_01 spine_03 neck_01 head",
        "thigh_* calf_* foot_* ball_* clavicle_* upperarm_* lowerarm_* hand_*",
        "l r",
    ),
    "vroid": (
        "J_Bip_{}",
        "C_Hips C_Spine C_UpperChest C_Neck C_Head",
        "*UpperLeg *LowerLeg *Foot *ToeBase *Shoulder *UpperArm *LowerArm *Hand",
        "L_ R_",
    ),
    "genesis": (
        "{}",
        "hip abdomenLower chestUpper neckLower head",
        "*ThighBend *Shin *Foot *Toe *Collar *ShldrBend *ForearmBend *Hand",
        "l r",
    ),
    "xsens": (
        "{}",
        "Hips Chest Chest4 Neck Head",
        "*Hip *Knee *Ankle *Toe *Collar *Shoulder *Elbow *Wrist",
        "Left Right",
    ),
    "biped": (
        "Bip01 {}",
        "Pelvis Spine Spine1 Neck Head",
        "*Thigh *Calf *Foot *Toe0 *Clavicle *UpperArm *Forearm *Hand",
        "L_ R_",
    ),
    "smpl": (
        "m_avg_{}",
        "Pelvis Spine1 Spine3 Neck Head",
        "*Hip *Knee *Ankle *Foot *Collar *Shoulder *Elbow *Wrist",
        "L_ R_",
    ),
    "rigify": (
        "DEF-{}",
        "spine spine.001 spine.003 spine.004 spine.006",
        "thigh.* shin.* foot.* toe.* shoulder.* upper_arm.* forearm.* hand.*",
        "L R",
    ),
}


def assert_matches(original, copy, roles=ROLES):
    """Each role went to the bone that the puppet names after it."""
    names = getattr(copy, "skeleton", copy).names
    found = match(copy)
    puppet = {role: original.skeleton.names[names.index(b)] for role, b in found.bones.items()}
    assert puppet == {role: role for role in roles}
    return found


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_naming_conventions(convention, case):
    pattern, trunk, side, sides = CONVENTIONS[convention]
    words = [trunk, *(side.replace("*", letters) for letters in sides.split())]
    clip = renamed(walk(), (case(pattern.format(word)) for word in " ".join(words).split()))
    for source in (clip, clip.skeleton):
        confidence = assert_matches(walk(), source).confidence
        assert min(confidence[role] for role in PARTS) >= 0.85


@pytest.mark.parametrize(
    "sided", [LEG + ARM, LEG + ARM + FINGERS, with_twists(LEG + ARM) + FINGERS]
)
@pytest.mark.parametrize("degrees", [(0, 0, 0), (0, 0, 180), (-90, 0, 37)])
def test_shape_alone(sided, degrees):
    clip = walk(skeleton(sided))
    found = assert_matches(clip, puppets.transformed(unnamed(clip), degrees, scale=0.01))
    assert max(found.confidence.values()) < 0.85


@pytest.mark.parametrize("sided", [LEG + ARM, with_twists(LEG + ARM) + FINGERS])
def test_shape_alone_with_no_motion(sided):
    clip = walk(skeleton(sided))
    assert_matches(clip, unnamed(clip).skeleton)


@pytest.mark.parametrize("toes", [True, False])
def test_swapped_sides_are_overruled(toes):
    clip = walk(skeleton(LEG[: 3 + toes] + ARM))
    names = [
        name.replace("left", "right") if "left" in name else name.replace("right", "left")
        for name in clip.skeleton.names
    ]
    found = assert_matches(clip, renamed(clip, names), [r for r in ROLES if toes or "toe" not in r])
    assert found.confidence["left_thigh"] <= 0.5


def test_arms_named_as_legs_are_overruled():
    clip = walk()
    order = np.arange(len(clip.skeleton.names))
    for leg, arm in ((5, 10), (13, 18)):
        order[leg : leg + 3], order[arm : arm + 3] = range(arm, arm + 3), range(leg, leg + 3)
    assert_matches(clip, renamed(clip, (clip.skeleton.names[bone] for bone in order)))


@pytest.mark.parametrize("seed", range(10))
def test_shuffled_names_are_overruled(seed):
    clip = walk()
    names = np.random.default_rng(seed).permutation(clip.skeleton.names).tolist()
    assert_matches(clip, renamed(clip, names))


def test_a_tail_a_skirt_and_ears_do_no_harm():
    tail = [(f"t{i}", f"t{i - 1}" if i else "pelvis", (-0.2, 0, -0.05)) for i in range(4)]
    skirt = [(f"s{i}", f"s{i - 1}" if i else "pelvis", (0, 0.08, -0.15)) for i in range(3)]
    ears = [(f"e{i}", f"e{i - 1}" if i else "head", (0, 0.04, 0.08)) for i in range(3)]
    clip = walk(skeleton(LEG + ARM + skirt + ears, TRUNK + tail))
    assert_matches(clip, clip)
    assert_matches(clip, unnamed(clip))


def test_a_split_hierarchy_with_idle_controls():
    """As in a control rig: no bone has a parent, and the controls do not follow the limbs."""
    clip = walk()
    bones, limbs = clip.skeleton, slice(5, None)
    controls = tuple(f"{name}_fk" for name in bones.names[limbs])
    rest = [np.concatenate([each, each[limbs]]) for each in (bones.rest_pos, bones.rest_quat)]
    split = Skeleton(bones.names + controls, np.full(len(rest[0]), -1), *rest)
    pos, quat = (np.tile(each, (len(clip.pos), 1, 1)) for each in rest)
    pos[:, : len(bones.names)], quat[:, : len(bones.names)] = clip.pos, clip.quat
    rig = replace(clip, skeleton=split, pos=pos, quat=quat)
    assert_matches(rig, rig, [role for role in ROLES if role != "neck"])


def test_a_cartoon_with_stubby_legs_and_long_arms():
    stubby = [(name, parent, np.multiply(offset, (0.4, 1, 0.25))) for name, parent, offset in LEG]
    clip = walk(skeleton(stubby + ARM))
    for copy in (clip, clip.skeleton, unnamed(clip)):
        assert_matches(clip, copy)


def test_legs_alone_are_enough():
    clip = walk(skeleton(LEG[:3], TRUNK[:1]))
    assert_matches(clip, unnamed(clip), REQUIRED_PARTS)


def test_a_body_with_no_arms():
    clip = walk(skeleton(LEG))
    assert_matches(clip, clip, (*REQUIRED_PARTS, "chest", "neck", "head", "left_toe", "right_toe"))


def leg_at(parent, prefix, start):
    bones = [(f"{prefix}{name}", f"{prefix}{above}", offset) for name, above, offset in LEG]
    return [(bones[0][0], parent, start), *bones[1:]]


LEVEL_TRUNK = [TRUNK[0], ("spine", "pelvis", (0.5, 0, 0)), ("chest", "spine", (0.5, 0, 0))]
HANGING_ARM = [*ARM[:2], ("forearm", "upper_arm", (0, 0, -0.3)), ("hand", "forearm", (0, 0, -0.3))]
NOT_BIPEDS = {
    "snake": skeleton([]),
    "bust": skeleton(ARM),
    "bust with hanging arms": skeleton([*HANGING_ARM, ("thumb", "hand", (0.05, 0, 0))]),
    "dog": skeleton(LEG + leg_at("chest", "front_", (0, 0.09, 0)), LEVEL_TRUNK),
    "four-legged table": skeleton(LEG + leg_at("pelvis", "other_", (0.5, 0.09, 0))),
    "centaur": skeleton(LEG + ARM + leg_at("pelvis", "hind_", (-0.9, 0.09, 0))),
    "nothing": Skeleton((), np.zeros(0, int), np.zeros((0, 3)), np.zeros((0, 4))),
    "one point": replace(skeleton(), rest_pos=np.zeros((21, 3))),
}


@pytest.mark.parametrize("kind", NOT_BIPEDS)
@pytest.mark.parametrize("named", [True, False])
def test_what_is_no_biped_is_refused(kind, named):
    bones = NOT_BIPEDS[kind]
    if not named:
        bones = replace(bones, names=tuple(f"n{bone}" for bone in range(len(bones.names))))
    with pytest.raises(MatchError, match="Choose"):
        match(bones)


def test_two_characters_in_one_file_are_refused():
    one = skeleton()
    parents = np.concatenate([one.parents, np.where(one.parents < 0, -1, one.parents + 21)])
    names = tuple(f"{who}:{name}" for who in "ab" for name in one.names)
    pos = np.concatenate([one.rest_pos, np.add(one.rest_pos, (0, 2, 0))])
    two = Skeleton(names, parents, pos, np.tile(one.rest_quat, (2, 1)))
    with pytest.raises(MatchError, match="more than one pair of legs"):
        match(two)
    chosen = match(two, {role: f"b:{role}" for role in REQUIRED_PARTS})
    assert chosen.bones == {role: f"b:{role}" for role in ROLES}


def test_an_ambiguous_skeleton_gives_a_start_that_the_user_can_confirm():
    stilts = unnamed(walk(skeleton(LEG[:3] + ARM))).skeleton  # no toes, no bend, no names
    proposal = propose(stilts)
    assert "left from its right" in proposal.problem
    assert set(REQUIRED_PARTS) <= set(proposal.bones)
    assert max(proposal.confidence.values()) < 0.5
    for thigh, arm in (("n5", "n9"), ("n12", "n16")):
        assert match(stilts, {"left_thigh": thigh}).bones["left_upper_arm"] == arm


def test_corrections_win_and_the_rest_is_found():
    found = match(walk(), {"chest": "spine", "head": ""})
    assert (found.bones["chest"], found.confidence["chest"]) == ("spine", 1)
    assert "head" not in found.bones
    assert found.bones["left_hand"] == "left_hand"


@pytest.mark.parametrize(
    ("bones", "message"),
    [
        ({"tail": "spine"}, "'tail' is not a body part"),
        ({"head": "haed"}, "no bone 'haed' for head. Did you mean 'head'"),
        ({"head": "neck", "chest": "neck"}, "'neck' is both"),
        ({"pelvis": ""}, "No bone was found for pelvis"),
        ({"left_thigh": "left_shin", "left_shin": "left_thigh"}, "wrong order"),
        ({"left_foot": "right_hand"}, "left_foot"),
    ],
)
def test_bad_corrections_are_refused(bones, message):
    with pytest.raises(MatchError, match=message):
        match(walk(), bones)


def test_a_preset_comes_back():
    bones = {"pelvis": 'Hüfte "1"', "head": ""}
    assert parse_preset(preset_text(bones)) == bones
    assert parse_preset(preset_text(bones).encode("utf-8-sig")) == bones


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", 'needs "bones"'),
        ('{"format_version": 2, "bones": {}}', "format_version 2"),
        ('{"format_version": 1, "bones": {"head": 3}}', 'needs "bones"'),
        ('{"format_version": 1, "bones": {"tail": "a"}}', "not a body part"),
    ],
)
def test_a_bad_preset_is_refused(text, message):
    with pytest.raises(MatchError, match=message):
        parse_preset(text)


def test_real_skeletons_match_alike_with_and_without_names(data):
    paths = [path for path in (data / "mocap").rglob("*") if path.suffix in (".bvh", ".amc")]
    assert paths
    limbs = [role for role in PARTS if role != "head" and "hand" not in role]
    for clip in map(read_clip, paths):
        by_name, by_shape = match(clip), match(unnamed(clip))
        assert set(by_name.bones) == set(ROLES), clip.name
        for role in limbs:
            bone = clip.skeleton.names.index(by_name.bones[role])
            assert by_shape.bones[role] == f"n{bone}", (clip.name, role)
