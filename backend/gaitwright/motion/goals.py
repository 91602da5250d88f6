"""A performance scaled to a rig: where its feet go, and how its trunk and limbs point."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import radians

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import LEG, SIDES
from gaitwright.core.zmp import GRAVITY
from gaitwright.motion import footsteps, signals
from gaitwright.motion.anatomy import BONES, FORWARD, LEFT, UP, Anatomy
from gaitwright.motion.contacts import BALL, Contacts
from gaitwright.motion.footsteps import Feet
from gaitwright.motion.performance import Performance

LEAST_KNEE_BEND = 0.25  # radians: a knee that locks straight pops
MOST_TWIST = radians(25)  # of a trunk in one piece, away from where the legs face
MOST_SHIFT = 0.12  # legs, of the hips for the sake of balance
MOST_SWAY = 0.08  # legs, added to the hips' sway for the same
_TIPPING_SLANT = 0.04  # radians of a leg from upright
# Nobody walks on their heels, but some walk on tiptoe.
FOOT_NOISE = footsteps.Noise(radians(6), radians(20), (radians(-45), radians(12)))


@dataclass(frozen=True, eq=False)
class Goals:
    vectors: dict[str, Array]  # (T, 3), by the names of `Anatomy`; the others are left free
    feet: Feet

    def __getitem__(self, frames: slice) -> Goals:
        return Goals({name: each[frames] for name, each in self.vectors.items()}, self.feet[frames])


def bone_directions(performance: Performance) -> dict[str, Array]:
    """(T, 3) unit vectors along each of the performer's `BONES`."""
    directions = {}
    for bone, end in BONES.items():
        if bone in performance.pos and end in performance.pos:
            along = performance.pos[end] - performance.pos[bone]
            directions[bone] = along / np.maximum(np.linalg.norm(along, axis=1)[:, None], 1e-9)
    return directions


def own_goals(motion: Motion, dragged: Array, anatomy: Anatomy) -> Goals:
    """The goals that a motion meets as it is."""
    figure = anatomy.figure
    pos, quat = figure.play(motion)
    turns = quaternions.multiply(quat[:, figure.feet], quaternions.inverse(anatomy.foot_rest))
    return Goals(
        dict(zip(anatomy.names, anatomy.measure(pos, quat).swapaxes(0, 1), strict=True)),
        Feet.of(anatomy, pos[:, figure.feet], turns, motion.contacts, dragged),
    )


def plan(performance: Performance, contacts: Contacts, anatomy: Anatomy) -> Goals:
    trunk = _trunk(performance, anatomy.waist_axes())
    vectors = {
        bone: direction * anatomy.lengths[bone]
        for bone, direction in bone_directions(performance).items()
        if bone in anatomy.names
    }
    for side in SIDES:
        _bend_knee(vectors[f"{side}_thigh"], vectors[f"{side}_shin"], trunk["pelvis"])
    for part, quat in trunk.items():
        if part in anatomy.figure.parts:
            vectors[f"{part}_forward"] = quaternions.rotate(quat, FORWARD)
            vectors[f"{part}_up"] = quaternions.rotate(quat, UP)

    heading = signals.gaussian(_yaw(performance.quat["pelvis"]), 22)
    scaled = _scaled_feet(performance, contacts, anatomy)
    # Under hips of another width, the track and the slant of the legs each give half.
    hips = np.linalg.norm(performance.pos["left_thigh"] - performance.pos["right_thigh"], axis=1)
    width = np.linalg.norm(anatomy.joints["left_foot"] - anatomy.joints["right_foot"])
    left = quaternions.rotate(quaternions.from_yaw(heading), LEFT)
    outward = (width - np.median(hips) * anatomy.leg) * left[:, None] * np.array([[0.25], [-0.25]])
    still = footsteps.hold_still(replace(scaled, pos=scaled.pos + outward), FOOT_NOISE)
    feet = footsteps.widen(still, heading)

    centre = performance.pos["pelvis"] * anatomy.leg + _follow(scaled, feet, anatomy)
    centre[:, :2] -= _imbalance(centre, trunk["pelvis"], feet, anatomy)
    centre += _sway(centre, trunk["pelvis"], feet, left, anatomy)
    centre[:, 2] -= overreach(centre, trunk["pelvis"], feet, anatomy)
    return Goals({"hips": centre, **vectors}, feet)


def _bend_knee(thigh: Array, shin: Array, pelvis: Array) -> None:
    """Keep a little bend, in place, in a knee that the source locks or bends backward."""
    axis = quaternions.rotate(pelvis, LEFT)
    upper, lower = quaternions.normalise(thigh), quaternions.normalise(shin)
    normal = np.cross(upper, lower)
    bend = np.arctan2(np.linalg.norm(normal, axis=1), (upper * lower).sum(axis=1))
    bend = np.where(bend < 2 * LEAST_KNEE_BEND, (normal * axis).sum(axis=1), np.pi)
    lack = np.maximum(LEAST_KNEE_BEND - bend, 0)
    turn = quaternions.from_rotation_vector(axis * signals.envelope(lack, 2.0)[:, None] / 2)
    thigh[:] = quaternions.rotate(quaternions.inverse(turn), thigh)
    shin[:] = quaternions.rotate(turn, shin)


def _yaw(quat: Array) -> Array:
    """The heading, from the left axis, which stays level in a deep bow."""
    return footsteps.foot_angles(quat)[..., 0]


def _trunk(performance: Performance, waist: Array) -> dict[str, Array]:
    """Orientations of pelvis, chest and head for a rig whose waist has only the axes `waist`.

    Hips and shoulders turn against each other, so their mean would show neither. Without the
    joints, the trunk sways with the hips, twists with the shoulders and leans as the whole spine.
    """
    pelvis, chest = performance.quat["pelvis"], performance.quat["chest"]
    bend = quaternions.to_euler(quaternions.multiply(quaternions.inverse(pelvis), chest))
    bend[:, 2] = MOST_TWIST * np.tanh(bend[:, 2] / MOST_TWIST)
    sway = bend[:, 0] - signals.gaussian(bend[:, 0], 25)
    bend[:, 0] = 0.6 * bend[:, 0] - 0.25 * sway
    bend[:, 1] *= 0.6
    whole = quaternions.multiply(pelvis, quaternions.from_euler(bend * ~waist))
    free = quaternions.to_euler(quaternions.multiply(quaternions.inverse(whole), chest)) * waist
    return {
        "pelvis": whole,
        "chest": quaternions.multiply(whole, quaternions.from_euler(free)),
        "head": performance.quat["head"],
    }


def _scaled_feet(performance: Performance, contacts: Contacts, anatomy: Anatomy) -> Feet:
    pos = np.stack([performance.pos[f"{side}_foot"] for side in SIDES], axis=1) * anatomy.leg
    quat = np.stack([performance.quat[f"{side}_foot"] for side in SIDES], axis=1)
    quat = signals.gaussian_rotations(quat, 1.8)  # feet are the noisiest part of a capture
    feet = Feet.of(anatomy, pos, quat, contacts.planted, contacts.dragged)
    yaw, roll, pitch = np.moveaxis(feet.angles, -1, 0)
    for foot in range(2):
        roll[:, foot] -= signals.bridge(roll[:, foot], feet.planted[:, foot])
    # A longer foot needs less pitch to raise its ankle as far.
    spare = 1 - np.minimum(1.0, BALL * anatomy.leg / feet.outline[:, 0, 0].clip(1e-6))
    pitch += spare * np.arcsin(quaternions.rotate(quat, FORWARD)[..., 2].clip(-1, 1))
    return replace(feet, angles=np.stack([yaw, roll, pitch], axis=-1))


def _follow(source: Feet, feet: Feet, anatomy: Anatomy) -> Array:
    """(T, 3) how far the body moves to stay over feet that were moved."""
    bearing = feet.planted[..., None]
    moved = ((feet.pos - source.pos) * bearing).sum(axis=1) / bearing.sum(axis=1).clip(1)
    moved = signals.bridge(moved, np.any(feet.planted, axis=1), bend=0)
    # A wider track needs a wider sway, or physics could not follow it.
    across = signals.pendulum(moved[:, :2], FPS * np.sqrt(anatomy.figure.stance_height / GRAVITY))
    return np.column_stack([across, signals.gaussian(moved[:, 2], 10)])


def _imbalance(centre: Array, pelvis: Array, feet: Feet, anatomy: Anatomy) -> Array:
    """(T, 2) how far the rig's weight is off its feet, taken over a stride or so.

    A big head that leans as far as the performer's would otherwise topple it.
    """
    off = _off_the_feet(_weight(centre, pelvis, feet, anatomy), _sole_middles(feet), feet.planted)
    return _capped(signals.gaussian(off, 35), MOST_SHIFT * anatomy.leg)


def _sway(centre: Array, pelvis: Array, feet: Feet, left: Array, anatomy: Anatomy) -> Array:
    """(T, 3) the sideways sway that the hips lack for the floor to push from under the feet.

    A rig that is shorter or broader than the performer, at the same cadence, must sway more.
    """
    figure = anatomy.figure
    half_width = np.ptp(feet.outline[..., 1], axis=1).mean() / 2
    pressed = _sole_middles(feet)
    ankle = set(figure.chain(figure.feet[0])) - set(figure.chain(figure.parts["left_shin"]))
    if len(ankle) < 2:
        # An ankle that cannot roll tips the sole, and the floor pushes on its lower edge.
        slant = ((_hips(centre, pelvis, anatomy) - feet.pos) * left[:, None]).sum(axis=-1)
        tipped = np.tanh(slant / (_TIPPING_SLANT * anatomy.leg))
        pressed = pressed + (half_width * tipped)[..., None] * left[:, None]
    time_constant = FPS * np.sqrt(figure.stance_height / GRAVITY)
    weight = signals.gaussian(_weight(centre, pelvis, feet, anatomy), 2.5, keep_trend=True)
    sway = np.zeros_like(centre)
    for _ in range(3):
        moved = weight + sway[:, :2]
        padded = np.pad(moved, ((1, 1), (0, 0)), "reflect", reflect_type="odd")
        pressure = moved - time_constant**2 * np.diff(padded, 2, axis=0)
        off = (_off_the_feet(pressure, pressed, feet.planted) * left[:, :2]).sum(axis=1)
        off -= off.clip(-half_width / 4, half_width / 4)  # balance can make up that much
        sway -= signals.pendulum(off, time_constant)[:, None] * left
    return _capped(sway, MOST_SWAY * anatomy.leg)


def _weight(centre: Array, pelvis: Array, feet: Feet, anatomy: Anatomy) -> Array:
    """(T, 2) roughly where the rig's centre of mass is."""
    figure = anatomy.figure
    pos, quat = (each[0] for each in figure.play(figure.standing()))
    # A body goes with the trunk, or with its foot by as much as it is below the hips.
    centres = pos + quaternions.rotate(quat, figure.mass_centres) - anatomy.standing["hips"]
    with_foot = np.zeros((2, len(pos)))
    for foot, side in enumerate(SIDES):
        leg = figure.joint_bodies[figure.limb_joints(side, LEG)]
        with_foot[foot, leg] = np.clip(-centres[leg, 2] / anatomy.leg, 0, 1)
    masses = figure.masses / figure.masses.sum()
    trunk = (masses * ~np.any(with_foot, axis=0)) @ centres
    weight = centre + quaternions.rotate(pelvis, trunk)
    weight += (with_foot @ masses) @ (feet.pos - centre[:, None])
    return weight[:, :2]


def _sole_middles(feet: Feet) -> Array:
    flat = quaternions.from_yaw(feet.angles[..., 0])
    return feet.pos + quaternions.rotate(flat, feet.outline.mean(axis=1))


def _hips(centre: Array, pelvis: Array, anatomy: Anatomy) -> Array:
    offsets = np.array([anatomy.joints[f"{side}_thigh"] for side in SIDES])
    return centre[:, None] + quaternions.rotate(pelvis[:, None], offsets - anatomy.standing["hips"])


def _off_the_feet(points: Array, soles: Array, planted: Array) -> Array:
    """(T, 2) from the line between the planted ones of (T, 2, 3) soles; zero in flight."""
    ends = np.where(planted[..., None], soles, soles[:, ::-1])[..., :2]
    between, off = ends[:, 1] - ends[:, 0], points - ends[:, 0]
    along = (off * between).sum(axis=1) / (between**2).sum(axis=1).clip(1e-9)
    return (off - along.clip(0, 1)[:, None] * between) * np.any(planted, axis=1)[:, None]


def _capped(vectors: Array, most: float) -> Array:
    size = np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return vectors * most * np.tanh(size / most) / size


def overreach(centre: Array, pelvis: Array, feet: Feet, anatomy: Anatomy) -> Array:
    """(T,) how far the hips must come down for the legs to reach the floor."""
    leg = _hips(centre, pelvis, anatomy) - feet.pos
    reach = np.cos(LEAST_KNEE_BEND / 2) * anatomy.leg
    highest = np.sqrt(np.maximum(reach**2 - (leg[..., :2] ** 2).sum(axis=-1), reach**2 / 4))
    excess = np.where(signals.dilate(feet.grounded, 2), leg[..., 2] - highest, 0).max(axis=1)
    # Most of it is taken out slowly, so that the source's bounce stays.
    slow = signals.gaussian(signals.dilate(np.maximum(excess, 0), 15), 15) / 2
    return slow + signals.envelope(excess - slow, 3.0)
