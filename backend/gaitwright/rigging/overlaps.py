"""Where a rig's own shells come close or run into one another, by the engine of validation."""

import copy
import functools
from typing import NamedTuple

import mujoco
import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_model

Pair = tuple[int, int]  # of the figure's bodies, the lower first

_ROOT_AT_REST = np.concatenate([np.zeros(3), quaternions.IDENTITY])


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


class GapFinder:
    """Finds the gaps narrower than `within` metres."""

    def __init__(self, rig: Rig, within: float = 0.0) -> None:
        self._model = _model(rig, within)
        self._data = mujoco.MjData(self._model)
        self._geom_bodies = self._model.geom_bodyid - 1

    def gaps(self, qpos: Array) -> Gaps | None:
        """For a root position, a root quaternion and the joints, in one row."""
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)
        if not self._data.ncon:
            return None
        contact = self._data.contact
        bodies = self._geom_bodies[contact.geom]
        own = (bodies >= 0).all(axis=1)
        return Gaps(bodies[own], contact.dist[own], contact.pos[own], contact.frame[own, :3])

    def depths(self, joint_pos: Array) -> dict[Pair, float]:
        """The greatest depth over (T, J) poses of each pair of bodies that overlap."""
        depths: dict[Pair, float] = {}
        for angles in joint_pos:
            if (gaps := self.gaps(np.concatenate([_ROOT_AT_REST, angles]))) is None:
                continue
            for bodies, width in zip(gaps.bodies.tolist(), gaps.widths.tolist(), strict=True):
                pair = min(bodies), max(bodies)
                if -width > depths.get(pair, 0.0):
                    depths[pair] = -width
        return depths


def shell_overlaps(rig: Rig, joint_pos: Array) -> dict[Pair, float]:
    return GapFinder(rig).depths(joint_pos)
