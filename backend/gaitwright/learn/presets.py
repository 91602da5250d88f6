"""The named recipes, and recipe files that change them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from gaitwright.core.errors import RunError
from gaitwright.core.files import parse_toml, read_file
from gaitwright.learn.recipe import AutoencoderSettings, PpoSettings, Recipe, StyleSettings
from gaitwright.task.conditions import Conditions
from gaitwright.task.controller import Design
from gaitwright.task.references import Mix
from gaitwright.task.rewards import Group
from gaitwright.task.schedule import Schedule, steady
from gaitwright.task.settings import TaskSettings

FORMAT_VERSION = 1
_LARGEST = 1e15
_OPTIONAL = {"references": msgspec.to_builtins(Mix())}  # a part as it is when first switched on
# Where the costume paper's stages end, in samples: standing, slow walking, and the step to style.
_STANDS, _WALKS, _STRUTS = 200_000, 600_000, 1_500_000
_WIDE = (512, 256, 128)

_PLAIN_PPO = PpoSettings(
    simulations=4096,
    gpu_simulations=4096,
    steps=24,
    epochs=5,
    minibatches=4,
    clip=0.2,
    entropy=0.005,
    patience=steady(1.0),
    averaging=steady(0.0),
    muon=False,
    symmetric=False,
)
_PLAIN = Recipe(minutes=60.0, base=False, resume_at=_STRUTS, coach=False)

COSTUME = replace(
    _PLAIN,
    controller=Design("costume", False, False, hidden=_WIDE, activation="elu", action_scale=0.25),
    task=TaskSettings(
        rewards={
            "motion": Group(steady(0.35), {"joint_rate": 1.0}),
            "task": Group(steady(0.35), {"linear_velocity": 2.0, "angular_velocity": 0.5}),
            "safety": Group(
                Schedule(0.2, 0.4, _STANDS, _WALKS),
                dict.fromkeys(("stumble", "foot_orientation", "foot_height"), 1 / 3),
            ),
        },
        strictness=steady(1.0),
        habit_cost=steady(0.0),
        fall_cost=0.0,
        conditions=Conditions(sensor_noise=1.0),
        command_reach=Schedule(0.0, 1.0, _STANDS, _WALKS),
        own_speed_share=0.0,
        episode_seconds=4.0,
        retry_share=0.0,
        look="costume",
        references=Mix(
            standing=Schedule(1.0, 0.1, _STANDS, _STANDS),
            model_based=Schedule(0.0, 0.45, _STANDS, _STANDS),
            styled=Schedule(0.0, 0.45, _WALKS, _STRUTS),
        ),
    ),
    ppo=replace(
        _PLAIN_PPO,
        critic_hidden=(256, 128),
        discount=0.99,
        trace_decay=0.95,
        critic_rate=1e-3,
        target_kl=0.02,
    ),
    style=StyleSettings(0.4, "cross_entropy", hidden=(256, 128), batch=2048, policy_updates=5),
)

AGILE = replace(
    _PLAIN,
    controller=Design("agile", False, False, hidden=_WIDE, activation="elu", action_scale=0.25),
    task=TaskSettings(
        rewards={
            "command": Group(steady(1.0), {"linear_velocity": 1.2, "angular_velocity": 0.4}),
            "gait": Group(steady(1.0), {"contact_number": 0.8}),
            "regular": Group(steady(1.0), {"feet_distance": 0.15, "action_smoothness": 0.01}),
        },
        strictness=steady(1.0),
        habit_cost=steady(0.0),
        fall_cost=0.0,
        conditions=Conditions(
            friction=(0.1, 2.0),
            extra_mass=(-5 / 35, 5 / 35),
            gain=(0.9, 1.1),
            gain_scales_limits=True,
            lag=(0.0, 0.0),
            push_speed=0.0,
            push_spin=0.0,
            sensor_error=0.05,
        ),
        own_speed_share=0.0,
        episode_seconds=4.0,
        retry_share=0.0,
        look="agile",
        references=Mix(by_speed=True),
    ),
    ppo=replace(
        _PLAIN_PPO,
        critic_hidden=(768, 256, 128),
        discount=0.994,
        trace_decay=0.9,
        actor_rate=5e-5,
        critic_rate=5e-5,
        target_kl=0.0,
    ),
    style=StyleSettings(
        0.2, hidden=(1024, 512), rate=5e-5, batch=2048, policy_updates=5, replay=100_000
    ),
    autoencoder=AutoencoderSettings(),
)


def quick(recipe: Recipe) -> Recipe:
    """A paper's recipe with our networks and optimiser, which suit a processor."""
    ours = Recipe()
    return replace(
        recipe,
        minutes=ours.minutes,
        controller=replace(recipe.controller, hidden=(128, 128), activation="hardswish"),
        ppo=replace(
            ours.ppo,
            critic_hidden=(128, 128),
            simulations=1024,
            gpu_simulations=4096,
            patience=steady(1.0),
            entropy=0.003,
        ),
        task=replace(recipe.task, fall_cost=15.0),
        style=replace(recipe.style, hidden=ours.style.hidden, rate=ours.style.rate, batch=512),
    )


def guided(recipe: Recipe) -> Recipe:
    """A paper's rewards on our guided controller, which can start from the base policy."""
    ours, style = Recipe(), recipe.style
    return replace(
        ours,
        coach=False,
        task=replace(ours.task, rewards=recipe.task.rewards, habit_cost=steady(0.0)),
        style=replace(ours.style, weight=style.weight, loss=style.loss),
    )


RECIPES = {
    "default": Recipe(),
    "scratch": Recipe(base=False),
    "costume": COSTUME,
    "agile": AGILE,
    "costume-quick": quick(COSTUME),
    "costume-guided": guided(COSTUME),
    "agile-quick": quick(AGILE),
}


def find_recipe(name: str | Path) -> Recipe:
    """A preset by its name, or a recipe file."""
    if isinstance(name, str) and name in RECIPES:
        return RECIPES[name]
    try:
        table = parse_toml(read_file(Path(name)))
        if table.pop("format_version", None) != FORMAT_VERSION:
            raise ValueError(f"it lacks the line `format_version = {FORMAT_VERSION}`")
        return changed(Recipe(), table)
    except OSError as error:
        raise RunError(
            f"There is no recipe {str(name)!r}. Give a file, or one of: {', '.join(RECIPES)}."
        ) from error
    except (ValueError, msgspec.ValidationError) as error:
        cause = str(error).replace("$.", "")
        raise RunError(f"{name} is not a usable recipe: {cause}. See docs/recipes.md.") from error


def changed(recipe: Recipe, changes: dict[str, Any]) -> Recipe:
    """With nested `changes`. A number does for a steady schedule, and False drops a part.

    A `preset` among them takes the recipe's place. Raises ValueError for what cannot be set.
    """
    changes = dict(changes)
    if (preset := changes.pop("preset", None)) is not None:
        if str(preset) not in RECIPES:
            raise ValueError(f"its preset is none of {', '.join(RECIPES)}")
        recipe = RECIPES[preset]
    wanted = _merged(msgspec.to_builtins(recipe), changes)
    result = msgspec.convert(wanted, Recipe)
    _refuse_unusable(wanted, msgspec.to_builtins(result))
    return result


def _merged(old: Any, new: Any) -> Any:
    if isinstance(new, dict):
        old = old if isinstance(old, dict) else {}
        return old | {
            key: _merged(_OPTIONAL.get(key) if old.get(key) is None else old[key], value)
            for key, value in new.items()
        }
    if new is False and not isinstance(old, bool):
        return None
    if isinstance(old, dict) and "first" in old:
        return msgspec.to_builtins(steady(new))
    return new


def _refuse_unusable(wanted: Any, known: Any, path: str = "") -> None:
    for key, value in wanted.items() if isinstance(wanted, dict) else ():
        if key not in known:
            raise ValueError(f"there is no setting `{path}{key}`")
        numbers = value if isinstance(value, list) else [value]
        if any(isinstance(each, int | float) and not abs(each) < _LARGEST for each in numbers):
            raise ValueError(f"`{path}{key}` is not a usable number")
        _refuse_unusable(value, known[key], f"{path}{key}.")
