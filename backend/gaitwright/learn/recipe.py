"""All training settings. A preset is a value of `Recipe`."""

from dataclasses import dataclass, field

from gaitwright.core.errors import RunError
from gaitwright.task.environment import TaskSettings


@dataclass(frozen=True)
class PpoSettings:
    simulations: int = 2048
    steps: int = 12  # collected from each simulation between updates
    epochs: int = 3
    minibatches: int = 8
    actor_hidden: tuple[int, ...] = (128, 128, 128)
    critic_hidden: tuple[int, ...] = (128, 128, 128)
    discount: float = 0.975
    trace_decay: float = 0.7  # lambda of generalised advantage estimation
    clip: float = 0.3
    actor_rate: float = 1e-3  # to begin with; it follows `target_kl`
    critic_rate: float = 3e-3
    target_kl: float = 0.1
    entropy: float = 0.01
    action_scale: float = 0.15  # radians per unit of action, and of exploration at the start


@dataclass(frozen=True)
class StyleSettings:
    weight: float = 0.15  # the style reward's share of the whole reward
    hidden: tuple[int, ...] = (128, 64)
    rate: float = 5e-4
    batch: int = 512  # of each kind, learned and reference
    updates: int = 1  # an iteration
    gradient_penalty: float = 5.0


@dataclass(frozen=True)
class Recipe:
    minutes: float = 5.0
    task: TaskSettings = field(default_factory=TaskSettings)
    ppo: PpoSettings = field(default_factory=PpoSettings)
    style: StyleSettings = field(default_factory=StyleSettings)


RECIPES = {"default": Recipe()}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise RunError(f"There is no recipe {name!r}. Choose from: {', '.join(RECIPES)}.")
    return RECIPES[name]
