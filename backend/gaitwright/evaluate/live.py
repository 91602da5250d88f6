"""One character that goes on from where it was, for the viewport."""

from collections.abc import Sequence

import torch

from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.stage import Stage
from gaitwright.task.controller import Controller


class LiveCharacter:
    """It follows `controller` as that learns, and stands up again after a fall."""

    def __init__(self, rig: Rig, controller: Controller) -> None:
        self._stage = Stage(rig, controller)

    def advance(self, command: Sequence[float], frames: int) -> Motion:
        if not self._stage.upright.all():
            self._stage.stand_up()
        velocities = torch.tensor(command).expand(frames, 1, 3)
        return self._stage.play(velocities, freeze_fallen=False).motion()
