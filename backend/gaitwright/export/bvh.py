"""BVH in metres, Y up, with one joint for each of the rig's bodies."""

import io
import re

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.export import y_up
from gaitwright.rigging.model import rig_figure

# Our yaw, pitch and roll, seen with Y up.
_ROTATIONS = "Yrotation Zrotation Xrotation"
_SHORTEST_END = 0.02


def write_bvh(motion: Motion, rig: Rig) -> bytes:
    """The rest pose is the rig's with every joint at zero."""
    figure = rig_figure(rig)
    figure.check(motion)
    pos, quat = figure.poses(np.zeros(3), quaternions.IDENTITY, np.zeros_like(figure.stance))
    # A BVH joint turns about its own origin, so it goes where the hinge is.
    hinged = figure.joint_bodies
    pivots = pos.copy()
    pivots[hinged] += quaternions.rotate(quat[hinged], figure.joint_anchors)
    ends = pos + quaternions.rotate(quat, 2 * figure.mass_centres)
    ends[figure.feet] = figure.soles(pos, quat)[:, [0, 3]].mean(axis=1)
    ends[np.linalg.norm(ends - pivots, axis=1) < _SHORTEST_END / 2, 2] += _SHORTEST_END

    names, order = _names(figure), []

    def block(body: int) -> list[str]:
        order.append(body)
        channels = f"3 {_ROTATIONS}" if body else f"6 Xposition Yposition Zposition {_ROTATIONS}"
        lines = [_offset(pivots[body] - pivots[max(figure.parents[body], 0)])]
        lines.append(f"CHANNELS {channels}")
        children = np.flatnonzero(figure.parents == body).tolist()
        for child in children:
            lines += block(child)
        if not children:
            lines += ["End Site", "{", f"\t{_offset(ends[body] - pivots[body])}", "}"]
        title = f"{'JOINT' if body else 'ROOT'} {names[body]}"
        return [title, "{", *(f"\t{line}" for line in lines), "}"]

    header = ["HIERARCHY", *block(0), "MOTION", f"Frames: {len(motion)}", f"Frame Time: {1 / FPS}"]
    eulers = _eulers(figure, motion, quaternions.rotate(quat[hinged], figure.joint_axes))
    degrees = np.degrees(eulers[:, order, ::-1]) * [1.0, -1.0, 1.0]
    rows = np.concatenate([y_up.vectors(motion.root_pos), degrees.reshape(len(motion), -1)], axis=1)
    text = io.StringIO()
    np.savetxt(text, rows, fmt="%.5f", header="\n".join(header), comments="")
    return text.getvalue().encode()


def _eulers(figure: Figure, motion: Motion, axes: Array) -> Array:
    """(T, B, 3) roll, pitch and yaw of each body in its parent, with no jumps."""
    turns = motion.joint_pos[..., None] * axes
    slanted = quaternions.to_euler(quaternions.from_rotation_vector(turns))
    eulers = np.zeros((len(motion), len(figure.parents), 3))
    eulers[:, 0] = quaternions.to_euler(motion.root_quat)
    # A hinge along an axis is one channel, which has no gimbal lock at 90 degrees.
    square = np.abs(axes).max(axis=1, keepdims=True) > 1 - 1e-9
    eulers[:, figure.joint_bodies] = np.where(square, turns, slanted)
    return np.unwrap(eulers, axis=0)


def _names(figure: Figure) -> list[str]:
    """One word for each body, and no two the same."""
    names: list[str] = []
    for body_name in figure.body_names:
        name = re.sub(r"[\s{}]", "_", body_name) or "body"
        while name in names:
            name += "_"
        names.append(name)
    return names


def _offset(vector: Array) -> str:
    return "OFFSET " + " ".join(f"{value + 0.0:.6f}" for value in y_up.vectors(vector))
