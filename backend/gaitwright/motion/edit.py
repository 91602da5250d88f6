"""Clip tools. Each returns a new motion, which is as clean as the one it was given."""

from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import foot_heights
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP, Anatomy
from gaitwright.motion.cycles import stride_frames
from gaitwright.motion.footsteps import drags
from gaitwright.motion.ik import Solver
from gaitwright.motion.legs import place_feet
from gaitwright.motion.liveliness import swing
from gaitwright.motion.settle import at_origin, one_cycle_back, settle
from gaitwright.rigging.model import rig_figure

SPEED_RANGE = (0.25, 4.0)
EXAGGERATION_RANGE = (0.5, 1.5)
_REFLECT = np.array([1.0, -1.0, 1.0])


def trim(motion: Motion, start: float = 0.0, end: float | None = None) -> Motion:
    """The part from `start` to `end` seconds, moved to the origin and turned to face +X."""
    end = motion.seconds if end is None else end
    if not (0 <= start < end <= motion.seconds + 0.5 / FPS) or (
        round(end * FPS) - round(start * FPS) < 2
    ):
        raise MotionError(
            f"Cannot trim to {start:g}-{end:g} s. Choose a stretch of at least two frames "
            f"between 0 and {motion.seconds:g} s."
        )
    part = at_origin(motion[round(start * FPS) : round(end * FPS)])
    part = part.moved(-part.heading[0], np.zeros(3))
    return replace(part, loop=motion.loop and len(part) == len(motion))


def mirror(motion: Motion, rig: Rig) -> Motion:
    """Left for right."""
    figure = rig_figure(rig)
    figure.check(motion)
    partners, signs = mirror_joints(figure)
    mirrored = replace(
        motion,
        root_pos=motion.root_pos * _REFLECT,
        root_quat=motion.root_quat * np.array([1.0, *-_REFLECT]),
        joint_pos=motion.joint_pos[:, partners] * signs,
        contacts=motion.contacts[:, ::-1].copy(),
    )
    ranges = np.sort(figure.joint_range[partners] * signs[:, None], axis=1)
    if np.allclose(ranges, figure.joint_range, rtol=0, atol=1e-9) and np.array_equal(
        figure.speed_limits[partners], figure.speed_limits
    ):
        return mirrored
    return settle(mirrored, _drags(mirrored, figure), Solver(Anatomy(figure), rig))


def retime(motion: Motion, rig: Rig, speed: float) -> Motion:
    """Played at `speed` times its tempo. A flight gets the height that its new length needs."""
    least, most = SPEED_RANGE
    if not least <= speed <= most:
        raise MotionError(f"Cannot play at {speed:g} times. Choose from {least:g} to {most:g}.")
    figure = rig_figure(rig)
    figure.check(motion)
    if len(motion) < 2:
        return motion
    rate = np.full(len(motion), float(speed))
    timed, dragged, _ = warped(motion, _drags(motion, figure), rate)
    return settle(timed, dragged, Solver(Anatomy(figure), rig))


def exaggerate(motion: Motion, rig: Rig, factor: float) -> Motion:
    """Every swing, sway and stride made `factor` times as large, at the same tempo."""
    least, most = EXAGGERATION_RANGE
    if not least <= factor <= most:
        raise MotionError(f"Cannot exaggerate {factor:g} times. Choose from {least:g} to {most:g}.")
    figure = rig_figure(rig)
    figure.check(motion)
    whole = replace(motion.tiled(3), loop=False) if motion.loop else motion
    cycle = stride_frames(motion)

    def larger(values: Array) -> Array:
        return values + (factor - 1) * swing(values, cycle)

    root_pos = np.column_stack([factor * whole.root_pos[:, :2], larger(whole.root_pos[:, 2:])])
    angles = larger(np.unwrap(quaternions.to_euler(whole.root_quat), axis=0))
    joint_pos = np.clip(larger(whole.joint_pos), *figure.joint_range.T)
    bold = Motion(
        whole.joint_names, root_pos, quaternions.from_euler(angles), joint_pos, whole.contacts
    )
    # Bolder legs would reach through the floor or stop short of it, so each foot's height is set.
    pos, quat = figure.play(bold)
    lifts = factor * foot_heights(figure.soles(*figure.play(whole)))
    ankles = pos[:, figure.feet] + (lifts - foot_heights(figure.soles(pos, quat)))[..., None] * UP
    sunk = np.maximum(pos[:, figure.feet, 2] - ankles[..., 2], 0).max(axis=1)
    root_pos -= signals.envelope(sunk, 3.0)[:, None] * UP
    legs = place_feet(figure, root_pos, bold.root_quat, joint_pos, ankles, quat[:, figure.feet])
    bold = replace(bold, root_pos=root_pos, joint_pos=legs)
    if motion.loop:
        turn, offset = motion.cycle_travel()
        bold = one_cycle_back(bold[len(motion) : 2 * len(motion)], turn, factor * offset)
    return settle(bold, _drags(motion, figure), Solver(Anatomy(figure), rig))


def warped(motion: Motion, dragged: Array, rate: Array) -> tuple[Motion, Array, Array]:
    """The motion and its drags with each frame played at its `rate`, and the frames now shown."""
    source, first = motion, 0
    frames = signals.warp(rate)
    if motion.loop:
        # A loop must last a whole number of frames.
        clock = np.concatenate([[0.0], np.cumsum(1 / rate)])
        moments = np.linspace(0, clock[-1], max(round(clock[-1]), 2), endpoint=False)
        frames = np.interp(moments, clock, np.arange(len(clock)))
        source, first, dragged = motion.tiled(3), len(motion), np.tile(dragged, (3, 1))
    nearest = np.rint(frames).astype(int) + first
    timed = Motion(
        motion.joint_names,
        signals.sample(source.root_pos, frames + first),
        signals.sample_rotations(source.root_quat, frames + first),
        signals.sample(source.joint_pos, frames + first),
        source.contacts[nearest],
    )
    if motion.loop:
        timed = one_cycle_back(timed, *motion.cycle_travel())
    return timed, dragged[nearest], frames


def _drags(motion: Motion, figure: Figure) -> Array:
    return drags(motion, figure.soles(*figure.play(motion)), figure.scale)


def mirror_joints(figure: Figure) -> tuple[Array, Array]:
    """Each joint's partner on the other side, and the sign between their angles."""
    pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, np.zeros_like(figure.stance))
    bodies = figure.joint_bodies
    axes = quaternions.rotate(quat[bodies], figure.joint_axes)
    anchors = pos[bodies] + quaternions.rotate(quat[bodies], figure.joint_anchors)
    alignment = axes @ (-_REFLECT * axes).T
    distance = np.linalg.norm(anchors[:, None] - _REFLECT * anchors, axis=-1) / figure.leg_length
    misfit = distance + 1 - np.abs(alignment)
    partners, joints = misfit.argmin(axis=1), np.arange(len(bodies))
    if misfit.min(axis=1).max() > 0.02:
        name = figure.joint_names[misfit.min(axis=1).argmax()]
        raise MotionError(
            f"Cannot mirror: the rig's joint {name!r} has no twin on the other side. "
            "Mirror the source clip instead, and retarget it again."
        )
    return partners, np.sign(alignment[joints, partners])
