"""Look a rig over before time is spent on training it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gaitwright.core import quaternions
from gaitwright.core.clipping import ALLOWED_OVERLAP
from gaitwright.core.figure import Figure
from gaitwright.core.parts import SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.stance import StanceAnalysis, span_in_degrees
from gaitwright.rigging.faults import stance_faults, standing_overlaps
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure
from gaitwright.rigging.overlaps import shell_overlaps
from gaitwright.rigging.stance import analyse_stance

_STEPPING_KNEE = np.radians(65)


def check_rig(rig: Rig, analysis: StanceAnalysis | None = None) -> dict[str, Any]:
    """A rig's figures (kg, m, s, rad), `problems` and `notes` in plain words; `ok` if no problem.

    `analysis` is its `analyse_stance`, if that is at hand.
    """
    figure, analysis = rig_figure(rig), analysis or analyse_stance(rig)
    pos, quat = (each[0] for each in figure.play(figure.standing()))
    height = max(
        (pos[mesh.body] + quaternions.rotate(quat[mesh.body], mesh.vertices))[:, 2].max()
        for mesh in rig_meshes(rig)
    )
    problems = [" ".join(fault) for fault in stance_faults(rig, figure)]
    problems += [
        f"The shells of {figure.body_names[first]} and {figure.body_names[second]} meet when the "
        "knee bends as in a step. Shrink one, or exclude the pair in model.xml."
        for first, second in _knee_blocks(rig, figure)
    ]
    notes, drop = list(_stance_notes(analysis)), analysis.own.drop
    falls = f"With its servos only holding the stance, it falls after {drop.seconds:.1f} s"
    if not drop.passed:
        problems.append(
            f"{falls}, and stiffer servos do not help. Make its leg motors stronger, "
            "or bring its weight over the middle of its feet."
        )
    elif not drop.stands:
        notes.append(f"{falls}. Its motors are strong enough, so it can learn to balance.")
    overlaps = standing_overlaps(rig, figure)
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
        "stands": drop.stands,
        "seconds_standing": drop.seconds,
        "stance": analysis.summary(),
    }


def _stance_notes(analysis: StanceAnalysis) -> Iterator[str]:
    yield "Stances, with each joint swept through its range:"
    for each in analysis.candidates:
        yield (
            f"  {each.name:9}margin {1000 * each.margin:.0f} mm, at least "
            f"{1000 * each.least_margin:.0f}; the centre of mass moves up to "
            f"{1000 * each.deviation:.0f} mm; dropped, it {each.drop.outcome}"
        )
    yield analysis.verdict
    chosen = analysis.chosen
    if analysis.choice:
        angles = (f"{joint} = {angle:g}" for joint, angle in chosen.angles.items() if angle)
        yield f"Its angles, for [stance] in rig.toml: {', '.join(angles)}."
    if chosen.toppled_by and chosen.margin > 0:
        yield f"It would topple by turning {', '.join(chosen.toppled_by)} all the way."
    if blocked := [sweep for sweep in chosen.sweeps if any(sweep.blockers)]:
        yield "The shells allow less than these joints' ranges:"
    for sweep in blocked:
        yield (
            f"  {sweep.joint}: {span_in_degrees(sweep.angles)}, of {span_in_degrees(sweep.limits)} "
            f"({'; '.join(filter(None, sweep.blockers))})"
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
