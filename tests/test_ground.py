import io
from dataclasses import asdict

import mujoco
import numpy as np
import pytest
import torch
from base_run import base_run
from PIL import Image

from gaitwright import api
from gaitwright.core.errors import RunError
from gaitwright.core.ground import Ledge, Relief, Slope, ground_kinds
from gaitwright.core.scenery import MAX_TRIANGLES, Scenery, relief_of
from gaitwright.evaluate.grounds import trained_ground
from gaitwright.evaluate.player import Player
from gaitwright.evaluate.randomised import ground_findings
from gaitwright.evaluate.stage import Stage
from gaitwright.learn.intent import on_ground
from gaitwright.learn.presets import changed
from gaitwright.learn.recipe import Recipe
from gaitwright.sim.batch import Simulations
from gaitwright.sim.scene import training_model, validation_model
from gaitwright.task import senses
from gaitwright.task.conditions import Conditions
from gaitwright.task.environment import Environment
from gaitwright.task.run import Run
from gaitwright.task.terrain import Terrain

QUAD = np.array([[0, 1, 2], [0, 2, 3]])
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return base_run(tmp_path_factory.mktemp("ground") / "run")


def seeded():
    return torch.Generator().manual_seed(0)


def clearances(motion, figure, ground):
    soles = figure.soles(*figure.play(motion))
    return (soles[..., 2] - ground.under(soles[..., :2])).min(axis=(1, 2))


@pytest.mark.parametrize(
    "ground",
    [
        Slope(5),
        Ledge(0.15, 0.4),
        Relief(np.random.default_rng(0).uniform(-2, -1.8, (5, 9)), (-1.1, -0.2), 0.25),
        Relief(np.full((2, 2), 0.4), (0, 0), 1.0),
    ],
)
def test_a_shape_knows_the_heights_of_its_geometry(mascot, ground):
    model = validation_model(mascot, ground)
    data = mujoco.MjData(model)
    data.qpos[0] = -50
    mujoco.mj_kinematics(model, data)
    places = np.random.default_rng(1).uniform(-1.3, 1.3, (200, 2))
    drops = [mujoco.mj_ray(model, data, [*at, 5], [0, 0, -1], None, 1, -1, None) for at in places]
    np.testing.assert_allclose(5 - np.array(drops), ground.under(places), atol=1e-6)


def test_a_mesh_gives_its_top_surface_and_a_floor_around_it():
    ramp = SQUARE * [4, 2, 0] + [1, -1, 0] + SQUARE[:, :1] * [0, 0, 0.4]
    crate = SQUARE + np.array([2, 0, 1])
    relief = relief_of(Scenery(np.vstack([crate, ramp]), np.vstack([QUAD, QUAD[:, ::-1] + 4])), 1)
    places = np.array([[0, 0], [1.5, -0.5], [4.77, 0.31], [2.5, 0.5], [5.1, 0], [3, 1.1]])
    np.testing.assert_allclose(relief.under(places), [0, 0.05, 0.377, 1, 0, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("vertices", "triangles", "words"),
    [
        (SQUARE, QUAD + 1, "broken"),
        (SQUARE[:, :2], QUAD, "broken"),
        (SQUARE * np.nan, QUAD, "no finite position"),
        (SQUARE[:, ::-1], QUAD, "no face to stand on"),
        (SQUARE + np.array([0, 0, 1e6]), QUAD, "above or below"),
        (SQUARE, np.zeros((MAX_TRIANGLES + 1, 3), int), "the most is"),
        (90 * SQUARE, np.tile(QUAD, (100, 1)), "above one another"),
    ],
)
def test_an_unusable_mesh_is_refused(vertices, triangles, words):
    with pytest.raises(RunError, match=words):
        relief_of(Scenery(vertices, triangles), 1)


def test_it_starts_on_the_ground_and_falls_by_its_height_over_it(run, figure):
    for height in (-3.0, 3.0):
        ground = relief_of(Scenery((SQUARE - 0.5) * [9, 9, 0] + [0, 0, height], QUAD), 1)
        player = Player(run.rig, run.controller(), ground)
        played = player.hold((0.4, 0, 0), 2)
        assert played.fall is None and played.loads.sum(axis=1).mean() == pytest.approx(1, abs=0.1)
        assert np.abs(clearances(played.motion(), figure, ground)).max() < 0.005
        player.shove((0, 3))
        assert player.hold((0, 0, 0), 1.5).fall is not None


def test_a_stage_feels_the_top_of_a_ledge(run):
    stage = Stage(run.rig, run.controller(), 2, ground=Ledge(0.15, 1))
    stage.stand_up(places=torch.tensor([[0, 0, 0], [2, 0, 1.0]]))
    take = stage.play(torch.zeros(25, 2, 3))
    assert np.diff(take.qpos[-1, :, 2]) == pytest.approx(0.15, abs=0.002)
    assert take.upright.all() and take.contacts[-1].all() and not take.scraping.any()


def test_soft_ground_gives_and_only_some_practise_on_it(run, figure):
    physics = Conditions(ground=("soft", "slippery")).draw_physics(12, seeded())
    soft, slippery = physics.softness > 0.05, physics.friction < 0.2
    assert 0 < soft.sum() < 12 and 0 < slippery.sum() < 12
    take = Stage(run.rig, run.controller(), 12, physics).play(torch.zeros(40, 12, 3))
    sunk = [-clearances(take.motion(i), figure, Slope(0))[-1] for i in range(12)]
    assert np.array_equal(np.array(sunk) > 0.001, soft)


def test_feet_rest_on_the_terrain_that_their_planes_stand_for(run, figure):
    controller, count = run.controller(), 16
    terrain = Terrain(("uneven", "sloped"), count, 1, seeded())
    sims = Simulations(training_model(run.rig, sense_floor=True, foot_planes=True), count)
    cue = controller.cue(controller.initial_state(count))
    qpos, qvel = senses.pose(cue.sensors)
    qpos[:, :3] += torch.tensor([20, -7, 0.02])
    sims.reset(torch.arange(count), qpos, qvel)
    for _ in range(15):
        terrain.step(sims, cue.targets)
    level = terrain.under(sims.qpos[:, None, :2].float())
    soles = sims.soles().flatten(1, 2).permute(2, 1, 0)
    over = soles[..., 2] + level - terrain.under(soles[..., :2])
    assert level.std() > 0.3 and over.amin(dim=1).abs().max() < 0.008
    assert terrain.soles()[2].amin(dim=(0, 1)).abs().max() < 0.003
    assert sims.foot_loads().sum(dim=1).median() == pytest.approx(9.8 * figure.masses.sum(), 0.2)


def test_practice_goes_over_the_terrain(run):
    controller, task = run.controller(), on_ground(Recipe(), ("uneven", "sloped")).task
    environment = Environment(run.rig, controller, task, None, 32, 0, 1)
    with torch.no_grad():
        steps = [
            environment.step(controller.actor(controller.normaliser(environment.observe()[0])))
            for _ in range(150)
        ]
    assert sum(step.fell.sum() for step in steps) <= 3 and steps[-1].reward.mean() > 0.5
    assert environment._sims.mocap_quat[..., 1:].abs().max() > 0.02


def test_the_exam_tells_a_walker_from_one_that_falls(run):
    controller = run.controller()
    (finding,) = ground_findings(run.rig, controller, 1, ("uneven",), purpose="screen").values()
    assert finding.ok and finding.limit == "at least 90"
    torch.nn.init.zeros_(controller.actor[-1].weight)
    findings = ground_findings(run.rig, controller, 2, ("sloped", "soft", "slippery"))
    assert not findings["survival.sloped"].ok and len(findings) == 3


def test_a_run_remembers_its_ground(run, tmp_path):
    recipe = changed(Recipe(), {"task": {"conditions": {"ground": ["uneven", "soft"]}}})
    assert recipe == on_ground(Recipe(), ground_kinds("soft, uneven,level"))
    trained = Run.create(tmp_path, run.rig, run.motions, {"recipe": asdict(recipe)})
    assert (trained_ground(trained), trained_ground(run)) == (("uneven", "soft"), ())
    with pytest.raises(RunError, match="no ground 'icy'"):
        api.evaluate(run.folder, "icy")


def test_a_filmstrip_shows_the_slope(run):
    motion = api.rollout(run.folder, None, 3, "sloped")
    assert np.ptp(motion.root_pos[:, 2]) > 0.05
    strip = Image.open(io.BytesIO(api.rollout_filmstrip(run.folder, motion, "sloped")))
    depths = (np.asarray(strip)[-45:-16, [2, 160], 0] < 170).sum(axis=0)
    assert depths[1] > depths[0]
