"""The learning character, on the spot to the rig's right, and its clip's ghost in step with it."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.motion import FPS, Motion, concatenate
from gaitwright.core.strides import matching_frames, on_the_spot

from .bones import Bones
from .handles import Handle
from .keying import motion_at
from .puppets import VIEW_RATE, Puppet

_RESERVE = FPS  # frames in hand, against the uneven pace at which they come
_FOLLOW_SECONDS = 0.6  # how loosely the spot follows the walker; its sway must still show
_IN_STEP_SECONDS = 0.15  # in which the ghost makes up a lead
_LEAP = 0.25  # leg lengths in one frame: it was stood up again


class Learner:
    def __init__(self, rig: Handle, bones: Bones) -> None:
        self.bones = bones
        # The point and the direction of the walker's floor that are now at the spot.
        self.floor, self.heading = np.zeros(3), 0.0
        self._body = Puppet(rig, bones, "Learner")
        self._ghost = Puppet(rig, bones, "Reference", ghost=True)
        self._frames: Motion | None = None
        self._stride: Motion | None = None
        self._beats = np.zeros(0)  # the stride's frame for each of the learner's
        self._cursor, self._beat, self._fallen = 0.0, 0.0, False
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
        played = int(self._cursor)
        self._frames = concatenate([self._frames[played:], motion]) if self._frames else motion
        self._cursor -= played
        self._match()

    def haunt(self, stride: Motion) -> None:
        """Give the ghost its stride."""
        self.bones.figure.check(stride)
        self._stride = on_the_spot(stride)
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
        pose = self._pose(self._frames)
        self._follow(pose, seconds)
        self._body.pose(pose.moved(0.0, -self.floor).moved(-self.heading, np.zeros(3)), -2)
        if self._stride:
            yield
            self._keep_step(step, seconds, len(self._stride) - 1)
            self._ghost.pose(motion_at(self._stride, np.array([self._beat])), -1)

    def remove(self) -> None:
        self._body.remove()
        self._ghost.remove()

    def _match(self) -> None:
        if self._frames and self._stride:
            self._beats = matching_frames(self._frames, self._stride[:-1])

    def _keep_step(self, step: float, seconds: float, period: int) -> None:
        wanted = np.interp(self._cursor, np.arange(len(self._beats)), self._beats)
        lead = (wanted - self._beat - step + period / 2) % period - period / 2
        pull = min(seconds / _IN_STEP_SECONDS, 1.0) * (not self._fallen)
        self._beat = (self._beat + step + pull * lead) % period

    def _follow(self, pose: Motion, seconds: float) -> None:
        ahead = (pose.root_pos[0] - self.floor) * [1.0, 1.0, 0.0]
        turned = (pose.heading[0] - self.heading + np.pi) % (2 * np.pi) - np.pi
        upright = quaternions.to_matrix(pose.root_quat[0])[2, 2] > 0.8
        far = np.linalg.norm(ahead) > 2 * self.bones.figure.leg_length
        share = 1.0 if far or (upright and self._fallen) else seconds / _FOLLOW_SECONDS
        self.floor = self.floor + share * ahead
        self.heading += share * turned * upright
        self._fallen = not upright

    def _pose(self, frames: Motion) -> Motion:
        pair = frames.root_pos[int(self._cursor) :][:2]
        leaps = np.linalg.norm(pair[-1] - pair[0]) > _LEAP * self.bones.figure.leg_length
        return motion_at(frames, np.array([int(self._cursor) if leaps else self._cursor]))
