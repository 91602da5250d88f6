"""A frame's goals as a Pink task."""

import numpy as np
import pink

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.parts import LEG, SIDES
from gaitwright.motion import signals
from gaitwright.motion.anatomy import LEFT, UP, Anatomy
from gaitwright.motion.footsteps import Feet
from gaitwright.motion.goals import Goals
from gaitwright.motion.kinematics import Kinematics

# Costs per radian, or per leg length for positions.
_COSTS = {"hips": 16.0, "pelvis": 3.0, "chest": 1.5, "head": 0.3, "thigh": 1.0, "shin": 1.0}
_ARM_COST = 0.4
_TIGHTEN_FRAMES = 5
_LEVEL = 2e-4  # metres within which two corners of a sole are equally low
_CORNERS, _FIRST_CORNERS = np.eye(8), np.array([0, 4])
_CENTRES = np.eye(2).repeat(4, axis=1) / 4


class Tracking(pink.Task):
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
        # Of corners that are level, the one that the goal has lower is the one to stand on.
        above = soles[..., 2] - footwork.foot_heights(soles)[..., None]
        self._tie_break = np.minimum(above, _LEVEL * anatomy.figure.scale)
        self.on_floor = goals.feet.grounded.repeat(4, axis=1)  # (T, 8) by corner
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
        heights = self._kinematics.markers[:8, 2].reshape(2, 4) + self._tie_break[self.frame]
        lowest = heights.argmin(axis=1) + _FIRST_CORNERS
        near, centres = self._nearness[self.frame, :, None], self._centres[self.frame]
        points = _CENTRES + near * (_CORNERS[lowest] - _CENTRES)
        return points, centres + near * (self._corners[self.frame, lowest] - centres)

    def __repr__(self) -> str:
        return f"Tracking(frame={self.frame})"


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
