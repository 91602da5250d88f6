"""The stance analysis of "Learning to Walk in Costume": sweep and drop a few poses, and choose."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.parts import ARM, LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.core.stance import Candidate, StanceAnalysis
from gaitwright.rigging import posture
from gaitwright.rigging.drop import DropTest
from gaitwright.rigging.faults import stance_faults
from gaitwright.rigging.model import model_figure, rig_figure, rig_model
from gaitwright.rigging.overlaps import shell_overlaps
from gaitwright.rigging.sweep import sweep_joints

# Lengths are for legs of the standard length.
WORTH_A_CHANGE = 0.01  # of margin, since the rig's actions were made for its own stance
_TIE = 0.001  # of margin, within which the plainer pose wins
_WIDE = 0.05  # each foot further out
_WIDENINGS = np.arange(0.0, 0.1, 0.015)
_ARM_SPREADS = np.arange(0.15, 1.5, 0.1)  # radians
_TALL = 0.5  # of the knees' usual bend
_SAME = np.radians(1)


def analyse_stance(rig: Rig, on_progress: Callable[[float], None] | None = None) -> StanceAnalysis:
    """Of the poses that are sound and stay up through every sweep, the one with most margin."""
    poses, drop, candidates = candidate_poses(rig), DropTest(rig), []
    own = rig_figure(rig)
    for done, (name, pose) in enumerate(poses.items()):
        if on_progress:
            on_progress(done / len(poses))
        angles = dict(zip(own.joint_names, pose.tolist(), strict=True))
        figure = model_figure(rig_model(rig), rig.parts, angles, rig.speed_limits)
        faults = [fault.cause for fault in stance_faults(rig, figure)]
        sweeps = sweep_joints(rig, figure)
        candidates.append(
            Candidate(name, angles, figure.stance_height, faults, sweeps, drop.run(figure))
        )

    def merit(index: int) -> tuple[bool, bool, float]:
        each, handicap = candidates[index], WORTH_A_CHANGE * (index > 0) + _TIE * index
        return each.sound, not each.toppled_by, each.least_margin - handicap * own.scale

    best = max(range(len(candidates)), key=merit)
    return StanceAnalysis(candidates, best if candidates[best].sound else 0)


def candidate_poses(rig: Rig) -> dict[str, Array]:
    """The rig's own stance, and those of three others that its joints allow and that differ."""
    figure = rig_figure(rig)
    centred = _cleared(rig, figure, 0.0)
    tried = {
        "as it is": figure.stance,
        "centred": centred,
        "wide": _cleared(rig, figure, _WIDE),
        "tall": _cleared(rig, _with_straighter_knees(figure, centred), 0.0),
    }
    poses: dict[str, Array] = {}
    for name, pose in tried.items():
        if all(np.abs(pose - other).max() > _SAME for other in poses.values()):
            poses[name] = pose
    return poses


def _cleared(rig: Rig, figure: Figure, widen: float) -> Array:
    """The weight over flat feet. Legs and arms move out only as far as the shells make them."""
    model = rig_model(rig)
    legs, arms = ([set(figure.limb_joints(side, limb)) for side in SIDES] for limb in (LEG, ARM))

    def first_clear(poses: Iterable[Array], concerns: Callable[[set[int]], bool]) -> Array:
        """Else the first. `concerns` tells by the joints between two shells whether they count."""
        tried = []
        for pose in poses:
            tried.append(pose)
            pairs = shell_overlaps(rig, pose[None])
            if not any(concerns({*figure.chain(a)} ^ {*figure.chain(b)}) for a, b in pairs):
                return pose
        return tried[0]

    def on_its_feet(upper_body: Array) -> Array:
        widths = (widen + _WIDENINGS) * figure.scale
        poses = (posture.set_legs(model, figure, upper_body, width) for width in widths)
        return first_clear(poses, lambda between: all(between & leg for leg in legs))

    own = on_its_feet(np.clip(figure.stance, *figure.joint_range.T))
    spreads = (posture.hang_arms(figure, own, each) if each else own for each in (0, *_ARM_SPREADS))
    pose = first_clear(spreads, lambda between: any(between & arm for arm in arms))
    pose = own if pose is own else on_its_feet(pose)
    return np.clip(pose.round(3) + 0.0, *figure.joint_range.T)


def _with_straighter_knees(figure: Figure, pose: Array) -> Figure:
    knees = [figure.chain(figure.parts[f"{side}_shin"])[-1] for side in SIDES]
    straight, ranges = posture.relaxed(figure)[knees], figure.joint_range.copy()
    ranges[knees] = np.sort([straight, straight + _TALL * (pose[knees] - straight)], axis=0).T
    return replace(figure, joint_range=ranges)
