"""A rig with its masses in Pinocchio: the whole-body QP, and the zero-moment point of a cycle."""

from dataclasses import replace

import numpy as np
import pink
import pinocchio as pin

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion.anatomy import UP, Anatomy
from gaitwright.motion.kinematics import Kinematics
from gaitwright.motion.shells import pose_rows
from gaitwright.motion.walker.plan import Plan, has_ankle_roll
from gaitwright.rigging.model import rig_figure, rig_model

# Costs per leg length or radian. Where a joint's range ends, a foot's tilt gives way first.
_PLACE_COST = 300.0
_CARRIAGE_COST = 10.0
_FOOT_TURN_COST = 1.0
_DAMPING = 1e-4


class WholeBody(Kinematics):
    def __init__(self, rig: Rig) -> None:
        self._figure = figure = rig_figure(rig)
        super().__init__(Anatomy(figure))
        model, source = self.configuration.model, rig_model(rig)
        model.gravity.linear = -GRAVITY * UP
        axes = quaternions.to_matrix(source.body_iquat[1:])
        tensors = (axes * source.body_inertia[1:, None]) @ axes.swapaxes(1, 2)
        carriers, pos, quat = self._mounts
        for body, mount in enumerate(_placements(pos, quat)):
            joint = int(carriers[body])
            inertia = pin.Inertia(figure.masses[body], figure.mass_centres[body], tensors[body])
            model.appendBodyToJoint(joint, inertia, mount)
            if body in (0, *figure.feet):
                model.addFrame(pin.Frame(f"body {body}", joint, mount, pin.FrameType.OP_FRAME))
        self.configuration = pink.Configuration(model, model.createData(), pin.neutral(model))

        place_cost = _PLACE_COST / figure.leg_length
        self._centre = pink.tasks.ComTask(place_cost)
        self._root = pink.FrameTask("body 0", 0.0, _CARRIAGE_COST)
        standing = figure.play(figure.standing())[1][0]
        self._feet = []
        for foot, rolls in zip(figure.feet, has_ankle_roll(figure), strict=True):
            along = np.abs(quaternions.to_matrix(standing[foot])[0]).argmax()
            costs = np.full(3, _FOOT_TURN_COST)
            costs[along] *= rolls
            self._feet.append(pink.FrameTask(f"body {foot}", place_cost, costs))
        costs = np.full(len(figure.stance), _CARRIAGE_COST)
        costs[[joint for side in SIDES for joint in figure.limb_joints(side, LEG)]] = 0
        self._posture = pink.PostureTask(costs)
        self._ranges = pink.limits.ConfigurationLimit(model, config_limit_gain=1.0)

    def stepped(
        self, near: Motion, carriage: Motion, centres: Array, ankles: Array, foot_quat: Array
    ) -> Motion:
        """Every frame of `near` after one QP step toward its goals.

        `carriage` gives the root's orientation and the joints outside the legs.
        """
        tasks = [self._centre, self._root, *self._feet, self._posture]
        postures, rows = self._rows(carriage), self._rows(near)
        roots = _placements(near.root_pos, carriage.root_quat)
        feet = [_placements(ankles[:, side], foot_quat[:, side]) for side in range(2)]
        for frame, row in enumerate(rows):
            self._centre.set_target(centres[frame])
            self._root.set_target(roots[frame])
            self._posture.set_target(postures[frame])
            for task, targets in zip(self._feet, feet, strict=True):
                task.set_target(targets[frame])
            self.configuration.update(row)
            step = pink.solve_ik(self.configuration, tasks, 1.0, "daqp", _DAMPING, [self._ranges])
            row[:] = self.moved(step)
        return replace(
            near,
            root_pos=rows[:, :3],
            root_quat=quaternions.normalise(quaternions.continuous(rows[:, 3:7])),
            joint_pos=np.clip(rows[:, 7:], *self._figure.joint_range.T),
        )

    def pressure(self, motion: Motion, plan: Plan) -> tuple[Array, Array]:
        """The zero-moment point (T, 2) of all the bodies, and the load (T,) in body weights."""
        model, data = self.configuration.model, self.configuration.data
        rows = self._rows(motion)
        following = np.concatenate([rows[1:], self._rows(motion[:1].moved(*plan.cycle_travel))])
        # The root's velocity is in its own frame, so it is periodic however the walk turns.
        leaving = FPS * np.array(
            [pin.difference(model, *pair) for pair in zip(rows, following, strict=True)]
        )
        arriving = np.roll(leaving, 1, axis=0)
        states = zip(rows, (arriving + leaving) / 2, (leaving - arriving) * FPS, strict=True)
        wrenches = np.array([pin.rnea(model, data, *state)[:6].copy() for state in states])
        force = quaternions.rotate(motion.root_quat, wrenches[:, :3])
        moment = quaternions.rotate(motion.root_quat, wrenches[:, 3:])
        moment += np.cross(motion.root_pos, force)
        weight = self._figure.masses.sum() * GRAVITY
        return np.cross(UP, moment)[:, :2] / force[:, 2:], force[:, 2] / weight

    def _rows(self, motion: Motion) -> Array:
        return np.ascontiguousarray(pose_rows(motion)[:, self._to_pinocchio])


def _placements(pos: Array, quat: Array) -> list[pin.SE3]:
    return [pin.SE3(*each) for each in zip(quaternions.to_matrix(quat), pos, strict=True)]
