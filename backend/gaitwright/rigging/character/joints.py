"""The hinges of a human body, and motors to suit its size."""

from typing import NamedTuple

import numpy as np

from gaitwright.core.figure import STANDARD_LEG_LENGTH
from gaitwright.core.zmp import GRAVITY
from gaitwright.rigging.character.layout import kind

_SPEED = 20.0  # rad/s, for legs of the standard length
_LIFTS = 4.0  # how many times its own weight a limb can hold out
_X, _Y, _Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)


class Hinge(NamedTuple):
    name: str
    body: str  # the last hinge of a joint moves the part itself
    axis: tuple[int, int, int]
    range: tuple[float, float]
    torque: float  # times the body's weight times the height of its centre of mass


# As on the left side, from the trunk outward.
_HINGES = {
    "pelvis": [],
    "thigh": [
        Hinge("hip_yaw", "hip", _Z, (-0.7, 0.9), 0.2),
        Hinge("hip_roll", "hip_socket", _X, (-0.5, 0.8), 0.35),
        Hinge("hip_pitch", "thigh", _Y, (-2.1, 0.8), 0.45),
    ],
    "shin": [Hinge("knee", "shin", _Y, (0.0, 2.4), 0.45)],
    "foot": [
        Hinge("ankle_pitch", "ankle", _Y, (-0.8, 0.9), 0.3),
        Hinge("ankle_roll", "foot", _X, (-0.45, 0.45), 0.15),
    ],
    "chest": [
        Hinge("waist_yaw", "waist", _Z, (-0.8, 0.8), 0.2),
        Hinge("waist_roll", "waist_socket", _X, (-0.5, 0.5), 0.3),
        Hinge("waist_pitch", "chest", _Y, (-0.5, 1.0), 0.3),
    ],
    "upper_arm": [
        Hinge("shoulder_pitch", "shoulder", _Y, (-3.0, 1.3), 0.1),
        Hinge("shoulder_roll", "shoulder_socket", _X, (-0.4, 2.6), 0.1),
        Hinge("shoulder_yaw", "upper_arm", _Z, (-1.6, 1.6), 0.06),
    ],
    "forearm": [Hinge("elbow", "forearm", _Y, (-2.5, 0.0), 0.08)],
    "head": [
        Hinge("head_yaw", "neck", _Z, (-1.2, 1.2), 0.05),
        Hinge("head_pitch", "head", _Y, (-0.7, 0.7), 0.07),
    ],
}


def hinges(role: str) -> list[Hinge]:
    side = role.removesuffix(kind(role))
    return [
        hinge._replace(
            name=side + hinge.name,
            body=side + hinge.body,
            range=(-hinge.range[1], -hinge.range[0])
            if side == "right_" and hinge.axis != _Y
            else hinge.range,
        )
        for hinge in _HINGES[kind(role)]
    ]


def torque(hinge: Hinge, mass: float, height: float, load: float) -> float:
    """`load` is the mass beyond the joint times its lever, in kg m."""
    return GRAVITY * max(hinge.torque * mass * height, _LIFTS * load)


def top_speed(leg_length: float) -> float:
    """Larger bodies move as slower pendulums."""
    return float(_SPEED * np.sqrt(STANDARD_LEG_LENGTH / leg_length))
