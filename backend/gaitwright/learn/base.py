"""Train a base policy: one network for many generated styles, so that a new one starts walking."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from gaitwright.core.errors import MotionError
from gaitwright.core.rig import Rig
from gaitwright.learn.device_choice import choose_device
from gaitwright.learn.learner import Learner, Lesson
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.gait import Gait
from gaitwright.motion.generator import generate
from gaitwright.task.emphasis import SCALED, Emphasis
from gaitwright.task.guide import Guide
from gaitwright.task.guide_builder import build_guide
from gaitwright.task.material import Material
from gaitwright.task.schedule import steady

STYLES = 96
_PHASES = 48
_LEAST_PATIENCE = 0.25
# The least, likeliest and most of each parameter: wide enough for what mocap brings.
_RANGES = {
    "stride": (0.25, 0.7, 1.0),
    "cadence": (58, 95, 150),
    "double_support": (0.12, 0.22, 0.42),
    "stance_width": (0.6, 0.8, 1.6),
    "toe_out": (-8, 5, 22),
    "heel_strike": (-12, 12, 28),
    "toe_off": (5, 25, 45),
    "bounce": (0.0, 0.015, 0.06),
    "hip_sway": (-6, 2, 12),
    "hip_twist": (-4, 4, 16),
    "shoulder_roll": (-6, 1, 12),
    "shoulder_twist": (-12, 3, 20),
    "lean": (-12, 2, 20),
    "arm_swing": (-10, 18, 70),
    "arm_raise": (-25, 0, 50),
    "arm_spread": (6, 10, 45),
    "elbow_bend": (0, 20, 100),
    "elbow_swing": (-10, 8, 35),
    "head_bob": (-5, 1, 7),
    "chin_up": (-25, 0, 20),
    "head_turn": (-12, 0, 12),
}


def train_base(
    rig: Rig,
    minutes: float,
    seed: int,
    on_lesson: Callable[[Lesson, float], None],
    styles: int = STYLES,
    device: str = "auto",
    on_note: Callable[[str], None] = lambda _: None,
) -> bytes:
    """The content of a base policy's file. `on_lesson` also gets the share of the time spent."""
    random = np.random.default_rng(seed)
    materials = [_random_material(rig, random) for _ in range(styles)]
    chosen, _ = choose_device(device, materials[0], rig, Recipe(), on_note)
    guides = [build_guide(material, rig, _PHASES, exact=False) for material in materials]
    guide = Guide(
        guides[0].forward_speeds,
        guides[0].sideways_speeds,
        torch.cat([each.walking for each in guides]),
        torch.cat([each.standing for each in guides]),
    )
    del guides
    recipe = Recipe()
    recipe = replace(
        recipe,
        ppo=replace(recipe.ppo, patience=steady(1.0)),
        task=replace(recipe.task, habit_cost=steady(0.0)),
    )
    learner = Learner(materials[0], rig, recipe, seed, guide, chosen)
    learner.controller.own_velocity[0] = 0.6 * rig.command_range[0, 1]
    began, spent = time.monotonic(), 0.0
    while spent < 1:
        lesson = learner.iterate(max(1 - spent, _LEAST_PATIENCE))
        spent = (time.monotonic() - began) / (60 * minutes)
        on_lesson(lesson, spent)
    return learner.to_bytes()


def random_gait(random: np.random.Generator) -> Gait:
    def rarely(most: float) -> float:
        return most * random.random() ** 3

    return Gait(
        **{name: float(random.triangular(*bounds)) for name, bounds in _RANGES.items()},
        step_height=0.025 + rarely(0.22),
        crouch=rarely(0.09),
        asymmetry=rarely(0.9) * float(random.choice([-1, 1])),
        lurch=rarely(8),
    )


def _random_material(rig: Rig, random: np.random.Generator) -> Material:
    for attempts_left in reversed(range(20)):
        try:
            material = Material.of([generate(random_gait(random), rig)], rig)
            break
        except MotionError:
            if not attempts_left:
                raise
    # Generated gaits balance exactly, and real clips do not.
    factors = {part: float(random.uniform(0.8, 1.25)) for part in SCALED}
    walk = replace(material.walks[0], emphasis=Emphasis(factors, float(random.normal(0, 0.04))))
    return replace(material, gaits=[[walk]])
