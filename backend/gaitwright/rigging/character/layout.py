"""Where a character's joints are, and how its parts turn from its rest pose to the rig's zero pose.

In the zero pose the limbs hang straight down and the feet point along +X, whether the character
was modelled in a T, an A or with bent knees.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from gaitwright.core.arrays import Array
from gaitwright.core.clip import Skeleton
from gaitwright.core.matching.body import Body, unit
from gaitwright.core.parts import ARM, LEG, SIDES

FORWARD, LEFT, UP = np.eye(3)
_WAIST = 0.3  # of the way from the hips to the shoulders
_SAME_PLACE = 0.002  # leg lengths
_STRAIGHT = np.radians(1.5)
# A bend in the rest pose shows the hinge's axis, unless it strays further from the usual than this,
# and than a few times the bend itself: a slight one may be an accident.
_ASKEW, _BENDS = np.radians(15), 3


@dataclass(frozen=True, eq=False)
class Segment:
    """A rigid part, named by its role. Points are of the rest pose, upright and facing +X."""

    parent: str | None
    bone: int
    start: Array  # its joint
    end: Array
    turn: Rotation  # into the zero pose

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.end - self.start))

    @property
    def to_body(self) -> Array:
        """(4, 4) `local` as a matrix."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.turn.as_matrix(), self.local(np.zeros(3))
        return matrix

    def local(self, points: Array) -> Array:
        return (points - self.start) @ self.turn.as_matrix().T

    def distances(self, points: Array) -> Array:
        along = unit(self.end - self.start)
        reach = np.clip((points - self.start) @ along, 0, self.length)
        return np.linalg.norm(points - self.start - reach[:, None] * along, axis=1)


Layout = dict[str, Segment]  # parents first


def kind(role: str) -> str:
    return role.removeprefix("left_").removeprefix("right_")


def leg_length(layout: Layout) -> float:
    """From hip to ankle."""
    return sum(layout[f"{side}_{part}"].length for side in SIDES for part in LEG[:2]) / 2


def upright(pos: Array, bones: dict[str, int]) -> Array:
    """(3, 3) rotation that stands the skeleton up along Z, facing +X."""
    hips, ankles = (pos[[bones[f"{side}_{part}"] for side in SIDES]] for part in ("thigh", "foot"))
    up = _along_an_axis((hips - ankles).mean(axis=0), 20)
    forward = unit(np.cross(_along_an_axis(hips[0] - hips[1], 3), up))
    return np.stack([forward, np.cross(up, forward), up])


def _along_an_axis(direction: Array, degrees: float) -> Array:
    direction = unit(direction)
    axis = np.sign(direction) * (np.abs(direction) > np.cos(np.radians(degrees)))
    return axis if axis.any() else direction


def lay_out(skeleton: Skeleton, bones: dict[str, int]) -> Layout:
    """`skeleton` is upright, and `bones` are those of its roles."""
    pos, still = skeleton.rest_pos, Rotation.identity()
    at = {role: pos[bone] for role, bone in bones.items()}
    hips = (at["left_thigh"] + at["right_thigh"]) / 2
    size = float(np.linalg.norm(at["left_thigh"] - at["left_foot"]))
    armed = [side for side in SIDES if all(f"{side}_{part}" in bones for part in ARM)]
    shoulders = [at[f"{side}_upper_arm"][2] for side in armed]
    top = at.get("neck", at.get("head", at.get("chest", hips) + 0.3 * size * UP))
    waist = _waist(skeleton, bones, np.mean(shoulders or top[2]))

    layout = {
        "pelvis": Segment(None, bones["pelvis"], hips, top if waist is None else pos[waist], still)
    }
    for side in SIDES:
        thigh, shin, foot = (f"{side}_{part}" for part in LEG)
        layout |= _limb([thigh, shin, foot], "pelvis", bones, at, LEFT)
        toe = at.get(f"{side}_toe", at[foot] + size * np.array([0.15, 0.0, -0.07]))
        layout[foot] = Segment(shin, bones[foot], at[foot], toe, still)
    trunk = "pelvis"
    if waist is not None:
        layout["chest"], trunk = Segment("pelvis", waist, pos[waist], top, still), "chest"
    for side in armed:
        layout |= _limb([f"{side}_{part}" for part in ARM], trunk, bones, at, -LEFT)
    if "head" in bones:
        crown = at["head"] + 0.2 * size * UP
        layout["head"] = Segment(trunk, bones["head"], at["head"], crown, still)
    return layout


def _waist(skeleton: Skeleton, bones: dict[str, int], shoulder_height: float) -> int | None:
    """The spine's bone nearest to where a person bends."""
    if "chest" not in bones:
        return None
    body, heights = Body(skeleton), skeleton.rest_pos[:, 2]
    low = {
        bone
        for role in ("pelvis", "left_thigh", "right_thigh")
        for bone in body.lineage(bones[role])
    }
    spine = [bone for bone in body.lineage(bones["chest"]) if bone not in low]
    wanted = (1 - _WAIST) * heights[bones["left_thigh"]] + _WAIST * shoulder_height
    return min(spine, key=lambda bone: abs(heights[bone] - wanted), default=None)


def _limb(
    roles: list[str],
    parent: str,
    bones: dict[str, int],
    at: dict[str, Array],
    hinge: Array,
) -> Layout:
    """Its two long segments. `hinge` is the axis about which it bends in the zero pose."""
    root, middle, tip = (at[role] for role in roles)
    upper, lower = unit(middle - root), unit(tip - middle)
    turn = _hang(upper)
    bend = turn.apply(np.cross(upper, lower))
    twist = np.arctan2(np.cross(bend, hinge) @ UP, bend @ hinge)
    angle = np.arccos(np.clip(upper @ lower, -1, 1))
    if angle > _STRAIGHT and abs(twist) < min(max(_ASKEW, _BENDS * angle), np.pi / 2):
        turn = Rotation.from_rotvec(twist * UP) * turn
    return {
        roles[0]: Segment(parent, bones[roles[0]], root, middle, turn),
        roles[1]: Segment(roles[0], bones[roles[1]], middle, tip, _hang(turn.apply(lower)) * turn),
    }


def _hang(direction: Array) -> Rotation:
    return Rotation.align_vectors(-UP, direction)[0]


def zero_pose(layout: Layout) -> dict[str, Array]:
    """Where each joint is, from between the hips."""
    places = {"pelvis": np.zeros(3)}
    for role, segment in layout.items():
        if segment.parent:
            places[role] = places[segment.parent] + layout[segment.parent].local(segment.start)
    return places


def nearest_segments(layout: Layout, points: Array) -> Array:
    return np.argmin([segment.distances(points) for segment in layout.values()], axis=0)


def bone_segments(skeleton: Skeleton, layout: Layout) -> Array:
    """(N,) the segment that each bone moves with, or -1 for a root on the floor.

    A bone goes with its parent. But a control rig has several copies of each limb, hung anywhere,
    so a bone that starts at a joint of the main skeleton goes with that.
    """
    body, pos, size = Body(skeleton), skeleton.rest_pos, leg_length(layout)
    own = {segment.bone: index for index, segment in enumerate(layout.values())}
    main = dict(own)
    for bone in own:
        line = body.lineage(bone)[1:]
        if above := [step for step, each in enumerate(line) if each in own]:
            main |= dict.fromkeys(line[: above[0]], own[line[above[0]]])
    joints, nearest = np.array(list(main)), nearest_segments(layout, pos)
    offsets = (pos - layout["pelvis"].start) / size
    # Down between the feet lie roots, which no part moves.
    nearest[(offsets[:, 2] < -0.5) & (np.abs(offsets[:, 1]) < 0.02)] = -1

    found: dict[int, int] = {}
    for bone, parent in enumerate(body.parents):
        here = np.linalg.norm(pos[joints] - pos[bone], axis=1) < _SAME_PLACE * size
        meets = [main[joint] for joint in joints[here]]
        if bone in main:
            found[bone] = main[bone]
        elif parent in found and (not meets or found[parent] in meets):
            found[bone] = found[parent]
        elif meets:
            found[bone] = meets[0]
    for bone in set(body.lineage(layout["pelvis"].bone)) - set(own):
        found[bone] = 0 if np.linalg.norm(offsets[bone]) < 0.5 else -1
    return np.array([found.get(bone, nearest[bone]) for bone in range(len(pos))])
