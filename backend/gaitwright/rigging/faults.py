"""What is wrong with a standing pose before anything moves."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaitwright.core import footwork
from gaitwright.core.clipping import ALLOWED_OVERLAP
from gaitwright.core.figure import Figure
from gaitwright.core.rig import Rig
from gaitwright.rigging.overlaps import shell_overlaps


class Fault(NamedTuple):
    cause: str
    remedy: str  # in the rig's files


def standing_overlaps(rig: Rig, figure: Figure) -> dict[tuple[str, str], float]:
    """The depth of each pair of bodies that overlap too much in the stance of `figure`."""
    return {
        (figure.body_names[first], figure.body_names[second]): depth
        for (first, second), depth in shell_overlaps(rig, figure.stance[None]).items()
        if depth > ALLOWED_OVERLAP * figure.scale
    }


def stance_faults(rig: Rig, figure: Figure) -> Iterator[Fault]:
    low, high = figure.joint_range.T
    # A model's file holds its ranges to six digits.
    for joint in np.flatnonzero((figure.stance < low - 1e-5) | (figure.stance > high + 1e-5)):
        yield Fault(
            f"The stance has {figure.joint_names[joint]} at {figure.stance[joint]:g}, outside its "
            f"range of {low[joint]:g} to {high[joint]:g}.",
            "Correct [stance] in rig.toml.",
        )
    soles = figure.soles(*figure.play(figure.standing()))
    if (gap := footwork.foot_heights(soles).max()) > footwork.TOUCH_HEIGHT * figure.scale:
        yield Fault(
            f"One foot is {1000 * gap:.0f} mm off the floor in the stance.",
            "Bend both legs alike in [stance] in rig.toml.",
        )
    across, aside, _ = (soles[0, 0] - soles[0, 1]).mean(axis=0)
    if aside < abs(across):
        yield Fault(
            "The left foot is not on the left (+Y).",
            "Turn the model to face +X, or swap left and right in [parts] in rig.toml.",
        )
    for (first, second), depth in standing_overlaps(rig, figure).items():
        yield Fault(
            f"The shells of {first} and {second} overlap by {1000 * depth:.0f} mm in the stance.",
            "Shrink one, change the stance, or exclude the pair in model.xml.",
        )
