"""Jumps off both feet: telling one, and restaging one higher or onto a step."""

from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion import signals
from gaitwright.motion.dynamics import FootPlan, feasible
from gaitwright.motion.legs import place_feet
from gaitwright.motion.quality import inspect
from gaitwright.rigging.model import rig_figure

_LEAST_FLIGHT = 5  # frames
_BOTH_FEET = 6  # frames from a flight within which both feet are down


@dataclass(frozen=True)
class Flight:
    first: int  # the last frame on the floor
    last: int  # the first one back on it
    clearance: float  # metres under the feet at the top
    distance: float = 0.0
    rise: float = 0.0  # of a step to land on
    edge: float | None = None  # its x


def is_jump(motion: Motion, figure: Figure) -> bool:
    """Whether it leaves the floor from both feet and comes down on both, as no run does."""
    return _flight_of(motion, figure) is not None


def on_feet(rough: Motion, flight: Flight | None, rig: Rig) -> Motion:
    """The trunk and arms of a motion on the spot, over feet that stand or make the `flight`."""
    figure, frames = rig_figure(rig), len(rough)
    pos, quat = (each[:, figure.feet] for each in figure.play(figure.standing(frames)))
    least, most = np.full((frames, 3), -np.inf), np.full((frames, 3), np.inf)
    root_pos, contacts = rough.root_pos.copy(), np.ones((frames, 2), dtype=bool)
    if flight:
        span = flight.last - flight.first
        flown = (np.arange(frames) - flight.first) / span
        aloft, arc = (flown > 0) & (flown < 1), np.sin(np.pi * flown.clip(0, 1)) ** 2
        shift = np.outer(signals.smoothstep(flown), [flight.distance, 0, flight.rise])
        lift = arc * (flight.clearance - flight.rise / 2)
        pos = pos + (shift + np.outer(lift, [0, 0, 1]))[:, None]
        root_pos += np.outer(signals.smoothstep(0.5 * flown + 0.25), [flight.distance, 0, 0])
        root_pos[:, 2] += shift[:, 2] + aloft * GRAVITY / 2 * (span / FPS) ** 2 * flown * (1 - flown)
        contacts[aloft] = False
        least[:, 2] = 0.5 * lift
        top = flight.first + span // 2
        least[top, 2] = flight.clearance
    joint_pos = place_feet(figure, root_pos, rough.root_quat, rough.joint_pos, pos, quat)
    rough = replace(rough, root_pos=root_pos, joint_pos=joint_pos, contacts=contacts)
    return feasible(rough, FootPlan(pos, quat, least, most), rig)


def flaw(motion: Motion, rig: Rig, but: tuple[str, ...] = ()) -> str | None:
    """What keeps a motion from being clean and within its motors' torque, if anything."""
    report = inspect(motion, rig)
    kinds = {*report.faults(), "torque"}.difference(but)
    return next((problem.text for problem in report.problems if problem.kind in kinds), None)


def _flight_of(motion: Motion, figure: Figure) -> tuple[int, int] | None:
    """The frames on either side of the longest flight between both feet and both feet."""
    both = signals.dilate(motion.contacts.all(axis=1), _BOTH_FEET)
    aloft = footwork.foot_heights(figure.soles(*figure.play(motion))).min(axis=1) > 0
    flights = [
        (start - 1, end)
        for start, end in footwork.spans(aloft & ~motion.contacts.any(axis=1)).tolist()
        if start > 0 and start + _LEAST_FLIGHT <= end < len(motion) and both[start] and both[end]
    ]
    return max(flights, key=lambda flight: flight[1] - flight[0], default=None)
