"""Whole-body inverse kinematics with Pink: one quadratic program a step, frame after frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pink
from pink.exceptions import NoSolutionFound

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion.anatomy import UP, Anatomy
from gaitwright.motion.footsteps import FOOT_GAP, Feet
from gaitwright.motion.goals import Goals
from gaitwright.motion.kinematics import SKEW, Kinematics
from gaitwright.motion.progress import OnProgress, counted
from gaitwright.motion.shells import Shells, pose_rows
from gaitwright.motion.tracking import Tracking

_SEEN_WITHIN = 0.035  # metres between shells; lengths are for legs of the standard length
_LONGEST_STEP = 0.5
_MOST_STEPS, _TIPPING_STEPS = 6, 3
_FIRST_FRAME_STEPS, _FIRST_FRAME_SETTLED = 30, 0.01


@dataclass(frozen=True)
class _Pass:
    posture: float  # cost
    feet: tuple[tuple[float, ...], ...]  # costs, swinging and planted: x, y, z, yaw, roll, pitch
    damping: float
    settled: float  # radians of a step after which no other is needed
    dip: float  # of a sole into the floor
    shell_gap: float
    foot_gap: float


# Tracking leaves room for the filter to round corners, and lets a foot turn where the leg's range
# ends. Correcting holds the feet to the path that was pinned from that.
_TRACK = _Pass(
    posture=0.04,
    feet=((5, 5, 10, 0.7, 0.2, 0.7), (100, 100, 100, 3, 3, 3)),
    damping=4e-3,
    settled=0.25,
    dip=0.005,
    shell_gap=0.006,
    foot_gap=FOOT_GAP,
)
_CORRECT = _Pass(
    posture=0.3,
    feet=((5, 5, 15, 1.5, 1.5, 1.5), (300, 300, 300, 10, 10, 3)),
    damping=1e-6,
    settled=0.05,
    dip=3e-4,
    shell_gap=0.001,
    foot_gap=0.92 * FOOT_GAP,
)
_UNBOUND = _Pass(0.01, ((0,) * 6,) * 2, damping=0.02, settled=0, dip=0, shell_gap=0, foot_gap=0)


class _Rows(pink.limits.Limit):
    """Inequalities `rows @ step <= room` that were worked out beforehand."""

    def __init__(self, rows: Array, room: Array) -> None:
        self._inequalities = rows, room

    def compute_qp_inequalities(
        self, configuration: pink.Configuration, dt: float
    ) -> tuple[Array, Array]:
        return self._inequalities


class Solver:
    """Meets goals within the joints' ranges and speeds, above the floor and outside the shells.

    Without a `rig` the shells are not known and not heeded.
    """

    def __init__(self, anatomy: Anatomy, rig: Rig | None) -> None:
        self.anatomy = anatomy
        figure = anatomy.figure
        self._kinematics = Kinematics(anatomy)
        self._shells = Shells(rig, _SEEN_WITHIN * figure.scale) if rig else None
        joints = np.eye(len(figure.stance) + 6)[6:]
        self._box = np.concatenate([joints, -joints])
        self._frame_step = 0.999 * figure.speed_limits / FPS
        self._scale = figure.scale
        self._wanted_gaps = np.zeros((len(figure.parents),) * 2)

    def track(self, goals: Goals, on_progress: OnProgress | None = None) -> Motion:
        """Each frame starts from the one before."""
        task = self._begin(goals, _TRACK)
        forward = goals.vectors["pelvis_forward"][0]
        turn = quaternions.from_yaw(np.arctan2(forward[1], forward[0]))
        pose = np.concatenate([goals.vectors["hips"][0], turn, self.anatomy.figure.stance])
        poses = np.empty((len(goals.feet.pos), len(pose)))
        for task.frame in counted(len(poses), on_progress):
            poses[task.frame] = pose = self._solve(task, pose, pose if task.frame else None, _TRACK)
        return self._motion(poses, goals.feet)

    def correct(self, near: Motion, goals: Goals, on_progress: OnProgress | None = None) -> Motion:
        """Each frame starts from that frame of `near`, and stays as close to it as it can."""
        task = self._begin(goals, _CORRECT)
        poses, pose = pose_rows(near), None
        for task.frame in counted(len(poses), on_progress):
            task.posture = near.joint_pos[task.frame]
            poses[task.frame] = pose = self._solve(task, poses[task.frame], pose, _CORRECT)
        return self._motion(poses, goals.feet)

    def unbound(self, near: Motion, goals: Goals) -> Motion:
        """Unrelated poses that meet the vectors with only joint ranges and shells in the way."""
        lift = 3 * self.anatomy.figure.leg_length * UP
        goals = replace(goals, vectors=goals.vectors | {"hips": goals.vectors["hips"] + lift})
        task = self._begin(goals, _UNBOUND)
        poses = pose_rows(near.moved(0.0, lift))
        for task.frame in range(len(poses)):
            task.posture = near.joint_pos[task.frame]
            poses[task.frame] = self._solve(task, poses[task.frame], None, _UNBOUND)
        return self._motion(poses, goals.feet)

    def _begin(self, goals: Goals, manner: _Pass) -> Tracking:
        figure = self.anatomy.figure
        left, right = figure.feet
        self._wanted_gaps[:] = manner.shell_gap * figure.scale
        self._wanted_gaps[[left, right], [right, left]] = manner.foot_gap * figure.scale
        if self._shells:
            # Shells that the rig's own stance has nearer than that may stay so.
            self._wanted_gaps = np.minimum(self._wanted_gaps, self._shells.standing_widths)
        return Tracking(
            self._kinematics, self.anatomy, goals, manner.posture, np.array(manner.feet)
        )

    def _solve(self, task: Tracking, pose: Array, before: Array | None, manner: _Pass) -> Array:
        """`before` is the frame before, from which the speed limits count."""
        low, high = self.anatomy.figure.joint_range.T
        steps, settled = _FIRST_FRAME_STEPS, _FIRST_FRAME_SETTLED
        if before is not None:
            low = np.maximum(low, before[7:] - self._frame_step)
            high = np.minimum(high, before[7:] + self._frame_step)
            steps, settled = _MOST_STEPS, manner.settled
        pose = np.concatenate([pose[:7], np.minimum(np.maximum(pose[7:], low), high)])
        kinematics, deepest = self._kinematics, -manner.dip * self._scale
        for done in range(steps):
            kinematics.update(pose)
            room = np.minimum(np.concatenate([high - pose[7:], pose[7:] - low]), _LONGEST_STEP)
            heights, rises = kinematics.markers[:8, 2], kinematics.jacobians[:8, 2]
            # A foot on the floor may dip into it at first, or it could never tip from one edge to
            # the other. The next step then stands it on its new lowest corner.
            floor = _Rows(-rises, heights + task.on_floor[task.frame] * (done < _TIPPING_STEPS))
            step = self._step(task, [_Rows(self._box, room), floor], pose, manner.damping)
            pose = kinematics.moved(step)
            pose[7:] = np.minimum(np.maximum(pose[7:], low), high)
            if np.abs(step[3:]).max() < settled and (heights + rises @ step).min() > deepest:
                break
        return pose

    def _step(self, task: Tracking, limits: list[_Rows], pose: Array, damping: float) -> Array:
        def solve(limits: list[_Rows]) -> Array:
            configuration = self._kinematics.configuration
            return pink.solve_ik(configuration, [task], 1.0, "daqp", damping, limits)

        gaps = self._shells.gaps(pose) if self._shells else None
        if gaps is None:
            return solve(limits)
        first, second = gaps.bodies.T
        moments = ((gaps.points @ SKEW).reshape(-1, 3, 3) @ gaps.normals[..., None])[..., 0]
        closing = np.concatenate([gaps.normals, moments], axis=1) @ self._kinematics.twists
        closing *= self._kinematics.moves[first] - self._kinematics.moves[second]
        room = gaps.widths - self._wanted_gaps[first, second]
        try:
            return solve([*limits, _Rows(closing, room)])
        except NoSolutionFound:
            # The joints cannot part these shells in one frame; at least they go no deeper.
            try:
                return solve([*limits, _Rows(closing, np.maximum(room, 1e-4))])
            except NoSolutionFound:
                return solve(limits)

    def _motion(self, poses: Array, feet: Feet) -> Motion:
        root_quat = quaternions.normalise(quaternions.continuous(poses[:, 3:7]))
        names = self.anatomy.figure.joint_names
        return Motion(names, poses[:, :3], root_quat, poses[:, 7:], feet.planted)
