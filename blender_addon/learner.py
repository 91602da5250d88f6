"""The learning character, on the spot to the rig's right, and its clip's ghost in step with it."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion, concatenate
from gaitwright.core.strides import matching_frames, on_the_spot

from .bones import Bones
from .handles import Handle
from .puppets import VIEW_RATE, Puppet, between, channels

_RESERVE = FPS  # frames in hand, against the uneven pace at which they come
_FOLLOW_SECONDS = 0.6  # how loosely the spot follows the walker; its sway must still show
_IN_STEP_SECONDS = 0.15  # in which the ghost makes up a lead


class Learner:
    def __init__(self, rig: Handle, bones: Bones) -> None:
        self.bones = bones
        # The point and the direction of the walker's floor that are now at the spot.
        self.floor, self.heading = np.zeros(3), 0.0
        self._body = Puppet(rig, bones, "Learner")
        self._ghost = Puppet(rig, bones, "Reference", ghost=True)
        self._frames: Motion | None = None  # on the spot
        self._stride: Motion | None = None
        self._rows = self._stride_rows = np.zeros((0, 0))  # the channels of each
        self._track = np.zeros((0, 4))  # for each frame, the floor's x, y and heading, and 1 if up
        self._beats = np.zeros(0)  # the stride's frame for each of the learner's
        self._cursor = self._beat = 0.0
        self._shown_at = 0.0

    @property
    def hungry(self) -> bool:
        return self._frames is None or len(self._frames) - self._cursor < _RESERVE

    @property
    def haunted(self) -> bool:
        return self._stride is not None

    def find(self) -> Any:
        """The armature object, while there is one."""
        return self._body.find()

    def feed(self, motion: Motion) -> None:
        self.bones.figure.check(motion)
        played, track = int(self._cursor), self._follow(motion)
        back = quaternions.from_yaw(-track[:, 2])
        motion = replace(
            motion,
            root_pos=quaternions.rotate(back, motion.root_pos - track[:, :3] * [1.0, 1.0, 0.0]),
            root_quat=quaternions.multiply(back, motion.root_quat),
        )
        self._frames = concatenate([self._frames[played:], motion]) if self._frames else motion
        self._rows = channels(self.bones, self._frames)
        self._track = np.vstack([self._track[played:], track])
        self._cursor -= played
        self._match()

    def haunt(self, stride: Motion) -> None:
        """Give the ghost its stride."""
        self.bones.figure.check(stride)
        self._stride = on_the_spot(stride)
        self._stride_rows = channels(self.bones, self._stride)
        self._match()

    def show(self) -> Iterator[None]:
        """Pose both as of now, with a break between them."""
        now = time.monotonic()
        if self._frames is None or now - self._shown_at < 0.5 / VIEW_RATE:
            return
        seconds, self._shown_at = min(now - self._shown_at, 0.25), now
        # Running low slows it down a little, which shows less than a halt.
        left = len(self._frames) - 1 - self._cursor
        step = min(seconds * FPS * min(1.0, 0.5 + left / (_RESERVE / 2)), left)
        self._cursor += step
        self.floor[0], self.floor[1], self.heading, up = between(self._track, self._cursor)
        self._body.show(between(self._rows, self._cursor), -2)
        if self._stride:
            yield
            self._keep_step(step, up * seconds, len(self._stride) - 1)
            self._ghost.show(between(self._stride_rows, self._beat), -1)

    def remove(self) -> None:
        self._body.remove()
        self._ghost.remove()

    def _match(self) -> None:
        if self._frames and self._stride:
            self._beats = matching_frames(self._frames, self._stride[:-1])

    def _keep_step(self, step: float, seconds: float, period: int) -> None:
        wanted = np.interp(self._cursor, np.arange(len(self._beats)), self._beats)
        lead = (wanted - self._beat - step + period / 2) % period - period / 2
        pull = min(seconds / _IN_STEP_SECONDS, 1.0)
        self._beat = (self._beat + step + pull * lead) % period

    def _follow(self, motion: Motion) -> Array:
        """The track's next rows."""
        tilts = quaternions.rotate(motion.root_quat, np.array([0.0, 0.0, 1.0]))[:, 2]
        walk = np.column_stack([motion.root_pos[:, :2], motion.heading, tilts > 0.8])
        x, y, heading, was_up = self._track[-1].tolist() if len(self._track) else (0, 0, 0, 0)
        rows, reach = [], 2 * self.bones.figure.leg_length
        for to_x, to_y, facing, up in walk.tolist():
            anew = math.hypot(to_x - x, to_y - y) > reach or up > was_up
            share = 1.0 if anew else 1 / (_FOLLOW_SECONDS * FPS)
            x, y, was_up = x + share * (to_x - x), y + share * (to_y - y), up
            heading += share * up * math.remainder(facing - heading, math.tau)
            rows.append((x, y, heading, up))
        return np.array(rows)
