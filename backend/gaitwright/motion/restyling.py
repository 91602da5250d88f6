"""What the style sliders do to a gait's parameters, and to any motion."""

from dataclasses import replace

import msgspec
import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import Motion
from gaitwright.core.parts import ARM, SIDES
from gaitwright.core.sliders import SLIDERS, Values
from gaitwright.motion import footsteps
from gaitwright.motion.anatomy import LEFT, UP, Anatomy
from gaitwright.motion.carriage import carry
from gaitwright.motion.cycles import stride_frames
from gaitwright.motion.edit import warped
from gaitwright.motion.footfalls import LEFT_RIGHT
from gaitwright.motion.footsteps import Feet
from gaitwright.motion.gait import Gait
from gaitwright.motion.ik import Solver
from gaitwright.motion.liveliness import swing
from gaitwright.motion.progress import OnProgress
from gaitwright.motion.refitting import feet_of, lifted, stand_on, unrolled

_PLAIN = Gait()
# The parameters of a gait that each slider multiplies, and how much of Attitude it takes.
_SWINGS = {
    "stride": (("stride",), 0.2),
    "tempo": (("cadence",), 0.0),
    "step_height": (("step_height",), 0.5),
    "bounce": (("bounce",), 0.8),
    "hip_sway": (("hip_sway", "hip_twist"), 0.8),
    "shoulder_sway": (("shoulder_roll", "shoulder_twist", "lurch"), 0.8),
    "arm_swing": (("arm_swing", "elbow_swing"), 0.8),
    "head_motion": (("head_bob", "head_turn"), 0.8),
}
_POSTURE = ("lean", "chin_up", "arm_raise", "arm_spread", "elbow_bend")
_POSTURE_SHARE = 0.5  # of Attitude goes into how far the posture is from a plain walk's
_SHOULDERS_IN_TRUNK = 0.7  # where hips and chest are one piece


def restyled_gait(gait: Gait, values: Values, figure: Figure) -> Gait:
    changed = msgspec.structs.asdict(gait)
    for slider, gain in _gains(values).items():
        for name in _SWINGS[slider][0]:
            size = abs(changed[name])
            # A sway that the style lacks can be brought in. Steps that it lacks cannot.
            if gain > 1 and SLIDERS[slider].group != "Steps":
                size = max(size, getattr(_PLAIN, name))
            changed[name] += np.copysign(size, changed[name]) * (gain - 1)
    for name in (*_POSTURE, "arm_cross", "toe_out"):
        changed[name] += _boldness(values) * (changed[name] - getattr(_PLAIN, name))
        changed[name] += values.get(name, 0.0)
    changed["crouch"] += values["crouch"] / 100
    standing = figure.soles(*figure.play(figure.standing()))[0, ..., 1].mean(axis=1) @ LEFT_RIGHT
    changed["stance_width"] += values["stance_width"] / 100 * figure.scale / standing
    if gait.stride:
        changed["step_height"] = max(changed["step_height"], 0.01)
    fields = msgspec.inspect.type_info(Gait).fields  # type: ignore[attr-defined]
    return Gait(**{f.name: float(np.clip(changed[f.name], f.type.ge, f.type.le)) for f in fields})


def restyled(
    motion: Motion, values: Values, solver: Solver, on_progress: OnProgress | None = None
) -> Motion:
    """The trunk, arms and feet are each changed, and the legs then fitted between them."""
    anatomy, figure, gains = solver.anatomy, solver.anatomy.figure, _gains(values)
    if gains["tempo"] != 1 and len(motion) > 2:
        dragged = footsteps.drags(motion, figure.soles(*figure.play(motion)), figure.scale)
        motion = warped(motion, dragged, np.full(len(motion), gains["tempo"]))[0]
    whole, cycle = unrolled(motion), stride_frames(motion)
    course = whole.heading - swing(whole.heading[:, None], cycle)[:, 0]
    left = quaternions.rotate(quaternions.from_yaw(course), LEFT)
    sway = swing(whole.root_pos, cycle)
    path = (whole.root_pos - sway) * (1 - UP)

    feet = feet_of(whole, anatomy)
    width = np.abs(((feet.pos[:, 0] - feet.pos[:, 1]) * left).sum(axis=1).mean())
    wider = values["stance_width"] / 100 * figure.scale
    feet = _stepped(feet, path, cycle, gains)
    feet = replace(
        feet,
        pos=feet.pos + wider / 2 * left[:, None] * LEFT_RIGHT[:, None],
        angles=feet.angles + np.radians(values["toe_out"]) * LEFT_RIGHT[:, None] * [1, 0, 0],
    )

    root_pos = whole.root_pos + (gains["stride"] - 1) * path
    # Feet that are further apart take more sway to stand over.
    aside = (sway * left).sum(axis=1, keepdims=True) * left
    root_pos += aside * np.clip(wider / max(width, 0.1 * figure.scale), -0.5, 1)
    root_pos[:, 2] += (gains["bounce"] - 1) * sway[:, 2] - values["crouch"] / 100 * figure.scale
    root_quat, joint_pos = _carried(whole, cycle, values, anatomy)
    carried = replace(whole, root_pos=root_pos, root_quat=root_quat, joint_pos=joint_pos)
    # Leaning must not take the weight off the feet.
    before, after = (figure.centre_of_mass(*figure.play(m)) - m.root_pos for m in (whole, carried))
    off = after - before
    carried = replace(carried, root_pos=root_pos - (off - swing(off, cycle)) * (1 - UP))
    return stand_on(carried, feet, len(motion), solver, on_progress)


def _gains(values: Values) -> Values:
    bolder = values["attitude"] - 1
    return {name: values[name] * (1 + share * bolder) for name, (_, share) in _SWINGS.items()}


def _boldness(values: Values) -> float:
    return _POSTURE_SHARE * (values["attitude"] - 1)


def _stepped(feet: Feet, path: Array, cycle: int, gains: Values) -> Feet:
    """Longer and higher steps along a path that is stretched with them."""
    reach = swing((feet.pos - path[:, None]).reshape(-1, 6), cycle).reshape(-1, 2, 3)
    longer = (gains["stride"] - 1) * (path[:, None] + reach * (1 - UP))
    heights = footwork.foot_heights(feet.soles())
    # In a leap the lower foot is up only because the body is.
    leap = heights.min(axis=1, keepdims=True)
    heights = leap + gains["step_height"] * (heights - leap)
    return lifted(replace(feet, pos=feet.pos + longer), heights)


def _carried(whole: Motion, cycle: int, values: Values, anatomy: Anatomy) -> tuple[Array, Array]:
    """The root's quaternions and the joint angles, with the legs as they were."""
    figure, gains = anatomy.figure, _gains(values)
    pelvis = figure.parts["pelvis"]
    to_pelvis, to_chest = (
        set(figure.chain(figure.parts.get(p, pelvis))) for p in ("pelvis", "chest")
    )
    neck = set(figure.chain(figure.parts.get("head", 0))) - to_chest - to_pelvis
    arms = [joint for side in SIDES for joint in figure.limb_joints(side, ARM)]
    hips, shoulders = gains["hip_sway"], gains["shoulder_sway"]
    trunk = hips + _SHOULDERS_IN_TRUNK * (shoulders - hips)
    gain = np.ones(3 + len(figure.stance))  # the root's roll, pitch and yaw, then the joints
    gain[:3] = np.where(anatomy.waist_axes(), shoulders if to_pelvis else hips, trunk)
    for joints, factor in (
        (to_pelvis - to_chest, hips),
        (to_chest - to_pelvis, shoulders),
        (neck, gains["head_motion"]),
        (arms, gains["arm_swing"]),
    ):
        gain[3:][list(joints)] = factor

    turns = np.unwrap(quaternions.to_euler(whole.root_quat), axis=0)
    pose = np.column_stack([turns, whole.joint_pos])
    swings, plain = swing(pose, cycle), _posture(figure, _PLAIN)
    upper = [1, *(3 + joint for joint in (*to_pelvis ^ to_chest, *neck, *arms))]
    pose[:, upper] += _boldness(values) * (pose - swings - plain)[:, upper]
    pose += (gain - 1) * swings
    for name in _POSTURE:
        # The generator knows which joints make each posture, so one degree of it is measured.
        nudged = msgspec.structs.replace(_PLAIN, **{name: getattr(_PLAIN, name) + 1})
        pose += values[name] * (_posture(figure, nudged) - plain)
    return quaternions.from_euler(pose[:, :3]), np.clip(pose[:, 3:], *figure.joint_range.T)


def _posture(figure: Figure, gait: Gait) -> Array:
    """The mean of a gait's root angles and joint angles."""
    root_quat, joint_pos = carry(figure, gait, np.arange(4) * np.pi / 2)
    return np.column_stack([quaternions.to_euler(root_quat), joint_pos]).mean(axis=0)
