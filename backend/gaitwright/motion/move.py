"""The parameters of a generated one-off move: a few poses, and perhaps a leap."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

_Seconds = Annotated[float, Meta(ge=0.1, le=20)]
_Swing = Annotated[float, Meta(ge=-60, le=60)]


class Pose(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All but `at` and `arms` mean what they do in a `Gait`."""

    at: _Seconds
    # Metres that the hips are lower than in the stance.
    crouch: Annotated[float, Meta(ge=0, le=0.3)] = 0
    lean: Annotated[float, Meta(ge=-30, le=80)] = 0
    chin_up: _Swing = 0
    # Which arms take the pose. Another stays as it is in the stance.
    arms: Literal["both", "left", "right"] = "both"
    arm_raise: Annotated[float, Meta(ge=-60, le=170)] = 0
    arm_spread: Annotated[float, Meta(ge=0, le=90)] = 9
    arm_cross: _Swing = 0
    elbow_bend: Annotated[float, Meta(ge=0, le=130)] = 20


class Leap(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # When the feet leave the floor.
    at: _Seconds
    # Seconds in the air.
    flight: Annotated[float, Meta(ge=0.1, le=0.8)] = 0.3
    # Metres under both feet at the top.
    clearance: Annotated[float, Meta(ge=0.01, le=0.6)] = 0.14
    # Metres forward.
    distance: Annotated[float, Meta(ge=-0.5, le=1.5)] = 0


class Move(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """From the rig's stance back to it. Lengths and times are for legs of 0.55 m, and scale."""

    seconds: _Seconds
    pose: Annotated[tuple[Pose, ...], Meta(max_length=200)] = ()
    leap: Leap | None = None

    def __post_init__(self) -> None:
        times = [pose.at for pose in self.pose] + [self.seconds]
        if times != sorted(set(times)):
            raise ValueError("each pose must come after the one before it, and before `seconds`")
        if self.leap and not 0.3 <= self.leap.at <= self.seconds - self.leap.flight - 0.3:
            raise ValueError("a leap needs 0.3 s on the floor before it and after it")
