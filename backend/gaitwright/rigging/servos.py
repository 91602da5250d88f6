"""Gains, rotor inertias and missing torque limits that suit a body's mass and size."""

from dataclasses import dataclass

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.zmp import GRAVITY
from gaitwright.rigging.model import posed

# Stiffness in units of weight times the height of the centre of mass, which is how fast gravity's
# torque grows as the body leans. The legs' are just enough to stand with no policy.
_HIP_AND_KNEE = np.array([1.1, 1.0, 0.6])  # about X, Y and Z
_ANKLE = np.array([0.4, 0.9, 0.4])
_SOFTEST, _STIFFEST = 0.12, 1.5
_WEAKEST = 0.08  # of a chosen torque limit, in the same units
# For legs of the standard length.
_SWING_RATE = 22.0  # rad/s at which a joint outside the legs would ring
_DAMPING_SECONDS = 1 / 30
_ROTOR_SECONDS = 0.015  # a bare rotor rings with this period / 2 pi, which a 10 ms step can follow
_LEAST_ROTOR = 0.01  # kg m², for a body as hard to topple as the mascot
_MASCOT_TOPPLE = 135.0  # N m / rad
# Errors, in radians, at which a motor reaches its limit.
_LEAST_TRAVEL, _USUAL_TRAVEL = 0.15, 0.35


@dataclass(frozen=True)
class Servo:
    stiffness: float
    damping: float
    armature: float
    torque: float


def size_servos(model: mujoco.MjModel, figure: Figure, torque_limits: Array) -> list[Servo]:
    """One for each joint of a standing figure. A limit that is NaN is chosen here."""
    pos, quat = (each[0] for each in figure.play(figure.standing()))
    topple = figure.masses.sum() * GRAVITY * figure.centre_of_mass(pos, quat)[2]
    axes = quaternions.rotate(quat[figure.joint_bodies], figure.joint_axes)

    stiffness = _SWING_RATE**2 / figure.scale * _swung_inertias(model, figure)
    stiffness = np.clip(stiffness, _SOFTEST * topple, _STIFFEST * topple)
    for side in SIDES:
        above_ankle = figure.chain(figure.parts[f"{side}_shin"])
        for joint in figure.limb_joints(side, LEG):
            shares = _HIP_AND_KNEE if joint in above_ankle else _ANKLE
            stiffness[joint] = topple * shares @ axes[joint] ** 2
    usual = _rounded(np.maximum(_USUAL_TRAVEL * stiffness, _WEAKEST * topple))
    torque = np.where(np.isnan(torque_limits), usual, torque_limits)
    stiffness = np.minimum(stiffness, torque / _LEAST_TRAVEL)

    damping = stiffness * _DAMPING_SECONDS * np.sqrt(figure.scale)
    rotor = np.maximum(
        stiffness * _ROTOR_SECONDS**2, _LEAST_ROTOR * min(topple / _MASCOT_TOPPLE, 1)
    )
    armature = np.where(model.dof_armature[6:] > 0, model.dof_armature[6:], _rounded(rotor))
    columns = np.column_stack([_rounded(stiffness), _rounded(damping), armature, torque])
    return [Servo(*row) for row in columns.tolist()]


def sag(figure: Figure, servos: list[Servo]) -> float:
    """How many metres the weight moves back as the hips and knees give under it."""
    pos, quat = (each[0] for each in figure.play(figure.standing()))
    joints = figure.limb_joints("left", LEG[:2])
    bodies = figure.joint_bodies[joints]
    behind, _, above = (figure.pivots(pos, quat)[bodies] - figure.centre_of_mass(pos, quat)).T
    pitching = quaternions.rotate(quat[bodies], figure.joint_axes[joints])[:, 1] ** 2
    stiffness = np.array([servos[joint].stiffness for joint in joints])
    giving = pitching * behind * figure.masses.sum() * GRAVITY / 2 / stiffness
    return float(np.clip(-giving @ above, -0.05 * figure.leg_length, 0.05 * figure.leg_length))


def _swung_inertias(model: mujoco.MjModel, figure: Figure) -> Array:
    """(J,) of all that each joint moves. A limb that only twists now counts as if it were bent."""
    data = posed(model, figure.stance)
    frames = data.ximat[1:].reshape(-1, 3, 3)
    own = frames * model.body_inertia[1:, None] @ frames.transpose(0, 2, 1)
    chains = [figure.chain(body) for body in range(len(figure.parents))]
    inertias = []
    for joint, (anchor, axis) in enumerate(zip(data.xanchor[1:], data.xaxis[1:], strict=True)):
        moved = [body for body, chain in enumerate(chains) if joint in chain]
        arms = data.xipos[1:][moved] - anchor
        second_moment = arms.T * figure.masses[moved] @ arms
        inertia = own[moved].sum(axis=0) + np.trace(second_moment) * np.eye(3) - second_moment
        inertias.append(max(axis @ inertia @ axis, 0.4 * np.linalg.eigvalsh(inertia)[-1]))
    return np.array(inertias)


def _rounded(values: Array) -> Array:
    return np.array([float(f"{value:.3g}") for value in values])
