"""Training, and its takes. A take is named by its run; None is the rig's chosen one."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import bpy

from gaitwright.core import requests
from gaitwright.core.errors import MotionError, RunError
from gaitwright.core.ground import ground_kinds
from gaitwright.core.motion import Motion
from gaitwright.core.styles import bundled_styles

from .. import lineup, link, snapshots, takes, tasks, training
from ..character import character_of
from ..handles import Handle
from ..references import style_path
from ..sampling import has_animation, sample_as_seen
from ..tasks import Steps, Task
from .base import NO_ACTION, STILL_TRAINING, require_run, this_scene

__all__ = [
    "appraise_take",
    "attach",
    "choose_take",
    "compare_takes",
    "continue_take",
    "list_runs",
    "open_report",
    "remove_take",
    "restore_take",
    "stop_training",
    "train",
]


def train(
    rig: Any,
    minutes: float = 5.0,
    *,
    seed: int = 0,
    purpose: requests.Purpose = "robot",
    stylishness: float = 0.0,
    start_from: str | None = None,
    ground: Collection[str] = (),
    clips: Mapping[str, Any] | None = None,
    moves: Collection[str] = (),
    step: float = 0.0,
) -> Task:
    """Learns the rig's animation, as it plays, into a new take. Gives a `requests.Trained`.

    `stylishness` goes from -1, safer, to 1. It begins with what the take `start_from` has learned.
    Besides a level floor it learns each `ground`: uneven, sloped, soft or slippery.
    With `clips`, actions or bundled styles by name, it learns those as one repertoire. Those named
    in `moves` are one-off moves whatever they look like; a jump is also learned onto a `step`.
    """
    request = _request(rig, minutes, seed, purpose, stylishness, start_from, ground)
    if not (clips or has_animation(rig)):
        raise MotionError(NO_ACTION)
    follows = _ended(rig, start_from).name if start_from else ""
    choices = purpose, stylishness, follows, request.ground
    request.names, request.moves, request.step = tuple(clips or ()), tuple(moves), step
    if clips:
        sources = [_learnable(name, source) for name, source in clips.items()]
        first = None if isinstance(sources[0], str) else sources[0]
        layers = snapshots.capture(rig, first) if first else []
        origin = takes.Origin(first and Handle(first), layers, *choices)
        return training.train(rig, request, origin, *(_motion(rig, each) for each in sources))
    if take := training.baked_layers(rig):
        origin = takes.Origin(None, takes.origin_of(take).layers, *choices)
        clip = link.ask(requests.FetchClip(take.run), "Fetching the clip")
        return training.train(rig, request, origin, clip)
    reference = training.reference_of(rig)
    request.names = (reference.name,) if reference else ()
    layers = snapshots.capture(rig, training.learned_from(rig))
    origin = takes.Origin(reference and Handle(reference), layers, *choices)
    return training.train(rig, request, origin, sample_as_seen(Handle(rig), this_scene()))


def continue_take(
    rig: Any,
    run: str | None = None,
    minutes: float = 5.0,
    *,
    seed: int = 0,
    purpose: requests.Purpose = "robot",
    stylishness: float = 0.0,
    ground: Collection[str] = (),
) -> Task:
    """As `train`, from where a take was and on its own clip, whatever the rig plays now."""
    take = _ended(rig, run)
    request = _request(rig, minutes, seed, purpose, stylishness, take.run, ground)
    choices: dict[str, Any] = {"purpose": purpose, "stylishness": stylishness, "follows": take.name}
    origin = replace(takes.origin_of(take), ground=request.ground, **choices)
    return training.train(rig, request, origin)


def stop_training(rig: Any = None) -> None:
    """That of one rig, or all. The task goes on until the best policy is saved."""
    for session in training.running():
        if rig is None or session is training.session_of(rig):
            training.stop(session)


def choose_take(rig: Any, run: str) -> None:
    """Makes it the one that is baked and driven."""
    takes.choose(rig, _take(rig, run).run)


def compare_takes(rig: Any, runs: Collection[str]) -> None:
    """Shows these takes side by side in the viewport, and no others of the rig."""
    wanted = {_ended(rig, run).run for run in runs}
    if len(wanted) > lineup.MOST_SHOWN:
        raise RunError(f"Up to {lineup.MOST_SHOWN} takes can be compared. Hide one first.")
    for take in rig.gaitwright.takes:
        take.shown = take.run in wanted
    lineup.start()


def appraise_take(rig: Any, run: str | None = None) -> Task:
    """Gives a `requests.Appraisal`: what physics changed, why, and what would help."""
    return takes.appraise(_ended(rig, run).run)


def restore_take(rig: Any, run: str | None = None) -> Task:
    """Puts back the keys and sliders that a take came from. What they replace stays in the file."""
    steps = takes.restore(Handle(rig), this_scene(), _take(rig, run).run)
    return tasks.start("restore", "Restore Take", steps)


def remove_take(rig: Any, run: str | None = None) -> None:
    """Its run stays among `list_runs`."""
    takes.remove(rig, _ended(rig, run).run)


def list_runs() -> Task:
    """Gives the names of this user's trainings, running or ended, newest first."""
    steps = link.ask(requests.ListRuns(), "Looking for runs")
    return tasks.start("runs", "Find Runs", steps, undoable=False)


def attach(rig: Any, run: str) -> Task:
    """Makes one of `list_runs` the rig's chosen take, and watches it if it still trains."""
    return training.attach(rig, run)


def open_report(rig: Any) -> Task:
    """Shows the report of the rig's run in the web browser. Gives the path of the page."""
    require_run(rig)
    steps = training.open_report(rig.gaitwright.run)
    return tasks.start("report", "Open Report", steps, undoable=False)


def _request(
    rig: Any,
    minutes: float,
    seed: int,
    purpose: requests.Purpose,
    stylishness: float,
    start_from: str | None,
    ground: Collection[str],
) -> requests.Train:
    character_of(rig)
    training.require_idle(rig)
    requests.check_intent(purpose, stylishness)
    return requests.Train(
        {}, [], minutes, seed, purpose, stylishness, start_from, ground=ground_kinds(ground)
    )


def _learnable(name: str, source: Any) -> Any:
    """A bake stands for what it was learned from."""
    if isinstance(source, bpy.types.Action):
        return source.gaitwright.learned_from or source
    if source not in bundled_styles():
        raise MotionError(f"The clip {name} has no action or bundled style. Give it one.")
    return source


def _motion(rig: Any, source: Any) -> Steps[Motion]:
    if not isinstance(source, str):
        return sample_as_seen(Handle(rig), this_scene(), Handle(source))
    return _made(
        requests.MakeStyle(character_of(rig).rig.files, source, style_path(source).read_bytes())
    )


def _made(request: requests.MakeStyle) -> Steps[Motion]:
    return (yield from link.ask(request, f"Making {request.name}")).motion


def _take(rig: Any, run: str | None) -> Any:
    takes.adopt(rig)
    if run is None:
        require_run(rig)
    if (take := takes.find(rig, run or rig.gaitwright.run)) is None:
        raise RunError(f"{rig.name} has no take of the run {run}. Give it one from Earlier Runs.")
    return take


def _ended(rig: Any, run: str | None) -> Any:
    if (take := _take(rig, run)).training:
        raise RunError(STILL_TRAINING)
    return take
