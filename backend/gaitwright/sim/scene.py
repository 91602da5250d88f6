"""A rig on a floor: the exact physics of validation, and the quick physics of training."""

import mujoco
import numpy as np

from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.rigging.floor import add_floor
from gaitwright.rigging.model import compile_spec, rig_figure, rig_spec

VALIDATION_TIMESTEP = 0.002
TRAINING_TIMESTEP = 0.01
SOLE_SITES = [f"gaitwright/{side}_sole_{corner}" for side in SIDES for corner in range(4)]
FOOT_LOADS = [2, 5]  # columns of the sensors

_FLOOR, _LEFT, _RIGHT = 1, 2, 4  # collision bits in training
_FOUND, _FORCE = 1, 2  # what a contact sensor reports
_NO_REDUCTION, _NET_FORCE = 0, 3


def validation_model(rig: Rig) -> mujoco.MjModel:
    """All shells collide."""
    spec = _scene(rig, VALIDATION_TIMESTEP)
    _sense_the_floor(spec, rig)
    return compile_spec(spec, rig)


def _sense_the_floor(spec: mujoco.MjSpec, rig: Rig) -> None:
    """The floor's force on each foot (3 + 3), then its contacts with each foot and with all."""
    kinds = mujoco.mjtObj
    feet = [{"reftype": kinds.mjOBJ_BODY, "refname": rig.parts[f"{side}_foot"]} for side in SIDES]
    for settings, bodies in (([_FORCE, _NET_FORCE], feet), ([_FOUND, _NO_REDUCTION], [*feet, {}])):
        for body in bodies:
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_CONTACT,
                objtype=kinds.mjOBJ_GEOM,
                objname="floor",
                intprm=[*settings, 1],
                **body,
            )


def training_model(
    rig: Rig, timestep: float = TRAINING_TIMESTEP, *, sense_floor: bool = False
) -> mujoco.MjModel:
    """Only feet meet the floor, and only the legs meet each other: a fall ends an episode."""
    spec = _scene(rig, timestep)
    if sense_floor:
        _sense_the_floor(spec, rig)
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    # With so few contacts this is as exact as Newton, and a fifth quicker. Cut-short CG skids.
    spec.option.solver = mujoco.mjtSolver.mjSOL_PGS
    spec.option.iterations = 10
    bits = {"world": (_FLOOR, 0)}
    for side, own, other in (("left", _LEFT, _RIGHT), ("right", _RIGHT, _LEFT)):
        for part in LEG:
            bits[rig.parts[f"{side}_{part}"]] = (own, other | (_FLOOR if part == "foot" else 0))
    for pair in spec.pairs:
        spec.delete(pair)
    for geom in spec.geoms:
        if geom.parent.name in bits and (geom.contype or geom.conaffinity):
            geom.contype, geom.conaffinity = bits[geom.parent.name]
            # Longer steps make contacts softer. This wins some of the hardness back.
            geom.solimp[:2] = np.maximum(geom.solimp[:2], [0.96, 0.99])
        else:
            spec.delete(geom)
    return compile_spec(spec, rig)


def _scene(rig: Rig, timestep: float) -> mujoco.MjSpec:
    figure = rig_figure(rig)
    spec = rig_spec(rig)
    spec.option.timestep = timestep
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.compiler.discardvisual = True
    for sensor in spec.sensors:
        spec.delete(sensor)
    add_floor(spec)
    corners = figure.sole_corners.reshape(-1, 3)
    for index, (name, corner) in enumerate(zip(SOLE_SITES, corners, strict=True)):
        spec.body(figure.body_names[figure.feet[index // 4]]).add_site(name=name, pos=corner)
    return spec
