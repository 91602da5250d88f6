"""From poses to cues: what a character would sense in them, and what its motors need."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import foot_heights
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion.torque import torque_demand
from gaitwright.rigging.model import rig_figure, rig_model
from gaitwright.sim.scene import TRAINING_TIMESTEP
from gaitwright.task import senses
from gaitwright.task.guide import Cue
from gaitwright.task.stride import Poses, Stride

_TARGET_DELAY = 0.02  # seconds: half a control step, and the usual lag
_SOON, _LATER = 0.12, 0.24  # seconds of looking ahead
_MARGIN = 20  # frames around a move or a cycle, for slopes and for looking ahead


def standing_cue(stand: Motion, rig: Rig) -> Tensor:
    frame = np.abs(stand.joint_pos - np.median(stand.joint_pos, axis=0)).sum(axis=1).argmin()
    still = stand[frame : frame + 1].moved(-stand.heading[frame], np.zeros(3))
    poses = Poses(still.root_pos[None], still.root_quat[None], still.joint_pos[None])
    return _cues(poses, np.ones((1, 2)), np.zeros((1, 3)), np.ones(1), rig)[0, 0]


def walking_cues(stride: Stride, velocities: Array, rig: Rig) -> Tensor:
    """(M, P, 3, width) for (M, 3) straight velocities: the layers of `Guide.walking`."""
    turn = rig.command_range[2, 1]
    both = np.concatenate([velocities, velocities + np.array([0, 0, turn])])
    cues = _cues(stride.warp(both), stride.contacts, both, stride.frequencies(both), rig)
    straight, turning = cues.chunk(2)
    wary = stride.braced()
    braced = _cues(
        wary.warp(velocities), wary.contacts, velocities, wary.frequencies(velocities), rig
    )
    return torch.stack([straight, (turning - straight) / turn, braced - straight], dim=2)


def move_cues(move: Motion, rise: float, rig: Rig) -> tuple[Tensor, int]:
    """(T, width) less the cue for standing, and the frame from which the floor is `rise` higher."""
    held = move[np.arange(-_MARGIN, len(move) + _MARGIN).clip(0, len(move) - 1)]
    poses = Poses(held.root_pos[None], held.root_quat[None], held.joint_pos[None])
    frequency = np.array([FPS / len(held)])
    table = _cues(poses, held.contacts.astype(float), np.zeros((1, 3)), frequency, rig, held)
    table = table[0, _MARGIN:-_MARGIN] - standing_cue(rig_figure(rig).standing(), rig)
    cue = Cue.of(table)
    ledge = int(cue.foot_heights.amin(dim=1).argmax())
    cue.sensors[ledge:, senses.HEIGHT] -= rise
    cue.foot_heights[ledge:] -= rise
    # The clock of the gait is at rest, so its column tells the network how far along the move is.
    cue.frequency[:, 0] = -0.4 * torch.linspace(0, torch.pi, len(move)).sin()
    return table, ledge


def _flight_torques(
    poses: Poses, contacts: Array, velocities: Array, rates: Array, rig: Rig
) -> Array:
    """(M, P, J) that M cycles with a flight need, at (M,) phases a second."""
    at = np.arange(-_MARGIN // 2, len(contacts) + _MARGIN // 2)
    torques = []
    for cycle, (velocity, rate) in enumerate(zip(velocities, rates, strict=True)):
        motion = poses.played(cycle, at, velocity * at[:, None] / rate, contacts, rig_figure(rig))
        torques.append(torque_demand(motion, rig, rate=rate)[_MARGIN // 2 : -_MARGIN // 2])
    return np.array(torques)


def _phases_to_landing(contacts: Array) -> Array:
    """(P, 2) for a cycle's contacts; 0 while planted."""
    phases = len(contacts)
    index = np.arange(2 * phases)[:, None]
    planted = np.where(np.tile(contacts, (2, 1)) > 0.5, index, 2 * phases)
    return (np.minimum.accumulate(planted[::-1])[::-1] - index)[:phases]


def _weight_torques(figure: Figure, pos: Array, quat: Array, bearing: Array) -> Array:
    """(..., J) that the legs need to carry the body, for (..., 2) contacts.

    The floor pushes from the middle of each sole toward the centre of mass.
    """
    feet = figure.soles(pos, quat).mean(axis=-2)
    forces = figure.centre_of_mass(pos, quat)[..., None, :] - feet
    shares = bearing / np.maximum(bearing.sum(axis=-1, keepdims=True), 1)
    forces *= GRAVITY * figure.masses.sum() * shares[..., None] / forces[..., 2:]
    torques = np.zeros((*pos.shape[:-2], len(figure.joint_names)))
    for foot, side in enumerate(SIDES):
        joints = figure.limb_joints(side, LEG)
        bodies = figure.joint_bodies[joints]
        axes = quaternions.rotate(quat[..., bodies, :], figure.joint_axes[joints])
        anchors = quaternions.rotate(quat[..., bodies, :], figure.joint_anchors[joints])
        levers = pos[..., bodies, :] + anchors - feet[..., foot, None, :]
        torques[..., joints] = (axes * np.cross(levers, forces[..., foot, None, :])).sum(axis=-1)
    return np.clip(torques, -figure.torque_limits, figure.torque_limits)


def _cues(
    poses: Poses,
    contacts: Array,
    velocities: Array,
    frequencies: Array,
    rig: Rig,
    move: Motion | None = None,
) -> Tensor:
    """(M, P, width) for M cycles at their velocities and frequencies, or for one `move`."""
    figure, model = rig_figure(rig), rig_model(rig)
    cycles, phases, _ = poses.joint_pos.shape
    phase_rate = (frequencies * phases)[:, None, None]

    def rate(values: Array) -> Array:
        return (np.roll(values, -1, axis=1) - np.roll(values, 1, axis=1)) * phase_rate / 2

    def later(values: Array, seconds: float | Array) -> Array:
        at = np.arange(phases)[:, None] + seconds * phase_rate
        before, after = (
            np.take_along_axis(values, (np.floor(at).astype(int) + step) % phases, axis=1)
            for step in (0, 1)
        )
        return before + (after - before) * (at % 1)

    frame_spin = (velocities * np.array([0, 0, 1]))[:, None]
    frame_velocity = (velocities * np.array([1, 1, 0]))[:, None]
    linear = rate(poses.root_pos) + frame_velocity + np.cross(frame_spin, poses.root_pos)
    back = quaternions.inverse(poses.root_quat)
    angular = 2 * quaternions.multiply(back, rate(poses.root_quat))[..., 1:]
    angular += quaternions.rotate(back, frame_spin)
    qpos = np.concatenate([poses.root_pos, poses.root_quat, poses.joint_pos], axis=-1)
    qvel = np.concatenate([linear, angular, rate(poses.joint_pos)], axis=-1)
    sensed, heading = senses.sense(*(torch.tensor(each).flatten(0, 1) for each in (qpos, qvel)))
    sensors = sensed.unflatten(0, (cycles, phases)).numpy()
    # Swaying about the heading takes a little off the mean; the command must come out exactly.
    twist = sensors[..., senses.TWIST]
    twist += (velocities - twist.mean(axis=1))[:, None] * (move is None)

    pos, quat = figure.poses(poses.root_pos, poses.root_quat, poses.joint_pos)
    soles = figure.soles(pos, quat)
    unturn = quaternions.from_yaw(-heading.numpy().reshape(cycles, phases, 1))
    places = quaternions.rotate(unturn, soles.mean(axis=-2) - poses.root_pos[:, :, None])
    # A soft servo gives way under its load and trails a moving target, so it aims farther.
    stiffness, damping = -model.actuator_biasprm[:, 1:3].T
    smooth = gaussian_filter1d(poses.joint_pos, phase_rate.min() / FPS, axis=1, mode="wrap")
    if move is None and contacts.max(axis=1).min() > 0.5:
        bearing = gaussian_filter1d(contacts, phase_rate.min() * 0.03, axis=0, mode="wrap")
        sag = _weight_torques(figure, pos, quat, bearing) / stiffness
        targets = later(smooth, damping / stiffness + _TARGET_DELAY) + later(sag, _TARGET_DELAY)
    else:
        if move is None:
            torques = _flight_torques(poses, contacts, velocities, phase_rate[:, 0, 0], rig)
        else:
            torques = torque_demand(move, rig)[None]
        torques = torques.clip(-figure.torque_limits, figure.torque_limits)
        aims = poses.joint_pos + (torques + damping * rate(poses.joint_pos)) / stiffness
        targets = later(aims, _TARGET_DELAY)
    countdowns = _phases_to_landing(contacts) / phase_rate
    contacts = np.broadcast_to(contacts, (cycles, phases, 2))
    places = places[..., :2].reshape(cycles, phases, 4)
    fields = {
        "sensors": sensors,
        "targets": targets,
        # The simulation's soles are one physics step old.
        "foot_places": later(places, -TRAINING_TIMESTEP),
        "foot_heights": later(np.maximum(foot_heights(soles), 0), -TRAINING_TIMESTEP),
        "contacts": contacts,
        "coming_contacts": later(contacts, _SOON),
        "coming_places": later(places, _LATER),
        "coming_velocity": later(twist[..., :2], _LATER),
        "countdowns": countdowns,
        "frequency": np.broadcast_to(frequencies[:, None, None], (cycles, phases, 1)),
    }
    return torch.tensor(np.concatenate([fields[name] for name in Cue._fields], axis=-1)).float()
