"""A robot's joint log as a motion. The angles stay as recorded, and the feet give what it lacks."""

import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import ClipError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.motion import odometry, signals
from gaitwright.motion.anatomy import UP
from gaitwright.motion.planting import closed
from gaitwright.motion.readers.log import parse_log
from gaitwright.motion.settle import at_origin
from gaitwright.rigging.model import rig_figure

# Metres and seconds, for legs of the standard length.
_NEAR_FLOOR = 0.008
_STILL = 0.25
_DRIFT_FRAMES = FPS  # within this many, before or after, a foot is on the floor


def log_motion(
    name: str, content: bytes, rig: Rig, rate: float | None = None
) -> tuple[Motion, list[str]]:
    """The motion, and in plain words what had to be assumed."""
    figure = rig_figure(rig)
    log = parse_log(name, content, figure, rate)
    notes, joint_pos, root_pos, root_quat = log.notes, log.joint_pos, log.root_pos, log.root_quat
    if root_quat is None:
        root_quat = odometry.orientation(figure, joint_pos)
        notes.append("The root's lean, heading and travel were worked out from the planted feet.")
    elif np.median(quaternions.rotate(root_quat, UP)[:, 2]) < 0.5:
        raise ClipError(
            f"In {name} the robot is not upright. Give the root's orientation with Z up, "
            "or remove those columns."
        )
    elif root_pos is None:
        notes.append("The root's travel was worked out from the planted feet.")
    elif _skates(figure.soles(*figure.poses(root_pos, root_quat, joint_pos)), figure.scale):
        root_pos = None
        notes.append("The root's position does not fit the steps, so the feet gave its travel.")
    if root_pos is None:
        root_pos = odometry.position(figure, joint_pos, root_quat)

    soles = figure.soles(*figure.poses(root_pos, root_quat, joint_pos))
    floor = _floor(footwork.foot_heights(soles).min(axis=1))[:, None] * UP
    contacts = _contacts(soles - floor[:, None, None], figure)
    motion = Motion(figure.joint_names, root_pos - floor, root_quat, joint_pos, contacts)
    return at_origin(closed(motion, figure)), notes


def _skates(soles: Array, scale: float) -> bool:
    """Whether no foot ever rests, as on a treadmill or with lengths in another unit."""
    slowest = np.linalg.norm(odometry.slides(signals.gaussian(soles, 2.0)), axis=-1).min(axis=1)
    return bool(np.quantile(slowest, 0.25) > _STILL * scale)


def _floor(lowest: Array) -> Array:
    """(T,) under the lower foot: an estimate of height has an offset, and drifts."""
    return np.minimum(signals.gaussian(-signals.dilate(-lowest, _DRIFT_FRAMES), FPS / 5), lowest)


def _contacts(soles: Array, figure: Figure) -> Array:
    heights = footwork.foot_heights(soles) / figure.scale
    speeds = np.linalg.norm(odometry.slides(soles), axis=-1) / figure.scale
    speeds = np.minimum(np.vstack([speeds[:1], speeds]), np.vstack([speeds, speeds[-1:]]))
    planted = (heights - heights.min(axis=1, keepdims=True) < _NEAR_FLOOR) & (speeds < _STILL)
    planted &= heights < 4 * _NEAR_FLOOR
    return np.column_stack([signals.lasting(~signals.lasting(~foot, 3), 3) for foot in planted.T])
