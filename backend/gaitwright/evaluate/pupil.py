"""One character that walks on while its controller learns, for the viewport."""

from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.player import Player
from gaitwright.task.controller import Controller


class Pupil:
    """It takes on what has been learned before each stretch, and stands up again after a fall."""

    def __init__(self, rig: Rig, controller: Controller) -> None:
        self._player = Player(rig, controller)

    def walk(self, seconds: float) -> Motion:
        """At the clip's own speed."""
        player = self._player
        player.catch_up()
        played = player.hold(player.controller.own_command, seconds)
        if played.fall is not None:
            player.go_to()
        return played.motion()
