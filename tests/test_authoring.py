"""Style sliders, mixes, and the planting of keyed animation."""

from dataclasses import replace

import numpy as np
import pytest

from gaitwright import api
from gaitwright.core import footwork, quaternions
from gaitwright.core.errors import MotionError
from gaitwright.core.files import BUNDLED_STYLES
from gaitwright.core.requests import Ingredient
from gaitwright.core.rig import Rig
from gaitwright.core.sliders import SLIDERS
from gaitwright.motion.authoring import author
from gaitwright.motion.planting import plant
from gaitwright.motion.styles import style_motion


def style(name, weight=1.0):
    return Ingredient(name, True, (BUNDLED_STYLES / f"{name}.toml").read_bytes(), weight)


def clip(motion, weight=1.0):
    return Ingredient("clip", False, motion.to_bytes(), weight)


@pytest.fixture(scope="module")
def swagger(mascot):
    return style_motion("swagger", mascot)


def measured(motion, figure):
    """What each slider is named for, in its own unit."""
    soles = figure.soles(*figure.play(motion))
    joint = dict(zip(motion.joint_names, np.degrees(motion.joint_pos).T, strict=True))
    roll, pitch, _ = np.degrees(quaternions.to_euler(motion.root_quat)).T
    toe = (soles[:, 0, 0] - soles[:, 0, 1])[motion.contacts[:, 0]].mean(axis=0)
    return {
        "stride": motion.cycle_travel()[1][0],
        "tempo": 1 / len(motion),
        "step_height": footwork.foot_heights(soles).max(),
        "stance_width": 100 * (soles[:, 0, :, 1] - soles[:, 1, :, 1]).mean(),
        "toe_out": np.degrees(np.arctan2(toe[1], toe[0])),
        "bounce": motion.root_pos[:, 2].std(),
        "shoulder_sway": roll.std(),
        "crouch": -100 * motion.root_pos[:, 2].mean(),
        "lean": pitch.mean(),
        "arm_swing": joint["left_shoulder_pitch"].std(),
        "arm_raise": -joint["left_shoulder_pitch"].mean(),
        "arm_spread": joint["left_shoulder_roll"].mean(),
        "elbow_bend": -joint["left_elbow"].mean(),
        "head_motion": joint["head_pitch"].std(),
        "chin_up": -(pitch + joint["head_pitch"]).mean(),
    }


@pytest.mark.parametrize("generated", [True, False])
@pytest.mark.parametrize("name", sorted(set(SLIDERS) - {"attitude", "hip_sway"}))
def test_a_slider_does_the_same_to_a_style_and_to_a_clip(mascot, figure, swagger, name, generated):
    value = {"x": 1.25, "deg": 8.0, "cm": 4.0}[SLIDERS[name].unit]
    made = author([style("swagger") if generated else clip(swagger)], {name: value}, mascot)
    assert made.report.clean and made.share == 1 and made.motion.loop
    before, after = (measured(motion, figure)[name] for motion in (swagger, made.motion))
    if SLIDERS[name].unit == "x":
        assert after / before == pytest.approx(value, abs=0.09)
    else:
        assert after - before == pytest.approx(value, rel=0.2)


def test_sliders_at_rest_change_nothing_and_a_touch_changes_little(mascot, swagger):
    for source in (style("swagger"), clip(swagger)):
        assert np.array_equal(author([source], {}, mascot).motion.joint_pos, swagger.joint_pos)
        touched = author([source], {"attitude": 1.01}, mascot).motion
        assert np.degrees(np.abs(touched.joint_pos - swagger.joint_pos)).mean() < 0.5


@pytest.mark.parametrize("rig_name", ["mascot", "athlete"])
def test_attitude_exaggerates_and_calms_mocap(data, rig_name):
    rig = Rig.load(rig_name)
    take = api.reference(data / "mocap/cmu/07_01.bvh", rig)
    calm, bold = (author([clip(take)], {"attitude": value}, rig) for value in (0.3, 1.7))
    assert calm.report.clean and bold.report.clean and len(bold.motion) == len(take)
    arm = take.joint_names.index("left_shoulder_pitch")
    swings = [
        m.joint_pos[:, arm].std() / take.joint_pos[:, arm].std() for m in (calm.motion, bold.motion)
    ]
    assert swings[0] < 0.6 and swings[1] > 1.4


@pytest.mark.parametrize("end", ["least", "most"])
def test_all_sliders_at_their_ends_still_give_a_clean_motion(mascot, swagger, end):
    made = author([clip(swagger)], {name: getattr(s, end) for name, s in SLIDERS.items()}, mascot)
    assert made.report.clean and made.share > 0


def test_a_mix_lies_between_its_clips_by_weight(mascot, figure):
    ends = [measured(style_motion(name, mascot), figure) for name in ("march", "sneak")]
    made = author([style("march", 3), style("sneak", 1)], {}, mascot)
    assert made.report.clean and made.motion.loop
    for name in ("stride", "step_height", "lean", "arm_swing", "elbow_bend"):
        wanted = 0.75 * ends[0][name] + 0.25 * ends[1][name]
        assert measured(made.motion, figure)[name] == pytest.approx(wanted, rel=0.1), name


def test_clips_are_mixed_in_step_wherever_they_start_and_head(mascot, figure, swagger):
    other = swagger.tiled(4)[27:200].moved(2.0, np.array([3.0, -1.0, 0.0]))
    mixed = measured(author([clip(swagger), clip(other)], {}, mascot).motion, figure)
    for name in ("stride", "step_height", "arm_swing", "shoulder_sway"):
        assert mixed[name] == pytest.approx(measured(swagger, figure)[name], rel=0.05), name


def test_standing_mixes_in_as_calm(mascot):
    made = author([style("walk"), style("stand")], {}, mascot)
    assert made.report.clean and made.motion.cycle_travel()[1][0] == pytest.approx(0.24, abs=0.01)


@pytest.mark.parametrize(
    ("clips", "values", "words"),
    [
        ([], {}, "Give from 1 to 8"),
        ([style("walk")] * 9, {}, "Give from 1 to 8"),
        ([style("walk", 0), style("limp", 0)], {}, "Raise a weight"),
        ([style("walk", np.nan), style("limp")], {}, "Raise a weight"),
        ([style("walk")], {"swag": 1}, "no slider 'swag'"),
        ([style("walk")], {"stride": np.nan}, "Choose from 0.25"),
        ([Ingredient("junk", False, b"junk")], {}, "junk is not a usable motion"),
    ],
)
def test_refusals(mascot, clips, values, words):
    with pytest.raises(MotionError, match=words):
        author(clips, values, mascot)


def on_the_spot(loop):
    travel = np.arange(len(loop))[:, None] / len(loop) * loop.cycle_travel()[1]
    return replace(loop, root_pos=loop.root_pos - travel)


def test_a_clean_motion_is_not_touched(mascot, swagger):
    assert plant(swagger, mascot)[0] is swagger


@pytest.mark.parametrize("height", [0.0, 0.04, -0.03, 0.5, -0.5])
def test_a_cycle_on_the_spot_gets_its_stride_back_at_any_height(mascot, figure, swagger, height):
    keyed = on_the_spot(swagger).moved(0.0, np.array([0.0, 0.0, height]))
    touching = footwork.foot_heights(figure.soles(*figure.play(keyed))) < footwork.TOUCH_HEIGHT
    planted, report = plant(replace(keyed, contacts=touching), mascot)
    assert report.clean and planted.loop
    assert np.allclose(planted.cycle_travel()[1], [0.5, 0, 0], atol=0.01)
    assert (planted.contacts == swagger.contacts).mean() > 0.9
    assert np.abs(planted.joint_pos - swagger.joint_pos)[:, 10:].max() < 0.03


@pytest.mark.parametrize("frames", [53, 55])
def test_a_cycle_that_just_misses_its_first_pose_is_closed(mascot, swagger, frames):
    keyed = on_the_spot(swagger).tiled(2)[:frames]
    keyed.joint_pos[:, -1] += np.linspace(0, 0.1, frames)
    planted, report = plant(keyed, mascot)
    assert report.clean and planted.loop and abs(len(planted) - len(swagger)) <= 1


def test_a_backward_walk_and_a_long_take_travel_too(mascot, swagger):
    backward = on_the_spot(swagger).tiled(4)[:190][::-1]
    planted, report = plant(backward, mascot)
    assert report.clean and planted.root_pos[-1, 0] == pytest.approx(-0.5 * 190 / 54, rel=0.05)


def test_a_run_on_the_spot_keeps_its_flight(data, mascot):
    run = api.edit(api.reference(data / "mocap/cmu/35_17.bvh", mascot), mascot, cycle=True)[0]
    planted, report = plant(on_the_spot(run), mascot)
    assert report.clean and (~planted.contacts.any(axis=1)).mean() > 0.1
    assert planted.cycle_travel()[1][0] == pytest.approx(run.cycle_travel()[1][0], rel=0.2)
