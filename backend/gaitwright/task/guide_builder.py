"""Fill the guide's table from the reference motions."""

from dataclasses import replace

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
from gaitwright.motion.cycles import best_cycle
from gaitwright.motion.flight import GRAVITY
from gaitwright.motion.styles import style_motion
from gaitwright.rigging.model import rig_figure, rig_model
from gaitwright.sim.scene import TRAINING_TIMESTEP
from gaitwright.task import senses
from gaitwright.task.guide import Cue, Guide
from gaitwright.task.stride import Poses, Stride
from gaitwright.task.travel import own_velocity

_FORWARD_NODES = 6
_SIDEWAYS_NODES = 5
_MOST_PHASES = 128
_TARGET_DELAY = 0.02  # seconds: half a control step, and the usual lag
_LOOK_AHEAD = 0.12  # seconds


def own_command(motions: list[Motion], rig: Rig) -> Array:
    """The first travelling clip's own velocity, within the rig's range; zero if none travels."""
    velocities = (own_velocity(motion, rig_figure(rig)) for motion in motions)
    velocity = next((each for each in velocities if each.any()), np.zeros(3))
    return np.clip(velocity, *rig.command_range.T)


def build_guide(motions: list[Motion], rig: Rig) -> Guide:
    """Each command follows the clip nearest to it in velocity; one that stands sets the stance."""
    figure = rig_figure(rig)
    steps = [_steps(motion, figure) for motion in motions]
    walks = [motion for motion, stepping in zip(motions, steps, strict=True) if stepping]
    stands = [motion for motion, stepping in zip(motions, steps, strict=True) if not stepping]
    # Even a character that only stands needs steps to catch itself with.
    cycles = [_one_stride(motion, rig) for motion in walks or [style_motion("walk", rig)]]
    phases = min(max(len(cycle) for cycle in cycles), _MOST_PHASES)
    strides = [Stride(cycle, figure, phases) for cycle in cycles]
    own = np.clip([stride.velocity for stride in strides], *rig.command_range.T)

    (back, ahead), (right, left), (_, turn) = rig.command_range
    forward = _nodes(np.linspace(back, ahead, _FORWARD_NODES), [0, *own[:, 0]])
    sideways = _nodes(np.linspace(right, left, _SIDEWAYS_NODES), [0])
    grid = np.array([[x, y, 0.0] for x in forward for y in sideways])
    nearest = np.linalg.norm(grid[:, None, :2] - own[:, :2], axis=-1).argmin(axis=1)
    standing = _standing_cue(stands[0] if stands else figure.standing(), rig)
    walking = torch.empty(len(grid), phases, 2, len(standing))
    for index in np.unique(nearest):
        stride, velocities = strides[index], grid[nearest == index]
        straight, turning = (
            _walking_cues(stride, velocities + np.array([0, 0, rate]), rig) for rate in (0, turn)
        )
        walking[nearest == index] = torch.stack([straight, (turning - straight) / turn], dim=2)
    # Standing keeps the clock of stepping on the spot, for starts and stops.
    standing[-1] = walking[np.abs(grid).sum(axis=1).argmin(), 0, 0, -1]
    return Guide(
        torch.tensor(forward).float(),
        torch.tensor(sideways).float(),
        walking.unflatten(0, (len(forward), len(sideways))),
        standing,
    )


def _steps(motion: Motion, figure: Figure) -> bool:
    """Whether it does more than stand: travels, marches on the spot or leaves the floor."""
    marches = (~motion.contacts).mean(axis=0).min() > 0.15
    flies = (~motion.contacts).all(axis=1).any()
    return bool(own_velocity(motion, figure).any() or marches or flies)


def _one_stride(motion: Motion, rig: Rig) -> Motion:
    figure = rig_figure(rig)
    landings = (motion.contacts & ~np.roll(motion.contacts, 1, axis=0)).sum(axis=0)
    if motion.loop and landings.min() > 1:
        motion = replace(motion.tiled(2), loop=False)
    return best_cycle(motion, figure, rig=rig)


def _nodes(even: Array, exact: list[float]) -> Array:
    """`exact` values, and those of an even grid that do not crowd them. The ends stay."""
    apart = np.abs(even[:, None] - exact).min(axis=1) > (even[1] - even[0]) / 2
    apart[[0, -1]] = True
    return np.unique(np.round([*even[apart], *exact], 4))


def _standing_cue(stand: Motion, rig: Rig) -> Tensor:
    frame = np.abs(stand.joint_pos - np.median(stand.joint_pos, axis=0)).sum(axis=1).argmin()
    still = stand[frame : frame + 1].moved(-stand.heading[frame], np.zeros(3))
    poses = Poses(still.root_pos[None], still.root_quat[None], still.joint_pos[None])
    return _cues(poses, np.ones((1, 2)), np.zeros((1, 3)), np.ones(1), rig)[0, 0]


def _walking_cues(stride: Stride, velocities: Array, rig: Rig) -> Tensor:
    frequencies = stride.frequencies(velocities)
    poses = stride.warp(velocities / frequencies[:, None])
    return _cues(poses, stride.contacts, velocities, frequencies, rig)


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


def _cues(poses: Poses, contacts: Array, velocities: Array, frequencies: Array, rig: Rig) -> Tensor:
    """(M, P, width) for M cycles at their velocities and frequencies."""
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
    twist += (velocities - twist.mean(axis=1))[:, None]

    pos, quat = figure.poses(poses.root_pos, poses.root_quat, poses.joint_pos)
    soles = figure.soles(pos, quat)
    # A soft servo gives way under the body's weight, so it aims that much farther.
    bearing = gaussian_filter1d(contacts, phase_rate.min() * 0.03, axis=0, mode="wrap")
    sag = _weight_torques(figure, pos, quat, bearing) / -model.actuator_biasprm[:, 1]
    unturn = quaternions.from_yaw(-heading.numpy().reshape(cycles, phases, 1))
    places = quaternions.rotate(unturn, soles.mean(axis=-2) - poses.root_pos[:, :, None])
    # A servo trails a moving target by its damping over its stiffness.
    lead = model.actuator_biasprm[:, 2] / model.actuator_biasprm[:, 1] + _TARGET_DELAY
    smooth = gaussian_filter1d(poses.joint_pos, phase_rate.min() / FPS, axis=1, mode="wrap")
    contacts = np.broadcast_to(contacts, (cycles, phases, 2))
    fields = {
        "sensors": sensors,
        "targets": later(smooth, lead) + later(sag, _TARGET_DELAY),
        "height": poses.root_pos[..., 2:],
        # The simulation's soles are one physics step old.
        "foot_places": later(places[..., :2].reshape(cycles, phases, 4), -TRAINING_TIMESTEP),
        "foot_heights": later(np.maximum(foot_heights(soles), 0), -TRAINING_TIMESTEP),
        "contacts": contacts,
        "coming_contacts": later(contacts, _LOOK_AHEAD),
        "frequency": np.broadcast_to(frequencies[:, None, None], (cycles, phases, 1)),
    }
    return torch.tensor(np.concatenate([fields[name] for name in Cue._fields], axis=-1)).float()
