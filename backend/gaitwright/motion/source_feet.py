"""A performer's feet, as files have them, and the floor that they reveal. Lengths are in legs."""

import numpy as np
from scipy.ndimage import binary_dilation, minimum_filter1d

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.matching.body import dot, unit
from gaitwright.core.motion import FPS
from gaitwright.core.parts import SIDES
from gaitwright.motion.neutral import X, Y, Z, frame, seen_from

ANKLE_HEIGHT = 0.09  # of a person; no file says where its soles are
TOE_HEIGHT = 0.02
TIPTOE = np.radians(27)  # a stance this much steeper than the rest pose is on the toes
TOE_OUT = np.radians(10)
MAX_ROLL = np.radians(75)  # of a foot on its shin
MAX_SPIN = 45.0  # radians a second; a sprinter's foot reaches about 30
MAX_SLOPE = np.tan(np.radians(3))  # a steeper floor is a ramp or stairs, not a tilted camera rig


def mended(turn: Array, shin: Array, toe: Array, rest_shin: Array | None, fps: float) -> Array:
    """A foot's turns with a solver's flips undone: on its back for a step, or away for a moment.

    `shin` leads from ankle to knee in each frame; `toe` from ankle to toe in the rest pose.
    """

    def around_toe(vector: Array) -> Array:
        return vector - unit(toe) * dot(vector, unit(toe))[..., None]

    seen = quaternions.rotate(quaternions.inverse(turn), unit(shin))
    usual = around_toe(unit(np.median(seen, axis=0) if rest_shin is None else rest_shin))
    seen = around_toe(seen)
    roll = np.arctan2(dot(np.cross(usual, seen), unit(toe)), dot(usual, seen))
    clear = np.minimum(np.linalg.norm(seen, axis=-1), np.linalg.norm(usual)) > 0.25
    roll = np.where(clear & (np.abs(roll) > MAX_ROLL), roll, 0.0)
    turn = quaternions.multiply(turn, quaternions.from_rotation_vector(roll[:, None] * unit(toe)))

    spin = 2 * np.arccos(np.minimum(np.abs(dot(turn[1:], turn[:-1])), 1))
    wild = spin > max(MAX_SPIN / fps, np.radians(15))
    wild = np.append(wild, False) | np.append(False, wild)
    wild = binary_dilation(wild, np.ones(2 * int(0.03 * fps) + 1))
    if not wild.any() or wild.all():
        return turn
    frames, good = np.arange(len(turn)), quaternions.continuous(turn[~wild])
    bridged = [np.interp(frames, frames[~wild], component) for component in good.T]
    return quaternions.normalise(np.stack(bridged, axis=-1))


def floor_normal(pos: dict[str, Array]) -> Array:
    """Capture floors tilt by a degree or so, which across a room is more than a step's lift."""
    stances = []
    for side in SIDES:
        ankle = pos[f"{side}_foot"]
        speed = np.linalg.norm(np.gradient(ankle, axis=0), axis=-1) * FPS
        lowest = ankle[:, 2] < minimum_filter1d(ankle[:, 2], FPS // 2) + 0.01
        still = ankle[lowest & (speed < 0.5)]
        stances += [still - still.mean(axis=0)] if len(still) else []
    if not stances:
        return Z
    points = np.concatenate(stances)
    weights, slope = np.ones(len(points)), np.zeros(2)
    for _ in range(5):  # reweighted, so that a foot held in the air does not count
        centred = points - np.average(points, axis=0, weights=weights)
        spread = (centred.T * weights) @ centred / weights.sum()
        # Footprints less than a step apart say nothing about a slope.
        slope = np.linalg.solve(spread[:2, :2] + 0.1 * np.eye(2), spread[:2, 2])
        weights = 1 / (1 + ((centred[:, 2] - centred[:, :2] @ slope) / 0.02) ** 2)
    return unit(np.append(-slope, 1.0)) if np.linalg.norm(slope) < MAX_SLOPE else Z


def read_feet(
    pos: dict[str, Array], turn: dict[str, Array], pelvis: Array, standing: Array | None
) -> tuple[dict[str, Array], Array, float]:
    """The feet's anatomical orientations, their ankles' heights when flat, and the floor's z.

    Flat is learnt from the frames on the floor: rest poses splay the legs or point the feet.
    """
    feet = []
    for side in SIDES:
        ankle, toe = pos[f"{side}_foot"], pos.get(f"{side}_toe")
        flat = _flat_frames(ankle, turn[f"{side}_foot"])
        turns = turn[f"{side}_foot"][flat]
        reach = np.zeros(3) if toe is None else seen_from(turns, (toe - ankle)[flat])
        up = unit(seen_from(turns, Z))
        if standing is None:
            forward = unit(seen_from(turns, quaternions.rotate(pelvis[flat], X)))
        else:
            forward = quaternions.rotate(standing, X)
        # A toe joint lies a little off the foot's midline, so only a clear turn-out counts.
        if np.linalg.norm(sideways := np.cross(up, unit(reach))) > 0.2 and (
            standing is None or abs(unit(sideways) @ forward) > np.sin(TOE_OUT)
        ):
            forward = unit(reach)
        rest_up = up if standing is None else quaternions.rotate(standing, Z)
        heel = np.diff(np.arcsin(np.clip([forward @ up, forward @ rest_up], -1, 1)))[0]
        feet.append((frame(np.cross(up, forward), up), heel, reach, np.median(ankle[flat, 2])))

    on_tiptoe = min(heel for _, heel, _, _ in feet) > TIPTOE
    quat, levels, rises = {}, [], []
    for side, (stance, heel, reach, level) in zip(SIDES, feet, strict=True):
        lowered = quaternions.from_rotation_vector(heel * on_tiptoe * Y)
        flat = quaternions.multiply(stance, lowered)
        quat[f"{side}_foot"] = quaternions.multiply(turn[f"{side}_foot"], flat)
        rise, stance_rise = (-reach @ quaternions.rotate(each, Z) for each in (flat, stance))
        levels.append(level - stance_rise + rise)
        rises.append(rise)
    floor = float(np.mean(levels) - max(ANKLE_HEIGHT, np.mean(rises) + TOE_HEIGHT))
    if abs(levels[0] - levels[1]) > ANKLE_HEIGHT:  # one foot never comes down
        floor -= abs(levels[0] - levels[1]) / 2
        levels = [min(levels)] * 2
    return quat, np.array(levels) - floor, floor


def _flat_frames(ankle: Array, turn: Array) -> Array:
    """Indices of the frames in which a foot is most likely flat: low, and hardly tilting.

    Its speed is no guide, since the planted foot of an in-place cycle slides.
    """
    low = np.flatnonzero(ankle[:, 2] < np.percentile(ankle[:, 2], 20) + 0.03)
    tilt = quaternions.rotate(quaternions.inverse(turn), Z)
    rate = np.linalg.norm(np.gradient(tilt, axis=0), axis=-1)[low] * FPS
    return low[rate <= np.percentile(rate, 40) + 0.02]
