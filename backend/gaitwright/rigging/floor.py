"""The floor that every simulation of a rig stands on."""

import math
from typing import Any

import mujoco
import numpy as np

from gaitwright.core.ground import Ground, Ledge, Relief, Slope

HARD = 0.005  # seconds in which a contact gives: so stiff that soles hardly sink

_LEDGE_REACH = 100.0  # metres from its middle
_DEPTH = 1.0  # metres of solid ground under a relief


def add_floor(spec: mujoco.MjSpec, ground: Ground | None = None) -> mujoco.MjsGeom:
    """Add an endless plane named "floor", level at z = 0 unless the `ground` has another shape."""
    plane = add_plane(spec.worldbody, "floor")
    match ground:
        case Slope(degrees):
            half = math.radians(degrees) / 2
            plane.quat = [math.cos(half), 0, -math.sin(half), 0]
        case Ledge(height, edge):
            size = [_LEDGE_REACH, _LEDGE_REACH, height]
            middle = [edge + _LEDGE_REACH, 0, 0]
            _add_solid(spec.worldbody, type=mujoco.mjtGeom.mjGEOM_BOX, size=size, pos=middle)
        case Relief():
            plane.pos = [0, 0, ground.lowest]
            _add_relief(spec, ground)
    return plane


def add_plane(body: mujoco.MjsBody, name: str) -> mujoco.MjsGeom:
    return _add_solid(body, name=name, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0.0, 0.0, 1.0])


def _add_relief(spec: mujoco.MjSpec, relief: Relief) -> None:
    if not (rise := float(np.ptp(relief.heights))):
        return
    rows, columns = relief.heights.shape
    half = relief.spacing * np.array([columns - 1, rows - 1]) / 2
    field = spec.add_hfield(
        name="gaitwright/relief", nrow=rows, ncol=columns, size=[*half, rise, _DEPTH]
    )
    field.userdata = relief.heights.ravel()
    middle = [*(half + relief.corner), relief.lowest]
    _add_solid(spec.worldbody, type=mujoco.mjtGeom.mjGEOM_HFIELD, hfieldname=field.name, pos=middle)


def _add_solid(body: mujoco.MjsBody, **shape: Any) -> mujoco.MjsGeom:
    return body.add_geom(solref=[HARD, 1.0], contype=1, conaffinity=1, **shape)
