"""What physics changed in each body part, from the gait played beside a stride of its clip."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from gaitwright.core import quaternions
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.parts import ARM, LEG, SIDES
from gaitwright.core.requests import Appraisal, Change
from gaitwright.core.rig import Rig
from gaitwright.core.strides import matching_frames
from gaitwright.evaluate.causes import Evidence, Part, spoken
from gaitwright.evaluate.findings import Findings
from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.evaluate.randomised import SETTLING_SECONDS
from gaitwright.evaluate.stage import Stage
from gaitwright.motion.liveliness import leeway
from gaitwright.rigging.model import rig_figure
from gaitwright.task.controller import Controller
from gaitwright.task.material import Material
from gaitwright.task.travel import own_velocity

_STRIDES = 3
_NOTICED = 0.5  # of what a finished gait may differ by
_POSE_LEEWAY = 10.0  # degrees, in one joint over the stride
_SLOWED = 0.95
# A part's figure of liveliness: the verb, and the words for less and for more.
_MOVEMENTS = {
    "leg": ("swings", "less", "more"),
    "foot_lift": ("lifts its foot", "lower", "higher"),
    "pelvis_sway": ("sways", "less", "more"),
    "pelvis_bounce": ("bounces", "less", "more"),
    "chest": ("turns", "less", "more"),
    "head": ("moves", "less", "more"),
}


class Difference(NamedTuple):
    size: float  # in leeways
    words: str
    overdone: bool = False  # it moves more than the clip


def followed_stride(material: Material) -> Motion:
    if material.steps:
        return material.walks[0].cycle
    return replace(material.as_one_gait().stands[0][:1], loop=True)


def shown_clips(rig: Rig, controller: Controller, motions: list[Motion]) -> list[Motion]:
    """Those of its first gait, or the stance if it has only moves."""
    return controller.repertoire.gaits[0].references(motions) or [rig_figure(rig).standing()]


def appraise(rig: Rig, controller: Controller, motions: list[Motion]) -> Appraisal:
    first = shown_clips(rig, controller, motions)
    figure, stride = rig_figure(rig), followed_stride(Material.of(first, rig))
    command = np.array(controller.own_command)
    cycle, start = controller.cycle_frames(command), SETTLING_SECONDS * FPS
    frames = start + (_STRIDES + 2) * cycle + FPS
    velocities = torch.tensor(command).expand(frames, 1, 3)
    take = Stage(rig, controller).play(velocities, freeze_fallen=False)
    played, upright = take.motion(), int(take.upright.sum())
    if upright < frames:
        evidence = Evidence(rig, stride, played[: upright + 1], take.torques[: upright + 1, 0])
        legs = [joint for side in SIDES for joint in figure.limb_joints(side, LEG)]
        what = f"Falls after {upright / FPS:.1f} s."
        fall = evidence.explain(Part("Whole body", legs, balances=True, lean="Safer"), what)
        return Appraisal([fall], [], None, stride, played[: upright + FPS])

    shown = _whole_strides(played, stride, start, cycle)
    learned = replace(played[shown], loop=True)
    evidence = Evidence(rig, stride, learned, take.torques[shown, 0])
    findings = nominal_findings(rig, controller, motions, brief=True)
    strides = stride.tiled(_STRIDES)
    clip = strides[np.arange(len(learned)) * len(strides) // len(learned)]
    sized, kept = [], []
    for part, figures in _parts(figure):
        found = [*_movements(findings, figures, figure), *_poses(part, learned, clip, figure)]
        found = sorted((each for each in found if each.size >= _NOTICED), reverse=True)
        if found:
            what = "; ".join(each.words for each in found[:3])
            change = evidence.explain(part, f"{what[0].upper()}{what[1:]}.", found[0].overdone)
            sized.append((found[0].size, change))
        else:
            kept.append(part.name)
    changes = [change for _, change in sorted(sized, key=lambda each: -each[0])]
    error = findings["style_error_degrees"].value if "style_error_degrees" in findings else None
    return Appraisal([*_pace(stride, command, figure), *changes], kept, error, strides, learned)


def _whole_strides(played: Motion, stride: Motion, start: int, cycle: int) -> slice:
    """From the moment at which the clip's stride begins, to where the pose comes round again."""
    behind = -matching_frames(played[start : start + FPS], stride)[0] / len(stride) % 1
    start += round(behind * cycle)
    ends = start + _STRIDES * cycle + np.arange(-_STRIDES, _STRIDES + 1)
    seams = np.abs(played.joint_pos[ends] - played.joint_pos[start]).sum(axis=1)
    return slice(start, int(ends[seams.argmin()]))


def _parts(figure: Figure) -> Iterator[tuple[Part, list[str]]]:
    """Those that the rig has, each with its figures of liveliness."""
    legs = [figure.limb_joints(side, LEG) for side in SIDES]
    for side, joints in zip(SIDES, legs, strict=True):
        yield Part(f"{side.title()} leg", joints, True), [f"{side}_leg", f"{side}_foot_lift"]
    # The legs carry the hips, and a chest that has no joints of its own.
    carriers = [*legs[0], *legs[1]]
    yield Part("Hips", carriers, True, carried=True), ["pelvis_sway", "pelvis_bounce"]
    spine = figure.chain(figure.parts.get("chest", 0))
    yield Part("Chest", spine or carriers, True, carried=not spine), ["chest"]
    if "head" in figure.parts:
        neck = [joint for joint in figure.chain(figure.parts["head"]) if joint not in spine]
        yield Part("Head", neck, True, carried=not neck), ["head"]
    for side in SIDES:
        if joints := figure.limb_joints(side, ARM):
            yield Part(f"{side.title()} arm", joints, False), []


def _movements(findings: Findings, names: list[str], figure: Figure) -> Iterator[Difference]:
    for name in names:
        found = findings.get(f"liveliness.{name}")
        if found and found.value is not None and found.reference is not None:
            verb, less, more = next(
                words for end, words in _MOVEMENTS.items() if name.endswith(end)
            )
            unit = "°" if found.unit == "deg" else f" {found.unit}"
            amounts = f"{found.value:.0f}{unit} for the clip's {found.reference:.0f}{unit}"
            size = abs(found.value - found.reference) / leeway(name, found.reference, figure)
            overdone = found.value > found.reference
            yield Difference(size, f"{verb} {more if overdone else less} ({amounts})", overdone)


def _poses(part: Part, learned: Motion, clip: Motion, figure: Figure) -> Iterator[Difference]:
    """The joint that is furthest from the clip, and for the hips their height and lean."""
    if part.name == "Hips":
        rise = 1000 * float((learned.root_pos - clip.root_pos)[:, 2].mean())
        way = "lower" if rise < 0 else "higher"
        yield Difference(abs(rise) / (20 * figure.scale), f"carried {abs(rise):.0f} mm {way}")
        got, wanted = (
            quaternions.to_euler(each.root_quat)[:, 1].mean() for each in (learned, clip)
        )
        lean = float(np.degrees(got - wanted))
        way = "back" if lean < 0 else "forward"
        yield Difference(abs(lean) / _POSE_LEEWAY, f"tilted {abs(lean):.0f}° further {way}")
    if not part.carried:
        apart = np.degrees(np.abs(learned.joint_pos - clip.joint_pos).mean(axis=0))[part.joints]
        name = spoken(figure.joint_names[part.joints[apart.argmax()]])
        yield Difference(apart.max() / _POSE_LEEWAY, f"{name} is {apart.max():.0f}° off on average")


def _pace(stride: Motion, command: Array, figure: Figure) -> Iterator[Change]:
    wanted, got = (float(np.linalg.norm(each)) for each in (own_velocity(stride, figure), command))
    if got < _SLOWED * wanted - 0.05 * figure.scale:
        yield Change(
            "Pace",
            f"Slower: {got:.2f} m/s for the clip's {wanted:.2f}.",
            "speed",
            "The clip is faster than the rig's top speed in that direction.",
            "Shorten the stride or retime the clip.",
        )
