"""When a performer's feet are planted, dragged or in flight. Lengths are in legs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.footwork import spans
from gaitwright.core.motion import FPS
from gaitwright.core.parts import SIDES
from gaitwright.motion import signals
from gaitwright.motion.anatomy import FORWARD
from gaitwright.motion.footsteps import LEAST_DRAG_FRAMES
from gaitwright.motion.performance import Performance

HEEL, BALL, TIP = -0.06, 0.16, 0.22  # ahead of a human's ankle
STILL_SPEED = 0.35  # legs a second, for a performer who is slow
STILL_SHARE = 0.4  # of the body's speed, for one who is fast
PLANTED_HEIGHT = 0.06
DRAG_HEIGHT = 0.008
DRAG_DEPTH = 0.03  # a foot that goes deeper was keyed without a look at the floor
DRAG_SHARE = 0.7  # of a step's length
LEAST_DRAG = 0.25
LEAST_FALL = 4.0  # legs a second squared; a human falls at about 11
ROLL_FRAMES = 3
LONGEST_FLIGHT = 1.5  # seconds
LEAST_BELT_SPEED = 0.12
_LEVEL = np.array([1.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class Contacts:
    planted: Array  # (T, 2) bool
    dragged: Array  # (T, 2) bool

    @property
    def flying(self) -> Array:
        return ~np.any(self.planted | self.dragged, axis=1)


def find_contacts(performance: Performance) -> Contacts:
    soles = _soles(performance)
    speed = np.linalg.norm(_velocity(soles[:, :, :2]), axis=-1).min(axis=-1)
    pelvis = performance.pos["pelvis"]
    pace = signals.gaussian(np.linalg.norm(_velocity(pelvis)[:, :2], axis=-1), 10)
    haste = speed / np.maximum(STILL_SPEED, STILL_SHARE * pace)[:, None]
    height = soles[:, :, :2, 2].min(axis=-1)
    floor = _floor(height, haste < 1)
    height = height - floor

    planted = (haste < 1) & (height < PLANTED_HEIGHT)
    planted = np.stack([_steady(planted[:, foot], soles[:, foot, 1]) for foot in range(2)], axis=1)
    lowest = np.minimum(height, soles[:, :, 2, 2] - floor)
    dragged = np.stack(
        [_drags(planted[:, foot], lowest[:, foot], speed[:, foot]) for foot in range(2)], axis=1
    )
    above = _above_recent_floor(height)
    held_up = _held_up(Contacts(planted, dragged).flying, above.min(axis=1), pelvis[:, 2])
    burden = signals.gaussian(np.minimum(haste, 3) + above / PLANTED_HEIGHT, 2)
    planted[held_up, burden[held_up].argmin(axis=1)] = True
    # Heel strike and toe-off are not quite still, but they bear weight beside the other foot.
    rolling = planted[:, ::-1] & (haste < 4) & (height < 1.5 * PLANTED_HEIGHT) & ~dragged
    for _ in range(ROLL_FRAMES):
        planted |= rolling & signals.dilate(planted, 1) & _hurried(planted)
    for foot in range(2):
        planted[:, foot] |= ~signals.lasting(~planted[:, foot], 4) & planted[:, foot].any()
    return Contacts(planted, dragged & ~planted)


def with_travel(performance: Performance) -> Performance:
    """An in-place cycle moved along as its feet push it; any other performance as it is."""
    soles = _soles(performance)[:, :, :2].reshape(len(performance), 4, 3)
    frames = np.arange(len(performance))
    lowest = soles[..., 2].argmin(axis=1)
    height = soles[frames, lowest, 2]
    belt = _velocity(soles)[frames, lowest] * _LEVEL
    down = height <= np.quantile(height, 0.25) + PLANTED_HEIGHT / 2
    belt_speed = np.linalg.norm(np.median(belt[down], axis=0))
    drift = np.ptp(performance.pos["pelvis"][:, :2], axis=0).max()
    if belt_speed < LEAST_BELT_SPEED or drift > 0.5 * belt_speed * len(performance) / FPS:
        return performance
    # A foot that skims the floor on its way forward does not carry the body.
    down &= belt @ np.median(belt[down], axis=0) > -0.2 * belt_speed**2
    belt[down] = signals.median(belt[down], 8)
    performance = _carried(performance, belt, down)
    # That is near enough to tell which feet are planted, and what they still slide is the rest.
    soles, planted = _soles(performance)[:, :, :2], find_contacts(performance).planted
    lowest = soles[..., 2].argmin(axis=2)[..., None, None]
    slides = np.take_along_axis(_velocity(soles), lowest, axis=2)[:, :, 0] * _LEVEL
    bearing = planted.sum(axis=1)
    belt = (slides * planted[..., None]).sum(axis=1) / bearing.clip(1)[:, None]
    return _carried(performance, belt, bearing == 1)


def _carried(performance: Performance, belt: Array, known: Array) -> Performance:
    """Moved against a treadmill's velocity (T, 3), which is smoothed from its `known` frames."""
    belt = signals.gaussian(signals.bridge(belt, known, bend=0), 6)
    travel = -(np.cumsum(belt, axis=0) - belt[0]) / FPS
    return replace(performance, pos={role: pos + travel for role, pos in performance.pos.items()})


def _soles(performance: Performance) -> Array:
    """(T, 2, 3, 3) heel, ball and tip, each at height 0 while its foot is flat on the floor."""
    feet = []
    for side, height in zip(SIDES, performance.ankle_height, strict=True):
        ankle, quat = performance.pos[f"{side}_foot"], performance.quat[f"{side}_foot"]
        ball = BALL
        if (toe := performance.pos.get(f"{side}_toe")) is not None:
            ahead = np.sum((toe - ankle) * quaternions.rotate(quat, FORWARD), axis=-1)
            ball = float(np.clip(np.median(ahead), BALL / 2, TIP))
        points = np.array([[x, 0, -height] for x in (HEEL, ball, ball + TIP - BALL)])
        feet.append(ankle[:, None] + quaternions.rotate(quat[:, None], points))
    return np.stack(feet, axis=1)


def _velocity(pos: Array) -> Array:
    return np.gradient(signals.gaussian(pos, 1.0, keep_trend=True), axis=0) * FPS


def _floor(height: Array, still: Array) -> Array:
    """(T, 2) the floor under each foot, which in a capture is seldom level."""
    lower = height < height[:, ::-1] + PLANTED_HEIGHT
    standing = still & lower & (height < 3 * PLANTED_HEIGHT)
    floor = np.zeros_like(height)
    for foot in range(2):
        stances = spans(signals.lasting(standing[:, foot], 4))
        if len(stances):
            levels = [np.median(height[start:end, foot]) for start, end in stances]
            knots = (stances - [0, 1]).ravel()
            floor[:, foot] = np.interp(np.arange(len(height)), knots, np.repeat(levels, 2))
    return floor


def _above_recent_floor(height: Array) -> Array:
    """(T, 2) heights over the lowest that each foot comes around then, for feet that never rest."""
    reach = round(LONGEST_FLIGHT * FPS / 2)
    lows = np.column_stack([height, height.min(axis=1)])
    lows = signals.dilate(-signals.dilate(-lows, reach), reach)
    return height - np.minimum(lows[:, :2], lows[:, 2:] + 3 * PLANTED_HEIGHT)


def _held_up(unsupported: Array, height: Array, hips: Array) -> Array:
    """A body that neither falls nor leaps stands on something, however its feet skate or hover."""
    fall = -_velocity(_velocity(hips))
    within = PLANTED_HEIGHT * np.where(fall < -LEAST_FALL / 2, 2, 1)  # more while it is pushed up
    held = unsupported & (fall < LEAST_FALL / 4) & (height < within)
    for start, end in spans(unsupported & ~held):
        falls = end - start > 2 and fall[start:end].mean() > LEAST_FALL
        leaps = height[start:end].max() > 2.5 * PLANTED_HEIGHT
        held[start:end] = not (falls or leaps)
    return held


def _hurried(planted: Array) -> Array:
    """(T, 1) near a change of feet with hardly a moment on both."""
    return ~signals.dilate(signals.lasting(np.all(planted, axis=1), ROLL_FRAMES + 1), 2)[:, None]


def _steady(planted: Array, ball: Array) -> Array:
    """Without flickers: neither a moment's stance nor a step that goes nowhere."""
    planted = planted.copy()
    for start, end in spans(~planted):
        if start > 0 and end < len(planted):
            moved = np.linalg.norm(ball[start : end + 1] - ball[start - 1], axis=-1).max()
            planted[start:end] = moved < PLANTED_HEIGHT
    return signals.lasting(planted, 3)


def _drags(planted: Array, height: Array, speed: Array) -> Array:
    """The steps that a foot makes for the most part on the floor, if that is its habit."""
    steps = [slice(a, b) for a, b in spans(~planted) if a > 0 and b < len(planted)]
    low = signals.lasting(
        ~planted & (height < DRAG_HEIGHT) & (height > -DRAG_DEPTH), LEAST_DRAG_FRAMES
    )
    slides = [
        speed[step] @ low[step] > max(DRAG_SHARE * speed[step].sum(), LEAST_DRAG * FPS)
        for step in steps
    ]
    dragged = np.zeros_like(planted)
    for index, step in enumerate(steps):
        around = slides[max(index - 1, 0) : index + 2]
        dragged[step] = slides[index] and sum(around) >= min(2, len(around))
    return dragged
