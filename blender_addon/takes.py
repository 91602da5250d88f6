"""A rig's takes: one for each training, kept in the .blend file and known by its run.

The rig's own `run`, `reference`, `training`, `verdict` and `folder` are those of the chosen take.
"""

import functools
import re
from dataclasses import dataclass, field
from typing import Any

import bpy
import msgspec

from gaitwright.core import requests, wire
from gaitwright.core.errors import RunError
from gaitwright.core.ground import Kinds, ground_kinds

from . import link, snapshots, tasks
from .character import is_rig
from .handles import Handle
from .keying import key_motion
from .playback import own_action, uncover
from .snapshots import Layer
from .tasks import Steps, Task

_APPRAISAL, _APPRAISAL_FORMAT = "appraisal", 1
_BAKED_RUN = "baked_run"


@dataclass(frozen=True)
class Origin:
    """What a take came from, as far as that is known."""

    reference: Handle | None = None
    layers: list[Layer] = field(default_factory=list)
    purpose: requests.Purpose = "robot"
    stylishness: float = 0.0
    follows: str = ""  # the name of the take that it went on from
    ground: Kinds = ()


def rigs() -> list[Any]:
    return [obj for obj in bpy.data.objects if is_rig(obj)]


def find(rig: Any, run: str) -> Any:
    return next((take for take in rig.gaitwright.takes if take.run == run), None)


def chosen(rig: Any) -> Any:
    return find(rig, rig.gaitwright.run)


def mark_bake(action: Any, run: str) -> None:
    action.gaitwright[_BAKED_RUN] = run


def baked(rig: Any) -> Any:
    """The take of which the rig plays a bake."""
    action = own_action(rig)
    return action and find(rig, action.gaitwright.get(_BAKED_RUN, ""))


def copies(run: str) -> list[tuple[Any, Any]]:
    """Each rig with that run, and its take. A duplicated rig has the takes of its original."""
    return [(rig, take) for rig in rigs() if (take := find(rig, run))]


def add(rig: Any, run: str, origin: Origin) -> Any:
    takes, reference = rig.gaitwright.takes, origin.reference and origin.reference.find()
    numbers = [int(found[1]) for take in takes if (found := re.match(r"Take (\d{1,9})", take.name))]
    take = takes.add()
    take.name = f"Take {max(len(takes) - 1, *numbers, 0) + 1}"
    take.name += f": {reference.name}" if reference else ""
    take.run, take.reference, take.follows = run, reference, origin.follows
    take.purpose, take.stylishness = origin.purpose.upper(), origin.stylishness
    take.ground = set(origin.ground)
    for layer in origin.layers if all(each.action.find() for each in origin.layers) else ():
        kept = take.layers.add()
        kept.action, kept.place = layer.action.get(), layer.place
    return take


def origin_of(take: Any) -> Origin:
    whole = all(each.action for each in take.layers)
    layers = [Layer(Handle(each.action), each.place) for each in take.layers if whole]
    reference = Handle(take.reference) if take.reference else None
    purpose, ground = take.purpose.lower(), ground_kinds(take.ground)
    return Origin(reference, layers, purpose, take.stylishness, take.follows, ground)


def unlisted(rig: Any) -> bool:
    """Whether its run has no take, as in a file from before there were takes."""
    return bool(rig.gaitwright.run) and chosen(rig) is None


def adopt(rig: Any) -> None:
    if unlisted(rig):
        state = rig.gaitwright
        take = add(rig, state.run, Origin(Handle(state.reference) if state.reference else None))
        take.training, take.verdict, take.folder = state.training, state.verdict, state.folder
        take.begun = True
        choose(rig, take.run)


def choose(rig: Any, run: str) -> None:
    rig.gaitwright.take_index = [take.run for take in rig.gaitwright.takes].index(run)


def mirror(state: Any) -> None:
    """Bring a rig's own settings into line with the take at its index."""
    take = state.takes[state.take_index] if 0 <= state.take_index < len(state.takes) else None
    for name in ("run", "reference", "training", "verdict", "folder"):
        if take:
            setattr(state, name, getattr(take, name))
        else:
            state.property_unset(name)


def remove(rig: Any, run: str) -> None:
    """Its run stays on disk."""
    state, layers = rig.gaitwright, origin_of(find(rig, run)).layers
    kept, index = state.run, [take.run for take in state.takes].index(run)
    state.takes.remove(index)
    snapshots.discard(layers)
    if find(rig, kept):
        choose(rig, kept)
    else:
        state.take_index = min(index, len(state.takes) - 1)


def restore(rig: Handle, scene: Handle, run: str) -> Steps[None]:
    """Without a snapshot, the motion that the run was given is keyed instead."""
    take = _existing(rig, run)
    origin, label = origin_of(take), take.name.partition(":")[0]
    if snapshots.is_whole(rig.get(), origin.layers):
        snapshots.restore(rig.get(), origin.layers, label)
    else:
        motion = yield from link.ask(requests.FetchClip(run), "Fetching the clip")
        yield from key_motion(rig, scene, motion, f"Clip of {label}", whole_frames=False)
        uncover(rig.get())
    settings = scene.get().gaitwright
    settings.purpose, settings.stylishness = origin.purpose.upper(), origin.stylishness
    settings.ground = set(origin.ground)


def appraisal_section(run: str) -> str:
    return f"appraise {run}"


def appraise(run: str) -> Task:
    """Gives a `requests.Appraisal`, which the run's takes keep."""
    known = _last_appraisal(run)

    def steps() -> Steps[requests.Appraisal]:
        found = known or (yield from link.ask(requests.Appraise(run), "Comparing it with the clip"))
        for _, take in copies(run):
            take[_APPRAISAL] = {"format_version": _APPRAISAL_FORMAT, "content": wire.encode(found)}
        return found

    section = appraisal_section(run)
    return tasks.running(section) or tasks.start(section, "Compare", steps(), undoable=False)


def appraisal_of(take: Any) -> requests.Appraisal | None:
    """None also for one that cannot be read, since it can be made again."""
    stored = take.get(_APPRAISAL)
    if stored and stored.get("format_version") == _APPRAISAL_FORMAT:
        return _decoded(stored["content"])
    return _last_appraisal(take.run)


def _last_appraisal(run: str) -> requests.Appraisal | None:
    """Undo cannot take this one back."""
    task = tasks.latest.get(appraisal_section(run))
    return task.result if task else None


@functools.lru_cache(maxsize=32)
def _decoded(content: bytes) -> requests.Appraisal | None:
    try:
        return wire.decode(content, requests.Appraisal)
    except msgspec.DecodeError:
        return None


def _existing(rig: Handle, run: str) -> Any:
    if (take := find(rig.get(), run)) is None:
        raise RunError("That take was removed meanwhile. Undo that and try again.")
    return take
