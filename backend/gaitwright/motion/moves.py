"""Make a one-off move for any rig from a few poses."""

import msgspec
import numpy as np
from scipy.interpolate import PchipInterpolator

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import ARM, SIDES
from gaitwright.core.rig import Rig
from gaitwright.motion import signals
from gaitwright.motion.carriage import carry
from gaitwright.motion.gait import Gait
from gaitwright.motion.jumping import Flight, flaw, on_feet, on_the_spot
from gaitwright.motion.move import Move, Pose
from gaitwright.rigging.model import rig_figure

_EFFORTS = (1.0, 0.85, 0.7, 0.55, 0.4)
_STILL = 4  # frames at either end
_SWINGS = ("hip_sway", "hip_twist", "shoulder_roll", "shoulder_twist", "arm_swing", "elbow_swing")


def generate_move(move: Move, rig: Rig) -> Motion:
    """A clean move from the stance back to it, toned down as far as the rig's build forces."""
    figure = rig_figure(rig)
    rate = FPS * np.sqrt(figure.scale)
    for effort in _EFFORTS:
        rough, flight = _posed(move, figure, rate, effort), None
        if leap := move.leap:
            first, size = round(leap.at * rate), effort * figure.scale
            last = first + round(leap.flight * rate * np.sqrt(effort))
            flight = Flight(first, last, leap.clearance * size, leap.distance * size)
        motion = on_feet(rough, flight, rig)
        if not (cause := flaw(motion, rig, flight)):
            return motion
    raise MotionError(
        f"The rig {rig.name!r} cannot do this move: {cause}. Make the style less extreme, "
        "or look the rig over with `gaitwright rig check`."
    )


def _posed(move: Move, figure: Figure, rate: float, effort: float) -> Motion:
    """The trunk, arms and head through the poses, over legs that are still as in the stance."""
    frames = round(move.seconds * rate)
    stance = np.concatenate([[figure.stance_height, 0, 0, 0], figure.stance])
    keys = [stance, *(_key(pose, figure, effort) for pose in move.pose), stance]
    times = [0, *(pose.at for pose in move.pose), move.seconds]
    clock = np.interp(np.arange(frames), [_STILL, frames - 1 - _STILL], [0, move.seconds])
    # The curve's own ends are not level, so the stance is keyed twice.
    curve = PchipInterpolator([-1, *times, move.seconds + 1], [stance, *keys, stance])
    return on_the_spot(signals.gaussian(curve(clock), 1.0), figure)


def _key(pose: Pose, figure: Figure, effort: float) -> Array:
    """The root's height and turn, and the joint angles."""
    posture = {k: v for k, v in msgspec.structs.asdict(pose).items() if k not in ("at", "arms")}
    posture["lean"] *= effort
    # The head goes with the trunk, and arms that are in the way go further out.
    posture["chin_up"] -= posture["lean"]
    posture["arm_spread"] += 25 * (1 - effort)
    gait = Gait(**posture, **dict.fromkeys(_SWINGS, 0), head_bob=0)
    root_quat, angles = (each[0] for each in carry(figure, gait, np.zeros(1)))
    for side in SIDES:
        if pose.arms not in ("both", side):
            arm = figure.limb_joints(side, ARM)
            angles[arm] = figure.stance[arm]
    height = figure.stance_height - effort * pose.crouch * figure.scale
    return np.concatenate([[height], quaternions.to_euler(root_quat), angles])
