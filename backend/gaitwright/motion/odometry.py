"""Where a robot went and how it leaned, from its joints and the feet that it stood on."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import softmax

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS
from gaitwright.motion import signals
from gaitwright.motion.anatomy import UP

# Metres and seconds, for legs of the standard length.
_HANDOVER = 0.003  # the difference in height over which the weight goes from foot to foot
_SLIDE_COST = 0.03  # the height that counts as much as sliding at 1 m/s
_PARTING, _STEP = 0.2, 0.03  # feet whose speeds and heights differ by less may both be down
_ROLLING = 0.06  # radians by which a sole may slope and still count as flat
# What each sign of the lean weighs, beside a flat sole's 1.
_BOTH_DOWN, _STEADY, _USUAL, _STIFF_ANKLE = 100.0, 5.0, 0.01, 0.1
_ROUNDS = 6


def orientation(figure: Figure, joint_pos: Array) -> Array:
    """(T, 4) of the root, if the feet that bear the weight lie on the floor and do not turn."""
    soles = _soles(figure, joint_pos, quaternions.IDENTITY)
    ahead = quaternions.normalise(soles[:, :, 0] - soles[:, :, 1])
    normals = quaternions.normalise(np.cross(ahead, soles[:, :, 1] - soles[:, :, 2]))
    # Under an ankle that cannot roll, a foot may stand on its edge.
    foot, shin = (figure.chain(figure.parts[f"left_{part}"]) for part in ("foot", "shin"))
    flatness = np.array([1.0, 1.0 if len(foot) - len(shin) > 1 else _STIFF_ANKLE])
    slopes = normals[..., :2] / normals[..., 2:].clip(0.1)
    lean = np.tile(np.median(slopes, axis=(0, 1)), (len(soles), 1))
    for _ in range(_ROUNDS):
        lean = _leaning(lean, soles, slopes, flatness, figure.scale)
    level = _levelling(lean)
    load = _load(quaternions.rotate(level[:, None, None], soles), figure.scale)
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
    share = _lowness((soles[1:] + soles[:-1])[..., 2] / 2)
    return (np.diff(soles, axis=0) * share[..., None]).sum(axis=2) * FPS * (1 - UP)


def _soles(figure: Figure, joint_pos: Array, root_quat: Array) -> Array:
    return figure.soles(*figure.poses(np.zeros(3), root_quat, joint_pos))


def _leaning(lean: Array, soles: Array, slopes: Array, flatness: Array, scale: float) -> Array:
    """A better (T, 2) `lean`, by least squares. Up is (*lean, 1) in the root's frame."""
    frames, levelled = len(lean), quaternions.rotate(_levelling(lean)[:, None, None], soles)
    load = _load(levelled, scale)[..., None]
    # A foot that rolls over its heel or toes is far from the lean so far, and says little.
    flat = flatness * load / (1 + ((slopes - lean[:, None]) / _ROLLING) ** 2) ** 2
    usual = (flat * slopes).sum(axis=(0, 1)) / flat.sum(axis=(0, 1))
    blocks = (flat.sum(axis=1) + _USUAL)[..., None] * np.eye(2)
    pulls = (flat * slopes).sum(axis=1) + _USUAL * usual

    # Feet that keep their places to one another are both on the floor.
    lowest = (soles * _lowness(levelled[..., 2])[..., None]).sum(axis=2)
    across = (lowest[:, 0] - lowest[:, 1]) / scale
    parting = np.linalg.norm(np.subtract(*_frame_slides(levelled).swapaxes(0, 1)), axis=1) / scale
    step = np.ptp(footwork.foot_heights(levelled), axis=1) / scale
    both = _BOTH_DOWN * np.exp(-((parting / _PARTING) ** 2) - (step / _STEP) ** 2)
    blocks += both[:, None, None] * across[:, :2, None] * across[:, None, :2]
    pulls -= (both * across[:, 2])[:, None] * across[:, :2]

    own = sparse.bsr_array((blocks, np.arange(frames), np.arange(frames + 1)))
    change = sparse.diags_array([-1.0, 1.0], offsets=[0, 2], shape=(2 * frames - 2, 2 * frames))
    return spsolve((own + _STEADY * change.T @ change).tocsc(), pulls.ravel()).reshape(-1, 2)


def _levelling(lean: Array) -> Array:
    x, y = lean.T
    angles = np.arctan(y), np.arctan2(-x, np.hypot(y, 1)), np.zeros_like(x)
    return quaternions.from_euler(np.column_stack(angles))


def _lowness(heights: Array) -> Array:
    """Shares along the last axis, nearly all of it for the lowest."""
    return softmax(-heights / _HANDOVER, axis=-1)


def _load(soles: Array, scale: float) -> Array:
    """(T, 2) each foot's share of the weight: the lower one has it, or that which keeps pace."""
    heights, velocity = footwork.foot_heights(soles), _frame_slides(soles)
    load = _lowness(heights / scale)
    for _ in range(3):
        belt = signals.gaussian((load[..., None] * velocity).sum(axis=1), FPS / 5)
        haste = np.linalg.norm(velocity - belt[:, None], axis=-1)
        load = _lowness((heights + _SLIDE_COST * haste) / scale)
    return load


def _frame_slides(soles: Array) -> Array:
    """`slides` at the frames themselves."""
    between = np.pad(slides(soles), [(1, 1), (0, 0), (0, 0)], "edge")
    return (between[1:] + between[:-1]) / 2
