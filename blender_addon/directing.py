"""The steps that play a learned gait into actions."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from msgspec.structs import replace

from gaitwright.core.acting import Acting, Tempo, Timed
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS
from gaitwright.core.requests import directing as requests
from gaitwright.core.requests.directing import FOOTFALL_MARKERS, Baked, Command

from . import acting, courses, keying, link, repertoires, scenery, takes
from .handles import Handle
from .playback import uncover
from .tasks import Steps

FALL_MARKER = "fall"
SECONDS = 10.0  # of a bake with no end of its own, unless the user says


@dataclass(frozen=True)
class Shot:
    """What to simulate. `studio.bake` explains the fields."""

    seconds: float | None = None
    command: Command | None = None
    keyed: bool = False
    follow: Handle | None = None
    frames: tuple[int, int] | None = None
    loop: bool = False
    shoves: tuple[tuple[float, tuple[float, float]], ...] = ()
    ground: Handle | None = None
    style: str | None = None
    blend: tuple[str, float] | None = None
    moves: tuple[tuple[float, str], ...] = ()
    tempo: tuple[float, float] | None = None
    timeline: bool = False


class Keyer:
    """Turns the backend's poses into actions, named after the take that the rig has now."""

    def __init__(
        self, rig: Handle, scene: Handle, *, in_place: bool = False, tolerance: float = 0.0
    ) -> None:
        if not 0 <= tolerance < 1:
            raise GaitwrightError("The tolerance is an angle in radians, from 0 to under 1.")
        state = rig.get().gaitwright
        self.rig, self.run, self.first = rig, state.run, scene.get().frame_start
        self.delivery = requests.Delivery(keying.frame_rate(scene.get()), in_place)
        self._reference = Handle(state.reference) if state.reference else None
        self._stem = f"{state.reference.name} " if state.reference else ""
        self._tolerance = tolerance

    def key(self, bakes: dict[str, Baked], shown: str) -> Steps[dict[str, Any]]:
        """An action for each, or none at all. The rig plays the one that is `shown`."""
        made: dict[str, Handle] = {}
        try:
            for name, baked in bakes.items():
                made[name] = Handle((yield from self._action(name, baked)))
            keying.play(self.rig.get(), made[shown].get())
            uncover(self.rig.get())
            return {name: action.get() for name, action in made.items()}
        except BaseException:
            bpy.data.batch_remove([found for action in made.values() if (found := action.find())])
            raise

    def _action(self, name: str, baked: Baked) -> Steps[Any]:
        poses, notes = baked.poses, baked.notes
        frames = self.first + np.arange(len(poses))
        repeats = poses.loop and keying.repeats_well(poses)
        action = yield from keying.key_poses(
            self.rig, poses, frames, self._stem + name, repeats=repeats, tolerance=self._tolerance
        )
        if poses.loop:
            action.use_frame_range = action.use_cyclic = True
            action.frame_start, action.frame_end = int(frames[0]), int(frames[-1])
        markers = [
            (frame, foot)
            for foot, landings in zip(FOOTFALL_MARKERS, baked.footfalls, strict=True)
            for frame in landings
        ]
        if baked.fall is not None:
            markers.append((baked.fall, FALL_MARKER))
            fall = (
                f"It falls at frame {self.first + baked.fall}. "
                "Ask less of it, shove it more gently, or train it for longer."
            )
            notes = [fall, *notes]
            warnings.warn(f"{action.name}: {fall}", stacklevel=1)  # a script sees no panel
        for frame, label in sorted(markers):
            action.pose_markers.new(label).frame = self.first + frame
        action.gaitwright.bake_notes = "\n".join(notes)
        action.gaitwright.learned_from = self._reference and self._reference.find()
        takes.mark_bake(action, self.run)
        return action


def bake(
    rig: Handle, scene: Handle, shot: Shot, *, in_place: bool = False, tolerance: float = 0.0
) -> Steps[Any]:
    keyer = Keyer(rig, scene, in_place=in_place, tolerance=tolerance)
    rate, seconds = keyer.delivery.frame_rate, shot.seconds
    if shot.frames:
        keyer.first = shot.frames[0]
        count = shot.frames[1] - shot.frames[0]
        seconds = (np.ceil(count / rate * FPS - 1e-6) + 1) / FPS
    acted, notes = yield from _acting(shot, scene, keyer, seconds)
    if shot.loop:
        looping = requests.BakeLoop(keyer.run, shot.command, keyer.delivery, acted)
        baked = yield from link.ask(looping, "Simulating")
        return (yield from keyer.key({"loop": baked}, "loop"))["loop"]

    course: requests.AnyCourse = requests.Steady(shot.command)
    if shot.follow:
        course, flat = yield from courses.way_to(rig, shot.follow, scene, keyer.first, seconds)
        notes += [] if shot.ground else flat
    else:
        seconds = SECONDS if seconds is None else seconds
        if shot.keyed:
            course = yield from courses.keyed_commands(scene, keyer.first, seconds)
    times = [((frame - keyer.first) / rate, velocity) for frame, velocity in shot.shoves]
    shoves = [requests.Shove(*shove) for shove in times if 0 <= shove[0] <= requests.MAX_SECONDS]
    if len(shoves) < len(times):
        notes.append("A shove lies outside the baked frames, and was left out.")
    ground = (yield from scenery.read(rig, shot.ground)) if shot.ground else None
    request = requests.Bake(keyer.run, course, seconds, shoves, keyer.delivery, ground, acted)
    baked = yield from link.ask(request, "Simulating")
    baked.notes += notes
    if shot.frames:  # at over 50 frames a second, the last step spans several
        baked.poses = baked.poses[: count + 1]
        baked.footfalls = [[frame for frame in foot if frame <= count] for foot in baked.footfalls]
    return (yield from keyer.key({"learned": baked}, "learned"))["learned"]


def _acting(
    shot: Shot, scene: Handle, keyer: Keyer, seconds: float | None
) -> Steps[tuple[Acting, list[str]]]:
    rate, notes = keyer.delivery.frame_rate, list[str]()
    other, share = shot.blend or ("", 0.0)
    acted = Acting(
        (Timed(shot.style),) if shot.style else (),
        (Timed(other),) if shot.blend else (),
        (share,),
        tuple(Timed(name, (frame - keyer.first) / rate) for frame, name in shot.moves),
    )
    if shot.timeline:
        repertoire = (yield from repertoires.describe(keyer.run, "Loading the gait")).repertoire
        acted, notes = yield from acting.read(scene, repertoire, keyer.first, seconds)
    if shot.tempo:
        beats, frame = shot.tempo
        acted = replace(acted, tempo=Tempo(beats, (frame - keyer.first) / rate))
    return acted, notes


def bake_game_set(
    rig: Handle, scene: Handle, *, in_place: bool = False, tolerance: float = 0.0
) -> Steps[dict[str, Any]]:
    """The actions of `studio.bake_game_set`, by name."""
    keyer = Keyer(rig, scene, in_place=in_place, tolerance=tolerance)
    bakes = yield from link.ask(requests.BakeGameSet(keyer.run, keyer.delivery), "Simulating")
    return (yield from keyer.key(bakes, "walk" if "walk" in bakes else "idle"))
