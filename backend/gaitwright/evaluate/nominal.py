"""Style, footwork and hardware load with no randomisation or pushes."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from gaitwright.core import footwork
from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Finding, Findings, at_least, at_most
from gaitwright.evaluate.randomised import ON_PACE, SEED, SETTLING_SECONDS
from gaitwright.evaluate.stage import Stage, Take
from gaitwright.evaluate.style import style_errors, style_finding
from gaitwright.motion import signals
from gaitwright.motion.cycles import stride_frames
from gaitwright.motion.footsteps import LEAST_DRAG_FRAMES
from gaitwright.motion.liveliness import LIVELINESS_UNITS, leeway, liveliness
from gaitwright.rigging.model import rig_figure
from gaitwright.task.controller import Controller
from gaitwright.task.travel import standard, travelling, twists

_EPISODES = 10
_SECONDS = 10
_NUDGE = 0.01  # radians on the starting pose, or all episodes would be the same
_SETTLED = slice(SETTLING_SECONDS * FPS, None)
_JITTER_HERTZ = 8
_LEAST_FLIGHT = 10  # per cent of a run
_SAME_STYLE = 0.1  # degrees


def nominal_findings(
    rig: Rig, controller: Controller, references: list[Motion], *, brief: bool = False
) -> Findings:
    """If `brief`, with only one episode of the first walk, and no other commands.

    The figures of any gait but the first begin with `styles.NAME.`
    """
    figure, repertoire = rig_figure(rig), controller.repertoire
    own = np.array(repertoire.own_command(0))
    (backward, _), _, (_, turn) = controller.command_range.tolist()
    forward, sideways = own[:2]
    elsewhere = {
        "half_speed": own[:3] / 2,
        "turning": [forward, sideways, turn],
        "backward": [backward, 0, 0],
    }
    episodes, elsewhere = (1, {}) if brief else (_EPISODES, elsewhere)
    others = [style for style, gait in enumerate(repertoire.gaits) if style and gait.clips]
    commands = np.array(
        [
            own,
            *map(repertoire.own_command, others),
            *([*velocity, *own[3:]] for velocity in elsewhere.values()),
            *[own] * (episodes - 1),
            0 * own,
        ]
    )
    stage = Stage(rig, controller, len(commands))
    random = torch.Generator().manual_seed(SEED)
    nudges = torch.randn(len(commands), len(figure.stance), generator=random)
    nudges[[*range(1 + len(others)), -1]] = 0  # those that are measured are what a rollout gives
    stage.stand_up(_NUDGE * nudges)
    take = stage.play(torch.tensor(commands).expand(_SECONDS * FPS, -1, -1))
    settled = [take.motion(i)[_SETTLED] if up else None for i, up in enumerate(take.upright[-1])]
    clips = {
        style: clip
        for style in (0, *others)
        if (clip := _travelling(repertoire.gaits[style].references(references), figure))
    }

    def judged(episode: int, style: int, walks: list[Motion | None]) -> Findings:
        walk, command = settled[episode], commands[episode]
        walking = sum(_walks(each, command[:3], figure) for each in walks if each is not None)
        drags = _meant_drags(take.phases[_SETTLED, episode], command, controller, figure)
        findings = {
            "first_walk": at_least(100 * walking / len(walks), 90, "%", "falls or loses the pace"),
            "own_speed": Finding(float(np.linalg.norm(command[:3])), "m/s"),
            **_footwork(walk, drags, figure),
        }
        if repertoire.gaits[style].runs:
            findings |= _running(walk, figure)
        if style in clips:
            findings |= _style(walk, style, clips)
            findings |= lively("liveliness", episode, style)
        return findings

    def lively(group: str, episode: int, style: int) -> Findings:
        cycle = controller.cycle_frames(commands[episode])
        found = _liveliness(settled[episode], clips[style].liveliness, figure, cycle)
        return {f"{group}.{part}": finding for part, finding in found.items()}

    findings = judged(0, 0, [settled[0], *settled[-episodes:-1]]) | _standing(settled[-1], figure)
    for episode, style in enumerate(others, 1):
        name = repertoire.styles[style]
        for key, found in judged(episode, style, [settled[episode]]).items():
            complaint = f"{found.complaint} in {name}"
            findings[f"styles.{name}.{key}"] = replace(found, complaint=complaint)
    for episode, group in enumerate(elsewhere if 0 in clips else (), 1 + len(others)):
        for key, found in lively(group, episode, 0).items():
            findings[key] = replace(found, limit=None, ok=True)
    return findings | _hardware(take, figure)


class _Clip(NamedTuple):
    whole: Motion
    travels: Array  # (T,) bool
    liveliness: dict[str, float]


def _travelling(references: list[Motion], figure: Figure) -> _Clip | None:
    """The first that does."""
    for reference in (standard(each, figure) for each in references):
        whole, travels, _ = travelling(reference, figure)
        if travels.any():
            return _Clip(
                whole, travels, liveliness(whole, figure, stride_frames(reference), travels)
            )
    return None


def _walks(walk: Motion, command: Array, figure: Figure) -> bool:
    miss = np.linalg.norm(twists(walk).mean(axis=0)[:2] - command[:2])
    steps = min(len(footwork.spans(~contacts)) for contacts in walk.contacts.T)
    return bool(miss <= ON_PACE * figure.scale and (steps >= 2 or not command.any()))


def _measure(walk: Motion | None, figure_of: Callable[[Motion], float]) -> float | None:
    return None if walk is None else float(figure_of(walk))


def _meant_drags(phases: Array, command: Array, controller: Controller, figure: Figure) -> Array:
    """(T, 2) at (T,) phases under a command: where the clip drags a foot."""
    state = controller.under_way(torch.tensor(command).float().expand(len(phases), -1))
    cue = controller.cue(state._replace(phase=torch.from_numpy(phases[:, None])))
    dragging = cue.dragging(figure.scale)
    return np.stack([signals.lasting(foot, LEAST_DRAG_FRAMES) for foot in dragging.numpy().T], 1)


def _footwork(walk: Motion | None, dragged: Array, figure: Figure) -> Findings:
    def soles(motion: Motion) -> Array:
        return figure.soles(*figure.play(motion))

    slip = _measure(walk, lambda each: 100 * footwork.foot_slip(soles(each), figure.scale, dragged))
    sinking = _measure(walk, lambda each: 1000 * footwork.sinking(soles(each)))
    return {
        "foot_slip": at_most(slip, 4 * figure.scale, "cm/s", "slides its feet"),
        "sinking": at_most(sinking, 5 * figure.scale, "mm", "stamps into the floor"),
        "jitter": at_most(_measure(walk, jitter), 3, "%", "trembles"),
    }


def jitter(walk: Motion) -> float:
    """The percentage of joint-velocity power above 8 Hz."""
    speeds = np.diff(walk.joint_pos, axis=0)
    power = (np.abs(np.fft.rfft(speeds - speeds.mean(axis=0), axis=0)) ** 2).sum(axis=1)
    high = np.fft.rfftfreq(len(speeds), 1 / FPS) > _JITTER_HERTZ
    return float(100 * power[high].sum() / max(power.sum(), 1e-12))


def _standing(stand: Motion | None, figure: Figure) -> Findings:
    def drift(motion: Motion) -> float:
        distance = np.linalg.norm(motion.root_pos[-1, :2] - motion.root_pos[0, :2])
        return float(100 * distance / motion.seconds)

    def lift(motion: Motion) -> float:
        return float(1000 * footwork.foot_heights(figure.soles(*figure.play(motion))).max())

    planted = 1000 * footwork.TOUCH_HEIGHT * figure.scale
    complaint = "does not stand still"
    return {
        "standing.drift": at_most(_measure(stand, drift), 2 * figure.scale, "cm/s", complaint),
        "standing.foot_lift": at_most(_measure(stand, lift), planted, "mm", complaint),
    }


def _style(walk: Motion | None, style: int, clips: dict[int, _Clip]) -> Findings:
    complaint = "strays from the clip's poses"
    if walk is None:
        return {"style_error": style_finding(None, complaint)}
    errors = {each: style_errors(walk, clip.whole, clip.travels) for each, clip in clips.items()}
    error, frozen = errors.pop(style)
    findings = {
        "style_error": style_finding((error, frozen), complaint),
        "style_error_degrees": Finding(error, "deg"),
        "frozen_pose_error_degrees": Finding(frozen, "deg"),
    }
    if errors:
        # Clips that are nearly the same cannot be told apart, nor need they be.
        nearest = min(other for other, _ in errors.values())
        least = error - _SAME_STYLE
        findings["nearest_other_clip"] = at_least(nearest, least, "deg", "looks like another clip")
    return findings


def _running(run: Motion | None, figure: Figure) -> Findings:
    def flight(motion: Motion) -> float:
        heights = footwork.foot_heights(figure.soles(*figure.play(motion)))
        return 100 * float((heights.min(axis=1) > footwork.TOUCH_HEIGHT * figure.scale).mean())

    speed = _measure(run, lambda each: motor_speed(each, figure))
    return {
        "flight": at_least(_measure(run, flight) or 0.0, _LEAST_FLIGHT, "%", "stays on the floor"),
        "motor_speed": at_most(speed, 100, "%", "turns a motor too fast"),
    }


def motor_speed(motion: Motion, figure: Figure) -> float:
    """The highest percentage of a joint's speed limit."""
    return 100 * float(
        (np.abs(np.diff(motion.joint_pos, axis=0)) * FPS / figure.speed_limits).max()
    )


def _liveliness(
    walk: Motion | None, wanted: dict[str, float], figure: Figure, cycle: int
) -> Findings:
    got = {} if walk is None else liveliness(walk, figure, cycle, np.ones(len(walk), dtype=bool))
    findings = {}
    for part, target in wanted.items():
        unit, value = LIVELINESS_UNITS.get(part, "deg"), got.get(part)
        allowed = leeway(part, target, figure)
        amount = "less" if value is None or abs(value) < abs(target) else "more"
        what = part.replace("stance_difference", "of a limp").replace("_", " ")
        what += " movement" if unit == "deg" else ""
        findings[part] = Finding(
            value,
            unit,
            limit=f"within {allowed:.3g}",
            ok=value is not None and abs(value - target) <= allowed,
            complaint=f"has {amount} {what} than the clip",
            reference=target,
        )
    return findings


def _hardware(take: Take, figure: Figure) -> Findings:
    """Over the whole episode at the clip's own speed, start included."""
    loads = 100 * take.torques[:, 0].max(axis=0) / figure.torque_limits
    return {
        **{
            f"peak_torque.{joint}": Finding(float(load), "%")
            for joint, load in zip(figure.joint_names, loads, strict=True)
        },
        "shells_on_floor": Finding(100 * float(take.scraping[:, 0].mean()), "%"),
        "peak_foot_force": Finding(float(take.foot_forces[:, 0].max()), "N"),
    }
