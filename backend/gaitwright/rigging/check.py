"""Look a rig over before time is spent on training it."""

from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from gaitwright.core import footwork, quaternions
from gaitwright.core.figure import Figure
from gaitwright.core.parts import SIDES
from gaitwright.core.rig import Rig
from gaitwright.rigging.floor import add_floor
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import compile_spec, rig_figure, rig_spec
from gaitwright.rigging.overlaps import ALLOWED_OVERLAP, shell_overlaps

STANDING_SECONDS = 3.0
_TIMESTEP = 0.002
# A policy balances on soft servos. What no policy makes up for shows with servos this much stiffer.
_BRACED = 5.0
_STEPPING_KNEE = np.radians(65)
_FALLEN_TILT = np.radians(25)
_FALLEN_HEIGHT = 0.8  # of the standing height


def check_rig(rig: Rig) -> dict[str, Any]:
    """A rig's figures (kg, m, s), `problems` and `notes` in plain words; `ok` if no problem."""
    figure = rig_figure(rig)
    pos, quat = (each[0] for each in figure.play(figure.standing()))
    height = max(
        (pos[mesh.body] + quaternions.rotate(quat[mesh.body], mesh.vertices))[:, 2].max()
        for mesh in rig_meshes(rig)
    )
    overlaps = {
        tuple(figure.body_names[body] for body in pair): depth
        for pair, depth in shell_overlaps(rig, figure.stance[None]).items()
        if depth > ALLOWED_OVERLAP * figure.scale
    }
    stood = _seconds_standing(rig, figure, 1.0)

    problems = list(_stance_problems(figure))
    problems += [
        f"The shells of {first} and {second} overlap by {1000 * depth:.0f} mm in the stance. "
        "Shrink one, change the stance, or exclude the pair in model.xml."
        for (first, second), depth in overlaps.items()
    ]
    problems += [
        f"The shells of {figure.body_names[first]} and {figure.body_names[second]} meet when the "
        "knee bends as in a step. Shrink one, or exclude the pair in model.xml."
        for first, second in _knee_blocks(rig, figure)
    ]
    notes = []
    if stood < STANDING_SECONDS:
        falls = f"With its servos only holding the stance, it falls after {stood:.1f} s"
        if _seconds_standing(rig, figure, _BRACED) < STANDING_SECONDS:
            problems.append(
                f"{falls}, and stiffer servos do not help. Make its leg motors stronger, "
                "or bring its weight over the middle of its feet."
            )
        else:
            notes.append(f"{falls}. Its motors are strong enough, so it can learn to balance.")
    return {
        "name": rig.name,
        "ok": not problems,
        "problems": problems,
        "notes": notes,
        "mass": float(figure.masses.sum()),
        "height": float(height),
        "leg_length": figure.leg_length,
        "joints": len(figure.joint_names),
        "joint_names": list(figure.joint_names),
        "parts": dict(rig.parts),
        "overlaps": [{"bodies": list(pair), "depth": depth} for pair, depth in overlaps.items()],
        "stands": stood >= STANDING_SECONDS,
        "seconds_standing": stood,
    }


def _stance_problems(figure: Figure) -> Iterator[str]:
    low, high = figure.joint_range.T
    for joint in np.flatnonzero((figure.stance < low) | (figure.stance > high)):
        yield (
            f"The stance has {figure.joint_names[joint]} at {figure.stance[joint]:g}, outside its "
            f"range of {low[joint]:g} to {high[joint]:g}. Correct [stance] in rig.toml."
        )
    soles = figure.soles(*figure.play(figure.standing()))
    if (gap := footwork.foot_heights(soles).max()) > footwork.TOUCH_HEIGHT * figure.scale:
        yield (
            f"One foot is {1000 * gap:.0f} mm off the floor in the stance. "
            "Bend both legs alike in [stance] in rig.toml."
        )
    across, aside, _ = (soles[0, 0] - soles[0, 1]).mean(axis=0)
    if aside < abs(across):
        yield (
            "The left foot is not on the left (+Y). Turn the model to face +X, "
            "or swap left and right in [parts] in rig.toml."
        )


def _knee_blocks(rig: Rig, figure: Figure) -> list[tuple[int, int]]:
    """Pairs of bodies that are clear in the stance, but stop a knee from bending."""
    knees = [figure.chain(figure.parts[f"{side}_shin"])[-1] for side in SIDES]
    low, high = figure.joint_range[knees].T
    bent = figure.stance.copy()
    bent[knees] = np.clip(np.sign(low + high) * _STEPPING_KNEE, low, high)
    standing = shell_overlaps(rig, figure.stance[None])
    return [
        pair
        for pair, depth in shell_overlaps(rig, bent[None]).items()
        if standing.get(pair, 0.0) <= ALLOWED_OVERLAP * figure.scale < depth
    ]


def _seconds_standing(rig: Rig, figure: Figure, stiffen: float) -> float:
    """How long the servos alone keep it up, to at most `STANDING_SECONDS`."""
    spec = rig_spec(rig)
    add_floor(spec)
    spec.option.timestep = _TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model = compile_spec(spec, rig)
    model.actuator_gainprm[:, 0] *= stiffen
    model.actuator_biasprm[:, 1:3] *= [stiffen, np.sqrt(stiffen)]
    data = mujoco.MjData(model)
    data.qpos = np.concatenate([[0, 0, figure.stance_height], quaternions.IDENTITY, figure.stance])
    data.ctrl = figure.stance
    for step in range(round(STANDING_SECONDS / _TIMESTEP)):
        mujoco.mj_step(model, data)
        upright = data.xmat[1, 8] > np.cos(_FALLEN_TILT)
        # MuJoCo answers a blow-up by starting again, which would look like standing.
        exploded = data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number > 0
        if exploded or not upright or data.qpos[2] < _FALLEN_HEIGHT * figure.stance_height:
            return step * _TIMESTEP
    return STANDING_SECONDS
