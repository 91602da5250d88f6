"""What the discriminator is shown of a step: our features, and those of the two papers."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, SIDES
from gaitwright.task import senses

Look = Literal["stride", "costume", "agile"]


class Frame(NamedTuple):
    sensors: Tensor
    ends: Tensor  # (N, 3 x ends) hands and feet from the root, along the heading; or (N, 0)


def end_bodies(figure: Figure) -> list[int]:
    """Hands, or what the arms end in, and feet."""
    arms = [[figure.parts.get(f"{side}_{part}") for part in reversed(ARM)] for side in SIDES]
    hands = (next((body for body in arm if body is not None), None) for arm in arms)
    return [*(hand for hand in hands if hand is not None), *figure.feet]


def stride(before: Frame, after: Frame) -> Tensor:
    """The root's motion and the pose, and the pose's change."""
    earlier, angles = senses.joints(before.sensors)[0], senses.joints(after.sensors)[0]
    return torch.cat([after.sensors[:, senses.ROOT_MOTION], angles, angles - earlier], dim=1)


def costume(_: Frame, after: Frame) -> Tensor:
    """One state: the observation, less the action and the command."""
    root = senses.in_root_frame(after.sensors)
    return torch.cat([*root, after.sensors[:, senses.HEIGHT :]], dim=1)


def agile_frame(frame: Frame) -> Tensor:
    """The root's velocities and height, joint angles and speeds, and hands and feet."""
    linear, angular, _ = senses.in_root_frame(frame.sensors)
    return torch.cat([linear, angular, frame.sensors[:, senses.HEIGHT :], frame.ends], dim=1)


def agile(before: Frame, after: Frame) -> Tensor:
    return torch.cat([agile_frame(before), agile_frame(after)], dim=1)


LOOKS: dict[Look, Callable[[Frame, Frame], Tensor]] = {
    "stride": stride,
    "costume": costume,
    "agile": agile,
}
