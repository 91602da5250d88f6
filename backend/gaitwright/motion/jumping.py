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
from gaitwright.motion.anatomy import UP
from gaitwright.motion.dynamics import FootPlan, feasible
from gaitwright.motion.legs import place_feet
from gaitwright.motion.quality import inspect
from gaitwright.rigging.model import rig_figure

_LEAST_FLIGHT = 5  # frames
_BOTH_FEET = 6  # frames from a flight within which both feet are down
_EASE = 12  # frames added at either end, to come from the stance and go back to it
# For legs of the standard length, in metres and seconds.
_SHORT_OF_EDGE, _OVER_EDGE, _PAST_EDGE = 0.092, 0.048, 0.075
_KNEES_BENT = 0.05
_FLIGHTS = (0.3, 0.35, 0.26)
_MOST_GRIP = 0.5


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


def heightened(motion: Motion, rig: Rig, clearance: float) -> Motion:
    """The jump with both feet `clearance` metres clear or more, from the stance back to it.

    It keeps its arms, trunk and length, takes off from flat feet, and faces +X from the origin.
    """
    figure = rig_figure(rig)
    first, last = _jump_in(motion, figure)
    soles = figure.soles(*figure.play(motion.moved(-motion.heading[first], np.zeros(3))))
    clearance = max(clearance, footwork.foot_heights(soles).min(axis=1).max())
    distance = (soles[last] - soles[first])[..., 0].mean()
    wish = Flight(first, last, clearance, distance)
    return _restaged(motion, rig, wish, f"jump {100 * clearance:.0f} cm high")


def onto_step(motion: Motion, rig: Rig, height: float) -> tuple[Motion, float]:
    """A jump like `heightened` that ends standing `height` metres up, and the x of that edge."""
    figure = rig_figure(rig)
    if not 0 < height < figure.leg_length:
        raise MotionError(
            f"Cannot jump onto a step of {height:g} m. Choose a height above 0 and below the "
            f"legs' {figure.leg_length:.2f} m."
        )
    along = figure.soles(*figure.play(figure.standing()))[..., 0]
    edge = float(along.max() + _SHORT_OF_EDGE * figure.scale)
    distance = edge + _PAST_EDGE * figure.scale - along.min()
    wish = Flight(
        *_jump_in(motion, figure), height + _OVER_EDGE * figure.scale, distance, height, edge
    )
    return _restaged(motion, rig, wish, f"jump onto a step of {100 * height:.0f} cm"), edge


def on_feet(rough: Motion, flight: Flight | None, rig: Rig) -> Motion:
    """The trunk and arms of a motion on the spot, over feet that stand or make the `flight`."""
    figure, frames = rig_figure(rig), len(rough)
    pos, quat = (each[:, figure.feet] for each in figure.play(figure.standing(frames)))
    least, most = np.full((frames, 3), -np.inf), np.full((frames, 3), np.inf)
    root_pos, contacts = rough.root_pos.copy(), np.ones((frames, 2), dtype=bool)
    if flight:
        span = flight.last - flight.first
        flown = (np.arange(frames) - flight.first) / span
        contacts[flight.first + 1 : flight.last] = False
        root_pos[:, 0] += flight.distance * signals.smoothstep(0.5 * flown + 0.25)
        flown = flown.clip(0, 1)
        root_pos[:, 2] += flown * (flight.rise + GRAVITY / 2 * (span / FPS) ** 2 * (1 - flown))
        shift = np.outer(signals.smoothstep(flown), [flight.distance, 0, flight.rise])
        lift = np.sin(np.pi * flown) ** 2 * (flight.clearance - flight.rise / 2)
        pos = pos + (shift + np.outer(lift, UP))[:, None]
        least[:, 2] = lift / 2 + flight.rise * (flown > 0.5)
        if flight.edge is None:
            least[flight.first + span // 2, 2] = flight.clearance
        else:
            toes, heels = flight.first + round(0.5 * span), flight.first + round(0.8 * span)
            most[: toes + 1, 0] = flight.edge
            least[toes : heels + 1, 2] = flight.clearance
            least[heels:, 0] = flight.edge

    # The hips go back as the trunk leans, to keep the weight where it is when standing.
    angles = place_feet(figure, root_pos, rough.root_quat, rough.joint_pos, pos, quat)
    weight = figure.centre_of_mass(*figure.poses(np.zeros(3), rough.root_quat, angles))
    root_pos -= (weight - weight[0]) * (1 - UP)
    angles = place_feet(figure, root_pos, rough.root_quat, angles, pos, quat)
    rough = replace(rough, root_pos=root_pos, joint_pos=angles, contacts=contacts)
    return feasible(rough, FootPlan(pos, quat, least, most), rig)


def flaw(motion: Motion, rig: Rig, flight: Flight | None) -> str | None:
    """What keeps a result of `on_feet` from being clean, within its motors and high enough."""
    figure, report = rig_figure(rig), inspect(motion, rig)
    kinds = {*report.faults(), "torque"}
    if flight:
        pos, quat = figure.play(motion)
        push = np.diff(figure.centre_of_mass(pos, quat), 2, axis=0) * FPS**2 / GRAVITY + UP
        if (
            np.abs(push[flight.first : flight.last - 1]).max() > 0.1
            or (np.abs(push[:, 0]) - _MOST_GRIP * push[:, 2]).max() > 0.1
            or _lift(figure.soles(pos, quat), flight) < 0.98 * flight.clearance
        ):
            return "its legs cannot push it that far"
        if flight.rise:
            # The report knows only a level floor.
            kinds.discard("floating")
    return next((problem.text for problem in report.problems if problem.kind in kinds), None)


def _lift(soles: Array, flight: Flight) -> float:
    """Of the lower foot: at the top of a jump, or the least while over a step's edge."""
    heights = soles[..., 2].min(axis=(1, 2))
    if flight.edge is None:
        return float(heights.max())
    over = soles[..., 0].reshape(len(soles), -1) - flight.edge
    return float(heights[(over.max(axis=1) > 0.002) & (over.min(axis=1) < 0)].min(initial=np.inf))


def _restaged(motion: Motion, rig: Rig, wish: Flight, what: str) -> Motion:
    """The wish's flight in place of the motion's own, in the first length that works."""
    figure = rig_figure(rig)
    turns = quaternions.to_euler(motion.root_quat) * [1, 1, 0]
    heights = np.minimum(motion.root_pos[:, 2], figure.stance_height)
    # Flat feet leave the floor with the knees still bent.
    heights[wish.first : wish.last + 1] = figure.stance_height - _KNEES_BENT * figure.scale
    rows = np.column_stack([signals.gaussian(heights, 2), turns, motion.joint_pos])
    stance = np.concatenate([[figure.stance_height, 0, 0, 0], figure.stance])
    ease = 0 if np.allclose(rows[[0, -1]], stance, atol=0.01) else _EASE
    before, after = wish.first + ease, len(motion) - 1 - wish.last + ease
    for seconds in _FLIGHTS:
        span = round(seconds * np.sqrt(figure.scale) * FPS)
        frames = np.arange(before + span + after + 1)
        keys = [ease, before, before + span, frames[-1] - ease]
        shown = signals.sample(
            rows, np.interp(frames, keys, [0, wish.first, wish.last, len(rows) - 1])
        )
        share = signals.smoothstep((np.minimum(frames, frames[::-1]) - 2) / (1.5 * _EASE))
        rough = on_the_spot(stance + share[:, None] * (shown - stance), figure)
        flight = replace(wish, first=before, last=before + span)
        jump = on_feet(rough, flight, rig)
        if not (cause := flaw(jump, rig, flight)):
            return jump
    raise MotionError(f"The rig {rig.name!r} cannot {what}: {cause}. Choose a lower height.")


def on_the_spot(rows: Array, figure: Figure) -> Motion:
    """From (T, 4 + J) heights, rolls, pitches and yaws of the root, and joint angles."""
    return Motion(
        figure.joint_names,
        rows[:, :1] * UP,
        quaternions.from_euler(rows[:, 1:4]),
        np.clip(rows[:, 4:], *figure.joint_range.T),
        np.ones((len(rows), 2), dtype=bool),
    )


def _jump_in(motion: Motion, figure: Figure) -> tuple[int, int]:
    if flight := _flight_of(motion, figure):
        return flight
    raise MotionError(
        "This motion has no jump off both feet. Give one that has, such as the bundled `jump`."
    )


def _flight_of(motion: Motion, figure: Figure) -> tuple[int, int] | None:
    """The frames on either side of the longest flight between both feet and both feet."""
    both = signals.dilate(np.all(motion.contacts, axis=1), _BOTH_FEET)
    aloft = footwork.foot_heights(figure.soles(*figure.play(motion))).min(axis=1) > 0
    flights = [
        (start - 1, end)
        for start, end in footwork.spans(aloft & ~motion.contacts.any(axis=1)).tolist()
        if start > 0 and start + _LEAST_FLIGHT <= end < len(motion) and both[start] and both[end]
    ]
    return max(flights, key=lambda flight: flight[1] - flight[0], default=None)
