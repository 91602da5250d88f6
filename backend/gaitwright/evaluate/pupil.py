"""One character that walks on while its controller learns, for the viewport."""

import numpy as np

from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.player import Player
from gaitwright.task.controller import Controller

# A player has its own copy of the controller, which costs as much to make as a second to play.
_CATCH_UP_SECONDS = 4.0


class Pupil:
    """It takes on what has been learned every few seconds, and stands up again after a fall."""

    def __init__(self, rig: Rig, controller: Controller) -> None:
        self._rig, self._controller = rig, controller
        self._player = Player(rig, controller)
        self._played, self._fallen = 0.0, False

    def walk(self, seconds: float) -> Motion:
        """At the clip's own speed."""
        command = self._controller.own_command
        if self._fallen or self._played >= _CATCH_UP_SECONDS:
            now = None if self._fallen else self._player.play(np.array([command])).moments[0]
            self._player, self._played = Player(self._rig, self._controller), 0.0
            self._player.go_to(now)
        played = self._player.hold(command, seconds)
        self._played, self._fallen = self._played + seconds, played.fall is not None
        return played.motion()
