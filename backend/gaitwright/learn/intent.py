"""The animator's two choices, what the gait is for and how daring it is, as a recipe."""

from dataclasses import replace

from gaitwright.core.ground import Kinds
from gaitwright.core.requests import Purpose, check_intent
from gaitwright.evaluate.randomised import EXAMS
from gaitwright.learn.recipe import Recipe
from gaitwright.task.rewards import Group

_ROUGHER = 1.2  # practice against its exam, in pushes
# Factors at the stylish end of the slider. The safe end divides by them.
_LIKENESS = 2.0
_FALL_COST = 0.5
_PUSHES = 0.87  # so that they stay as hard as the exam's
_LIKENESS_TERMS = ("pose", "posture", "foot_lift", "joint_rate")


def intended(recipe: Recipe, purpose: Purpose = "robot", stylishness: float = 0.0) -> Recipe:
    """`stylishness` goes from -1, safer, to 1. The defaults change nothing."""
    check_intent(purpose, stylishness)
    if purpose == "screen":
        recipe = _for_the_screen(recipe)
    return _leaning(recipe, stylishness) if stylishness else recipe


def on_ground(recipe: Recipe, ground: Kinds) -> Recipe:
    """It practises and is examined on these kinds of ground, besides a level floor."""
    conditions = replace(recipe.task.conditions, ground=ground)
    return replace(recipe, task=replace(recipe.task, conditions=conditions))


def _for_the_screen(recipe: Recipe) -> Recipe:
    exam, usual = EXAMS["screen"], recipe.task.conditions
    mild = replace(
        usual,
        friction=exam.friction,
        extra_mass=exam.extra_mass,
        gain=exam.gain,
        lag=exam.lag,
        push_speed=min(usual.push_speed, _ROUGHER * exam.push_speed),
        push_spin=min(usual.push_spin, exam.push_spin),
        sensor_noise=0.0,
        sensor_error=0.0,
    )
    return replace(recipe, purpose="screen", task=replace(recipe.task, conditions=mild))


def _leaning(recipe: Recipe, stylishness: float) -> Recipe:
    """The cost of habits stays: doubling it takes the walk further from the clip."""
    task, likeness = recipe.task, _LIKENESS**stylishness
    pushes = task.conditions.push_speed * _PUSHES**stylishness
    task = replace(
        task,
        rewards={name: _reweighted(group, likeness) for name, group in task.rewards.items()},
        fall_cost=task.fall_cost * _FALL_COST**stylishness,
        conditions=replace(task.conditions, push_speed=pushes),
    )
    return replace(recipe, task=task)


def _reweighted(group: Group, likeness: float) -> Group:
    """The most that the group can earn stays the same, and with it the scale of the critic."""
    earning = {name: weight for name, weight in group.terms.items() if weight > 0}
    leaning = {
        name: weight * (likeness if name in _LIKENESS_TERMS else 1)
        for name, weight in earning.items()
    }
    share = sum(earning.values()) / (sum(leaning.values()) or 1)
    return replace(group, terms=group.terms | {name: share * leaning[name] for name in earning})
