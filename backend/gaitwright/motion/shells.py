"""Distances between a rig's own collision shapes, from the engine that validation uses."""

import copy
import functools
from typing import NamedTuple

import mujoco
import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure, rig_model


def pose_rows(motion: Motion) -> Array:
    """(T, 7 + J) root position, root quaternion and joints."""
    return np.column_stack([motion.root_pos, motion.root_quat, motion.joint_pos])


class Gaps(NamedTuple):
    """N places where two shells are close."""

    bodies: Array  # (N, 2) of the figure
    widths: Array  # (N,) negative where they overlap
    points: Array  # (N, 3) in the world
    normals: Array  # (N, 3) from the first body to the second


@functools.lru_cache(maxsize=4)
def _model(rig: Rig, margin: float) -> mujoco.MjModel:
    model = copy.copy(rig_model(rig))
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE
    model.opt.o_margin = margin
    return model


class Shells:
    """Finds the gaps narrower than `within` metres."""

    def __init__(self, rig: Rig, within: float = 0.0) -> None:
        self._model = _model(rig, within)
        self._data = mujoco.MjData(self._model)
        self._geom_bodies = self._model.geom_bodyid - 1

        figure = rig_figure(rig)
        self.standing_widths = np.full((len(figure.parents),) * 2, np.inf)
        gaps = self.gaps(pose_rows(figure.standing())[0])
        if gaps is not None:
            np.minimum.at(self.standing_widths, tuple(gaps.bodies.T), gaps.widths)
        self.standing_widths = np.minimum(self.standing_widths, self.standing_widths.T)

    def gaps(self, qpos: Array) -> Gaps | None:
        """For one of `pose_rows`."""
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)
        if not self._data.ncon:
            return None
        contact = self._data.contact
        bodies = self._geom_bodies[contact.geom]
        own = (bodies >= 0).all(axis=1)
        return Gaps(bodies[own], contact.dist[own], contact.pos[own], contact.frame[own, :3])
