"""Rigs built unlike the mascot, for code that must work on any rig."""

import functools
import tarfile

import mujoco
import tomli_w

from gaitwright.core.parts import ARM, LEG, SIDES
from gaitwright.core.rig import Rig

X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def servo_rig(name, spec, parts, stance, assets=None, speed_limits=None):
    """A rig from a model, with a position servo on every hinge."""
    for actuator in list(spec.actuators):
        spec.delete(actuator)
    for joint in spec.joints[1:]:
        joint.armature = 0.02
        servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=600, kv=20)
    spec.compile()
    table = {
        "format_version": 1,
        "name": name,
        "parts": parts,
        "stance": stance,
        "speed_limits": speed_limits or {},
        "commands": {axis: [-0.3, 0.5] for axis in ("forward", "sideways", "turn")},
    }
    files = {"model.xml": spec.to_xml().encode(), "rig.toml": tomli_w.dumps(table).encode()}
    return Rig.from_files(files | (assets or {}))


@functools.cache
def stranger(size=1.0, upper_body=True, speed_limit=None):
    """Shells only, meaningless names, six joints a leg, knees that turn the other way, hinges off
    their bodies' origins and straight legs; with `upper_body`, a waist and arms in a T-pose."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    parts = {}

    def link(parent, pos, axis=None, limits=(-1.5, 1.5), role=None, to=None, radius=0.035, at=0.0):
        name = f"link {len(spec.bodies)}"
        body = parent.add_body(name=name, pos=[size * x for x in pos])
        body.mass, body.inertia, body.explicitinertial = 0.3, [0.002] * 3, True
        body.ipos = [0, 0, 0]
        if axis:
            body.add_joint(name=f"j{len(spec.bodies)}", axis=axis, range=limits, pos=[0, 0, at])
        if to:
            body.mass, body.ipos = 1.5, [size * x / 2 for x in to]
            ends = [size * share * x for share in (0.3, 0.75) for x in to]
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=ends, size=[size * radius] * 3)
        if role:
            parts[role] = name
        return body

    pelvis = link(spec.worldbody, (0, 0, 1), role="pelvis", to=(0, 0, 0.06), radius=0.05)
    pelvis.add_freejoint()
    pelvis.mass = 6
    for side, out in zip(SIDES, (1, -1), strict=True):
        hip = link(link(pelvis, (0, 0.08 * out, -0.04), Y), (0, 0, 0), X)
        thigh = link(hip, (0, 0, 0), Z, role=f"{side}_thigh", to=(0, 0, -0.26))
        shin = link(
            thigh, (0, 0, -0.26), (0, -1, 0), (-2.4, 0.3), f"{side}_shin", (0, 0, -0.24), at=0.01
        )
        foot = link(link(shin, (0, 0, -0.24), Y), (0, 0, 0), X, (-0.4, 0.4), f"{side}_foot")
        foot.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=[size * x for x in (0.02, 0, -0.035)],
            size=[size * x for x in (0.09, 0.04, 0.015)],
        )
    if upper_body:
        waist = link(link(pelvis, (0, 0, 0.1), (0, 0, -1)), (0, 0, 0), X)
        chest = link(waist, (0, 0, 0), Y, role="chest", to=(0, 0, 0.25), radius=0.06)
        link(chest, (0, 0, 0.3), Z, role="head", to=(0, 0, 0.14), radius=0.06)
        for side, out in zip(SIDES, (1, -1), strict=True):
            along = (0, 0.18 * out, 0)
            shoulder = link(chest, (0, 0.13 * out, 0.22), Y, (-3, 3))
            arm = link(shoulder, (0, 0, 0), X, (-2, 2), f"{side}_upper_arm", along, 0.025)
            link(arm, along, Z, (-2.3, 2.3), f"{side}_forearm", along, 0.025)
    limits = {joint.name: speed_limit for joint in spec.joints[1:]} if speed_limit else None
    return servo_rig("stranger", spec, parts, {}, speed_limits=limits)


# The model, its trunk's roles, and the bodies of `LEG` and `ARM`.
ROBOTS = {
    "g1": (
        "unitree_g1/g1_29dof_rev_1_0.xml",
        {"pelvis": "pelvis", "chest": "torso_link"},
        "{side}_hip_pitch_link {side}_knee_link {side}_ankle_roll_link "
        "{side}_shoulder_roll_link {side}_elbow_link {side}_wrist_yaw_link",
    ),
    "t1": (
        "booster_t1/T1_serial.xml",
        {"pelvis": "Waist", "chest": "Trunk", "head": "H2"},
        "Hip_Pitch_{Side} Shank_{Side} {side}_foot_link A{Side[0]}2 {side}_hand_link",
    ),
}


@functools.cache
def robot(data, name, nested_excluded=True):
    """A real robot with its meshes, standing with every joint at zero."""
    file, trunk, limbs = ROBOTS[name]
    path = data / "robots" / file
    with tarfile.open(path.parent / "meshes.tar.xz") as archive:
        assets = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    spec = mujoco.MjSpec.from_string(path.read_text(), assets=assets)
    for unwanted in (*spec.pairs, *spec.worldbody.geoms, *spec.keys):
        spec.delete(unwanted)
    if name == "t1" and nested_excluded:
        for side in SIDES:
            spec.add_exclude(
                bodyname1=f"Hip_Roll_{side.title()}", bodyname2=f"Shank_{side.title()}"
            )
    parts = {
        f"{side}_{part}": body.format(side=side, Side=side.title())
        for side in SIDES
        for part, body in zip(LEG + ARM, limbs.split(), strict=False)
    }
    return servo_rig(name, spec, trunk | parts, {}, assets)
