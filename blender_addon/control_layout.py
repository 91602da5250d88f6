"""Which controls a figure gets, where they stand, and how they follow a motion. NumPy only."""

from dataclasses import dataclass

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import Motion
from gaitwright.core.parts import ARM, LEG, SIDES

from .bones import Bones

PREFIX = "IK "
HIPS, CHEST, HEAD = f"{PREFIX}hips", f"{PREFIX}chest", f"{PREFIX}head"
# X to the character's right, Y ahead and Z up, which is what Blender's Paste Flipped expects.
AXES = quaternions.from_yaw(-np.pi / 2)


@dataclass(frozen=True, eq=False)
class Control:
    """At rest, all controls hold the figure in its stance."""

    name: str
    kind: str  # hips, chest, head, hand or foot
    parent: str  # empty for none
    pivot: Array  # (3,) in the armature's space
    body: int  # that turns with it
    joints: list[int]  # that its IK bends; none if it carries the root or only other controls
    carries_root: bool = False


def controls_of(bones: Bones) -> list[Control]:
    """Parents first. A part that has no joint to move it gets none."""
    figure, parts = bones.figure, bones.figure.parts
    pos, quat = standing(figure)
    heads, tails = bone_ends(bones, pos, quat)
    pelvis = parts["pelvis"]
    chest = parts.get("chest", pelvis)
    to_pelvis, to_chest = figure.chain(pelvis), figure.chain(chest)
    between_hips = heads[[parts[f"{side}_thigh"] for side in SIDES]].mean(axis=0)
    # The root is the pelvis, or the chest, or both in one piece that the chest's control tips.
    waist = to_chest or to_pelvis
    at_waist = heads[figure.joint_bodies[waist[0]]] if waist else between_hips
    if to_chest:
        hips = Control(HIPS, "hips", "", between_hips, 0, [], carries_root=True)
    else:
        hips = Control(HIPS, "hips", "", between_hips, pelvis, to_pelvis)
    controls = [hips, Control(CHEST, "chest", HIPS, at_waist, chest, to_chest, not to_chest)]
    if neck := [j for j in figure.chain(parts.get("head", 0)) if j not in to_chest + to_pelvis]:
        controls.append(Control(HEAD, "head", CHEST, heads[parts["head"]], parts["head"], neck))

    for side, foot, sole in zip(SIDES, figure.feet, figure.soles(pos, quat), strict=True):
        suffix = side[0].upper()
        leg = figure.limb_joints(side, LEG)
        controls.append(Control(f"{PREFIX}foot.{suffix}", "foot", "", sole.mean(axis=0), foot, leg))
        if arm := figure.limb_joints(side, ARM):
            last = next(parts[role] for part in ARM[::-1] if (role := f"{side}_{part}") in parts)
            wrist = (heads if f"{side}_hand" in parts else tails)[last]
            controls.append(Control(f"{PREFIX}hand.{suffix}", "hand", CHEST, wrist, last, arm))
    return controls


def standing(figure: Figure) -> tuple[Array, Array]:
    pos, quat = figure.play(figure.standing())
    return pos[0], quat[0]


def bone_ends(bones: Bones, pos: Array, quat: Array) -> tuple[Array, Array]:
    """(..., B, 3) heads and tails of the bones, from the result of `Figure.poses`."""
    heads = pos + quaternions.rotate(quat, bones.heads)
    along = quaternions.rotate(quaternions.multiply(quat, bones.frames), np.eye(3)[1])
    return heads, heads + bones.lengths[:, None] * along


def sole_reach(figure: Figure) -> float:
    """From the middle of a sole to its toe, and to its heel."""
    return float(np.ptp(figure.soles(*standing(figure))[..., 0], axis=1).mean() / 2)


def follow(bones: Bones, layout: list[Control], motion: Motion) -> dict[str, tuple[Array, Array]]:
    """Each control's location (T, 3) and rotation (T, 4) channels that give the motion's poses."""
    figure, controls = bones.figure, {each.name: each for each in layout}
    (rest_pos, rest_quat), (pos, quat) = standing(figure), figure.play(motion)
    turns = quaternions.multiply(quat, quaternions.inverse(rest_quat))

    def carried(body: int, point: Array) -> Array:
        return pos[:, body] + quaternions.rotate(turns[:, body], point - rest_pos[body])

    def below(control: Control, parent: Control) -> Array:
        return quaternions.rotate(turns[:, parent.body], control.pivot - parent.pivot)

    hips, chest = controls[HIPS], controls[CHEST]
    places = {name: carried(each.body, each.pivot) for name, each in controls.items()}
    if chest.carries_root:
        places[HIPS] = places[CHEST] - below(chest, hips)
    places[CHEST] = places[HIPS] + below(chest, hips)

    channels, reach = {}, sole_reach(figure)
    for name, control in controls.items():
        turn, shift = turns[:, control.body], places[name] - control.pivot
        if control.kind == "foot":
            shift = shift - _roll_shift(turn, reach)
        if parent := controls.get(control.parent):
            back = quaternions.inverse(turns[:, parent.body])
            shift = places[name] - places[parent.name] - below(control, parent)
            turn, shift = quaternions.multiply(back, turn), quaternions.rotate(back, shift)
        back = quaternions.inverse(AXES)
        own = quaternions.multiply(back, quaternions.multiply(turn, AXES))
        channels[name] = quaternions.rotate(back, shift), own
    return channels


def _roll_shift(turn: Array, reach: float) -> Array:
    """(T, 3) how far the middle of a sole moves as the foot pitches about its heel or toe."""
    toe_up = quaternions.to_euler(quaternions.multiply(turn, AXES))[:, :1]
    edge = -np.sign(toe_up) * reach * np.eye(3)[0]
    level = quaternions.multiply(turn, quaternions.from_rotation_vector(toe_up * np.eye(3)[1]))
    return quaternions.rotate(level, edge) - quaternions.rotate(turn, edge)
