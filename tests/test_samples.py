"""Files that earlier releases wrote must still open. Add a sample for each new format version.

The run of format 1 is in test_trainer.py, and the .blend file in blender/day_handover.py.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from gaitwright import api
from gaitwright.core.costume import Costume, worn
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.presets import changed
from gaitwright.learn.recipe import Recipe
from gaitwright.rigging.dressing import dress
from gaitwright.rigging.model import rig_figure
from gaitwright.task.guide_builder import Material
from gaitwright.task.run import Run

SAMPLES = Path(__file__).parent / "samples"


def test_a_dressed_rig_of_format_1_opens_and_undresses(tmp_path):
    shutil.unpack_archive(SAMPLES / "rig-format-1.zip", tmp_path)
    rig = Rig.load(tmp_path / "rig")
    assert worn(rig).shells["hat"].mass == 0.5 and worn(rig).strengths["left_knee"] == 35
    masses = [rig_figure(each).masses.sum() for each in (rig, dress(rig, Costume()))]
    assert masses == pytest.approx([25.5, 25])


def test_a_style_of_format_1_still_gives_the_motion_of_format_1(mascot):
    then, report = api.retarget(SAMPLES / "motion-format-1.npz", mascot)
    now = api.reference(SAMPLES / "style-format-1.toml", mascot)
    assert report.clean and then.loop and len(now) == len(then) == 60
    np.testing.assert_allclose(now.root_pos, then.root_pos, atol=0.02)
    assert np.degrees(np.abs(now.joint_pos - then.joint_pos)).mean() < 1


def test_a_run_of_format_2_plays_as_it_did_and_trains_on(tmp_path):
    shutil.unpack_archive(SAMPLES / "run-format-2.zip", tmp_path)
    run, then = Run.open(tmp_path / "run"), Motion.load(tmp_path / "rollout.npz")
    now = api.rollout(run.folder, (0.4, 0.1, 0.2), then.seconds)
    assert now.joint_pos == pytest.approx(then.joint_pos, abs=1e-3)
    recipe = changed(Recipe(), {"ppo": {"simulations": 16, "steps": 4}})
    learner, _ = new_learner(Material.of(run.motions, run.rig), run.rig, recipe, 0, run.folder)
    assert learner.controller.design.hidden == (8,)
    assert np.isfinite(learner.iterate().task_reward)
