"""Distances between a rig's own collision shapes, against those that it stands with."""

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure
from gaitwright.rigging.overlaps import GapFinder


def pose_rows(motion: Motion) -> Array:
    """(T, 7 + J) root position, root quaternion and joints."""
    return np.column_stack([motion.root_pos, motion.root_quat, motion.joint_pos])


class Shells(GapFinder):
    def __init__(self, rig: Rig, within: float = 0.0) -> None:
        super().__init__(rig, within)
        figure = rig_figure(rig)
        self.standing_widths = np.full((len(figure.parents),) * 2, np.inf)
        gaps = self.gaps(pose_rows(figure.standing())[0])
        if gaps is not None:
            np.minimum.at(self.standing_widths, tuple(gaps.bodies.T), gaps.widths)
        self.standing_widths = np.minimum(self.standing_widths, self.standing_widths.T)
