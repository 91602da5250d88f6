"""A walk at any velocity, adapted until the rig's build allows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.clipping import ALLOWED_OVERLAP
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import ARM, SIDES
from gaitwright.core.rig import Rig
from gaitwright.motion.gait import Gait
from gaitwright.motion.walker.cycle import Cycle, solve_cycle
from gaitwright.motion.walker.plan import plan_steps, step_rate
from gaitwright.motion.walker.whole_body import WholeBody
from gaitwright.rigging.model import rig_figure
from gaitwright.rigging.overlaps import shell_overlaps

_ATTEMPTS = 6
_LONGEST_STEP = 1.0  # leg lengths
_WIDEST_TURN = 1.5  # radians a step
_ARM_SWING = 30.0  # degrees for a step of one leg length


@dataclass(frozen=True)
class _Choices:
    rate: float  # steps a second
    extra_width: float = 0.0
    arm_spread: float = 9.0  # degrees


def model_based_walk(rig: Rig, velocity: Sequence[float]) -> Motion:
    """One closed, balanced cycle from the left touchdown.

    `velocity` is forward and left in m/s and the turn in rad/s, in the heading frame. The cycle
    follows the arc that it draws from the origin, facing +X. At zero it steps on the spot.
    """
    twist, figure = _parsed(velocity), rig_figure(rig)
    body, choices = WholeBody(rig), _Choices(step_rate(figure, twist))
    causes = []
    for _ in range(_ATTEMPTS):
        step = twist / choices.rate
        if np.hypot(*step[:2]) > _LONGEST_STEP * figure.leg_length or abs(step[2]) > _WIDEST_TURN:
            causes.append("its steps would be longer than its legs can reach")
            break
        plan = plan_steps(figure, twist, choices.rate, choices.extra_width)
        manner = _manner(step[0] / figure.leg_length, choices.arm_spread)
        cycle = solve_cycle(figure, body, plan, manner)
        if (fault := _fault(rig, figure, cycle, choices)) is None:
            return cycle.motion
        cause, choices = fault
        causes.append(cause)
    raise MotionError(
        f"The rig {rig.name!r} cannot walk at {twist[0]:g} m/s forward, {twist[1]:g} m/s left and "
        f"{twist[2]:g} rad/s: {causes[0]}. Ask for a lower speed, narrow [commands] in rig.toml, "
        "or look the rig over with `gaitwright rig check`."
    )


def _parsed(velocity: Sequence[float]) -> Array:
    try:
        twist = np.array(velocity, dtype=float)
    except (TypeError, ValueError):
        twist = np.empty(0)
    if twist.shape != (3,) or not np.isfinite(twist).all():
        raise MotionError(
            f"{velocity!r} is not a velocity. "
            "Give three finite numbers: forward and left in m/s, and the turn in rad/s."
        )
    return twist


def _manner(step: float, arm_spread: float) -> Gait:
    """A quiet trunk, and arms that swing against a `step` forward in leg lengths."""
    return Gait(
        hip_sway=0,
        hip_twist=0,
        shoulder_roll=0,
        shoulder_twist=0,
        lean=0,
        head_bob=0,
        arm_swing=_ARM_SWING * step,
        elbow_swing=_ARM_SWING * step / 2,
        arm_spread=arm_spread,
    )


def _fault(
    rig: Rig, figure: Figure, cycle: Cycle, choices: _Choices
) -> tuple[str, _Choices] | None:
    """What is wrong with a cycle, if anything, and choices that have less of it."""
    if not cycle.feet_placed:
        return "its feet cannot reach their places", replace(choices, rate=1.15 * choices.rate)
    if not cycle.balanced:
        return "it cannot keep its weight on its soles", replace(choices, rate=0.9 * choices.rate)

    angles = cycle.motion.joint_pos
    haste = np.abs(angles - np.roll(angles, 1, axis=0)).max(axis=0) * FPS / figure.speed_limits
    if haste.max() > 1:
        slower = replace(choices, rate=choices.rate / min(1.1 * haste.max(), 1.3))
        return f"{figure.joint_names[haste.argmax()]} cannot turn fast enough", slower

    # Shells that overlap even when standing are the rig's fault, and `check_rig` says so.
    standing = shell_overlaps(rig, figure.stance[None])
    arms = {joint for side in SIDES for joint in figure.limb_joints(side, ARM)}
    for (first, second), depth in shell_overlaps(rig, angles).items():
        if depth > standing.get((first, second), 0.0) + ALLOWED_OVERLAP * figure.scale / 2:
            cause = f"{figure.body_names[first]} runs into {figure.body_names[second]}"
            if arms.intersection(figure.chain(first) + figure.chain(second)):
                return cause, replace(choices, arm_spread=choices.arm_spread + 5)
            return cause, replace(choices, extra_width=choices.extra_width + 2 * depth)
    return None
