"""How much each part of a walk moves."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.footwork import TOUCH_HEIGHT, foot_heights, spans
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import ARM, LEG, SIDES

_SHORTEST_SWING = 4  # frames; less is a bounce

# The unit of each liveliness figure that is not in degrees.
LIVELINESS_UNITS = {
    "pelvis_sway": "mm",
    "pelvis_bounce": "mm",
    "left_foot_lift": "mm",
    "right_foot_lift": "mm",
    "stance_difference": "ms",
}
_LEAST_LEEWAY = {"deg": 2.0, "mm": 5.0, "ms": 40.0}


def leeway(part: str, wanted: float, figure: Figure) -> float:
    """By how much a finished gait may differ from its clip in one figure of `liveliness`."""
    unit = LIVELINESS_UNITS.get(part, "deg")
    return max(0.2 * abs(wanted), _LEAST_LEEWAY[unit] * (figure.scale if unit == "mm" else 1))


def swing(values: Array, cycle: int) -> Array:
    """(T, K) values less their running mean over `cycle` frames."""
    # Odd reflection carries a steady travel or turn on past the ends.
    padded = np.pad(values, ((cycle, cycle), (0, 0)), "reflect", reflect_type="odd")
    ahead, behind = (uniform_filter1d(padded[::way], cycle, axis=0)[::way] for way in (1, -1))
    return values - (ahead + behind)[cycle:-cycle] / 2


def liveliness(motion: Motion, figure: Figure, cycle: int, frames: Array) -> dict[str, float]:
    """Amplitudes over a (T,) mask of frames, for a gait of `cycle` frames.

    An amplitude is that of a sine wave with the same spread about the running mean, in the median
    cycle: a corner in a long take is no sway.
    """
    # The running mean is only true a cycle away from the ends.
    inner = frames.copy()
    inner[:cycle] = inner[-cycle:] = False
    usable = inner if inner.sum() >= cycle else frames

    def amplitude(swings: Array) -> float:
        mean, square = (uniform_filter1d(each, cycle, axis=0) for each in (swings, swings**2))
        by_cycle = np.sqrt(2 * np.maximum(square - mean**2, 0))
        return float(np.median(by_cycle[usable], axis=0).mean())

    pos, quat = figure.play(motion)
    joints = np.degrees(swing(motion.joint_pos, cycle))
    result = {f"{side}_leg": amplitude(joints[:, figure.limb_joints(side, LEG)]) for side in SIDES}
    if arms := [joint for side in SIDES for joint in figure.limb_joints(side, ARM)]:
        result["arms"] = amplitude(joints[:, arms])
    course = motion.heading - swing(motion.heading[:, None], cycle)[:, 0]
    pelvis = swing(pos[:, figure.parts["pelvis"]], cycle)
    _, sway, bounce = quaternions.rotate(quaternions.from_yaw(-course), pelvis).T * 1000
    result["pelvis_sway"], result["pelvis_bounce"] = amplitude(sway), amplitude(bounce)
    rest = quaternions.inverse(figure.play(figure.standing())[1][0])
    for part, body in (("chest", figure.parts.get("chest", 0)), ("head", figure.parts.get("head"))):
        if body is not None:
            turned = quaternions.to_euler(quaternions.multiply(quat[:, body], rest[body]))
            result[part] = amplitude(np.degrees(swing(np.unwrap(turned, axis=0), cycle)))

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
