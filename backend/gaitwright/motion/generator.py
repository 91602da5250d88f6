"""Make a looping, foot-planted gait for any rig from a few parameters."""

import numpy as np
from msgspec.structs import replace

from gaitwright.core import footwork
from gaitwright.core.arrays import Array
from gaitwright.core.clipping import ALLOWED_OVERLAP
from gaitwright.core.errors import MotionError
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import ARM, LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.motion.carriage import carry, spared_load
from gaitwright.motion.dynamics import FootPlan, feasible
from gaitwright.motion.footfalls import ankle_positions, plan_footfalls
from gaitwright.motion.gait import Gait
from gaitwright.motion.legs import place_feet
from gaitwright.motion.move import Move
from gaitwright.motion.moves import generate_move
from gaitwright.motion.pressure import shift_to_balance
from gaitwright.rigging.model import rig_figure
from gaitwright.rigging.overlaps import shell_overlaps

# Of a leg's full length. Any straighter, the knee has to snap to follow the hip.
_REACH = 0.98
_BALANCE_PASSES = 5
_PLANTING_PASSES = 3
_ATTEMPTS = 14
# Of a clean motion, for legs of the standard length.
_ALLOWED_SINKING = 0.002
_ALLOWED_SLIP = 0.02
_GAP = 0.02
_TRUNK = ("hip_sway", "hip_twist", "shoulder_roll", "shoulder_twist", "lean", "lurch")


def generate(gait: Gait | Move, rig: Rig) -> Motion:
    """One clean cycle from the left touchdown, toned down as far as the rig's build forces.

    A move is made once, and is no loop.
    """
    if isinstance(gait, Move):
        return generate_move(gait, rig)
    figure = rig_figure(rig)
    if gait.flight:
        fastest = rig.fastest_run * _frames(figure, gait) / FPS / figure.scale
        gait = replace(gait, stride=min(gait.stride, fastest))
    # Shells that overlap even when standing are the rig's fault, and `check_rig` says so.
    standing = shell_overlaps(rig, figure.stance[None])
    for _ in range(_ATTEMPTS):
        motion, miss = _run(rig, gait) if gait.flight else _cycle(figure, gait)
        clipping = [
            pair
            for pair, depth in shell_overlaps(rig, motion.joint_pos).items()
            if depth > standing.get(pair, 0.0) + ALLOWED_OVERLAP * figure.scale / 2
        ]
        fault = _fault(figure, gait, motion, miss, clipping)
        if fault is None:
            return motion
        cause, gait = fault
    raise MotionError(
        f"The rig {rig.name!r} cannot do this gait: {cause}. Make the style less extreme, "
        "or look the rig over with `gaitwright rig check`."
    )


def _frames(figure: Figure, gait: Gait) -> int:
    # Like a pendulum, a longer leg swings more slowly.
    return 2 * round(60 / gait.cadence * np.sqrt(figure.scale) * FPS)


def _cycle(figure: Figure, gait: Gait) -> tuple[Motion, float]:
    """The gait as it is asked for, and the farthest that a foot is from its place."""
    steps = plan_footfalls(figure, gait, _frames(figure, gait))
    root_quat, angles = carry(figure, gait, steps.phase)
    root_pos = steps.travel + np.array([0.0, 0.0, figure.stance_height])
    # Lowest as the weight lands, and lower still on a spared leg.
    bounce = gait.bounce * figure.scale * (0.5 - 0.5 * np.cos(2 * steps.phase - 0.5))
    bounce -= 0.25 * figure.leg_length * np.radians(gait.lurch) * spared_load(gait, steps.phase)

    ankles = ankle_positions(figure, steps, steps.foot_quat)
    pos, quat = figure.poses(root_pos, root_quat, angles)
    for index in range(_BALANCE_PASSES + _PLANTING_PASSES):
        if index < _BALANCE_PASSES:
            pressure = steps.pressure - steps.travel[:, :2]
            shift = shift_to_balance(figure, pos - steps.travel[:, None], quat, pressure, FPS)
            ceiling = root_pos[:, 2] + headroom_of(figure, pos, ankles - shift[:, None])
            root_pos = root_pos + shift
            root_pos[:, 2] = bounce + (ceiling - bounce).min() - gait.crouch * figure.scale
        angles = place_feet(figure, root_pos, root_quat, angles, ankles, steps.foot_quat)
        pos, quat = figure.poses(root_pos, root_quat, angles)
        # An ankle that cannot roll, or bend far enough, leaves the foot on an edge.
        ankles = ankle_positions(figure, steps, quat[:, figure.feet])

    miss = float(np.linalg.norm(pos[:, figure.feet] - ankles, axis=-1).max())
    root_pos[:, 0] -= root_pos[0, 0]
    return Motion(figure.joint_names, root_pos, root_quat, angles, steps.contacts, loop=True), miss


def _run(rig: Rig, gait: Gait) -> tuple[Motion, float]:
    """Like `_cycle`, but gravity decides the bounce, and a swinging foot may give way."""
    figure = rig_figure(rig)
    steps = plan_footfalls(figure, gait, _frames(figure, gait))
    root_quat, angles = carry(figure, gait, steps.phase)
    ankles = ankle_positions(figure, steps, steps.foot_quat)
    root_pos = steps.travel + np.array([0.0, 0.0, figure.stance_height])
    pos = figure.poses(root_pos, root_quat, angles)[0]
    headroom = headroom_of(figure, pos, ankles)[steps.contacts.any(axis=1)].min()
    root_pos[:, 2] += headroom - gait.crouch * figure.scale
    angles = place_feet(figure, root_pos, root_quat, angles, ankles, steps.foot_quat)
    rough = Motion(figure.joint_names, root_pos, root_quat, angles, steps.contacts, loop=True)
    least = np.tile([-np.inf, -np.inf, 0.005 * figure.scale], (len(rough), 1))
    run = feasible(
        rough, FootPlan(ankles, steps.foot_quat, least, np.full_like(least, np.inf)), rig
    )

    pos, quat = (each[:, figure.feet] for each in figure.play(run))
    down, angles = steps.contacts[..., None], run.joint_pos
    turned = np.where(down, steps.foot_quat, quat)
    for _ in range(_PLANTING_PASSES):
        ankles = np.where(down, ankle_positions(figure, steps, quat), pos)
        angles = place_feet(figure, run.root_pos, run.root_quat, angles, ankles, turned)
        poses = figure.poses(run.root_pos, run.root_quat, angles)
        pos, quat = (each[:, figure.feet] for each in poses)
    root_pos = run.root_pos - run.root_pos[0] * [1, 0, 0]
    run = Motion(figure.joint_names, root_pos, run.root_quat, angles, steps.contacts, loop=True)
    return run, float(np.linalg.norm(pos - ankles, axis=-1).max())


def headroom_of(figure: Figure, pos: Array, ankles: Array) -> Array:
    """(T,) how far the hips could rise with both legs still reaching their ankles."""
    legs = pos[:, [[figure.parts[f"{side}_{part}"] for part in LEG] for side in SIDES]]
    reach = _REACH * np.linalg.norm(np.diff(legs, axis=2), axis=-1).sum(axis=-1)
    span = legs[:, :, 0] - ankles
    upright = np.sqrt(np.maximum(reach**2 - (span[..., :2] ** 2).sum(axis=-1), (reach / 2) ** 2))
    return (upright - span[..., 2]).min(axis=1)


def _fault(
    figure: Figure, gait: Gait, motion: Motion, miss: float, clipping: list[tuple[int, int]]
) -> tuple[str, Gait] | None:
    """What keeps a cycle from being clean, if anything, and a gait that has less of it."""
    soles = figure.soles(*figure.play(motion.tiled(2)))
    wider = replace(gait, stance_width=gait.stance_width + 0.1)
    slip = footwork.foot_slip(soles, figure.scale)
    # With a hip or knee at its stop, a leg reaches its place only by wrenching sideways.
    above_ankles = [
        joint
        for side in SIDES
        for joint in figure.limb_joints(side, LEG[:2])
        if np.ptp(motion.joint_pos[:, joint]) > 0
    ]
    stopped = (motion.joint_pos[:, above_ankles, None] == figure.joint_range[above_ankles]).any()
    if stopped or miss > _ALLOWED_SINKING * figure.scale / 2 or slip > _ALLOWED_SLIP * figure.scale:
        legwork = ("stride", "step_height", "crouch", "bounce", "toe_off", "heel_strike")
        gait = replace(gait, stance_width=1 + 0.9 * (gait.stance_width - 1))
        return "its feet cannot reach their places", _toned_down(gait, *legwork, "toe_out", *_TRUNK)

    if (soles[:, 0, :, 1].min(axis=1) - soles[:, 1, :, 1].max(axis=1)).min() < _GAP * figure.scale:
        return "its feet brush each other", wider

    if clipping:
        first, second = clipping[0]
        cause = f"{figure.body_names[first]} runs into {figure.body_names[second]}"
        moving = set(figure.chain(first)) ^ set(figure.chain(second))
        if any(moving.intersection(figure.limb_joints(side, ARM)) for side in SIDES):
            gait = replace(gait, arm_spread=gait.arm_spread + 3)
            return cause, _toned_down(gait, "arm_cross", "arm_raise")
        if all(moving.intersection(figure.limb_joints(side, LEG)) for side in SIDES):
            return cause, wider
        return cause, _toned_down(gait, "step_height", "crouch", "chin_up", "head_turn", *_TRUNK)

    speeds = np.abs(np.roll(motion.joint_pos, 1, axis=0) - motion.joint_pos).max(axis=0) * FPS
    if (haste := speeds / figure.speed_limits).max() > 1:
        cause = f"{figure.joint_names[haste.argmax()]} cannot turn fast enough"
        return cause, replace(gait, cadence=gait.cadence / min(1.04 * haste.max(), 1.2))
    return None


def _toned_down(gait: Gait, *names: str) -> Gait:
    changes = {name: 0.9 * getattr(gait, name) for name in names}
    if "step_height" in changes:
        changes["step_height"] = max(changes["step_height"], min(gait.step_height, 0.02))
    return replace(gait, **changes)
