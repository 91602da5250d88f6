"""What is compared between a performer and a rig: named vectors between points on its bodies."""

from __future__ import annotations

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, LEG, SIDES

# Each limb bone, and the part at its far end.
BONES = {
    f"{side}_{limb[index]}": f"{side}_{limb[index + 1]}"
    for side in SIDES
    for limb in (LEG, ARM)
    for index in range(2)
}
TRUNK = ("pelvis", "chest", "head")
FORWARD, LEFT, UP = np.eye(3)


class Anatomy:
    """Markers on a figure, of which the first eight are the corners of its soles.

    The vectors are `hips` (the point between the hip joints), each of `BONES` that the rig has,
    and unit vectors `<part>_forward` and `<part>_up` for each of its `TRUNK` parts.
    """

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        pos, quat = figure.play(figure.standing())
        self._pos, self._quat = pos[0], quat[0]
        self._bodies = [foot for foot in figure.feet for _ in range(4)]
        self._points = list(figure.sole_corners.reshape(8, 3))
        self.foot_rest = self._quat[figure.feet]  # (2, 4) of flat feet that point along +X
        self.joints = {role: self._joint(body) for role, body in figure.parts.items()}

        mixes = {"hips": {self._mark(figure.parts["pelvis"], self._between_hips()): 1.0}}
        for bone, end in BONES.items():
            if bone in figure.parts and (far := self._far_end(bone, end)) is not None:
                mixes[bone] = {far: 1.0, self._mark(figure.parts[bone], self.joints[bone]): -1.0}
        for part in TRUNK:
            if (body := figure.parts.get(part)) is not None:
                origin = self._mark(body, np.zeros(3))
                mixes[f"{part}_forward"] = {self._mark(body, FORWARD): 1.0, origin: -1.0}
                mixes[f"{part}_up"] = {self._mark(body, UP): 1.0, origin: -1.0}

        self.names = list(mixes)
        self.bodies, self.points = np.array(self._bodies), np.array(self._points)
        self.mix = np.zeros((len(mixes), len(self.bodies)))  # vectors = mix @ markers
        for row, weights in zip(self.mix, mixes.values(), strict=True):
            row[list(weights)] = list(weights.values())
        self.standing = dict(zip(self.names, self.measure(self._pos, self._quat), strict=True))
        self.lengths = {name: float(np.linalg.norm(each)) for name, each in self.standing.items()}
        self.leg = self.lengths["left_thigh"] + self.lengths["left_shin"]  # hip to ankle

    def measure(self, pos: Array, quat: Array) -> Array:
        """(..., vectors, 3), from the result of `Figure.poses`."""
        offsets = quaternions.rotate(quat[..., self.bodies, :], self.points)
        return self.mix @ (pos[..., self.bodies, :] + offsets)

    def waist_axes(self) -> Array:
        """(3,) whether the chest can roll, pitch and yaw on the pelvis."""
        figure = self.figure
        pelvis = figure.parts["pelvis"]
        waist = sorted({*figure.chain(pelvis)} ^ {*figure.chain(figure.parts.get("chest", pelvis))})
        axes = quaternions.rotate(self._quat[figure.joint_bodies[waist]], figure.joint_axes[waist])
        return np.any(np.abs(axes) > 0.7, axis=0)

    def _between_hips(self) -> Array:
        return (self.joints["left_thigh"] + self.joints["right_thigh"]) / 2

    def _joint(self, body: int) -> Array:
        """Where a standing body hinges."""
        anchor = self.figure.joint_anchors[self.figure.joint_bodies == body].sum(axis=0)
        return self._pos[body] + quaternions.rotate(self._quat[body], anchor)

    def _far_end(self, bone: str, end: str) -> int | None:
        figure = self.figure
        if end in figure.parts:
            return self._mark(figure.parts[end], self.joints[end])
        # With no part beyond it, a bone points at its own centre of mass.
        body = figure.parts[bone]
        centre = self._pos[body] + quaternions.rotate(self._quat[body], figure.mass_centres[body])
        if np.linalg.norm(centre - self.joints[bone]) < 0.01 * figure.leg_length:
            return None
        return self._mark(body, centre)

    def _mark(self, body: int, standing_point: Array) -> int:
        to_body = quaternions.inverse(self._quat[body])
        self._bodies.append(body)
        self._points.append(quaternions.rotate(to_body, standing_point - self._pos[body]))
        return len(self._bodies) - 1
