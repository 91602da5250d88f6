"""The costume paper's three concerns in tuning gains: tracking, vibration and torque."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import signal

from gaitwright.core.arrays import Array
from gaitwright.core.figure import Figure
from gaitwright.core.motion import FPS
from gaitwright.core.parts import ARM, LEG, SIDES
from gaitwright.core.rig import Rig
from gaitwright.evaluate.bench import Setup, play_setups
from gaitwright.evaluate.randomised import SETTLING_SECONDS
from gaitwright.rigging.model import rig_figure, rig_model
from gaitwright.sim.scene import VALIDATION_TIMESTEP
from gaitwright.task import senses
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Controller

VIBRATION_HERTZ = 8
_FACTORS = (0.5, 0.75, 1.33, 2.0)
_MEASURED_UNTIL, _SECONDS = 7, 10  # a push comes in between
_AT_LIMIT = 0.99
_STRAINED = 5.0  # per cent of the time at the torque limit
_NO_WORSE, _BETTER = 1.05, 0.9


class _Figures(NamedTuple):
    """(setups, J) over the episodes that were still up when the measuring ended."""

    tracking: Array
    servo_error: Array
    vibration: Array
    rms_torque: Array
    time_at_limit: Array
    peak_torque: Array
    peak_speed: Array


@dataclass(frozen=True)
class JointFigures:
    joint: str
    stiffness: float  # N m/rad
    damping: float  # N m s/rad
    torque_limit: float | None
    speed_limit: float | None
    tracking: float  # degrees RMS from the guide's pose
    servo_error: float  # degrees RMS from its target
    vibration: float  # degrees/s RMS above `VIBRATION_HERTZ`
    rms_torque: float  # N m
    time_at_limit: float  # per cent
    peak_torque: float
    peak_speed: float  # rad/s

    @property
    def strained(self) -> bool:
        return self.time_at_limit > _STRAINED

    @property
    def too_fast(self) -> bool:
        return self.peak_speed > (self.speed_limit or np.inf)


@dataclass(frozen=True)
class Attempt:
    """A group of joints with other gains. Figures are means over them; None if all fell."""

    stiffness: float  # factors on the rig's
    damping: float
    survival: float  # per cent, with the push
    tracking: float | None
    vibration: float | None
    rms_torque: float | None
    time_at_limit: float | None


@dataclass(frozen=True)
class Group:
    attempts: list[Attempt]  # the first has the rig's own gains
    best: int
    advice: str


@dataclass(frozen=True)
class Tuning:
    verdict: str
    episodes: int  # with each set of gains
    push_speed: float
    joints: list[JointFigures]  # with the rig's own gains; empty if it falls
    groups: dict[str, Group]


def tune_gains(rig: Rig, controller: Controller, episodes: int) -> Tuning:
    figure, bias = rig_figure(rig), rig_model(rig).actuator_biasprm
    push, masks = Conditions().push_speed * figure.scale, joint_groups(figure)
    factors = [*((each, 1.0) for each in _FACTORS), *((1.0, each) for each in _FACTORS)]
    changes = [(1.0, 1.0)] + [
        np.where(m, np.c_[[*f]], 1.0) for m in masks.values() for f in factors
    ]
    setups = [Setup(push_speed=push, sensor_noise=1.0, stiffness=p, damping=d) for p, d in changes]
    figures, survival = _measure(rig, controller, setups, episodes)
    if np.isnan(figures.tracking[0]).any():
        verdict = "It falls by itself, so there is nothing to tune yet. Train it for longer."
        return Tuning(verdict, episodes, push, [], {})

    def attempt(setup: int, gains: tuple[float, float], mask: Array) -> Attempt:
        kept = figures.tracking, figures.vibration, figures.rms_torque, figures.time_at_limit
        return Attempt(*gains, survival[setup], *(_finite(k[setup, mask].mean()) for k in kept))

    groups = {}
    for index, (name, mask) in enumerate(masks.items()):
        others = enumerate(factors, start=1 + index * len(factors))
        groups[name] = advise([attempt(*each, mask) for each in [(0, (1.0, 1.0)), *others]])
    joints = [
        JointFigures(
            name,
            float(-bias[joint, 1]),
            float(-bias[joint, 2]),
            _finite(figure.torque_limits[joint]),
            _finite(figure.speed_limits[joint]),
            *(float(each[0, joint]) for each in figures),
        )
        for joint, name in enumerate(figure.joint_names)
    ]
    return Tuning(_verdict(joints, groups), episodes, push, joints, groups)


def joint_groups(figure: Figure) -> dict[str, Array]:
    """(J,) masks, of those groups that the rig has."""
    every = np.arange(len(figure.joint_names))
    legs, arms = (
        np.isin(every, [joint for side in SIDES for joint in figure.limb_joints(side, limb)])
        for limb in (LEG, ARM)
    )
    masks = {"legs": legs, "arms": arms, "trunk and head": ~(legs | arms)}
    return {name: mask for name, mask in masks.items() if mask.any()}


def advise(attempts: list[Attempt]) -> Group:
    """Other gains must be clearly better in one concern, and no worse in any."""
    own = attempts[0]
    # As floats, the figures of a fall are NaN, and no comparison holds for them.
    table = np.array([(a.tracking, a.vibration, a.rms_torque) for a in attempts], dtype=float)
    ratios = table / np.maximum(table[0], 1e-9)
    strain = np.array([each.time_at_limit for each in attempts], dtype=float)
    safe = (strain <= max(strain[0], _STRAINED)) & [a.survival >= own.survival for a in attempts]
    better = safe & (ratios <= _NO_WORSE).all(axis=1) & (ratios <= _BETTER).any(axis=1)
    if not better.any():
        return Group(attempts, 0, "Keep these gains: no other is better without a cost.")
    best = int(np.where(better, ratios.sum(axis=1), np.inf).argmin())
    chosen, concerns = attempts[best], ("tracking error", "vibration", "torque")
    gain = "stiffness" if chosen.stiffness != 1 else "damping"
    wins = " and ".join(
        f"{1 - ratio:.0%} less {concern}"
        for concern, ratio in zip(concerns, ratios[best], strict=True)
        if ratio <= _BETTER
    )
    return Group(attempts, best, f"Try {getattr(chosen, gain):g} times the {gain}: {wins}.")


def _verdict(joints: list[JointFigures], groups: dict[str, Group]) -> str:
    findings = {
        "Often at the torque limit": [each.joint for each in joints if each.strained],
        "Over the speed limit": [each.joint for each in joints if each.too_fast],
        "Other gains do better for": [name for name, group in groups.items() if group.best],
    }
    said = [f"{what}: {', '.join(names)}." for what, names in findings.items() if names]
    return " ".join(said) or "The gains suit this gait, and no motor is strained."


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _measure(
    rig: Rig, controller: Controller, setups: Sequence[Setup], episodes: int
) -> tuple[_Figures, list[float]]:
    """Each style at its own speed. Also each setup's survival of the push that follows."""
    limits = rig_figure(rig).torque_limits
    styles = len(controller.own_velocities)
    own = [controller.repertoire.own_command(episode % styles) for episode in range(episodes)]
    commands = torch.tensor(own).expand(_SECONDS * FPS, -1, -1)
    measured = range(SETTLING_SECONDS * FPS, _MEASURED_UNTIL * FPS)
    high_pass = signal.butter(4, VIBRATION_HERTZ, "high", fs=1 / VALIDATION_TIMESTEP, output="sos")
    shape = len(setups) * episodes, len(limits)
    memory = np.zeros((len(high_pass), shape[0], 2, shape[1]))
    sums, peaks, counted = np.zeros((5, *shape)), np.zeros((2, *shape)), np.zeros(shape[0], bool)
    record = ("qvel", "actuator_force")
    for frame, now in enumerate(
        play_setups(rig, controller, setups, commands, [_MEASURED_UNTIL], record)
    ):
        speeds, torques = now.records["qvel"][..., 6:], now.records["actuator_force"]
        shaking, memory = signal.sosfilt(high_pass, speeds, axis=1, zi=memory)
        if frame in measured:
            angles, wanted = (
                senses.joints(torch.from_numpy(each))[0].numpy()
                for each in (now.sensors, now.wanted)
            )
            sums += [
                np.degrees(angles - wanted) ** 2,
                np.degrees(angles - now.targets) ** 2,
                (np.degrees(shaking) ** 2).mean(axis=1),
                (torques**2).mean(axis=1),
                100 * (np.abs(torques) >= _AT_LIMIT * limits).mean(axis=1),
            ]
            peaks = np.maximum(peaks, np.abs([torques, speeds]).max(axis=2))
            counted = now.upright
    up = counted.reshape(len(setups), episodes, 1)
    sums, peaks = (np.where(up, x.reshape(-1, *up.shape[:2], shape[1]), 0) for x in (sums, peaks))
    *squares, at_limit = sums.sum(axis=2) / np.where(up.any(1), up.sum(1) * len(measured), np.nan)
    survival = 100 * now.upright.reshape(-1, episodes).sum(axis=1) / episodes
    return _Figures._make([*np.sqrt(squares), at_limit, *peaks.max(axis=2)]), survival.tolist()
