"""Made-up sources and rigs for the retargeting tests."""

from dataclasses import replace

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.rig import Rig

THIGH, SHIN, ANKLE, BALL = 0.43, 0.42, 0.08, 0.14
X, Y, Z = np.eye(3)


def _ease(t):
    t = np.clip(t, 0, 1)
    return t * t * (3 - 2 * t)


def performer(hips, balls, pitch=0.0, swing=0.0, twist=0.0, roll=0.0, nod=0.0, yaw=0.0, fps=50.0):
    """A human with Mixamo's bone names, from paths of the hips (T, 3) and the feet (T, 2, 3).

    A foot's path is that of its ball, about which it pitches. Other angles are (T,) radians.
    """
    zero = np.zeros(len(hips))
    pitch = pitch + np.zeros((len(hips), 2))

    def turn(roll=0.0, pitch=0.0, twist=0.0):
        return quaternions.from_euler(np.stack([zero + roll, zero + pitch, zero + yaw + twist], 1))

    bones = {}

    def add(name, parent, quat, offset=None, pos=None):
        if pos is None:
            pos = bones[parent][1] + quaternions.rotate(bones[parent][2], np.array(offset))
        bones[name] = (parent, pos, quat)

    add("Hips", None, turn(roll), pos=hips)
    add("Spine", "Hips", turn(), [0, 0, 0.12])
    add("Spine1", "Spine", turn(twist=twist), [0, 0, 0.18])
    add("Neck", "Spine1", turn(), [0, 0, 0.22])
    add("Head", "Neck", turn(pitch=nod), [0, 0, 0.1])
    for foot, (side, sign) in enumerate((("Left", 1), ("Right", -1))):
        add(f"{side}Arm", "Spine1", turn(0.2 * sign, sign * swing), [0, 0.19 * sign, 0.17])
        add(f"{side}ForeArm", f"{side}Arm", turn(0.2 * sign, sign * swing - 0.5), [0, 0, -0.29])
        add(f"{side}Hand", f"{side}ForeArm", bones[f"{side}ForeArm"][2], [0, 0, -0.25])
        sole = turn(pitch=pitch[:, foot])
        ankle = balls[:, foot] + quaternions.rotate(sole, np.array([-BALL, 0, ANKLE]))
        hip = hips + quaternions.rotate(turn(roll), 0.09 * sign * Y)
        span = np.linalg.norm(ankle - hip, axis=1, keepdims=True)
        down = (ankle - hip) / span
        along = (THIGH**2 - SHIN**2 + span**2) / (2 * span)
        ahead = quaternions.normalise(np.cross(down, quaternions.rotate(turn(), Y)))
        knee = hip + along * down + np.sqrt(np.maximum(THIGH**2 - along**2, 0)) * ahead
        for name, parent, start, end in (
            ("UpLeg", "Hips", hip, knee),
            ("Leg", f"{side}UpLeg", knee, ankle),
        ):
            up = quaternions.normalise(start - end)
            axes = np.stack([np.cross(np.cross(ahead, down), up), np.cross(ahead, down), up], -1)
            add(f"{side}{name}", parent, quaternions.from_matrix(axes), pos=start)
        add(f"{side}Foot", f"{side}Leg", sole, pos=ankle)
        add(f"{side}ToeBase", f"{side}Foot", sole, pos=balls[:, foot])

    names = tuple(bones)
    parents = np.array([names.index(parent) if parent else -1 for parent, _, _ in bones.values()])
    pos, quat = (np.stack([bone[index] for bone in bones.values()], axis=1) for index in (1, 2))
    rest = np.zeros((len(names), 3))
    for bone, parent in enumerate(parents[1:], 1):
        to_parent = quaternions.inverse(quat[0, parent])
        rest[bone] = rest[parent] + quaternions.rotate(to_parent, pos[0, bone] - pos[0, parent])
    rest += (THIGH + SHIN + ANKLE) * Z
    skeleton = Skeleton(names, parents, rest, np.tile(quaternions.IDENTITY, (len(names), 1)))
    return Clip("made up", skeleton, fps, pos, quat)


def walk(frames=230, fps=50.0, period=1.2, stride=1.0, track=0.14, lift=(0.08, 0.08), hips=0.87):
    """A walk that stands on each foot for 60% of `period` seconds, the left from time 0."""
    cycles = np.arange(frames) / fps / period
    phase = cycles[:, None] + [0, 0.5]
    swing = np.clip((phase % 1 - 0.6) / 0.4, 0, 1)
    ahead = stride * (np.floor(phase) + _ease(swing) - [0, 0.5] + 0.3) + BALL - 0.03
    height = np.array(lift) * np.sin(np.pi * swing) ** 2
    balls = np.stack([ahead, 0 * ahead + [track / 2, -track / 2], height], axis=-1)
    pitch = 0.6 * _ease((phase % 1 - 0.4) / 0.25) * (1 - _ease(swing))
    wave = 2 * np.pi * cycles
    path = [stride * cycles, 0.02 * np.sin(wave), hips - 0.015 * np.cos(2 * wave - 0.6)]
    return performer(
        np.stack(path, axis=1),
        balls,
        pitch,
        swing=0.4 * np.cos(wave),
        twist=0.15 * np.cos(wave),
        roll=0.08 * np.sin(wave),
        nod=0.15 * np.sin(2 * wave),
        fps=fps,
    )


def four_keys():
    """A second's walk on the spot at 24 fps, keyed by eye: level hips, stiff ankles, no floor."""
    phase = np.arange(25)[:, None] / 24 + [0, 0.5]
    key, between = np.divmod(4 * phase, 1)

    def keyed(*values):
        first, second = (np.take(values, key.astype(int) + each, mode="wrap") for each in (0, 1))
        return first + _ease(between) * (second - first)

    thigh = keyed(0.4, 0, -0.4, 0.25)
    shin = thigh - keyed(0.1, 0.1, 0.2, 1.0)
    ahead = THIGH * np.sin(thigh) + SHIN * np.sin(shin) + BALL * np.cos(shin) + ANKLE * np.sin(shin)
    down = THIGH * np.cos(thigh) + (SHIN + ANKLE) * np.cos(shin) - BALL * np.sin(shin)
    balls = np.stack([ahead, 0 * ahead + [0.09, -0.09], 0.93 - down], axis=-1)
    return performer(np.tile(0.93 * Z, (25, 1)), balls, -shin, swing=thigh[:, 0], fps=24)


def in_place(clip, speed=1.0 / 1.2):
    travel = speed * np.arange(len(clip.pos)) / clip.fps
    return replace(clip, pos=clip.pos - travel[:, None, None] * X)


def jump(flight=0.44):
    """Stand, crouch, jump straight up under real gravity, land, and stand."""
    time = np.arange(-70, 90) / 50
    speed = 9.81 * flight / 2
    ground = np.where(time < flight / 2, -time, time - flight)
    air = np.where(ground < 0, speed * time - 9.81 / 2 * time**2, 0)
    crouch = np.where(ground > 0, speed * ground * np.exp(-((ground / 0.22) ** 2)), 0)
    hips = (0.91 + air - crouch)[:, None] * Z
    balls = np.array([[BALL, 0.1, 0], [BALL, -0.1, 0]]) + air[:, None, None] * Z
    return performer(hips, balls)


def tall_rig():
    """Legs of six joints and 0.85 m, a waist, no arms or head, and a root above the pelvis."""
    joints = []

    def body(name, pos, axis, limits, mass, inside=""):
        joints.insert(0, name)
        return (
            f'<body name="{name}" pos="{pos}">'
            f'<joint name="{name}" axis="{axis}" range="{limits}"/>'
            f'<inertial pos="0 0 -0.05" mass="{mass}" diaginertia="0.02 0.02 0.01"/>{inside}</body>'
        )

    def leg(side, y):
        bone = '<geom type="capsule" fromto="0 0 -0.1 0 0 -0.3" size="0.05"/>'
        sole = '<geom type="box" pos="0.04 0 -0.04" size="0.11 0.045 0.02"/>'
        part = body(f"{side}_foot", "0 0 0", "1 0 0", "-0.5 0.5", 0.7, sole)
        part = body(f"{side}_ankle", "0 0 -0.39", "0 1 0", "-0.9 0.7", 0.2, part)
        part = body(f"{side}_shin", "0 0 -0.4", "0 1 0", "0 2.4", 2, bone + part)
        part = body(f"{side}_thigh", "0 0 0", "0 0 1", "-1 1", 3, bone + part)
        part = body(f"{side}_roll", "0 0 0", "1 0 0", "-0.6 0.6", 1, part)
        return body(f"{side}_pitch", f"0 {y} -0.08", "0 1 0", "-2 1", 1, part)

    right, left = leg("right", -0.1), leg("left", 0.1)
    pelvis = body("pelvis", "0 0 -0.2", "0 0 1", "-1 1", 4, left + right)
    motors = "".join(
        f'<position joint="{name}" kp="200" forcerange="-150 150"/>' for name in joints
    )
    model = (
        '<mujoco><compiler angle="radian"/><worldbody><body name="chest" pos="0 0 1.2">'
        '<freejoint/><inertial pos="0 0 0" mass="15" diaginertia="0.3 0.3 0.1"/>'
        f'<geom type="sphere" size="0.15"/>{pelvis}</body></worldbody>'
        f"<actuator>{motors}</actuator></mujoco>"
    )
    legs = [f"{side}_{part}" for side in ("left", "right") for part in ("thigh", "shin", "foot")]
    parts = "\n".join(f'{part} = "{part}"' for part in ("pelvis", "chest", *legs))
    table = (
        f'format_version = 1\nname = "tall"\n[parts]\n{parts}\n'
        "[commands]\nforward = [-1, 1]\nsideways = [-1, 1]\nturn = [-1, 1]\n"
    )
    return Rig.from_files({"model.xml": model.encode(), "rig.toml": table.encode()})
