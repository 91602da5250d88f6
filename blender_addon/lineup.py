"""The takes that are being compared, on the spot to their rig's left, after a ghost of the clip."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import bpy

from gaitwright.core.arrays import Array
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS
from gaitwright.core.requests import Appraisal
from gaitwright.core.strides import on_the_spot

from . import takes, tasks
from .character import is_rig, stored_character
from .handles import Handle
from .keying import frame_rate
from .puppets import VIEW_RATE, Puppet, between, channels
from .tasks import Busy, Steps, Waiting

SECTION = "compare"
MOST_SHOWN = 6  # of one rig
_ROLL_CALL_SECONDS = 0.25

Key = tuple[int, str, str, bool]  # the rig, the run, the name shown, and whether it is the ghost


@dataclass
class _Walker:
    puppet: Puppet
    loop: Array  # its channels, on the spot
    tempo: float  # of its frames to one of time
    place: int = 0


def shown(rig: Any) -> list[Any]:
    return [take for take in rig.gaitwright.takes if take.shown and not take.training]


def start() -> None:
    """It ends by itself when no take is shown."""
    if not tasks.running(SECTION) and any(map(shown, takes.rigs())):
        tasks.start(SECTION, "Compare", _parade(), undoable=False)


def _parade() -> Steps[None]:
    walkers: dict[Key, _Walker] = {}
    began, called_at, posed_at = time.monotonic(), 0.0, 0.0
    try:
        while True:
            if time.monotonic() - called_at > _ROLL_CALL_SECONDS:
                called_at = time.monotonic()
                if not any(map(shown, takes.rigs())):
                    return
                _call_roll(walkers)
            if (now := time.monotonic()) - posed_at > 0.5 / VIEW_RATE:
                posed_at, seconds = now, _timeline_seconds()
                frame = FPS * (now - began if seconds is None else seconds)
                for walker in walkers.values():
                    yield Busy("Comparing")
                    at = frame * walker.tempo % (len(walker.loop) - 1)
                    walker.puppet.show(between(walker.loop, at), walker.place)
            yield Waiting("Comparing", pause=max(posed_at + 1 / VIEW_RATE - time.monotonic(), 0))
    finally:
        for walker in walkers.values():
            walker.puppet.remove()


def _timeline_seconds() -> float | None:
    scene = bpy.context.scene
    if not scene.gaitwright.compare_on_timeline:
        return None
    return (scene.frame_current - scene.frame_start) / frame_rate(scene)


def _call_roll(walkers: dict[Key, _Walker]) -> None:
    present = set()
    for rig in filter(is_rig, bpy.context.scene.objects):
        for place, (take, appraisal, ghost) in enumerate(_row(rig), 1):
            key = (rig.session_uid, take.run, "Clip" if ghost else take.name, ghost)
            try:
                if key not in walkers:
                    walkers[key] = _walker(rig, appraisal, key[2], ghost)
            except GaitwrightError:  # the run of another body; the others still show
                take.shown = False
                continue
            walkers[key].place = place
            present.add(key)
    for key in walkers.keys() - present:
        walkers.pop(key).puppet.remove()


def _row(rig: Any) -> Iterator[tuple[Any, Appraisal, bool]]:
    """The ghost is that of the chosen take, if that is among them."""
    ready = []
    for take in shown(rig)[:MOST_SHOWN]:
        if appraisal := takes.appraisal_of(take):
            ready.append((take, appraisal))
        elif takes.appraisal_section(take.run) not in tasks.latest:
            takes.appraise(take.run)
    if ready:
        yield *max(ready, key=lambda each: each[0].run == rig.gaitwright.run), True
    for each in ready:
        yield *each, False


def _walker(rig: Any, appraisal: Appraisal, name: str, ghost: bool) -> _Walker:
    bones, learned = stored_character(rig).bones, appraisal.learned
    motion = appraisal.clip if ghost else learned
    bones.figure.check(motion)
    if motion.loop:
        loop = on_the_spot(motion)
    else:  # a fall
        loop = replace(motion, root_pos=motion.root_pos * [0.0, 0.0, 1.0])
    tempo = len(motion) / len(learned) if learned.loop else 1.0
    return _Walker(Puppet(Handle(rig), bones, name, ghost=ghost), channels(bones, loop), tempo)
