"""Make a stride of a human's run one that a rig's stiff feet and its motors can make."""

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.motion.anatomy import UP
from gaitwright.motion.dynamics import FootPlan, feasible
from gaitwright.motion.legs import place_feet
from gaitwright.rigging.model import rig_figure

_HEEL_STRIKE = 0.07  # radians at most; from a steeper landing a rigid sole slaps down
_CLEARANCE = 0.005  # metres under a swinging foot, for standard legs


def runnable(cycle: Motion, rig: Rig) -> Motion:
    """A straight loop with flatter landings, and a bounce and sway that gravity allows."""
    figure = rig_figure(rig)
    pos, quat = figure.play(cycle)
    soles = figure.soles(pos, quat)
    heels = soles[:, :, [1, 2]].mean(axis=2)
    along = quaternions.normalise(soles[:, :, [0, 3]].mean(axis=2) - heels)
    raised = np.arcsin(along[..., 2:]).clip(min=0)
    excess = raised - _HEEL_STRIKE * np.tanh(raised / _HEEL_STRIKE)
    flatten = quaternions.from_rotation_vector(quaternions.normalise(np.cross(UP, along)) * excess)
    foot_pos = heels + quaternions.rotate(flatten, pos[:, figure.feet] - heels)
    foot_quat = quaternions.multiply(flatten, quat[:, figure.feet])
    angles = place_feet(figure, cycle.root_pos, cycle.root_quat, cycle.joint_pos, foot_pos, foot_quat)
    rough = Motion(cycle.joint_names, cycle.root_pos, cycle.root_quat, angles, cycle.contacts, True)
    least = np.tile([-np.inf, -np.inf, _CLEARANCE * figure.scale], (len(cycle), 1))
    return feasible(rough, FootPlan(foot_pos, foot_quat, least, np.full_like(least, np.inf)), rig)
