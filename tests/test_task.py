"""The guide, the controller and the simulation that training is made of."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
import torch

from gaitwright.core import footwork, quaternions
from gaitwright.core.motion import FPS, Motion
from gaitwright.motion.edit import mirror
from gaitwright.motion.liveliness import liveliness
from gaitwright.motion.styles import style_motion
from gaitwright.sim.batch import Physics, Simulations
from gaitwright.sim.devices import CPU
from gaitwright.sim.scene import validation_model
from gaitwright.task import senses
from gaitwright.task.controller import Controller
from gaitwright.task.emphasis import SCALED, Emphasis
from gaitwright.task.habits import Habits
from gaitwright.task.mirror import TWIST, Mirror
from gaitwright.task.stride import Stride
from gaitwright.task.travel import own_velocity, twists
from gaitwright.task.views import guided_mirrors


@pytest.fixture(scope="module")
def swagger(mascot):
    return style_motion("swagger", mascot)


@pytest.fixture(scope="module")
def controller(swagger, controller_for):
    return controller_for(swagger)


def follow(controller, figure, velocity, frames=150):
    """The motion of a character that does exactly what the guide says."""
    phase = torch.arange(frames)[:, None] / FPS
    velocities, active = torch.tensor([velocity] * frames).float(), torch.ones(frames, 1)
    frequency = controller.guide(phase, velocities, active).frequency
    cue = controller.guide((phase * frequency).frac(), velocities, active)
    qpos, qvel = (each.double().numpy() for each in senses.pose(cue.sensors))

    def integral(rates):
        return (np.cumsum(rates, axis=0) - rates / 2) / FPS

    turn = quaternions.from_yaw(integral(cue.sensors[:, senses.TWIST][:, 2].numpy()))
    root_pos = integral(quaternions.rotate(turn, qvel[:, :3]))
    root_pos[:, 2] = qpos[:, 2]
    root_quat = quaternions.multiply(turn, qpos[:, 3:7])
    return Motion(figure.joint_names, root_pos, root_quat, qpos[:, 7:], cue.contacts.numpy() > 0.5)


def test_at_its_own_stride_a_cycle_is_unchanged(swagger, figure):
    stride = Stride(swagger, figure, len(swagger))
    warped = stride.warp(stride.velocity[None]).joint_pos[0]
    assert np.degrees(np.abs(warped - swagger.joint_pos)).mean() < 0.1
    assert stride.velocity == pytest.approx(own_velocity(swagger, figure), abs=0.01)


@pytest.mark.parametrize(
    "velocity", [(0.9, 0, 0), (0, 0, 0.3), (-0.3, 0, 0), (0, 0.3, 0), (0.37, -0.1, -0.2)]
)
def test_the_guide_walks_any_command_on_planted_feet(controller, figure, velocity):
    motion = follow(controller, figure, velocity)
    cycles = 2 * controller.cycle_frames(np.array(velocity))
    assert twists(motion)[:cycles].mean(axis=0) == pytest.approx(velocity, abs=0.02)
    soles = figure.soles(*figure.play(motion))
    assert footwork.foot_slip(soles, 1) < 0.05
    assert footwork.sinking(soles) < 0.006
    assert (footwork.foot_heights(soles).max(axis=0) > 0.03).all()


def test_a_limp_stays_a_limp(mascot, figure, controller_for):
    limp = style_motion("limp", mascot)
    controller = controller_for(limp)
    planted = follow(controller, figure, controller.own_command, 2 * len(limp)).contacts
    assert abs(np.diff(limp.contacts.mean(axis=0))) > 0.05
    assert planted.mean(axis=0) == pytest.approx(limp.contacts.mean(axis=0), abs=0.02)


def test_each_direction_follows_the_nearest_clip(mascot, figure, swagger, controller_for):
    limp = style_motion("limp", mascot)
    backward = replace(limp[::-1], loop=True)
    controller = controller_for(swagger, backward, style_motion("stand", mascot))
    assert len(controller.repertoire.gaits) == 1
    for clip in (swagger, backward):
        played = follow(controller, figure, own_velocity(clip, figure).tolist(), len(clip))
        assert np.degrees(np.abs(played.joint_pos.mean(0) - clip.joint_pos.mean(0))).mean() < 0.5


@pytest.mark.parametrize("part", SCALED)
def test_emphasis_changes_its_own_part_alone(swagger, figure, part):
    def lively(emphasis):
        stride = Stride(swagger, figure, len(swagger), emphasis)
        walk = stride.walk(stride.velocity, 6)
        assert footwork.foot_slip(figure.soles(*figure.play(walk)), 1) < 0.02
        return liveliness(walk, figure, len(swagger), np.ones(len(walk), dtype=bool))

    plain, bold = lively(Emphasis()), lively(Emphasis(Emphasis().factors | {part: 1.3}))
    # A neck without a roll joint cannot give all of it, nor hide all of the chest's.
    assert 1.1 < bold[part] / plain[part] < 1.4
    for other in set(SCALED) - {part, "head"}:
        assert bold[other] == pytest.approx(plain[other], rel=0.12)


def test_emphasis_gives_a_limp(swagger, figure):
    stride = Stride(swagger, figure, len(swagger), Emphasis(limp=0.12))
    walk = stride.walk(stride.velocity, 6)
    got = liveliness(walk, figure, len(swagger), np.ones(len(walk), dtype=bool))
    assert got["stance_difference"] == pytest.approx(120, abs=41)


def test_a_shove_braces_it_with_quick_wide_steps_until_it_is_calm(controller):
    walking = play(controller, controller.initial_state(1), controller.own_command, 60)
    shoved = play(controller, walking, controller.own_command, 6, shove=0.5)
    assert (walking.alarm, shoved.alarm) == (0, pytest.approx(1))
    assert play(controller, shoved, controller.own_command, 55).alarm == 0
    calm, braced = (controller.cue(shoved._replace(alarm=each.alarm)) for each in (walking, shoved))
    assert braced.frequency > 1.3 * calm.frequency
    widths = [cue.foot_places[0, 1] - cue.foot_places[0, 3] for cue in (calm, braced)]
    assert widths[1] > widths[0]


def test_a_habit_costs_those_who_exceed_it_and_nothing_on_average(controller):
    count, habits = 2000, Habits(controller.joints, 1.0)
    state = controller.initial_state(count)
    cue, watched = controller.cue(state), torch.arange(count) > 0
    errors = 0.03 + 0.03 * torch.randn(count, generator=torch.manual_seed(0))
    sensors = cue.sensors.clone()
    sensors[:, senses.TWIST.start + 1] += errors
    cost = habits.indulged(sensors, cue.foot_heights, cue, state.phase, CPU.subset(watched))
    assert cost[0] == 0 and abs(cost.mean()) < 0.01
    assert np.polyfit(errors[1:], cost[1:], 1)[0] == pytest.approx(0.03 / 0.04**2, rel=0.1)


def test_senses_and_pose_are_inverses():
    sensors = 0.3 * torch.randn(5, senses.ROOT_WIDTH + 6, generator=torch.manual_seed(0))
    sensed, heading = senses.sense(*senses.pose(sensors))
    assert torch.allclose(sensed, sensors, atol=1e-5)
    assert heading.abs().max() < 1e-6


def play(controller, state, command, frames, shove=0.0):
    command = torch.tensor([command]).float()
    with torch.no_grad():
        for _ in range(frames):
            sensors = controller.cue(state).sensors.clone()
            sensors[:, senses.TWIST.start] += shove
            _, state = controller(sensors, command, state)
    return state


def test_the_clock_starts_on_a_command_or_a_shove_and_stops_again(controller):
    rest = controller.initial_state(1)
    assert play(controller, rest, (0, 0, 0), 20).activity == 0
    assert play(controller, rest, (0, 0, 0), 5, shove=0.4).activity > 0
    walking = play(controller, rest, (5.0, 0, 0), 60)
    assert walking.activity == 1
    assert walking.velocity[0].tolist() == pytest.approx([0.9, 0, 0])
    stopped = play(controller, walking, (0, 0, 0), 100)
    assert (stopped.activity, stopped.phase) == (0, 0)


def test_a_stored_controller_acts_the_same(controller):
    again = Controller.from_bytes(controller.to_bytes())
    first, second = (
        play(c, c.initial_state(1), (0.4, 0.1, 0.2), 9, 0.2) for c in (controller, again)
    )
    assert all(torch.equal(a, b) for a, b in zip(first, second, strict=True))


def test_the_observation_mirror_is_the_mirrored_world(mascot, figure, controller_for):
    walk = style_motion("walk", mascot)
    controller = controller_for(walk)
    joints = Mirror.of_joints(figure, controller.joints.tolist())
    observation, action = guided_mirrors(joints)
    here = play(controller, controller.initial_state(1), (0.5, 0.2, 0.2), 40, shove=0.05)
    there = here._replace(
        phase=(here.phase + 0.5).frac(),
        velocity=TWIST(here.velocity),
        drift=TWIST(here.drift),
        trim=-here.trim,
        action=action(here.action),
    )
    wobbly = replace(walk, root_pos=walk.root_pos + 0.01 * np.sin(np.arange(len(walk)))[:, None])
    views = []
    for state, motion in ((here, wobbly), (there, mirror(wobbly, mascot))):
        qpos = np.concatenate([motion.root_pos, motion.root_quat, motion.joint_pos], axis=1)[7:9]
        qvel = np.zeros(qpos.shape[1] - 1)
        mujoco.mj_differentiatePos(validation_model(mascot), qvel, 1 / FPS, *qpos)
        sensors, _ = senses.sense(torch.tensor(qpos[:1]), torch.tensor(qvel[None]))
        views.append(controller.observe(sensors, state, controller.cue(state)))
    error = (observation(views[0]) - views[1])[0].abs()
    error[(views[0][0] == 1) & (error == 2)] = 0  # the constant flips on purpose
    # A generated walk is symmetric only to its IK's precision, which joint speeds magnify.
    tolerance = torch.full_like(error, 0.02)
    tolerance[senses.ROOT_MOTION.stop + 10 : senses.ROOT_MOTION.stop + 20] = 0.2
    assert (error < tolerance).all()


def test_a_batch_is_plain_mujoco_with_its_own_physics(mascot, figure):
    physics = Physics(*torch.tensor([[1, 0.25], [0, 0.0625], [1, 0.75], [0, 0.01]]))
    sims = Simulations(validation_model(mascot), 2, physics)
    start = np.concatenate([[0, 0, figure.stance_height, 1, 0, 0, 0], figure.stance])
    start = start.astype(np.float32)
    sims.reset(torch.arange(2), torch.tensor(start).expand(2, -1), torch.zeros(2, 26))
    targets = start[7:] + np.float32(0.2)
    for _ in range(5):
        sims.step(torch.tensor(targets).expand(2, -1))

    model = validation_model(mascot)
    model.geom_friction[:, 0] = 0.25
    model.body_mass[1] += 0.0625 * 25
    model.actuator_gainprm[:, 0] *= 0.75
    model.actuator_biasprm[:, 1:3] *= 0.75
    data = mujoco.MjData(model)
    mujoco.mj_setConst(model, data)
    data.qpos = start
    for step in range(50):
        data.ctrl = start[7:] if step < 5 else targets
        mujoco.mj_step(model, data)
    assert np.allclose(sims.qpos[1], data.qpos, atol=1e-5)
    assert not np.allclose(sims.qpos[0], data.qpos, atol=1e-3)


def test_a_blow_up_is_noticed_and_leaves_no_log(mascot, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    sims = Simulations(validation_model(mascot), 2)
    sims.qvel[1] = 1e12
    sims.step(torch.zeros(2, 20))
    assert sims.exploded.tolist() == [False, True]
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")
