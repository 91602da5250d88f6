"""A motion as other trainers read it. Bodies are those of `robot_parts`, each at its hinge."""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.files import pack_arrays
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export.pickles import pickled, pickled_npy
from gaitwright.export.robot_parts import hinged_figure
from gaitwright.motion.refitting import unrolled

_XYZW = [1, 2, 3, 0]
_STRAIGHT = 1e-3  # radians a cycle


@dataclass(frozen=True)
class _States:
    """In the world's frame, as float32."""

    joint_pos: Array  # (T, J)
    joint_vel: Array
    pos: Array  # (T, B, 3)
    quat: Array  # (T, B, 4) wxyz
    velocity: Array  # (T, B, 3) of each body's origin
    spin: Array  # (T, B, 3)


def write_isaac_gym(motion: Motion, rig: Rig) -> bytes:
    """poselib's `SkeletonMotion`."""
    figure, states = hinged_figure(rig), _states(motion, rig)
    local = quaternions.multiply(quaternions.inverse(states.quat[:, figure.parents]), states.quat)
    local[:, 0] = states.quat[:, 0]

    def tensor(values: Array, kind: str = "float32") -> dict[str, Any]:
        return {"arr": values.astype(kind), "context": {"dtype": kind}}

    tree = {
        "node_names": list(figure.body_names),
        "parent_indices": tensor(figure.parents, "int64"),
        "local_translation": tensor(figure.body_pos),
    }
    return pickled_npy(
        {
            "__name__": "SkeletonMotion",
            "skeleton_tree": tree,
            "rotation": tensor(local[..., _XYZW]),
            "is_local": True,
            "root_translation": tensor(states.pos[:, 0]),
            "global_velocity": tensor(states.velocity),
            "global_angular_velocity": tensor(states.spin),
            "fps": FPS,
        }
    )


def write_isaac_lab(motion: Motion, rig: Rig) -> bytes:
    figure, states = hinged_figure(rig), _states(motion, rig)
    return pack_arrays(
        {
            "fps": FPS,
            "dof_names": figure.joint_names,
            "body_names": figure.body_names,
            "dof_positions": states.joint_pos,
            "dof_velocities": states.joint_vel,
            "body_positions": states.pos,
            "body_rotations": states.quat,
            "body_linear_velocities": states.velocity,
            "body_angular_velocities": states.spin,
        }
    )


def write_mjlab(motion: Motion, rig: Rig) -> bytes:
    turns = quaternions.continuous(motion.root_quat)[:, _XYZW]
    buffer = io.BytesIO()
    np.savetxt(buffer, np.hstack([motion.root_pos, turns, motion.joint_pos]), "%.7f", ",")
    return buffer.getvalue()


def write_mjlab_npz(motion: Motion, rig: Rig) -> bytes:
    """What mjlab makes of its CSV, which its own converter does only for the G1."""
    states = _states(motion, rig)
    return pack_arrays(
        {
            "fps": [FPS],
            "joint_pos": states.joint_pos,
            "joint_vel": states.joint_vel,
            "body_pos_w": states.pos,
            "body_quat_w": states.quat,
            "body_lin_vel_w": states.velocity,
            "body_ang_vel_w": states.spin,
        }
    )


def write_mimickit(motion: Motion, rig: Rig) -> bytes:
    """MimicKit's loops end on their first pose again, and cannot turn from cycle to cycle."""
    wraps = motion.loop and abs(motion.cycle_travel()[0]) < _STRAIGHT
    if motion.loop:
        motion = motion.tiled(2)[: len(motion) + 1]
    turns = quaternions.to_rotation_vector(motion.root_quat)
    frames = np.hstack([motion.root_pos, turns, motion.joint_pos])
    return pickled({"loop_mode": int(wraps), "fps": FPS, "frames": frames.tolist()})


def write_amp_rsl_rl(motion: Motion, rig: Rig) -> bytes:
    return pickled_npy(
        {
            "joints_list": list(hinged_figure(rig).joint_names),
            "joint_positions": list(motion.joint_pos),
            "root_position": list(motion.root_pos),
            "root_quaternion": list(quaternions.continuous(motion.root_quat)[:, _XYZW]),
            "fps": float(FPS),
        }
    )


def _states(motion: Motion, rig: Rig) -> _States:
    """Velocities are central differences, across a loop's seam too."""
    whole, own = unrolled(motion), slice(len(motion))
    if len(whole) > len(motion):
        turn, offset = replace(motion, loop=True).cycle_travel()
        whole = whole.moved(0.0, -offset).moved(-turn, np.zeros(3))
        own = slice(len(motion), 2 * len(motion))
    pos, quat = hinged_figure(rig).poses(whole.root_pos, whole.root_quat, whole.joint_pos)
    quat = quaternions.continuous(quat)
    steps = quaternions.to_rotation_vector(
        quaternions.multiply(quat[1:], quaternions.inverse(quat[:-1]))
    )
    turned = np.concatenate([np.zeros_like(steps[:1]), steps.cumsum(axis=0)])
    joint_vel, velocity, spin = (
        np.gradient(each, 1 / FPS, axis=0) for each in (whole.joint_pos, pos, turned)
    )
    columns = whole.joint_pos, joint_vel, pos, quat, velocity, spin
    return _States(*(each[own].astype(np.float32) for each in columns))
