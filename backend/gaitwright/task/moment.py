"""The outcome of one step of N characters, as the rewards see it."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from gaitwright.core.footwork import TOUCH_HEIGHT
from gaitwright.task.guide import Cue
from gaitwright.task.state import State


@dataclass(frozen=True)
class Moment:
    cue: Cue
    state: State
    sensors: Tensor
    soles: Tensor  # (3, 4, 2, N): axis, corner, foot; with heights over the ground
    previous_soles: Tensor
    foot_places: Tensor  # (N, 4) as in the cue
    foot_loads: Tensor | None  # (N, 2) in body weights, where a reward needs them
    earlier_actions: tuple[Tensor, Tensor]  # (N, A) one and two steps before the state's
    target_speeds: Tensor  # (N, J) rad/s
    tempo: Tensor  # (N,) of the clock in this step, against the guide's
    resting: Tensor  # (N,) bool: its command is zero, and has been eased in
    calm: Tensor  # (N,) 0 at a push, rising to 1 as that fades
    joints: Tensor  # those that the network moves
    speed_limits: Tensor  # (J,)
    scale: float  # of the legs against standard ones
    strictness: float  # 0 for a beginner, rising to 1

    @cached_property
    def squares(self) -> Tensor:
        """(sensors, N) of the errors from the cue. Rows are far quicker to add than columns."""
        return (self.sensors - self.cue.sensors).square_().T.contiguous()

    @cached_property
    def foot_heights(self) -> Tensor:
        """(2, N) of each sole's lowest corner."""
        return self.soles[2].amin(dim=0)

    @cached_property
    def touching(self) -> Tensor:
        return self.foot_heights < TOUCH_HEIGHT * self.scale

    @cached_property
    def action_change(self) -> Tensor:
        """(N,) its mean square."""
        return (self.state.action - self.earlier_actions[0]).square_().mean(dim=1)

    @property
    def narrow(self) -> float:
        """The factor on tolerances that shrink as the learner matures."""
        return 1 - 0.5 * self.strictness
