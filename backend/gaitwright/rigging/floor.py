"""The floor that every simulation of a rig stands on."""

import mujoco


def add_floor(spec: mujoco.MjSpec) -> mujoco.MjsGeom:
    """Add an endless plane named "floor" at z = 0, stiff enough that soles hardly sink."""
    return spec.worldbody.add_geom(
        name="floor",
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0.0, 0.0, 1.0],
        solref=[0.005, 1.0],
        contype=1,
        conaffinity=1,
    )
