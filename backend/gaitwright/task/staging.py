"""Make a clip that is no cycle begin and end in the stance, with its feet still planted."""

import contextlib
from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import foot_heights, spans
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.repertoire import LearnedMove
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP
from gaitwright.motion.jumping import heightened, is_jump
from gaitwright.motion.legs import place_feet
from gaitwright.rigging.model import rig_figure

LONGEST_MOVE = 60.0  # seconds
# From the stance into the clip and back: rad/s of the joints and of the root, and its m/s.
_JOINING_SPEEDS = (2.0, 0.4, 0.09)
_JOINING_FRAMES = (3, 50)
_HOP, _LEAP = 0.06, 0.135  # metres clear: a jump over the first is taken to the second at least
_MOST_TWIST = 0.5  # radians, of a jump that is restaged
_LEAST_RISE = 0.03  # metres


@dataclass(frozen=True, eq=False)
class StagedMove:
    entry: LearnedMove
    motion: Motion  # from the stance at the origin to the stance where it ends


def stage_move(name: str, motion: Motion, rig: Rig) -> StagedMove:
    if motion.seconds > LONGEST_MOVE:
        raise MotionError(f"The move {name} lasts over {LONGEST_MOVE:g} s. Trim it.")
    figure = rig_figure(rig)
    staged = _joined(_sound(motion, rig), figure)
    soles = figure.soles(*figure.play(staged))
    lowest = foot_heights(soles).min(axis=1)
    rise, edge = float(lowest[-1]), 0.0
    if rise > _LEAST_RISE:
        # Halfway from where its toes get above the step to where its heels come down.
        edge = (soles[np.argmax(lowest > rise), ..., 0].max() + soles[-1, ..., 0].min()) / 2
    clearance = float(lowest.max()) * is_jump(staged, figure)
    return StagedMove(
        LearnedMove(name, staged.seconds, clearance, rise if edge else 0.0, float(edge)), staged
    )


def _sound(motion: Motion, rig: Rig) -> Motion:
    """A plain jump from mocap as this rig's legs can make it, with its own arms and trunk."""
    figure = rig_figure(rig)
    flights = spans(signals.lasting(np.all(~motion.contacts, axis=1), FPS // 10))
    plain = len(flights) == 1 and np.ptp(motion.heading) < _MOST_TWIST and is_jump(motion, figure)
    if plain and not np.allclose(motion.joint_pos[[0, -1]], figure.stance, atol=0.01):
        lowest = foot_heights(figure.soles(*figure.play(motion))).min(axis=1)
        with contextlib.suppress(MotionError):  # then it tries the jump as it is
            if lowest[-1] < _LEAST_RISE:
                return heightened(
                    motion, rig, _LEAP * figure.scale * (lowest.max() > _HOP * figure.scale)
                )
    return motion


def _joined(motion: Motion, figure: Figure) -> Motion:
    stance = figure.standing()
    yaw, offset = _footing(motion[:1], figure)
    motion = motion.moved(0, -offset * (1 - UP)).moved(-yaw, np.zeros(3))
    # A foot that never lifts ends where it began, and so does the stance.
    travels = (~motion.contacts).any(axis=0).all()
    last = stance.moved(*_footing(motion[-1:], figure)) if travels else stance

    before, after = _joining_frames(motion[:1], stance), _joining_frames(motion[-1:], last)
    frames = np.arange(-before, len(motion) + after)
    held = motion[frames.clip(0, len(motion) - 1)]
    leaving = 1 - signals.smoothstep((frames + before) / (1.5 * before))
    arriving = 1 - signals.smoothstep((frames[-1] - frames) / (1.5 * after))
    nearness = np.column_stack([leaving, arriving])

    def poses(take: Motion) -> tuple[Array, ...]:
        pos, quat = figure.play(take)
        feet = pos[:, figure.feet], quat[:, figure.feet]
        return take.root_pos, take.root_quat, take.joint_pos, *feet

    aired = np.cumsum(~held.contacts + 1e-4, axis=0)
    moved_on = aired / aired[-1]
    # Along the floor, a foot can only make up a difference while it is in the air.
    by_steps = np.stack([1 - moved_on, moved_on], axis=-1)[:, :, None]
    by_time = nearness[:, None, None]
    feet = np.concatenate(np.broadcast_arrays(by_steps, by_steps, by_time), axis=2)
    weights = (*[nearness[:, None]] * 3, feet, feet[:, :, ::-1][:, :, [0, 0, 1]])
    root_pos, root_quat, joint_pos, foot_pos, foot_quat = map(
        _corrected, poses(held), poses(stance), poses(last), weights, (0, 1, 0, 0, 1)
    )
    # A foot that is tipped and lowered by the same share digs in on the way.
    soles = foot_pos[:, :, None] + quaternions.rotate(foot_quat[:, :, None], figure.sole_corners)
    foot_pos[..., 2] -= foot_heights(soles).clip(max=0)
    joint_pos = place_feet(figure, root_pos, root_quat, joint_pos, foot_pos, foot_quat)
    contacts = held.contacts | (nearness.max(axis=1, keepdims=True) > 0.9)
    return Motion(motion.joint_names, root_pos, root_quat, joint_pos, contacts)


def _joining_frames(pose: Motion, stance: Motion) -> int:
    turn = quaternions.multiply(pose.root_quat, quaternions.inverse(stance.root_quat))
    gaps = (
        pose.joint_pos - stance.joint_pos,
        quaternions.to_rotation_vector(turn),
        pose.root_pos - stance.root_pos,
    )
    seconds = np.divide([np.abs(gap).max() for gap in gaps], _JOINING_SPEEDS).max()
    return int(np.clip(seconds * FPS, *_JOINING_FRAMES))


def _corrected(values: Array, first: Array, last: Array, weights: Array, turns: int) -> Array:
    """`values` with the (..., 2) `weights` of their differences from `first` and `last`."""
    ends = np.concatenate([first, last])
    if not turns:
        return values + (np.moveaxis(ends - values[[0, -1]], 0, -1) * weights).sum(axis=-1)
    off = quaternions.multiply(ends, quaternions.inverse(values[[0, -1]]))
    vectors = (np.moveaxis(quaternions.to_rotation_vector(off), 0, -1) * weights).sum(axis=-1)
    return quaternions.multiply(quaternions.from_rotation_vector(vectors), values)


def _footing(frame: Motion, figure: Figure) -> tuple[float, Array]:
    """The arguments of `moved` that put the stance onto this frame's feet."""
    own, standing = (figure.soles(*figure.play(each))[0] for each in (frame, figure.standing()))
    ahead = (own[:, [0, 3]] - own[:, [1, 2]]).sum(axis=(0, 1))
    yaw = float(np.arctan2(ahead[1], ahead[0]))
    middle = quaternions.rotate(quaternions.from_yaw(yaw), standing.mean(axis=(0, 1)))
    offset = own.mean(axis=(0, 1)) - middle
    floor = own[..., 2].min()
    offset[2] = floor if floor > _LEAST_RISE and frame.contacts.all() else 0
    return yaw, offset
