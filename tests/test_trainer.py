"""A training as a whole: recipes, where it starts from, its troubles, and how it ends."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gaitwright import api
from gaitwright.core.errors import RunError
from gaitwright.core.files import BUNDLED_BASES
from gaitwright.core.motion import Motion
from gaitwright.learn import watch
from gaitwright.learn.base import train_base
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.learner import Learner, Lesson
from gaitwright.learn.presets import COSTUME, RECIPES, changed, find_recipe
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.styles import style_motion
from gaitwright.task.material import Material
from gaitwright.task.run import Run

FEW = {"ppo": {"simulations": 16, "steps": 4}}
TINY = changed(Recipe(), FEW)
FINE = Lesson(100, 0.6, 0.5, falls_per_second=0.02, exploded=0, pace=0.9, noise=0.1)


@pytest.fixture(scope="module")
def walk(mascot):
    return style_motion("walk", mascot)


@pytest.fixture
def learner(walk, mascot):
    return Learner(Material.of([walk], mascot), mascot, TINY, 0)


def test_a_training_stops_when_its_gait_is_finished(walk, mascot, tmp_path):
    statuses = set()
    outcome = api.train(
        [walk], mascot, tmp_path, minutes=10, on_progress=lambda now: statuses.add(now.status)
    )
    report = json.loads((tmp_path / "report.json").read_bytes())
    assert outcome.finished and report["finished"] and report["episodes"] == 100
    assert outcome.samples < 5e6 and "Checking whether it is finished" in statuses
    assert outcome.verdict in (tmp_path / "report.html").read_text("utf-8")
    curves = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert curves.Scalars("training/style_reward")[-1].step == outcome.samples
    assert curves.Scalars("rehearsal/style_error")[-1].value == pytest.approx(
        report["figures"]["style_error"]["value"], abs=0.5
    )


def test_the_base_policy_is_small_and_serves_only_where_it_fits(walk, mascot):
    assert (BUNDLED_BASES / "mascot.npz").stat().st_size < 2e6
    material = Material.of([walk], mascot)

    def experience(rig, recipe):
        return int(new_learner(material, rig, recipe, 0, None)[0].experience)

    assert experience(mascot, TINY) > 0
    assert experience(mascot, changed(RECIPES["scratch"], FEW)) == 0
    assert experience(mascot, changed(TINY, {"controller": {"hidden": [32]}})) == 0
    assert experience(replace(mascot, name="../bases/mascot"), TINY) == 0


def test_a_new_base_policy_can_be_trained_from(walk, mascot, tmp_path):
    lessons = []
    content = train_base(mascot, 1e-4, 0, lambda lesson, _: lessons.append(lesson), styles=2)
    (tmp_path / "base.npz").write_bytes(content)
    learner, _ = new_learner(Material.of([walk], mascot), mascot, TINY, 0, tmp_path / "base.npz")
    assert learner.experience == sum(lesson.samples for lesson in lessons) > 0


def test_the_costume_path_stands_first_and_then_walks(walk, mascot, tmp_path):
    recipe = changed(RECIPES["costume-quick"], FEW)
    api.train([style_motion("stand", mascot)], mascot, tmp_path, minutes=1e-4, recipe=recipe)
    stander = Run.open(tmp_path).controller()
    assert not stander.command_range.any()
    with pytest.raises(RunError, match="has not learned the command"):
        api.rollout(tmp_path, (0.3, 0, 0), 1)
    walker, _ = new_learner(Material.of([walk], mascot), mascot, recipe, 0, tmp_path)
    assert torch.equal(walker.controller.actor[0].weight, stander.actor[0].weight)
    assert walker.controller.command_range.numpy() == pytest.approx(mascot.command_range)
    with pytest.raises(RunError, match="another recipe"):
        new_learner(Material.of([walk], mascot), mascot, TINY, 0, tmp_path)


def test_a_run_of_format_1_plays_as_it_did_and_trains_on(walk, mascot, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "samples/run-format-1.zip", tmp_path)
    old, then = tmp_path / "run", Motion.load(tmp_path / "rollout.npz")
    now = api.rollout(old, (0.4, 0.1, 0.2), then.seconds)
    assert now.joint_pos == pytest.approx(then.joint_pos, abs=1e-3)
    learner, _ = new_learner(Material.of([walk], mascot), mascot, TINY, 0, old)
    stored = Run.open(old).controller()
    assert torch.equal(learner.controller.actor[0].weight, stored.actor[0].weight)
    assert np.isfinite(learner.iterate().task_reward)


def test_a_recipe_file_changes_a_preset(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'format_version = 1\r\npreset = "costume"\r\nstyle.weight = 0.7\r\n'
        "[task.references]\r\nmodel_based = 0\r\n",
        "utf-8-sig",
    )
    recipe = find_recipe(path)
    assert (recipe.style.weight, recipe.task.references.model_based.at(10**9)) == (0.7, 0)
    assert (recipe.ppo, recipe.task.rewards) == (COSTUME.ppo, COSTUME.task.rewards)
    assert all(changed(preset, {}) == preset for preset in RECIPES.values())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ppo.epoch = 3", "no setting `ppo.epoch`"),
        ("ppo.epochs = 0", "ppo.epochs"),
        ("style.loss = 'hinge'", "style.loss"),
        ("task.rewards.following.terms.joy = 1", "no reward 'joy'"),
        ("autoencoder.layers = 2", "needs a mix of references"),
        ("controller.hidden = []", "controller.hidden"),
        ("preset = 'magic'", "its preset is none of"),
        ("ppo = ", "line 2"),
    ],
)
def test_a_bad_recipe_file_is_refused(tmp_path, line, cause):
    (tmp_path / "bad.toml").write_text(f"format_version = 1\n{line}\n")
    with pytest.raises(RunError, match=cause):
        find_recipe(tmp_path / "bad.toml")


def watched(learner, lesson, times=25):
    watcher = watch.Watch(learner)
    for _ in range(times):
        watcher.consider(lesson)
    return watcher.notes


def test_standing_still_is_noticed_and_stirred(learner):
    assert watched(learner, FINE) == []
    assert watched(learner, replace(FINE, pace=0.05, falls_per_second=0.9)) == []
    noise = learner.iterate().noise
    assert watched(learner, replace(FINE, pace=0.05)) == [watch.IDLE]
    assert learner.iterate().noise > 1.3 * noise


def test_a_saturated_discriminator_is_noticed_and_softened(learner):
    learner.discriminator.network[-1].bias.data.fill_(-5)
    lesson = learner.iterate()
    assert watched(learner, replace(lesson, pace=1)) == [watch.SATURATED]
    assert learner.iterate().style_reward > lesson.style_reward + 0.2


def stiffened(rig, stiffness):
    """Its elbows have no torque limit, and a stiffness that long physics steps cannot carry."""
    model = rig.files["model.xml"].replace(
        b'kp="25" kv="0.8" forcerange="-18 18"',
        b'kp="%g" kv="0" forcerange="-1e12 1e12"' % stiffness,
    )
    return replace(rig, name="stiff", files=rig.files | {"model.xml": model})


def test_an_exploding_simulation_gets_finer_steps(walk, mascot):
    rig = stiffened(mascot, 3000)
    learner = Learner(Material.of([walk], rig), rig, changed(TINY, {"ppo": {"steps": 16}}), 0)
    watcher, lessons = watch.Watch(learner), []
    for _ in range(6):
        lessons.append(learner.iterate())
        watcher.consider(lessons[-1])
    assert watcher.notes == [watch.EXPLODED]
    assert lessons[0].exploded > 0 == lessons[-1].exploded
    assert all(value.isfinite().all() for value in learner.state_dict().values())


def test_a_rig_that_always_explodes_is_refused_in_plain_words(walk, mascot, tmp_path):
    with pytest.raises(RunError, match="blows up even with the finest physics"):
        api.train([walk], stiffened(mascot, 1e8), tmp_path, recipe=TINY)
