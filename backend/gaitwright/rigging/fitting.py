"""Make a rig of a bare body: stance, motors, which shells may touch, and command ranges."""

import itertools
from collections.abc import Mapping
from xml.etree import ElementTree

import mujoco
import numpy as np
import tomli_w

from gaitwright.core.arrays import Array
from gaitwright.core.errors import RigError
from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, LEG, PARTS, SIDES
from gaitwright.core.rig import COMMAND_AXES, FORMAT_VERSION, Rig
from gaitwright.rigging import posture
from gaitwright.rigging.model import model_figure, posed, shells
from gaitwright.rigging.servos import Servo, sag, size_servos

# For legs of the standard length.
COMMAND_RANGE = np.array([[-0.3, 0.9], [-0.3, 0.3], [-0.3, 0.3]])
_TOUCHING, _LEG_GAP, _ARM_GAP = 0.003, 0.015, 0.025  # metres between shells in the stance
_ARM_SPREADS = np.arange(0.15, 0.95, 0.08)  # radians
_LEG_WIDENINGS = np.arange(0.0, 0.1, 0.012)  # metres


def fit_rig(
    spec: mujoco.MjSpec,
    name: str,
    parts: Mapping[str, str],
    *,
    torque_limits: Mapping[str, float] | None = None,
    speed_limits: Mapping[str, float] | None = None,
    assets: Mapping[str, bytes] | None = None,
) -> Rig:
    """The finished rig of `spec`, which is completed in place.

    `spec` has named bodies with inertials and shells, a free root that is upright and faces +X,
    named hinges, and no actuators. A foot stands as it is turned at rest; if its shell is one box,
    on that box's underside. `parts` maps roles to bodies, the limits are by joint, and `assets` are
    the files that `spec` names. A joint with no torque limit gets a motor to suit the body.
    """
    assets, speed_limits = dict(assets or {}), dict(speed_limits or {})
    spec.modelname, spec.assets = name, assets
    spec.option.timestep = 0.002
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    hinges = [joint for joint in spec.joints if joint.type == mujoco.mjtJoint.mjJNT_HINGE]
    for joint in hinges:
        spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    model = _compile(spec)
    figure = model_figure(model, parts, {}, {})
    stance, widen = _stance(model, figure)
    figure = model_figure(model, parts, _by_joint(figure, stance), {})
    limits = np.array([(torque_limits or {}).get(joint.name, np.nan) for joint in hinges])
    sized = size_servos(model, figure, limits)
    angles = _by_joint(figure, posture.set_legs(model, figure, stance, widen, sag(figure, sized)))
    figure = model_figure(model, parts, angles, {})

    servos = dict(zip(figure.joint_names, sized, strict=True))
    for joint in hinges:
        joint.armature = servos[joint.name].armature
    for first, second in _touching(model, figure):
        spec.add_exclude(bodyname1=figure.body_names[first], bodyname2=figure.body_names[second])
    spec.worldbody.first_body().pos = [0.0, 0.0, figure.stance_height]
    spec.worldbody.first_body().quat = [1.0, 0.0, 0.0, 0.0]
    _compile(spec)

    ranges = COMMAND_RANGE * np.array([[figure.scale], [figure.scale], [1.0]])
    table = {
        "format_version": FORMAT_VERSION,
        "name": name,
        "parts": {role: parts[role] for role in PARTS if role in parts},
        "commands": dict(zip(COMMAND_AXES, ranges.round(2).tolist(), strict=True)),
        "stance": {joint: angle for joint, angle in angles.items() if angle},
        "speed_limits": {joint: float(top) for joint, top in speed_limits.items()},
    }
    texts = {"model.xml": _with_servos(spec.to_xml(), servos), "rig.toml": tomli_w.dumps(table)}
    return Rig.from_files(assets | {file: text.encode() for file, text in texts.items()}, name)


def _with_servos(xml: str, servos: Mapping[str, Servo]) -> str:
    """MuJoCo would write them as general actuators, which are hard to read and edit."""
    root = ElementTree.fromstring(xml)
    (motors,) = root.findall("actuator")
    motors.clear()
    for joint, servo in servos.items():
        gains = {"kp": f"{servo.stiffness:g}", "kv": f"{servo.damping:g}"}
        limits = f"{-servo.torque:g} {servo.torque:g}"
        ElementTree.SubElement(
            motors, "position", {"name": joint, "joint": joint, **gains, "forcerange": limits}
        )
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _compile(spec: mujoco.MjSpec) -> mujoco.MjModel:
    try:
        return spec.compile()
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise RigError(
            f"MuJoCo cannot simulate {spec.modelname} ({cause}). Correct that part."
        ) from error


def _stance(model: mujoco.MjModel, figure: Figure) -> tuple[Array, float]:
    """The narrowest pose in which the limbs hang clear, and how far it sets the feet outward."""
    left, right = (_limb_bodies(figure, side, LEG) for side in SIDES)
    arms = {body for side in SIDES for body in _limb_bodies(figure, side, ARM)}
    upper_arms = {figure.parts.get(f"{side}_upper_arm") for side in SIDES}
    others = set(range(len(figure.parents))) - arms
    thighs = {figure.parts[f"{side}_thigh"] for side in SIDES}

    def clear(pose: Array, some: set[int], rest: set[int], gap: float) -> bool:
        near = _near(model, pose, gap * figure.scale)
        return not any({*pair} & some and {*pair} & rest for pair in near)

    pose = posture.hang_arms(figure, posture.relaxed(figure), _ARM_SPREADS[0])
    for widen in _LEG_WIDENINGS * figure.scale:
        pose = posture.set_legs(model, figure, pose, widen)
        if clear(pose, left - thighs, right - thighs, _LEG_GAP):
            break
    # Where no spread frees the arms, they hang.
    spreads = (posture.hang_arms(figure, pose, spread) for spread in _ARM_SPREADS)
    pose = next(
        (each for each in spreads if clear(each, arms - upper_arms, others, _ARM_GAP)), pose
    )
    return pose, float(widen)


def _by_joint(figure: Figure, pose: Array) -> dict[str, float]:
    angles = np.clip(pose.round(3), *figure.joint_range.T)
    return dict(zip(figure.joint_names, angles.tolist(), strict=True))


def _limb_bodies(figure: Figure, side: str, limb: tuple[str, ...]) -> set[int]:
    """Its first part, and all that hangs on that."""
    bodies = {figure.parts[role] for part in limb if (role := f"{side}_{part}") in figure.parts}
    for body, parent in enumerate(figure.parents):
        if parent in bodies:
            bodies.add(body)
    return bodies


def _near(model: mujoco.MjModel, pose: Array, within: float) -> set[tuple[int, int]]:
    """Pairs of the figure's bodies whose shells are less than `within` metres apart."""
    data, owners = posed(model, pose), model.geom_bodyid - 1
    return {
        (int(owners[first]), int(owners[second]))
        for first, second in itertools.combinations(shells(model), 2)
        if owners[first] != owners[second]
        and mujoco.mj_geomDistance(model, data, first, second, 2 * within, None) < within
    }


def _touching(model: mujoco.MjModel, figure: Figure) -> list[tuple[int, int]]:
    """Pairs that must not collide: those that nest at a joint, or touch in the stance."""
    shelled = set(model.geom_bodyid[shells(model)] - 1)
    upper_arms = {figure.parts.get(f"{side}_upper_arm") for side in SIDES}
    pairs = _near(model, figure.stance, _TOUCHING * figure.scale)
    # An upper arm that hangs clear of the chest is also to stay out of it.
    for body in shelled - upper_arms:
        above = figure.parents[body]
        while above > 0 and above not in shelled:
            above = figure.parents[above]
        if above in shelled:
            pairs.add((int(above), int(body)))
    # A raised thigh meets the belly, and a bent back the hips, long before a joint's stop.
    trunk = {figure.parts[role] for role in ("pelvis", "chest") if role in figure.parts}
    thighs = {figure.parts[f"{side}_thigh"] for side in SIDES}
    pairs |= set(itertools.product(trunk & shelled, thighs & shelled))
    # MuJoCo leaves out a body and its parent by itself.
    ordered = {(min(pair), max(pair)) for pair in pairs}
    return sorted(pair for pair in ordered if figure.parents[pair[1]] != pair[0])
