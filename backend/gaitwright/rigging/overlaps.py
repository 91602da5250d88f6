"""Which of a rig's own shells run into one another."""

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_model

# Of a clean motion, for legs of the standard length.
ALLOWED_OVERLAP = 0.002


def shell_overlaps(rig: Rig, joint_pos: Array) -> dict[tuple[int, int], float]:
    """The greatest depth over (T, J) poses of each pair of the figure's bodies that collide."""
    model = rig_model(rig)
    data = mujoco.MjData(model)
    depths: dict[tuple[int, int], float] = {}
    for angles in joint_pos:
        data.qpos = np.concatenate([np.zeros(3), quaternions.IDENTITY, angles])
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        for geoms, distance in zip(data.contact.geom, data.contact.dist, strict=True):
            first, second = sorted((model.geom_bodyid[geoms] - 1).tolist())
            if first >= 0 and -distance > depths.get((first, second), 0.0):
                depths[first, second] = float(-distance)
    return depths
