"""How like its reference a walk is: style error and liveliness."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import cdist

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import TOUCH_HEIGHT, foot_heights, spans
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import ARM, LEG, SIDES

_WINDOW_STEP = 5  # frames between the walk's windows; every window of the reference is tried
_SHORTEST_SWING = 4  # frames; less is a bounce

# The unit of each liveliness figure that is not in degrees.
LIVELINESS_UNITS = {
    "pelvis_sway": "mm",
    "pelvis_bounce": "mm",
    "left_foot_lift": "mm",
    "right_foot_lift": "mm",
    "stance_difference": "ms",
}


def style_errors(walk: Motion, reference: Motion, travels: Array) -> tuple[float, float]:
    """Degrees from the reference: of the walk, and of the reference's frozen mean pose."""
    angles = _angles(reference)
    stretches = [angles[start:end] for start, end in spans(travels)]
    window = min(FPS, max(len(stretch) for stretch in stretches))
    known = np.concatenate([_windows(each, window) for each in stretches if len(each) >= window])
    frozen = np.tile(angles[travels].mean(axis=0), (window, 1))
    walk_error, frozen_error = (
        cdist(_windows(each, window)[::_WINDOW_STEP], known, "cityblock").min(axis=1).mean()
        for each in (_angles(walk), frozen)
    )
    return float(walk_error / known.shape[1]), float(frozen_error / known.shape[1])


def liveliness(motion: Motion, figure: Figure, cycle: int, frames: Array) -> dict[str, float]:
    """Amplitudes over a (T,) mask of frames, for a gait of `cycle` frames.

    An amplitude is that of a sine wave with the same spread about the running mean, in the median
    cycle: a corner in a long take is no sway.
    """
    # The running mean is only true a cycle away from the ends.
    inner = frames.copy()
    inner[:cycle] = inner[-cycle:] = False
    usable = inner if inner.sum() >= cycle else frames

    def swing(values: Array) -> Array:
        # Odd reflection carries a steady travel or turn on past the ends.
        padded = np.pad(values, ((cycle, cycle), (0, 0)), "reflect", reflect_type="odd")
        ahead, behind = (uniform_filter1d(padded[::way], cycle, axis=0)[::way] for way in (1, -1))
        return values - (ahead + behind)[cycle:-cycle] / 2

    def amplitude(swings: Array) -> float:
        mean, square = (uniform_filter1d(each, cycle, axis=0) for each in (swings, swings**2))
        by_cycle = np.sqrt(2 * np.maximum(square - mean**2, 0))
        return float(np.median(by_cycle[usable], axis=0).mean())

    pos, quat = figure.play(motion)
    joints = np.degrees(swing(motion.joint_pos))
    result = {f"{side}_leg": amplitude(joints[:, figure.limb_joints(side, LEG)]) for side in SIDES}
    if arms := [joint for side in SIDES for joint in figure.limb_joints(side, ARM)]:
        result["arms"] = amplitude(joints[:, arms])
    course = motion.heading - swing(motion.heading[:, None])[:, 0]
    pelvis = swing(pos[:, figure.parts["pelvis"]])
    _, sway, bounce = quaternions.rotate(quaternions.from_yaw(-course), pelvis).T * 1000
    result["pelvis_sway"], result["pelvis_bounce"] = amplitude(sway), amplitude(bounce)
    rest = quaternions.inverse(figure.play(figure.standing())[1][0])
    for part, body in (("chest", figure.parts.get("chest", 0)), ("head", figure.parts.get("head"))):
        if body is not None:
            turned = quaternions.to_euler(quaternions.multiply(quat[:, body], rest[body]))
            result[part] = amplitude(np.degrees(swing(np.unwrap(turned, axis=0))))

    stance_seconds = []
    for side, heights in zip(SIDES, foot_heights(figure.soles(pos, quat)).T, strict=True):
        lifted = heights > TOUCH_HEIGHT * figure.scale
        steps = [(a, b) for a, b in spans(lifted) if b - a >= _SHORTEST_SWING and frames[a:b].all()]
        lifts = [heights[a:b].max() for a, b in steps if a > 0 and b < len(heights)]
        result[f"{side}_foot_lift"] = 1000 * float(np.median(lifts)) if lifts else 0.0
        whole = np.flatnonzero(frames)[: max(frames.sum() // cycle, 1) * cycle]
        stance_seconds.append(float((~lifted[whole]).mean()) * cycle / FPS)
    result["stance_difference"] = 1000 * (stance_seconds[0] - stance_seconds[1])
    return result


def _angles(motion: Motion) -> Array:
    tilt = quaternions.to_euler(motion.root_quat)[:, :2]
    return np.degrees(np.concatenate([motion.joint_pos, tilt], axis=1))


def _windows(angles: Array, length: int) -> Array:
    return sliding_window_view(angles, length, axis=0).reshape(len(angles) - length + 1, -1)
