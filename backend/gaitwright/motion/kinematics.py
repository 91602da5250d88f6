"""A figure as a Pinocchio model, with its markers and their Jacobians."""

import numpy as np
import pink
import pinocchio as pin

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.motion.anatomy import Anatomy

# (points @ SKEW).reshape(-1, 3, 3) @ vector is each point crossed with the vector.
SKEW = np.array([np.cross(np.eye(3), axis).ravel() for axis in np.eye(3)])


class Kinematics:
    """A pose is the root's position and wxyz quaternion, then the joints, as in MuJoCo.

    The model is built from the figure because Pinocchio's MJCF reader silently drops limits.
    """

    def __init__(self, anatomy: Anatomy) -> None:
        figure = anatomy.figure
        # With all angles at zero, every joint's frame is parallel to the root's.
        pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, np.zeros_like(figure.stance))
        hinged = figure.joint_bodies
        axes = quaternions.rotate(quat[hinged], figure.joint_axes)
        anchors = pos[hinged] + quaternions.rotate(quat[hinged], figure.joint_anchors)
        anchors = np.concatenate([np.zeros((2, 3)), anchors])  # Pinocchio's world and root first
        chains = [figure.chain(body) for body in range(len(figure.parents))]
        carriers = np.array([chain[-1] + 2 if chain else 1 for chain in chains])
        # Each body's joint in the model, and its pose in that joint's frame.
        self._mounts = carriers, pos - anchors[carriers], quat

        model = pin.Model()
        model.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "root_joint")
        for joint, (body, axis) in enumerate(zip(hinged, axes, strict=True)):
            parent = int(carriers[figure.parents[body]])
            placement = pin.SE3(np.eye(3), anchors[joint + 2] - anchors[parent])
            model.addJoint(parent, pin.JointModelRevoluteUnaligned(axis), placement, str(joint))
        model.lowerPositionLimit = np.concatenate([np.full(7, -np.inf), figure.joint_range[:, 0]])
        model.upperPositionLimit = np.concatenate([np.full(7, np.inf), figure.joint_range[:, 1]])
        self.configuration = pink.Configuration(model, model.createData(), pin.neutral(model))

        self.moves = np.zeros((len(chains), model.nv))  # which velocities move each body
        for row, chain in zip(self.moves, chains, strict=True):
            row[:6] = 1
            row[6:][chain] = 1
        bodies = anatomy.bodies
        points = pos[bodies] + quaternions.rotate(quat[bodies], anatomy.points)
        points = np.column_stack([points - anchors[carriers[bodies]], np.ones(len(bodies))])
        used, self._slots = np.unique(carriers[bodies], return_inverse=True)
        self._used, self._points = used.tolist(), points[..., None]
        self._marker_moves = self.moves[bodies, None]
        self._to_pinocchio = np.r_[0:3, 4:7, 3, 7 : model.nq]
        self._from_pinocchio = np.argsort(self._to_pinocchio)
        self.update(pin.neutral(model)[self._from_pinocchio])

    def update(self, pose: Array) -> None:
        self.configuration.update(pose[self._to_pinocchio])
        data = self.configuration.data
        placements = data.oMi
        frames = np.array([placements[joint].homogeneous for joint in self._used])
        self.twists = data.J  # (6, velocities): linear at the world's origin, then angular
        self.markers = (frames[self._slots, :3] @ self._points)[..., 0]  # (M, 3)
        turning = (self.markers @ SKEW).reshape(-1, 3, 3) @ self.twists[3:]
        self.jacobians = (self.twists[:3] - turning) * self._marker_moves  # (M, 3, velocities)

    def moved(self, step: Array) -> Array:
        """The pose after a step in the tangent space."""
        return self.configuration.integrate(step, 1.0)[self._from_pinocchio]
