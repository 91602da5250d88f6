"""Where a robot went and how it leaned, from its joints and the feet that it stood on."""

import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP

# Metres and seconds, for legs of the standard length.
_HANDOVER = 0.003  # the difference in height over which the weight goes from foot to foot
_SLIDE_COST = 0.03  # the height that counts as much as sliding at 1 m/s
_ROUNDS = 4


def orientation(figure: Figure, joint_pos: Array) -> Array:
    """(T, 4) of the root, if the foot that bears the weight lies flat and does not turn."""
    soles = _soles(figure, joint_pos, quaternions.IDENTITY)
    ahead = quaternions.normalise(soles[:, :, 0] - soles[:, :, 1])
    normals = quaternions.normalise(np.cross(ahead, soles[:, :, 1] - soles[:, :, 2]))
    up = np.tile(np.median(normals, axis=(0, 1)), (len(soles), 1))
    for _ in range(_ROUNDS):
        level = _levelling(up)
        load = _load(quaternions.rotate(level[:, None, None], soles), figure.scale)
        usual = np.median((load[..., None] * normals).sum(axis=1), axis=0)
        # A foot that rolls over its heel or toes says little.
        rolling = np.linalg.norm(normals - usual, axis=-1)
        trust = load * np.exp(-((rolling / 0.2) ** 2)) + 1e-9
        pull = (trust[..., None] * normals).sum(axis=1) + 0.02 * usual
        up = signals.gaussian(pull, 2.0)
    level = _levelling(up)
    ahead = quaternions.rotate(level[:, None], ahead)
    turns = np.diff(np.unwrap(np.arctan2(ahead[..., 1], ahead[..., 0]), axis=0), axis=0)
    yaw = np.append(0, -(turns * (load[1:] + load[:-1]) / 2).sum(axis=1).cumsum())
    return quaternions.multiply(quaternions.from_yaw(yaw), level)


def position(figure: Figure, joint_pos: Array, root_quat: Array) -> Array:
    """(T, 3) of the root, if a foot is always on the floor and does not slide."""
    soles = _soles(figure, joint_pos, root_quat)
    load = _load(soles, figure.scale)
    steps = -(slides(soles) * (load[1:] + load[:-1])[..., None] / 2).sum(axis=1) / FPS
    travel = np.concatenate([np.zeros((1, 3)), steps.cumsum(axis=0)])
    return travel - footwork.foot_heights(soles).min(axis=1)[:, None] * UP


def slides(soles: Array) -> Array:
    """(T - 1, 2, 3) the level velocity of each sole where it is lowest."""
    heights = (soles[1:] + soles[:-1])[..., 2] / 2
    share = np.exp((heights.min(axis=-1, keepdims=True) - heights) / _HANDOVER)
    share /= share.sum(axis=-1, keepdims=True)
    return (np.diff(soles, axis=0) * share[..., None]).sum(axis=2) * FPS * (1 - UP)


def _soles(figure: Figure, joint_pos: Array, root_quat: Array) -> Array:
    return figure.soles(*figure.poses(np.zeros(3), root_quat, joint_pos))


def _levelling(up: Array) -> Array:
    """The roll and pitch of a root in whose frame `up` is up."""
    x, y, z = up.T
    angles = np.arctan2(y, z), np.arctan2(-x, np.hypot(y, z)), np.zeros_like(x)
    return quaternions.from_euler(np.column_stack(angles))


def _load(soles: Array, scale: float) -> Array:
    """(T, 2) each foot's share of the weight: the lower one has it, or that which keeps pace."""
    heights, velocity = footwork.foot_heights(soles), slides(soles)
    velocity = np.concatenate([velocity[:1], (velocity[1:] + velocity[:-1]) / 2, velocity[-1:]])
    burden = heights
    for _ in range(_ROUNDS):
        load = np.exp((burden.min(axis=1, keepdims=True) - burden) / (_HANDOVER * scale))
        load /= load.sum(axis=1, keepdims=True)
        belt = signals.gaussian((load[..., None] * velocity).sum(axis=1), FPS / 5)
        burden = heights + _SLIDE_COST * np.linalg.norm(velocity - belt[:, None], axis=-1)
    return load
