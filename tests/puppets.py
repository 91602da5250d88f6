"""Source skeletons built from scratch, with a walk whose every angle is known."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from gaitwright.core.clip import Clip, Skeleton

# Bone, parent and offset, with X forward and Z up. Sided bones are given for the left.
TRUNK = [
    ("pelvis", None, (0, 0, 0.95)),
    ("spine", "pelvis", (0, 0, 0.1)),
    ("chest", "spine", (0, 0, 0.2)),
    ("neck", "chest", (0, 0, 0.22)),
    ("head", "neck", (0, 0, 0.1)),
]
LEG = [
    ("thigh", "pelvis", (0, 0.09, -0.03)),
    ("shin", "thigh", (0, 0, -0.43)),
    ("foot", "shin", (0, 0, -0.41)),
    ("toe", "foot", (0.14, 0, -0.06)),
]
ARM = [
    ("collar", "chest", (0, 0.03, 0.16)),
    ("upper_arm", "collar", (0, 0.15, 0)),
    ("forearm", "upper_arm", (0, 0.28, 0)),
    ("hand", "forearm", (0, 0.25, 0)),
]
FINGERS = [
    (f"finger{n}{joint}", "hand" if joint == 0 else f"finger{n}{joint - 1}", offset)
    for n in range(4)
    for joint, offset in enumerate([(0.03 - 0.02 * n, 0.09, 0), (0, 0.04, 0), (0, 0.03, 0)])
]
LEG_LENGTH = 0.84


def with_twists(limbs):
    """A twist bone halfway along each segment, inside the chain."""
    bones = []
    for name, parent, offset in limbs:
        if name in ("shin", "foot", "forearm", "hand"):
            half = np.array(offset) / 2
            bones += [(f"{parent}_twist", parent, half), (name, f"{parent}_twist", half)]
        else:
            bones.append((name, parent, offset))
    return bones


def skeleton(sided=LEG + ARM, trunk=TRUNK):
    bones, own = list(trunk), {name for name, _, _ in sided}
    for side, sign in (("left", 1), ("right", -1)):
        for name, parent, offset in sided:
            parent = f"{side}_{parent}" if parent in own else parent
            bones.append((f"{side}_{name}", parent, np.multiply(offset, (1, sign, 1))))
    names = [name for name, _, _ in bones]
    parents = [names.index(parent) if parent else -1 for _, parent, _ in bones]
    pos = np.array([offset for _, _, offset in bones], dtype=float)
    for bone, parent in enumerate(parents):
        pos[bone] += pos[parent] if parent >= 0 else 0
    return Skeleton(tuple(names), np.array(parents), pos, np.tile([1.0, 0, 0, 0], (len(pos), 1)))


def walk(bones=None, seconds=2.0, fps=60, speed=1.0, lean=0.0, nod=0.0, heel=0.0, swing=1.0):
    """A stride a second with level feet. `lean`, `nod` and `heel` pitch chest, head and feet."""
    bones = bones or skeleton()
    time = np.arange(round(seconds * fps) + 1) / fps
    zero, phase = np.zeros_like(time), 2 * np.pi * time
    world = {  # roll, pitch and yaw; any other bone turns with its parent
        "pelvis": (0.05 * swing * np.sin(phase), zero, 0.1 * swing * np.sin(phase)),
        "chest": (zero, zero + lean, -0.1 * swing * np.sin(phase)),
        "neck": (zero, zero + (lean + nod) / 2, zero),
        "head": (zero, zero + nod, 0.05 * swing * np.sin(phase)),
    }
    for side, sign in (("left", 1), ("right", -1)):
        hip, lift = -0.4 * swing * sign * np.sin(phase), np.maximum(sign * np.cos(phase), 0) ** 2
        world[f"{side}_thigh"] = (zero, hip - 0.1 - 0.4 * swing * lift, zero)
        world[f"{side}_shin"] = (zero, hip + 0.1 + 0.6 * swing * lift, zero)
        world[f"{side}_foot"] = (zero, zero + heel, zero)
        world[f"{side}_upper_arm"] = (zero - 1.3 * sign, -hip, zero)
        world[f"{side}_forearm"] = (zero - 1.3 * sign, -1.5 * hip - 0.6, zero)
    turns, pos = [], []
    for bone, (name, parent) in enumerate(zip(bones.names, bones.parents, strict=True)):
        own = name in world
        turns.append(Rotation.from_euler("xyz", np.stack(world[name], 1)) if own else turns[parent])
        if parent < 0:
            pos.append(np.outer(time, (speed, 0, 0)))
        else:
            offset = bones.rest_pos[bone] - bones.rest_pos[parent]
            pos.append(pos[parent] + turns[parent].apply(offset))
    pos = np.stack(pos, axis=1)
    ankles = [bones.names.index(f"{side}_foot") for side in ("left", "right")]
    pos[..., 2] += 0.08 - pos[:, ankles, 2].min(axis=1, keepdims=True)
    return Clip("walk", bones, fps, pos, np.stack([wxyz(turn) for turn in turns], axis=1))


def wxyz(rotation):
    return np.roll(rotation.as_quat(), 1, axis=-1)


def rotation(quat):
    return Rotation.from_quat(np.roll(quat, -1, axis=-1).reshape(-1, 4))


def renamed(clip, names):
    return replace(clip, skeleton=replace(clip.skeleton, names=tuple(names)))


def unnamed(clip):
    return renamed(clip, (f"n{bone}" for bone in range(len(clip.skeleton.names))))


def transformed(clip, degrees, scale=1.0, shift=0.0):
    """The clip and its rest pose, as an unapplied object transform leaves them."""
    turn, bones = Rotation.from_euler("xyz", degrees, degrees=True), clip.skeleton

    def moved(pos, quat):
        return (
            turn.apply(pos.reshape(-1, 3)).reshape(pos.shape) * scale + shift,
            wxyz(turn * rotation(quat)).reshape(quat.shape),
        )

    rest = Skeleton(bones.names, bones.parents, *moved(bones.rest_pos, bones.rest_quat))
    return Clip(clip.name, rest, clip.fps, *moved(clip.pos, clip.quat))


def frames(clip, index):
    return replace(clip, pos=clip.pos[index].copy(), quat=clip.quat[index].copy())
