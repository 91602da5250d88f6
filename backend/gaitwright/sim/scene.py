"""A rig on a floor: the exact physics of validation, and the quick physics of training."""

import mujoco
import numpy as np

from gaitwright.core.ground import Ground
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.rigging.floor import add_floor, add_plane
from gaitwright.rigging.model import compile_spec, rig_figure, rig_spec

VALIDATION_TIMESTEP = 0.002
TRAINING_TIMESTEP = 0.01
SOLE_SITES = [f"gaitwright/{side}_sole_{corner}" for side in SIDES for corner in range(4)]
FOOT_LOADS = [2, 5]  # columns of the sensors

_FLOOR, _LEFT, _RIGHT, _LEFT_PLANE, _RIGHT_PLANE = 1, 2, 4, 8, 16  # collision bits in training
_FOOT_PLANES = [f"gaitwright/{side}_plane" for side in SIDES]
_FOUND, _FORCE = 1, 2  # what a contact sensor reports
_NO_REDUCTION, _NET_FORCE = 0, 3


def validation_model(rig: Rig, ground: Ground | None = None) -> mujoco.MjModel:
    """All shells collide."""
    spec = _scene(rig, VALIDATION_TIMESTEP)
    add_floor(spec, ground)
    _sense_the_floor(spec, rig, ["world", "world"])
    return compile_spec(spec, rig)


def _sense_the_floor(spec: mujoco.MjSpec, rig: Rig, floors: list[str]) -> None:
    """The floor's force on each foot (3 + 3), then its contacts with each foot and with all.

    `floors` are the bodies under the two feet.
    """
    body, contact = mujoco.mjtObj.mjOBJ_BODY, mujoco.mjtSensor.mjSENS_CONTACT
    feet = [
        {"objname": floor, "reftype": body, "refname": rig.parts[f"{side}_foot"]}
        for side, floor in zip(SIDES, floors, strict=True)
    ]
    touches = [*feet, {"objname": "world"}]
    for settings, pairs in (([_FORCE, _NET_FORCE], feet), ([_FOUND, _NO_REDUCTION], touches)):
        for pair in pairs:
            spec.add_sensor(type=contact, objtype=body, intprm=[*settings, 1], **pair)


def training_model(
    rig: Rig,
    timestep: float = TRAINING_TIMESTEP,
    *,
    sense_floor: bool = False,
    foot_planes: bool = False,
) -> mujoco.MjModel:
    """Only feet meet the floor, and only the legs meet each other: a fall ends an episode.

    With `foot_planes`, each foot has a floor of its own on a mocap body, for a `Terrain` to move.
    """
    spec = _scene(rig, timestep)
    if foot_planes:
        floors, floor_bits = _FOOT_PLANES, (_LEFT_PLANE, _RIGHT_PLANE)
        for name in floors:
            add_plane(spec.worldbody.add_body(name=name, mocap=True), name)
    else:
        floors, floor_bits = ["world", "world"], (_FLOOR, _FLOOR)
        add_floor(spec)
    if sense_floor:
        _sense_the_floor(spec, rig, floors)
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    # With so few contacts this is as exact as Newton, and a fifth quicker. Cut-short CG skids.
    spec.option.solver = mujoco.mjtSolver.mjSOL_PGS
    spec.option.iterations = 10
    bits = {floor: (bit, 0) for floor, bit in zip(floors, floor_bits, strict=True)}
    legs = zip(SIDES, (_LEFT, _RIGHT), (_RIGHT, _LEFT), floor_bits, strict=True)
    for side, own, other, floor in legs:
        for part in LEG:
            bits[rig.parts[f"{side}_{part}"]] = (own, other | (floor if part == "foot" else 0))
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
    corners = figure.sole_corners.reshape(-1, 3)
    for index, (name, corner) in enumerate(zip(SOLE_SITES, corners, strict=True)):
        spec.body(figure.body_names[figure.feet[index // 4]]).add_site(name=name, pos=corner)
    return spec
