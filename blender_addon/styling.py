"""The steps behind the style sliders and the mix.

Changes that come while the backend works are gathered, so a drag is never more than one preview
behind. Each preview takes the place of the last, unless that was edited or is used elsewhere.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import msgspec

from gaitwright.core import requests, sliders
from gaitwright.core.errors import MotionError
from gaitwright.core.requests import Ingredient

from . import recipes, references, tasks
from .character import character_of
from .handles import Handle
from .link import ask
from .playback import fit_preview_range, own_action, preview_fits
from .recipes import Recipe
from .sampling import sample_as_seen
from .tasks import Steps, Task, Waiting

SECTION = "style"
_PATIENCE = 0.5  # seconds
_DRAG_PAUSE = 0.3  # seconds without a change that end a drag, which is one step to undo


@dataclass
class _Wish:
    rig: Handle
    values: sliders.Values = field(default_factory=dict)
    weights: dict[int, float] = field(default_factory=dict)
    fresh: bool = True
    patient_until: float = math.inf


_wish: _Wish | None = None


def subject_of(rig: Any) -> Any:
    """The action whose sliders the panel shows. A bake stands for what it was learned from."""
    action = own_action(rig)
    return action and (action.gaitwright.learned_from or action)


def shown_value(rig: Any, name: str) -> float:
    if (wish := _pending(rig)) and name in wish.values:
        return wish.values[name]
    action = subject_of(rig)
    return getattr(action.gaitwright.sliders, name) if action else sliders.SLIDERS[name].rest


def shown_weights(rig: Any) -> list[float]:
    action, wish = subject_of(rig), _pending(rig)
    weights = [clip.weight for clip in action.gaitwright.sliders.clips] if action else []
    return [wish.weights.get(i, weight) for i, weight in enumerate(weights)] if wish else weights


def keeps_waiting() -> bool:
    """Whether work has run for long enough to be worth a progress bar."""
    return bool(tasks.running(SECTION)) and (not _wish or time.monotonic() > _wish.patient_until)


def change(rig: Any, scene: Handle, values: sliders.Values, weights: dict[int, float]) -> Task:
    global _wish
    if (wish := _pending(rig)) is None:
        wish = _Wish(Handle(rig))
        tasks.start(SECTION, "Style", _follow(wish, scene))
        _wish = wish
    wish.values |= values
    wish.weights |= weights
    wish.fresh = True
    return tasks.latest[SECTION]


def add_clip(rig: Handle, scene: Handle, clip: Steps[Ingredient], weight: float) -> Steps[Any]:
    added = msgspec.structs.replace((yield from clip), weight=weight)
    return (yield from _remake(rig, scene, lambda old: replace(old, clips=[*old.clips, added])))


def remove_clip(rig: Handle, scene: Handle, index: int) -> Steps[Any]:
    def without(old: Recipe) -> Recipe:
        _check_places(old, [index])
        return replace(old, clips=old.clips[:index] + old.clips[index + 1 :])

    return _remake(rig, scene, without, keep_mix=True)


def mix_anew(
    rig: Handle, scene: Handle, clips: list[tuple[Steps[Ingredient], float]]
) -> Steps[Any]:
    recipe = Recipe([])
    for clip, weight in clips:
        recipe.clips.append(msgspec.structs.replace((yield from clip), weight=weight))
    made = yield from _make(rig, recipe)
    return (yield from references.key_recipe(rig, scene, made, recipe, _name(recipe)))


def snapshot(rig: Handle, scene: Handle, action: Handle | None) -> Steps[Ingredient]:
    """One of the rig's actions, or all that it now plays, as Train would take it."""
    name = (action.get() if action else subject_of(rig.get()) or rig.get()).name
    return Ingredient(name, False, (yield from sample_as_seen(rig, scene, action)).to_bytes())


def _pending(rig: Any) -> _Wish | None:
    return _wish if _wish and tasks.running(SECTION) and _wish.rig.find() == rig else None


def _follow(wish: _Wish, scene: Handle) -> Steps[Any]:
    global _wish

    def wished(old: Recipe) -> Recipe:
        _check_places(old, list(wish.weights))
        clips = [
            msgspec.structs.replace(clip, weight=wish.weights.get(place, clip.weight))
            for place, clip in enumerate(old.clips)
        ]
        wish.fresh = False
        return replace(old, clips=clips, values=old.values | wish.values)

    try:
        while wish.fresh:
            wish.patient_until = time.monotonic() + _PATIENCE
            made = yield from _remake(wish.rig, scene, wished, keep_mix=bool(wish.weights))
            wish.patient_until = math.inf
            action, until = Handle(made), time.monotonic() + _DRAG_PAUSE
            while not (wish.fresh or bpy.app.background) and time.monotonic() < until:
                yield Waiting("", 1.0)
    finally:
        _wish = None
    return action.find()


def _remake(
    rig: Handle, scene: Handle, change: Callable[[Recipe], Recipe], *, keep_mix: bool = False
) -> Steps[Any]:
    """Keys that were set by hand become the only clip, unless the mix itself is being changed."""
    own, subject = (a and Handle(a) for a in (own_action(rig.get()), subject_of(rig.get())))
    untouched = subject and (yield from recipes.untouched(subject))
    if subject and (untouched or keep_mix):
        old, name = recipes.read(subject.get()), subject.get().name
    else:
        values = recipes.values_of(subject.get()) if subject else sliders.AT_REST
        old = Recipe([(yield from snapshot(rig, scene, None))], values, values)
        name = _name(old)
    recipe = change(old)
    made = yield from _make(rig, recipe)
    if own_action(rig.get()) != (own and own.get()):
        raise MotionError("The rig was given another action meanwhile. Make the change again.")

    if len(recipe.clips) != len(old.clips) and name.startswith(_name(old).removesuffix(" styled")):
        name = _name(recipe)
    refit = own and preview_fits(scene.get(), own.get())
    action = Handle((yield from references.key_recipe(rig, scene, made, recipe, name)))
    if refit:
        fit_preview_range(scene.get(), action.get())
    if untouched and (yield from recipes.untouched(subject)):
        last = subject.get()
        if last.users == last.use_fake_user and not (last.library or last.asset_data):
            bpy.data.actions.remove(last)
            action.get().name = name
    return action.get()


def _make(rig: Handle, recipe: Recipe) -> Steps[requests.Reviewed]:
    values = sliders.beyond(recipe.values, recipe.start)
    request = requests.Restyle(character_of(rig.get()).rig.files, recipe.clips, values)
    return ask(request, "Restyling")


def _name(recipe: Recipe) -> str:
    if len(recipe.clips) == 1 and not recipe.clips[0].is_style:
        return f"{recipe.clips[0].name.removesuffix(' styled')} styled"
    return " + ".join(clip.name for clip in recipe.clips)


def _check_places(recipe: Recipe, places: list[int]) -> None:
    if not all(0 <= place < len(recipe.clips) for place in places):
        raise MotionError(f"The mix has only {len(recipe.clips)} clips. Choose one of those.")
