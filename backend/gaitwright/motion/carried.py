"""A walk as a smooth track over the floor, and the body's sway about it.

The sway alone is the walk in place. Cutting, looping and joining change the two apart.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.motion import signals
from gaitwright.motion.routes import turned


@dataclass(frozen=True, eq=False)
class Carried:
    joint_names: tuple[str, ...]
    track: Array  # (T, 3) x, y and heading
    sway: Array  # (T, 6 + J) the root's position, roll, pitch and yaw on the track; the joints

    @staticmethod
    def of(motion: Motion, phases: Array) -> Carried:
        """The track is the mean over the gait cycle around each frame."""
        floor = np.column_stack([motion.root_pos[:, :2], motion.heading])
        track = _cycle_means(floor, phases)
        offsets = floor - track
        sway = [
            turned(offsets[:, :2], -track[:, 2]),
            motion.root_pos[:, 2],
            quaternions.to_euler(motion.root_quat)[:, :2],
            offsets[:, 2],
            motion.joint_pos,
        ]
        return Carried(motion.joint_names, track, np.column_stack(sway))

    def at(self, frames: Array) -> Carried:
        track, sway = (signals.sample(values, frames) for values in (self.track, self.sway))
        return Carried(self.joint_names, track, sway)

    def from_origin(self, *, straight: bool) -> Carried:
        """Starting at the origin along +X. If `straight`, it ends facing that way too."""
        heading = self.track[:, 2] - self.track[0, 2]
        heading -= straight * np.linspace(0, heading[-1], len(heading))
        steps = turned(np.diff(self.track[:, :2], axis=0), (heading - self.track[:, 2])[1:])
        places = np.cumsum([np.zeros(2), *steps], axis=0)
        return replace(self, track=np.column_stack([places, heading]))

    def aimed(self, direction: float) -> Carried:
        """The whole turned, so that its track ends in this direction and keeps its heading."""
        crab = direction - np.arctan2(self.track[-1, 1], self.track[-1, 0])
        crab = (crab + np.pi) % (2 * np.pi) - np.pi
        track, sway = self.track.copy(), self.sway.copy()
        track[:, :2], sway[:, :2] = turned(track[:, :2], crab), turned(sway[:, :2], crab)
        sway[:, 5] += crab
        return Carried(self.joint_names, track, sway)

    def closed(self) -> Carried:
        """Ending on its first pose. Both ends give way by half."""
        ramp = np.linspace(-0.5, 0.5, len(self.sway))[:, None]
        return replace(self, sway=self.sway - ramp * (self.sway[-1] - self.sway[0]))

    def between(self, before: Carried, after: Carried) -> Carried:
        """Eased so that it begins on the first pose of one loop, and ends on that of another."""
        share = signals.smoothstep(np.linspace(0, 1, len(self.sway)))[:, None]
        first, last = before.sway[0] - self.sway[0], after.sway[0] - self.sway[-1]
        return replace(self, sway=self.sway + (1 - share) * first + share * last)

    def motion(self, *, in_place: bool) -> Motion:
        """With no contacts."""
        track, root = self.track * (not in_place), self.sway[:, :6].copy()
        root[:, :2] = track[:, :2] + turned(root[:, :2], track[:, 2])
        root[:, 5] += track[:, 2]
        root_quat = quaternions.continuous(quaternions.from_euler(root[:, 3:]))
        contacts = np.zeros((len(root), 2), dtype=bool)
        return Motion(self.joint_names, root[:, :3], root_quat, self.sway[:, 6:], contacts)


def poses_at(motion: Motion, phases: Array, frames: Array, *, in_place: bool) -> Motion:
    """At fractional frames. Unlike `Carried`'s angles, this holds for a body that lies down."""
    root_pos = signals.sample(motion.root_pos, frames)
    root_quat = signals.sample_rotations(motion.root_quat, frames)
    if in_place:
        track = signals.sample(Carried.of(motion, phases).track, frames)
        root_pos[:, :2] = turned(root_pos[:, :2] - track[:, :2], -track[:, 2])
        root_quat = quaternions.multiply(quaternions.from_yaw(-track[:, 2]), root_quat)
    joint_pos = signals.sample(motion.joint_pos, frames)
    contacts = motion.contacts[frames.astype(int)]
    return Motion(motion.joint_names, root_pos, root_quat, joint_pos, contacts)


def cycle_starts(phases: Array) -> Array:
    """The fractional frames at which a running clock passes zero."""
    before = np.flatnonzero((np.diff(phases) < -0.5) & (phases[1:] > 0))
    return before + (1 - phases[before]) / (1 + phases[before + 1] - phases[before])


def _cycle_means(values: Array, phases: Array) -> Array:
    ticks = np.diff(phases) % 1
    running = (ticks > 0) & (phases[1:] > 0)
    # A standing character's clock is at rest, and the window keeps its usual width.
    usual = np.median(ticks[running]) if running.any() else 1 / FPS
    clock = np.append(0.0, np.cumsum(np.where(running, ticks, usual)))
    if len(clock) < 2:
        return values
    # It stood before the first frame. After the last, it goes on as in the cycle before.
    ahead = clock[clock > clock[-1] - 1]
    travel = values[-1] - _at(clock[-1:] - 1, clock, values)
    values = np.vstack([values[0], values, values[-len(ahead) :] + travel])
    longer = np.concatenate([[-1.0], clock, ahead + 1])
    areas = np.cumsum(np.diff(longer)[:, None] * (values[1:] + values[:-1]) / 2, axis=0)
    areas = np.vstack([np.zeros(values.shape[1]), areas])
    return _at(clock + 0.5, longer, areas) - _at(clock - 0.5, longer, areas)


def _at(wanted: Array, known: Array, values: Array) -> Array:
    return np.column_stack([np.interp(wanted, known, column) for column in values.T])
