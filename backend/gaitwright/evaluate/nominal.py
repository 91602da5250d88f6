"""Style, footwork and hardware load with no randomisation or pushes."""

from collections.abc import Callable
from dataclasses import replace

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
from gaitwright.evaluate.style import style_errors
from gaitwright.motion import signals
from gaitwright.motion.cycles import stride_frames
from gaitwright.motion.footsteps import LEAST_DRAG_FRAMES
from gaitwright.motion.liveliness import LIVELINESS_UNITS, leeway, liveliness
from gaitwright.rigging.model import rig_figure
from gaitwright.task.controller import Controller
from gaitwright.task.travel import travelling, twists

_EPISODES = 10
_SECONDS = 10
_NUDGE = 0.01  # radians on the starting pose, or all episodes would be the same
_SETTLED = slice(SETTLING_SECONDS * FPS, None)
_JITTER_HERTZ = 8


def nominal_findings(
    rig: Rig, controller: Controller, references: list[Motion], *, brief: bool = False
) -> Findings:
    """If `brief`, with only one episode of the first walk, and no other commands."""
    figure = rig_figure(rig)
    own = np.array(controller.own_command)
    (backward, _), _, (_, turn) = controller.command_range.tolist()
    elsewhere = {"half_speed": own / 2, "turning": [*own[:2], turn], "backward": [backward, 0, 0]}
    episodes, elsewhere = (1, {}) if brief else (_EPISODES, elsewhere)
    commands = np.array([*[own] * episodes, *elsewhere.values(), np.zeros(3)])
    stage = Stage(rig, controller, len(commands))
    random = torch.Generator().manual_seed(SEED)
    nudges = torch.randn(len(commands), len(figure.stance), generator=random)
    nudges[[0, -1]] = 0  # the episodes that are measured are those that a rollout gives
    stage.stand_up(_NUDGE * nudges)
    take = stage.play(torch.tensor(commands).expand(_SECONDS * FPS, -1, -1))
    settled = [take.motion(i)[_SETTLED] if up else None for i, up in enumerate(take.upright[-1])]

    walking = sum(_walks(walk, own, figure) for walk in settled[:episodes] if walk is not None)
    findings = {
        "first_walk": at_least(100 * walking / episodes, 90, "%", "falls or loses the pace"),
        "own_speed": Finding(float(np.linalg.norm(own)), "m/s"),
        **_footwork(settled[0], _meant_drags(take, controller, figure), figure),
        **_standing(settled[-1], figure),
    }
    for reference in references:
        whole, travels, _ = travelling(reference, figure)
        if travels.any():
            findings |= _style(settled[0], whole, travels)
            wanted = liveliness(whole, figure, stride_frames(reference), travels)
            for name, episode in zip(
                ("liveliness", *elsewhere), (0, *range(episodes, len(commands) - 1)), strict=True
            ):
                cycle = controller.cycle_frames(commands[episode])
                for part, finding in _liveliness(settled[episode], wanted, figure, cycle).items():
                    judged = finding if episode == 0 else replace(finding, limit=None, ok=True)
                    findings[f"{name}.{part}"] = judged
            break
    return findings | _hardware(take, figure)


def _walks(walk: Motion, command: Array, figure: Figure) -> bool:
    miss = np.linalg.norm(twists(walk).mean(axis=0)[:2] - command[:2])
    steps = min(len(footwork.spans(~contacts)) for contacts in walk.contacts.T)
    return bool(miss <= ON_PACE * figure.scale and (steps >= 2 or not command.any()))


def _measure(walk: Motion | None, figure_of: Callable[[Motion], float]) -> float | None:
    return None if walk is None else float(figure_of(walk))


def _meant_drags(take: Take, controller: Controller, figure: Figure) -> Array:
    """(T, 2) for the settled frames at the clip's own speed: where the clip drags a foot."""
    phases = torch.from_numpy(take.phases[_SETTLED, :1])
    velocities = controller.own_velocity.expand(len(phases), 3)
    dragging = controller.guide(phases, velocities, torch.ones_like(phases)).dragging(figure.scale)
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


def _style(walk: Motion | None, reference: Motion, travels: Array) -> Findings:
    limit, complaint = "at most 35, or under 60 within 3 degrees", "strays from the clip's poses"
    if walk is None:
        return {"style_error": Finding(None, "%", limit, False, complaint)}
    error, frozen = style_errors(walk, reference, travels)
    share = 100 * error / frozen
    ok = share <= 35 or (error <= 3 and share < 60)
    return {
        "style_error": Finding(share, "%", limit, ok, complaint),
        "style_error_degrees": Finding(error, "deg"),
        "frozen_pose_error_degrees": Finding(frozen, "deg"),
    }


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
