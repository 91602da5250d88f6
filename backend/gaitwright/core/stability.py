"""A whole animation's balance, joint limits and clipping, frame by frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gaitwright.core import clipping, zmp
from gaitwright.core.arrays import Array
from gaitwright.core.balance import SUPPORT_HEIGHT, Balance, balance, convex_hull
from gaitwright.core.figure import Figure
from gaitwright.core.shells import Shells
from gaitwright.core.slices import Sliced

LANES = ("balance", "limits", "clipping")
PAST_LIMIT = np.radians(0.5)  # Physics lets a joint press this far into its stop.
_STILL = 1e-5  # metres from one frame to the next
_SAME = 0.002  # metres between two poses, for legs of the standard length
_SLIGHT = 0.025  # metres of sway, likewise
_BLOCK = 24  # frames that are worked out in one go


@dataclass(frozen=True, eq=False)
class Stability:
    figure: Figure
    centres: Array  # (T, B, 3) of each body's mass
    moving: Array  # (T,) bool; the other frames are judged as held poses
    points: Array  # (T, 2) where the floor has to push; only while moving, as are the next two
    outlines: Array  # (T, N, 2)
    margins: Array  # (T,)
    marks: Array  # (T, LANES) bool
    slight: Array  # (T,) bool: balance is lost so briefly that a small sway would keep it
    notes: dict[tuple[int, int], str]  # (frame, lane) -> what is wrong

    def shows(self, frame: int, pos: Array, quat: Array) -> bool:
        """Whether this is the pose that was judged at that frame."""
        apart = np.abs(zmp.mass_centres(self.figure, pos, quat) - self.centres[frame])
        return bool(apart.max() < _SAME * self.figure.scale)

    def balance(self, frame: int) -> Balance:
        """Of a moving frame."""
        margin, masses = float(self.margins[frame]), self.figure.masses
        polygon = convex_hull(self.outlines[frame] if margin > -np.inf else np.empty((0, 2)))
        centre = masses @ self.centres[frame] / masses.sum()
        return Balance(centre, polygon, margin, self.points[frame], not self.marks[frame, 0])


def survey(
    figure: Figure,
    shells: Shells | None,
    inertias: Array,
    poses: tuple[Array, Array, Array],
    rate: float,
) -> Sliced[Stability]:
    """`poses` are (T, B) results of `Figure.poses` and (T, J) angles, `rate` to a second."""
    pos, quat, joint_pos = poses
    count, reach = len(pos), zmp.context(rate)
    centres, moving = np.zeros(pos.shape, np.float32), np.zeros(count, bool)
    points, margins, tips = np.zeros((count, 2)), np.zeros(count), np.zeros(count, bool)
    outlines = np.zeros((count, zmp.OUTLINE_POINTS, 2), np.float32)
    marks = np.zeros((count, len(LANES)), bool)
    notes: dict[tuple[int, int], str] = {}
    for start in range(0, count, _BLOCK):
        block, first = slice(start, min(start + _BLOCK, count)), max(start - reach, 0)
        own = slice(start - first, block.stop - first)
        near = [each[first : block.stop + reach].astype(float) for each in (pos, quat)]
        around = zmp.mass_centres(figure, *near)
        centres[block], moving[block] = around[own], _moving(around, reach)[own]
        found: list[dict[int, str]] = [{}, _past_limits(figure, joint_pos[block]), {}]
        yield
        if moving[block].any():
            pushed = zmp.pressure(figure, inertias, near[0], near[1], rate)
            points[block], margins[block] = pushed.points[own], pushed.margins[own]
            outlines[block] = pushed.outlines[own]
            tips[block] = (pushed.tips & ~pushed.defies)[own] & moving[block]
            for frame in np.flatnonzero(
                (pushed.tips | pushed.defies)[own] & moving[block]
            ).tolist():
                found[0][frame] = _lost(margins[start + frame], pushed.defies[own][frame])
        yield
        for frame in np.flatnonzero(~moving[block]).tolist():
            if not frame or moving[start + frame - 1]:
                held = balance(figure, near[0][own][frame], near[1][own][frame])
                yield
            if not held.holds:
                found[0][frame] = _lost(held.margin, held.margin == -np.inf)
        if shells is not None:
            found[2] = yield from _clipping(figure, shells, near[0][own], near[1][own])
        for lane, texts in enumerate(found):
            for row, text in texts.items():
                marks[start + row, lane], notes[start + row, lane] = True, text
    sways = zmp.sways(np.where(tips, -margins, 0.0), figure.stance_height, rate)
    slight = tips & (sways < _SLIGHT * figure.scale)
    for row in np.flatnonzero(slight).tolist():
        notes[row, 0] += f". A sway of about {math.ceil(100 * sways[row])} cm would catch it"
    return Stability(figure, centres, moving, points, outlines, margins, marks, slight, notes)


def changes(points: Array) -> Array:
    """(T - 1,) whether any of (T, N, 3) points moves from each frame to the next."""
    return np.abs(np.diff(points, axis=0)).max(axis=(1, 2), initial=0.0) > _STILL


def _moving(centres: Array, reach: int) -> Array:
    if len(centres) < 3:
        return np.zeros(len(centres), bool)
    steps = np.pad(changes(centres), reach - 1)
    return np.lib.stride_tricks.sliding_window_view(steps, 2 * reach - 2).sum(axis=1) > 0


def _lost(margin: float, defies: bool) -> str:
    if defies:
        return "It hangs in the air" if margin == -np.inf else "It does not move as gravity lets it"
    return f"It tips: its weight is {-100 * margin:.1f} cm outside its feet"


def _past_limits(figure: Figure, joint_pos: Array) -> dict[int, str]:
    low, high = figure.joint_range.T
    beyond = np.maximum(low - joint_pos, joint_pos - high)
    return {
        frame: f"{figure.joint_names[joint]} is {np.degrees(beyond[frame, joint]):.0f}° too far"
        for frame, joint in enumerate(beyond.argmax(axis=1).tolist())
        if beyond[frame, joint] > PAST_LIMIT
    }


def _clipping(figure: Figure, shells: Shells, pos: Array, quat: Array) -> Sliced[dict[int, str]]:
    names, texts = [figure.body_names[body] for body in shells.bodies], {}
    heights = clipping.heights(shells, pos, quat)
    for frame, shell in enumerate(heights.argmin(axis=1).tolist()):
        if (depth := -heights[frame, shell]) > SUPPORT_HEIGHT * figure.scale:
            texts[frame] = f"{names[shell]} is {1000 * depth:.0f} mm in the floor"
    found = yield from clipping.overlaps(shells, pos, quat)
    for row in np.argsort(found.depths):
        if (depth := found.depths[row]) > clipping.ALLOWED_OVERLAP * figure.scale:
            pair = " and ".join(names[shell] for shell in found.shells[row])
            texts[int(found.frames[row])] = f"{pair} overlap by {1000 * depth:.0f} mm"
    return texts
