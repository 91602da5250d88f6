"""The pilot that follows a curve or walks to a target."""

from collections import deque
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.errors import RunError
from gaitwright.core.motion import FPS
from gaitwright.core.played import Played
from gaitwright.core.requests.directing import Curve, Target
from gaitwright.evaluate.player import Player
from gaitwright.evaluate.script import Script
from gaitwright.motion import routes
from gaitwright.motion.routes import Route, turned, wrapped

TURN_FRAMES = 5  # between two looks at where it is
MAX_ROUTE_METRES = 5000
HELD = 0.10  # metres from a curve, or from a target

_TURN = TURN_FRAMES / FPS
_FACED = np.radians(10)
_GAINS = np.array([0.8, 0.9, 0.6])  # velocity for each unit of error; more makes it weave
_LEARNING, _MOST_BIAS = 0.1, 0.1  # a second, and m/s: how it makes up for a steady error
_PATIENCE = np.array([0.2, 0.2, 0.3])  # metres and radians of error, from which the lead waits
_ASTRAY = 0.93 * HELD
_RETAKE_TURNS, _MOST_RETAKES, _SLOWER = 30, 4, 0.7  # how far back, how often in one place, by what
_SIDESTEP = 0.025  # metres that each retake adds toward the curve
_SIDESTEP_SHAPE = ([-1.5, -0.4, 0.4, 3.0], [0, 1, 1, 0])  # seconds from the stray, and its share
_MARK = np.array([0.025, 0.025, 0.05])  # metres and radians within which it comes to rest
_PAUSE = 2 * _MARK  # the same, part of the way along
_SETTLING, _STOPPING, _REST = 3.0, 1.4, 2.0  # seconds
_BEFORE_MOVE = round(_STOPPING * FPS)
_LONGEST_LEAP = 3.0  # metres


class Follower:
    """A lead moves along the route as fast as is asked and possible, and it keeps up with that."""

    def __init__(
        self, course: Curve | Target, script: Script, player: Player, seconds: float | None
    ) -> None:
        self._script, self._player, self._range = script, player, player.command_range
        self._scale = np.array([player.figure.scale, player.figure.scale, 1.0])
        fastest, own = self._range[0, 1], script.own_velocities()[:, 0]
        if fastest <= 0 or not self._range[2].all():
            raise RunError("This gait has not learned to walk and turn. Train a walk first.")
        unkeyed = np.where(own > 0, own, fastest / 2)
        speeds = numbers(course.speeds, "speed") if course.speeds.size else unkeyed
        if speeds.min() < 0 or not speeds.any():
            raise RunError("The speed is never above zero, or goes below it. Give it a speed.")
        self._asked, speeds = speeds.max(), script.paused(speeds.clip(max=fastest), _BEFORE_MOVE)
        self._speeds = _with_braking(speeds)
        self._curve: KDTree | None = None
        self._lead_in, self._endless = 0, False
        self._route = Route.of(self._lay_out(course, seconds), self._range)
        self._lead = self._lead_before = self._route.poses[0]
        self._errors, self._bias = np.zeros((1, 3)), np.zeros(2)
        self._length = self._rate = self._halted = self._stood = self._slowed = self._eased = 0.0
        self._joined_at: int | None = None
        self._now = self._frame = 0  # of the take, and among the speeds
        # A retake goes back to earlier values of all but these, which are changed in place.
        self._earlier: deque[dict[str, Any]] = deque(maxlen=_RETAKE_TURNS)
        self._careful = np.full(len(self._route.poses), np.inf)  # the most speed at each pose
        self._retakes = np.zeros(len(self._route.poses), dtype=int)
        self._sidesteps: deque[tuple[int, Array]] = deque(maxlen=4 * _MOST_RETAKES)

    @property
    def done(self) -> bool:
        return self._stood >= _REST and (self._arrived or not self._speeds[self._frame :].any())

    @property
    def fraction(self) -> float:
        return float(self._length / self._route.lengths[-1])

    def commands(self, frame: int, latest: Played | None) -> Array:
        self._earlier.append(vars(self).copy())
        self._now, self._frame = frame, min(frame, len(self._speeds) - 1)
        if latest and (
            self._script.holds(frame, _BEFORE_MOVE) or self._player.state(latest, "move").any()
        ):
            self._rejoin(_floor_poses(latest)[-1])
            return np.zeros((TURN_FRAMES, 3))
        if self._joined_at is None and self._route.index(self._length) >= self._lead_in:
            self._joined_at = frame
        error = self._error(latest) if latest else np.zeros(3)
        facing = self._lead[2] - error[2]
        error[:2] = turned(error[:2], -facing)
        command = self._advance(error)
        if self._stands(error, moving=bool(command.any())):
            return np.zeros((TURN_FRAMES, 3))
        self._bias = (self._bias + _LEARNING * _TURN * error[:2]).clip(-_MOST_BIAS, _MOST_BIAS)
        aside, next_aside = self._aside(frame), self._aside(frame + TURN_FRAMES)
        error[:2] += turned(aside, -facing)
        command[:2] = turned(command[:2] + (next_aside - aside) / _TURN, -facing) + self._bias
        return np.tile(command + _GAINS * error, (TURN_FRAMES, 1))

    def retake(self, latest: Played) -> int:
        """If it has left the curve, it goes back a little and steps inward, and then also slows."""
        if self._curve is None or self._joined_at is None or not self._earlier:
            return 0
        end = self._route.index(self._length)
        speed = max(each["_rate"] for each in self._earlier)
        strays, nearest = self._curve.query(latest.moments[:, :2])
        worst = strays.argmax()
        if self._retakes[end] >= _MOST_RETAKES or strays[worst] < _ASTRAY or not speed:
            return 0
        inward = (self._curve.data[nearest[worst]] - latest.moments[worst, :2]) / strays[worst]
        self._sidesteps.append((self._now, _SIDESTEP * inward))
        turns = len(self._earlier)
        vars(self).update(self._earlier[0])
        self._earlier.clear()
        stretch = slice(self._route.index(self._length), end + round(speed / routes.SPACING) + 1)
        if self._retakes[end] and speed > self._range[0, 1] / 10:
            self._careful[stretch] = np.minimum(self._careful[stretch], _SLOWER * speed)
        self._retakes[stretch] += 1
        return turns

    def notes(self, played: Played) -> list[str]:
        notes, fastest = [], self._range[0, 1]
        if self._asked > fastest * 1.001:
            notes.append(
                f"{self._asked:.2g} m/s is faster than it has learned, so it keeps under "
                f"{fastest:.2g} m/s."
            )
        if self._curve is not None:
            notes += self._curve_notes(self._curve, played.moments[: played.fall, :2])
        if played.fall is not None:
            return notes
        if not self._arrived and not self._endless:
            left = routes.length_of(self._route.poses[self._route.index(self._length) :, :2])
            why = "its speed is keyed to zero" if self.done else "the time is up"
            notes.append(f"It ends {left:.1f} m before it has arrived: {why}.")
        elif self.done:
            miss = self._lead - _floor_poses(played)[-1]
            distance, angle = np.hypot(*miss[:2]), abs(wrapped(miss[2]))
            if distance > HELD or angle > _FACED:
                notes.append(
                    f"It stops {100 * distance:.0f} cm and {np.degrees(angle):.0f}° off its mark. "
                    "A gait that is trained for longer steers better."
                )
        return notes

    @property
    def _arrived(self) -> bool:
        return bool(self._length >= self._route.lengths[-1])

    def _lay_out(self, course: Curve | Target, seconds: float | None) -> Array:
        scale = self._scale[0]
        if isinstance(course, Target):
            goal = numbers(np.array(course.pose), "target")
            _refuse_far(float(np.hypot(*goal[:2])))
            return routes.approach(goal, scale)
        points = numbers(course.points, "curve", 2)
        length = routes.length_of(points)
        _refuse_far(length + float(np.hypot(*points[0])))
        if length < HELD:
            raise RunError("The curve is under 10 cm long, seen from above. Draw it on the floor.")
        if course.closed:
            self._endless = seconds is not None
            points = routes.laps(points, int((seconds or 0) * self._speeds.max() / length) + 1)
        along = routes.facing_along(points, scale)
        lead_in = routes.approach(along[0], scale)
        along[:, 2] += lead_in[-1, 2] - along[0, 2]
        self._curve = KDTree(along[:, :2])
        self._lead_in = len(lead_in) - 1
        return np.vstack([lead_in, along[1:]])

    def _rejoin(self, pose: Array) -> None:
        """A move may carry it along the route. It is not taken back, and it goes on from there."""
        first = self._route.index(self._length)
        ahead = self._route.poses[first : first + round(_LONGEST_LEAP / routes.SPACING), :2]
        nearest = first + np.linalg.norm(ahead - pose[:2], axis=1).argmin()
        self._length = max(self._length, self._route.lengths[nearest])
        self._lead = self._lead_before = self._route.at(self._length)
        self._errors, self._rate = np.zeros((1, 3)), 0.0
        self._halted = self._stood = _REST / 2
        self._earlier.clear()

    def _error(self, latest: Played) -> Array:
        """(3,) from it to the lead, less its sway, which is style and must be left alone."""
        shares = np.arange(1 - len(latest), 1)[:, None] / TURN_FRAMES
        errors = (
            self._lead_before + shares * (self._lead - self._lead_before) - _floor_poses(latest)
        )
        errors[:, 2] = wrapped(errors[:, 2])
        tick = (latest.phases[-1] - latest.phases[max(-2, -len(latest))]) % 1
        cycle = round(1 / tick) if 1 / (4 * FPS) < tick < 0.5 else FPS
        self._errors = np.vstack([self._errors[-4 * FPS :], errors])
        stride = self._errors[-cycle - 1 :]
        # The mean over a stride is half a stride old; the change over it makes up for that.
        return stride[1:].mean(axis=0) + (stride[-1] - stride[0]) / 2

    def _aside(self, frame: int) -> Array:
        """(2,) from the lead to where the retakes have taught it to aim."""
        aside = np.zeros(2)
        for at, step in self._sidesteps:
            aside += np.interp((frame - at) / FPS, *_SIDESTEP_SHAPE) * step
        return aside

    def _advance(self, error: Array) -> Array:
        """Move the lead on, and give its (3,) velocity."""
        route = self._route
        index = route.index(self._length)
        wanted = self._speeds[self._frame] / max(route.strides[index], 1e-3)
        limit, left = route.limits[index], route.lengths[-1] - self._length
        arriving = left < 0.6 * limit**2 / routes.ACCELERATION + routes.SPACING
        if self._joined_at is not None and not arriving:
            self._slowed += _TURN * (limit < 0.9 * wanted)
        if self._careful[index] < min(wanted, limit):
            limit, self._eased = self._careful[index], self._eased + _TURN
        # It never waits for good, or a poor gait would never arrive.
        patience = np.clip(2 - np.abs(error / (_PATIENCE * self._scale)).max(), 0.25, 1.0)
        change = routes.ACCELERATION * _TURN
        rate = min(max(patience * min(wanted, limit), self._rate - change), self._rate + change)
        self._rate = min(rate, wanted, route.limits[index])
        self._length = min(self._length + self._rate * _TURN, route.lengths[-1])
        self._lead_before, self._lead = self._lead, route.at(self._length)
        return (self._lead - self._lead_before) / _TURN

    def _stands(self, error: Array, *, moving: bool) -> bool:
        """It keeps its feet still only at a command of exactly zero, so corrections must end."""
        shoved = self._stood > _REST and np.hypot(*error[:2]) > _PATIENCE[0] * self._scale[0]
        if moving or shoved:
            self._halted = self._stood = 0.0
            return False
        self._halted += _TURN
        # The longer it takes, the less it asks of itself.
        allowed = (_MARK if self._arrived else _PAUSE) * self._scale
        allowed *= 1 + max(self._halted - 1, 0) / _SETTLING
        if self._stood or ((np.abs(error) < 2 * allowed).all() and self._would_rest(allowed)):
            self._stood += _TURN
            self._bias = np.zeros(2)
        return bool(self._stood)

    def _would_rest(self, allowed: Array) -> bool:
        """Told at the wrong moment of a stride, it stops askew or stumbles."""
        trial = self._player.rehearse(np.zeros((round(_STOPPING * FPS), 3)))
        miss = self._lead - _floor_poses(trial)[-1]
        return bool((np.abs([*miss[:2], wrapped(miss[2])]) < allowed).all())

    def _curve_notes(self, curve: KDTree, places: Array) -> list[str]:
        notes = []
        if (gap := np.hypot(*self._route.poses[self._lead_in, :2])) > HELD:
            notes.append(f"The curve begins {gap:.1f} m from the rig, which walks there first.")
        if self._slowed > 1:
            speed = self._speeds.max()
            notes.append(
                f"It slows down for tight bends, for {self._slowed:.0f} s in all. At {speed:.2g} "
                f"m/s a bend needs a radius of {routes.tightest_radius(speed, self._range):.1f} m."
            )
        if self._eased > 1:
            notes.append(f"It slows down to keep to the curve, for {self._eased:.0f} s in all.")
        if self._joined_at is not None and len(places) > self._joined_at:
            strays = curve.query(places[self._joined_at :])[0]
            if strays.max() > HELD:
                notes.append(
                    f"It strays {100 * strays.max():.0f} cm from the curve after "
                    f"{(self._joined_at + strays.argmax()) / FPS:.1f} s. Unless a shove did that, "
                    "widen the bend, lower the speed or train for longer."
                )
        return notes


def numbers(values: Array, name: str, *width: int) -> Array:
    """Refuses all but finite numbers of shape (N, *width)."""
    shaped = values.ndim == 1 + len(width) and values.shape[1:] == width and len(values)
    if not shaped or not np.isfinite(values).all():
        raise RunError(f"The {name} is empty, or holds something that is no number. Correct it.")
    return values.astype(float)


def _floor_poses(played: Played) -> Array:
    heading = quaternions.to_euler(played.moments[:, 3:7])[:, 2]
    return np.column_stack([played.moments[:, :2], heading])


def _with_braking(speeds: Array) -> Array:
    """Slowing early enough to be at a lower speed by the time that it is asked for."""
    ramp = np.arange(len(speeds)) * routes.ACCELERATION / FPS
    return np.minimum(np.minimum.accumulate((speeds + ramp)[::-1])[::-1] - ramp, speeds).clip(0)


def _refuse_far(metres: float) -> None:
    if metres > MAX_ROUTE_METRES:
        raise RunError(
            f"That is a walk of {metres:.0f} m, and the most is {MAX_ROUTE_METRES} m. Shorten it."
        )
