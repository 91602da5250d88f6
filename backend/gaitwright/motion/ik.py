"""Whole-body inverse kinematics with Pink: one quadratic program a step, frame after frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pink
from pink.exceptions import NoSolutionFound

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.anatomy import LEFT, UP, Anatomy
from gaitwright.motion.footsteps import FOOT_GAP, Feet
from gaitwright.motion.goals import Goals
from gaitwright.motion.kinematics import SKEW, Kinematics
from gaitwright.motion.progress import OnProgress, counted
from gaitwright.motion.shells import Shells, pose_rows

# Costs per radian, or per leg length for positions.
_COSTS = {"hips": 10.0, "pelvis": 3.0, "chest": 1.5, "head": 0.3, "thigh": 1.0, "shin": 1.0}
_ARM_COST = 0.4
# Of a swinging and a planted foot: x, y, z, yaw, roll, pitch. The first pass lets a foot turn
# where the leg's range ends; the second holds it to the path that was pinned from that.
_LOOSE_FEET = np.array([[5.0, 5.0, 10.0, 0.7, 0.2, 0.7], [100.0, 100.0, 100.0, 3.0, 3.0, 3.0]])
_FIRM_FEET = np.array([[5.0, 5.0, 15.0, 1.5, 1.5, 1.5], [300.0, 300.0, 300.0, 10.0, 10.0, 3.0]])
_CORNERS, _FIRST_CORNERS = np.eye(8), np.array([0, 4])
_CENTRES = np.eye(2).repeat(4, axis=1) / 4
_TIGHTEN_FRAMES = 5
_SEEN_WITHIN = 0.035  # metres between shells, for legs of the standard length
_LONGEST_STEP = 0.5
_MOST_STEPS = 6
_FIRST_FRAME_STEPS = 40


class _Tracking(pink.Task):
    """All of a frame's goals as one task, which is several times quicker than one task each."""

    def __init__(
        self,
        kinematics: Kinematics,
        anatomy: Anatomy,
        goals: Goals,
        posture_cost: float,
        foot_costs: Array,
    ) -> None:
        super().__init__()
        self._kinematics = kinematics
        costs = np.array([_cost(anatomy, name) for name in goals.vectors])[:, None]
        self._mix = costs * anatomy.mix[[anatomy.names.index(name) for name in goals.vectors]]
        self._vectors = costs * np.stack(list(goals.vectors.values()), axis=1)
        self._posture_cost = posture_cost
        self._posture_rows = posture_cost * np.eye(kinematics.moves.shape[1])[6:]
        soles = goals.feet.soles()
        self._centres, self._corners = soles.mean(axis=2), soles.reshape(-1, 8, 3).copy()
        self._corners[..., 2] = footwork.foot_heights(soles).repeat(4, axis=1)
        self._nearness = 1 - signals.smoothstep(
            signals.frames_to(goals.feet.grounded) / _TIGHTEN_FRAMES
        )
        self._foot_costs = _foot_costs(anatomy, self._nearness, foot_costs)
        self._edges, self._normals, self._tilts = _foot_turns(goals.feet)
        self.frame = 0
        self.posture = anatomy.figure.stance

    def compute_error(self, configuration: pink.Configuration) -> Array:
        frame, markers = self.frame, self._kinematics.markers
        points, goals = self._foot_points()
        turns = ((self._edges @ markers[:8]) * self._normals[frame]).sum(axis=1)
        feet = [(points @ markers[:8] - goals).ravel(), turns - self._tilts[frame]]
        return np.concatenate(
            [
                (self._mix @ markers - self._vectors[frame]).ravel(),
                np.concatenate(feet) * self._foot_costs[frame],
                self._posture_cost * (configuration.q[7:] - self.posture),
            ]
        )

    def compute_jacobian(self, configuration: pink.Configuration) -> Array:
        jacobians = self._kinematics.jacobians
        flat, width = jacobians.reshape(len(jacobians), -1), jacobians.shape[-1]
        edges = (self._edges @ flat[:8]).reshape(6, 3, width)
        turns = (self._normals[self.frame, :, None] @ edges)[:, 0]
        feet = np.concatenate([(self._foot_points()[0] @ flat[:8]).reshape(6, width), turns])
        return np.concatenate(
            [
                (self._mix @ flat).reshape(-1, width),
                feet * self._foot_costs[self.frame, :, None],
                self._posture_rows,
            ]
        )

    def compute_qp_objective(self, configuration: pink.Configuration) -> tuple[Array, Array]:
        # The rows carry their costs already, which saves Pink's product with a diagonal matrix.
        jacobian = self.compute_jacobian(configuration)
        return jacobian.T @ jacobian, self.compute_error(configuration) @ jacobian

    def _foot_points(self) -> tuple[Array, Array]:
        """The point of each sole that is placed, as a mix (2, 8) of corners, and its goal.

        That is the centre in the air and the lowest corner on the floor, so that a foot that
        cannot lie flat stands on an edge.
        """
        lowest = self._kinematics.markers[:8, 2].reshape(2, 4).argmin(axis=1) + _FIRST_CORNERS
        near, centres = self._nearness[self.frame, :, None], self._centres[self.frame]
        points = _CENTRES + near * (_CORNERS[lowest] - _CENTRES)
        return points, centres + near * (self._corners[self.frame, lowest] - centres)

    def __repr__(self) -> str:
        return f"Tracking(frame={self.frame})"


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
        self._wanted_gaps = np.zeros((len(figure.parents),) * 2)

    def track(self, goals: Goals, on_progress: OnProgress | None = None) -> Motion:
        """Each frame starts from the one before. Shells get room for a filter to round corners."""
        figure = self.anatomy.figure
        task = _Tracking(self._kinematics, self.anatomy, goals, 0.04, _LOOSE_FEET)
        self._keep_apart(0.006 * figure.scale, FOOT_GAP * figure.scale)
        forward = goals.vectors["pelvis_forward"][0]
        turn = quaternions.from_yaw(np.arctan2(forward[1], forward[0]))
        pose = np.concatenate([goals.vectors["hips"][0], turn, figure.stance])
        poses = np.empty((len(goals.feet.pos), len(pose)))
        for task.frame in counted(len(poses), on_progress):
            before, settled = (pose, 0.25) if task.frame else (None, 1e-3)
            poses[task.frame] = pose = self._solve(task, pose, before, settled, damping=4e-3)
        return self._motion(poses, goals.feet)

    def correct(self, near: Motion, goals: Goals, on_progress: OnProgress | None = None) -> Motion:
        """Each frame starts from that frame of `near`, and stays as close to it as it can."""
        scale = self.anatomy.figure.scale
        task = _Tracking(self._kinematics, self.anatomy, goals, 0.3, _FIRM_FEET)
        self._keep_apart(0.001 * scale, 0.92 * FOOT_GAP * scale)
        poses, pose = pose_rows(near), None
        for task.frame in counted(len(poses), on_progress):
            task.posture = near.joint_pos[task.frame]
            poses[task.frame] = pose = self._solve(
                task, poses[task.frame], pose, 0.05, damping=1e-6
            )
        return self._motion(poses, goals.feet)

    def unbound(self, near: Motion, goals: Goals) -> Motion:
        """Unrelated poses that meet the vectors with only joint ranges and shells in the way."""
        lift = 3 * self.anatomy.figure.leg_length * UP
        goals = replace(goals, vectors=goals.vectors | {"hips": goals.vectors["hips"] + lift})
        task = _Tracking(self._kinematics, self.anatomy, goals, 0.01, np.zeros((2, 6)))
        self._keep_apart(0.0, 0.0)
        poses = pose_rows(near.moved(0.0, lift))
        for task.frame in range(len(poses)):
            task.posture = near.joint_pos[task.frame]
            poses[task.frame] = self._solve(task, poses[task.frame], None, 0.02, damping=0.02)
        return self._motion(poses, goals.feet)

    def _solve(
        self, task: _Tracking, pose: Array, before: Array | None, settled: float, damping: float
    ) -> Array:
        low, high = self.anatomy.figure.joint_range.T
        if before is not None:
            low = np.maximum(low, before[7:] - self._frame_step)
            high = np.minimum(high, before[7:] + self._frame_step)
        pose = np.concatenate([pose[:7], np.minimum(np.maximum(pose[7:], low), high)])
        kinematics = self._kinematics
        for _ in range(_FIRST_FRAME_STEPS if before is None else _MOST_STEPS):
            kinematics.update(pose)
            room = np.minimum(np.concatenate([high - pose[7:], pose[7:] - low]), _LONGEST_STEP)
            floor = _Rows(-kinematics.jacobians[:8, 2], kinematics.markers[:8, 2])
            step = self._step(task, [_Rows(self._box, room), floor], pose, damping)
            pose = kinematics.moved(step)
            pose[7:] = np.minimum(np.maximum(pose[7:], low), high)
            if np.abs(step[3:]).max() < settled:
                break
        return pose

    def _step(self, task: _Tracking, limits: list[_Rows], pose: Array, damping: float) -> Array:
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

    def _keep_apart(self, shells: float, feet: float) -> None:
        left, right = self.anatomy.figure.feet
        self._wanted_gaps[:] = shells
        self._wanted_gaps[left, right] = self._wanted_gaps[right, left] = feet
        if self._shells:
            # Shells that the rig's own stance has nearer than that may stay so.
            self._wanted_gaps = np.minimum(self._wanted_gaps, self._shells.standing_widths)

    def _motion(self, poses: Array, feet: Feet) -> Motion:
        root_quat = quaternions.normalise(quaternions.continuous(poses[:, 3:7]))
        names = self.anatomy.figure.joint_names
        return Motion(names, poses[:, :3], root_quat, poses[:, 7:], feet.planted)


def _cost(anatomy: Anatomy, vector: str) -> float:
    cost = next((_COSTS[word] for word in vector.split("_") if word in _COSTS), _ARM_COST)
    return cost / (anatomy.leg if vector == "hips" else anatomy.lengths[vector])


def _foot_costs(anatomy: Anatomy, nearness: Array, ends: Array) -> Array:
    """(T, 12) for both positions, then both orientations. They tighten toward the floor."""
    costs = ends[0] ** (1 - nearness[..., None]) * ends[1] ** nearness[..., None]
    # A leg with no ankle roll could level its foot only by tipping the whole body.
    costs[..., 4] *= [len(anatomy.figure.limb_joints(side, LEG)) >= 6 for side in SIDES]
    return np.column_stack(
        [costs[..., :3].reshape(-1, 6) / anatomy.leg, costs[..., 3:].reshape(-1, 6)]
    )


def _foot_turns(feet: Feet) -> tuple[Array, Array, Array]:
    """Yaw, roll and pitch of both feet, each as an edge of the sole measured along a normal.

    Returns the edges as mixes of the corners (6, 8), the normals (T, 6, 3) and the goals (T, 6).
    """
    edges = np.zeros((2, 3, 2, 4))
    for foot, outline in enumerate(feet.outline):
        for turn, corner in enumerate((3, 3, 1)):
            length = np.linalg.norm(outline[0] - outline[corner])
            edges[foot, turn, foot, [0, corner]] = 1 / length, -1 / length
    ahead = np.cross(quaternions.rotate(feet.rotations(), LEFT), UP)
    above = quaternions.rotate(feet.rotations(), UP)
    normals = np.stack([ahead, np.broadcast_to(UP, ahead.shape), above], axis=2)
    tilts = np.sin(feet.angles) * np.array([0.0, 1.0, 0.0])
    return edges.reshape(6, 8), normals.reshape(-1, 6, 3), tilts.reshape(-1, 6)
