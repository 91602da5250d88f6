"""A robot's joint log (CSV), in our units and at our rate."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import ClipError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS
from gaitwright.core.parts import LEG, SIDES
from gaitwright.motion.frames import resample
from gaitwright.motion.readers.log_columns import Columns, find_columns, words
from gaitwright.motion.readers.log_table import Table

SECONDS = (0.1, 3600.0)
RATES = (5.0, 100_000.0)  # rows a second
LONGEST_GAP = 0.5  # seconds
_LATE = 0.1  # seconds by which a row may be out of its turn
_PAST_RANGE = 0.5  # radians that no play in a joint explains
_MOST_TILT = 0.8  # radians, of a robot on its feet
_FINEST = 8  # samples to a frame
_RATE = re.compile(
    r"(\d+(?:\.\d+)?) ?(?:fps|hz)(?![a-z])|(?:fps|rate|hz)[^\w]{1,3}(\d+(?:\.\d+)?)", re.IGNORECASE
)
_TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
}
_ANGLE_UNITS = dict.fromkeys(("deg", "degrees", "°"), np.pi / 180) | {"rad": 1.0, "radians": 1.0}
_LENGTH_UNITS = {"cm": 0.01, "mm": 0.001}


@dataclass(frozen=True, eq=False)
class Log:
    joint_pos: Array  # (T, J)
    root_pos: Array | None  # (T, 3)
    root_quat: Array | None  # (T, 4)
    notes: list[str]  # what the file left open, and how it was taken


def parse_log(name: str, content: bytes, figure: Figure, rate: float | None = None) -> Log:
    """`rate` is that of the rows, if there is no time column."""
    table = Table(name, content)
    found = find_columns(table, figure.joint_names)
    notes = _check_joints(table, found, figure)
    groups = found.time, list(found.joints.values()), found.place, found.turn
    lines, values = table.read([column for group in groups for column in group])
    clock, angles, place, turn = np.split(values, np.cumsum([len(g) for g in groups[:-1]]), axis=1)
    if len(lines) < 2:
        raise table.error("it has fewer than two rows", "Record a whole stride or more.")
    only_counts_rows = not table.labels and (np.diff(clock, axis=0) == 1).all()
    if found.time and not only_counts_rows:
        times = _seconds(table, found.time[0], lines, clock, notes)
    else:
        times = np.arange(len(lines)) / _rate(table, rate, notes)
    timeline = _Timeline(table, lines, times)

    usual = np.pi / 180 if _reach(angles) > 2 * np.pi else 1.0
    angles = angles * [_unit(table, each, _ANGLE_UNITS, usual) for each in groups[1]]
    joints = list(found.joints)
    _check_range(table, lines, angles, figure, joints)
    logged = [
        timeline.frames(each, f"angle of {figure.joint_names[joint]}")
        for joint, each in zip(joints, angles.T[..., None], strict=True)
    ]
    joint_pos = np.tile(figure.stance, (len(logged[0]), 1))
    joint_pos[:, joints] = np.hstack(logged)

    root_pos = root_quat = None
    if np.nan_to_num(turn).any():  # a logger with no estimate writes zeros
        if len(found.turn) == 3:
            # An IMU's unit need not be the joints'.
            tilt, yaw = _reach(turn[:, :2]), _reach(turn[:, 2:])
            likely = np.pi / 180 if tilt > _MOST_TILT else usual if yaw > 2 * np.pi else 1.0
            turn = quaternions.from_euler(turn * _unit(table, found.turn[0], _ANGLE_UNITS, likely))
        turn = _rotations(table, lines, turn, ordered=len(found.turn) == 3 or bool(found.order))
        root_quat = quaternions.normalise(timeline.frames(turn, "orientation"))
        if np.nan_to_num(place).any():
            place = place * _unit(table, found.place[0], _LENGTH_UNITS, 1.0)
            root_pos = timeline.frames(place, "position")
    return Log(joint_pos.clip(*figure.joint_range.T), root_pos, root_quat, notes)


class _Timeline:
    """Brings rows, which may be uneven, repeated or partly blank, to our frames."""

    def __init__(self, table: Table, lines: Array, times: Array) -> None:
        self._table, self._lines, self._times = table, lines, times - times.min()
        if not SECONDS[0] <= (seconds := self._times.max()) <= SECONDS[1]:
            raise table.error(f"it lasts {seconds:g} s", "Give a log of 0.1 s to an hour.")
        self._steps = int(seconds * FPS + 1e-3)

    def frames(self, values: Array, what: str) -> Array:
        known = np.flatnonzero(np.isfinite(values).all(axis=1))
        times, first = np.unique(self._times[known], return_index=True)
        gaps = np.diff(times, prepend=0, append=self._times.max())
        if len(times) < 2 or gaps.max() > LONGEST_GAP:
            line = self._lines[known[first[gaps.argmax() - 1]] if gaps.argmax() else 0]
            cause = f"no {what} follows for {gaps.max():.3g} s"
            raise self._table.error(cause, "Keep the part before or after that.", line)
        fineness = int(np.clip(round(len(times) / self._steps), 1, _FINEST))
        grid = np.arange(self._steps * fineness + 1) / (FPS * fineness)
        even = PchipInterpolator(times, values[known[first]])(grid.clip(times[0], times[-1]))
        return resample(even, FPS * fineness)


def _check_joints(table: Table, found: Columns, figure: Figure) -> list[str]:
    names = figure.joint_names
    missing = [joint for joint in range(len(names)) if joint not in found.joints]
    if legs := [j for side in SIDES for j in figure.limb_joints(side, LEG) if j in missing]:
        raise table.error(
            f"no column has the angle of {', '.join(names[joint] for joint in legs)}",
            "Choose the robot's own rig, or name the columns after its joints.",
        )
    if missing:
        return [f"Not in the log, and held still: {', '.join(names[j] for j in missing)}."]
    return [] if found.named else ["The joints have no names, and were taken in the rig's order."]


def _rate(table: Table, given: float | None, notes: list[str]) -> float:
    stated = _RATE.search(table.remarks) or _RATE.search(re.split(r"[/\\]", table.name)[-1])
    if given is None and not stated:
        notes.append(
            f"There is no time column, so {FPS} rows were taken for a second. For another rate, "
            "such as the 30 of mjlab's data sets, put it in the file's name: walk_30fps.csv."
        )
    rate = float(stated[1] or stated[2]) if stated and given is None else given
    if rate is not None and not RATES[0] <= rate <= RATES[1]:
        raise ClipError(f"{table.name} cannot have {rate:g} rows a second. Give 5 to 100,000.")
    return rate or FPS


def _seconds(table: Table, column: int, lines: Array, clock: Array, notes: list[str]) -> Array:
    if np.isnan(clock).any():
        raise table.error("it has no time", line=lines[np.isnan(clock).any(axis=1).argmax()])
    times = (clock - clock[0]) @ [1.0, 1e-9][: clock.shape[1]]
    if not (steps := np.diff(np.unique(times))).size:
        raise table.error("its time stands still", "Correct or remove that column.")
    # Of units a thousand apart, only one gives a rate at which robots are logged.
    step = np.median(steps)
    guess = next((unit for unit in (1.0, 1e-3, 1e-6) if step * unit <= 1 / RATES[0]), 1e-9)
    unit = _unit(table, column, _TIME_UNITS, guess)
    if step == 1 and unit != 1 and not _unit(table, column, _TIME_UNITS, 0):
        notes.append("The time goes up by 1, which was taken for a millisecond.")
    times *= unit
    onward = -times if np.median(np.diff(times)) < 0 else times  # the newest may come first
    if (late := np.maximum.accumulate(onward) - onward > _LATE).any():
        remedy = "Keep the part before or after that."
        raise table.error("the time jumps back", remedy, lines[late.argmax()])
    return times


def _reach(angles: Array) -> float:
    """How large they get, but for glitches and blanks."""
    largest = np.abs(np.nan_to_num(angles)).max(axis=1)
    return float(np.quantile(largest[largest > 0], 0.9)) if largest.any() else 0.0


def _unit(table: Table, column: int, units: dict[str, float], otherwise: float) -> float:
    label = words(table.labels[column]) if table.labels else []
    return next((units[word] for word in reversed(label) if word in units), otherwise)


def _check_range(
    table: Table, lines: Array, angles: Array, figure: Figure, joints: list[int]
) -> None:
    low, high = figure.joint_range[joints].T
    if len(astray := np.argwhere(np.maximum(low - angles, angles - high) > _PAST_RANGE)):
        row, at = astray[0]
        angle, least, most = np.degrees([angles[row, at], low[at], high[at]])
        raise table.error(
            f"{figure.joint_names[joints[at]]} is at {angle:.0f} degrees, but turns only from "
            f"{least:.0f} to {most:.0f}",
            "Check the rig, and the order, signs and units of the columns.",
            lines[row],
        )


def _rotations(table: Table, lines: Array, quats: Array, *, ordered: bool) -> Array:
    """As wxyz. With no labels they are xyzw, unless the robot is then less upright."""
    known = np.isfinite(quats).all(axis=1) & quats.any(axis=1)
    if (odd := known & (np.abs(np.linalg.norm(quats, axis=1) - 1) > 0.05)).any():
        remedy = "Check the order of the columns, or name them."
        raise table.error("the root's quaternion is not of length 1", remedy, lines[odd.argmax()])
    as_given, rolled = quats[known], np.roll(quats[known], 1, axis=1)
    tilt, rolled_tilt = (np.square(each[:, 1:3]).sum() for each in (as_given, rolled))
    turns = np.full_like(quats, np.nan)
    wxyz = ordered or tilt < rolled_tilt - 0.02 * known.sum()
    turns[known] = quaternions.continuous(as_given if wxyz else rolled)
    return turns
