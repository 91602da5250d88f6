"""A sweep file, and the settings that it stands for."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from gaitwright.core.errors import RunError
from gaitwright.core.files import parse_toml, read_file
from gaitwright.core.rig import bundled_rigs
from gaitwright.core.styles import bundled_styles
from gaitwright.learn.presets import RECIPES, changed, find_recipe
from gaitwright.learn.recipe import Recipe

FORMAT_VERSION = 1
MAX_TRIALS = 2000
BUNDLED = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
_TIMED = ("minutes", "stop_when_finished")

Table = dict[str, Any]


class Plan(msgspec.Struct, forbid_unknown_fields=True):
    rig: str
    styles: Annotated[list[str], Meta(min_length=1)]  # clips, as for `train`
    seeds: Annotated[list[Annotated[int, Meta(ge=0, lt=2**31)]], Meta(min_length=1)] = (
        msgspec.field(default_factory=lambda: [0, 1, 2])
    )
    samples: Annotated[int, Meta(ge=1, le=10**12)] = 2_000_000  # of practice in each trial
    recipe: str = "default"
    start_from: str | None = msgspec.field(default=None, name="from")
    device: Literal["cpu", "cuda"] = "cpu"  # never by itself: all trials must be trained alike
    common: Table = {}  # changes to the recipe in all trials
    settings: dict[str, Table] = {}  # named changes, each tried by itself
    vary: Table = {}  # lists of values, tried in every combination with each of those


@dataclass(frozen=True)
class Setting:
    name: str
    recipe: Recipe


def read_plan(name: str | Path | None, overrides: Table) -> tuple[Plan, list[Setting]]:
    """A bundled sweep or a file, with `overrides` in place of its top-level keys."""
    try:
        plan = msgspec.convert(({} if name is None else _table(name)) | overrides, Plan)
        plan.styles, plan.seeds = [*dict.fromkeys(plan.styles)], [*dict.fromkeys(plan.seeds)]
        return plan, _settings(plan)
    except OSError as error:
        raise RunError(
            f"Cannot read the sweep {name}: {error.strerror}. "
            f"Give a .toml file, or one of: {', '.join(BUNDLED)}."
        ) from error
    except ValueError as error:
        cause = str(error).replace("$.", "").replace("Object missing required field", "it lacks")
        raise RunError(
            f"{name or 'This'} is not a usable sweep: {cause}. See docs/sweeps.md."
        ) from error


def _table(name: str | Path) -> Table:
    """Its paths start at its own folder."""
    path = BUNDLED.get(name, Path(name)) if isinstance(name, str) else name
    table = parse_toml(read_file(path))
    if table.pop("format_version", None) != FORMAT_VERSION:
        raise ValueError(f"it lacks the line `format_version = {FORMAT_VERSION}`")

    def placed(value: Any, names: list[str]) -> Any:
        if isinstance(value, list):
            return [placed(each, names) for each in value]
        return str(path.parent / value) if isinstance(value, str) and value not in names else value

    known = {"rig": bundled_rigs(), "styles": bundled_styles(), "recipe": [*RECIPES], "from": []}
    return table | {key: placed(table[key], known[key]) for key in known.keys() & table.keys()}


def _settings(plan: Plan) -> list[Setting]:
    axes = list(_axes(plan.vary))
    named = plan.settings or {"": {}}
    count = len(plan.styles) * len(plan.seeds) * len(named)
    if (count := count * math.prod(len(values) for _, values in axes)) > MAX_TRIALS:
        raise ValueError(f"it has {count:,} trials, and the limit is {MAX_TRIALS:,}")
    base, settings = find_recipe(plan.recipe), {}
    for name, *values in itertools.product(named, *(values for _, values in axes)):
        chosen = [(path, value) for (path, _), value in zip(axes, values, strict=True)]
        words = [f"{'.'.join(path)} = {msgspec.json.encode(v).decode()}" for path, v in chosen]
        layers = [plan.common, named[name], *(_nested(*each) for each in chosen)]
        label = ", ".join(filter(None, [name, *words])) or Path(plan.recipe).stem
        settings[label] = Setting(label, _layered(base, layers))
    return [*settings.values()]


def _layered(recipe: Recipe, layers: list[Table]) -> Recipe:
    """A preset replaces the whole recipe, so it comes before any other change."""
    for layer in layers:
        if "preset" in layer:
            recipe = changed(recipe, {"preset": layer["preset"]})
    for layer in layers:
        if timed := [key for key in _TIMED if key in layer]:
            raise ValueError(f"`{timed[0]}` has no effect, since all trials get the same `samples`")
        recipe = changed(recipe, {key: layer[key] for key in layer if key != "preset"})
    return replace(recipe, stop_when_finished=False)


def _axes(table: Table, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list]]:
    for key, value in table.items():
        here = (*path, *key.split("."))
        if isinstance(value, dict):
            yield from _axes(value, here)
        elif isinstance(value, list) and value:
            yield here, value
        else:
            raise ValueError(f"`{'.'.join(here)}` needs a list of values to try")


def _nested(path: tuple[str, ...], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value
