"""The parameters of a generated gait, as an animator would describe one."""

from typing import Annotated

import msgspec
from msgspec import Meta

_Swing = Annotated[float, Meta(ge=-60, le=60)]
_Tilt = Annotated[float, Meta(ge=-30, le=30)]


class Gait(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Angles are degrees. Lengths and cadence are for legs of 0.55 m, and scale with the rig.

    Swings are measured from the middle to one side. The defaults are a plain walk.
    """

    # Metres from one left footprint to the next.
    stride: Annotated[float, Meta(ge=0, le=1.6)] = 0.48
    # Steps a minute.
    cadence: Annotated[float, Meta(ge=20, le=240)] = 120
    # Metres under the swinging foot. 0 keeps both feet planted.
    step_height: Annotated[float, Meta(ge=0, le=0.3)] = 0.05
    # The share of the cycle with both feet down.
    double_support: Annotated[float, Meta(ge=0.1, le=0.5)] = 0.22
    # The share of the cycle with both feet in the air. Above 0 it is a run, with no double support.
    flight: Annotated[float, Meta(ge=0, le=0.6)] = 0
    # Distance between the feet, as a multiple of the rig's standing width.
    stance_width: Annotated[float, Meta(ge=0.3, le=2.5)] = 0.85
    # Toes turned outward.
    toe_out: _Tilt = 3
    # Toes raised as the foot lands. Below 0 it lands on tiptoe.
    heel_strike: Annotated[float, Meta(ge=-40, le=40)] = 10
    # Heel raised as the foot leaves.
    toe_off: Annotated[float, Meta(ge=0, le=60)] = 22
    # Metres that the hips are carried lower than they could be.
    crouch: Annotated[float, Meta(ge=0, le=0.2)] = 0
    # Metres that the hips rise and fall with each step.
    bounce: Annotated[float, Meta(ge=0, le=0.1)] = 0.014
    # Hip raised over the standing leg.
    hip_sway: _Tilt = 1
    # Hip brought forward with its leg.
    hip_twist: _Tilt = 3
    # Shoulder dropped toward the standing leg.
    shoulder_roll: _Tilt = 3
    # Shoulder brought forward against its leg.
    shoulder_twist: _Swing = 3
    # Trunk leaning forward. Below 0 it leans back.
    lean: Annotated[float, Meta(ge=-30, le=45)] = 2
    # Arms swung against the legs.
    arm_swing: Annotated[float, Meta(ge=-90, le=90)] = 18
    # Arms carried forward of the trunk.
    arm_raise: Annotated[float, Meta(ge=-60, le=170)] = 0
    # Arms held away from the sides.
    arm_spread: Annotated[float, Meta(ge=0, le=90)] = 9
    # Forearms turned in across the body.
    arm_cross: _Swing = 0
    # Mean bend of the elbows.
    elbow_bend: Annotated[float, Meta(ge=0, le=130)] = 20
    # Further bend as the arm comes forward.
    elbow_swing: _Swing = 8
    # A nod with each step.
    head_bob: _Tilt = 1
    # Gaze above the horizon.
    chin_up: _Swing = 0
    # Head turned toward the standing leg's side.
    head_turn: _Swing = 0
    # Above 0 the right leg is spared: less time on it, less lift, a quieter arm. Below 0, the left.
    asymmetry: Annotated[float, Meta(ge=-1, le=1)] = 0
    # Trunk pitched forward and over the spared leg while that carries the weight.
    lurch: Annotated[float, Meta(ge=0, le=30)] = 0

    def __post_init__(self) -> None:
        if (self.stride > 0 or self.flight > 0) and self.step_height < 0.01:
            raise ValueError("a gait with a stride or flight needs a step_height of 0.01 or more")
