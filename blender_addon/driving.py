"""Driving the learned character live.

The backend simulates a little ahead of what is shown. A change of command throws those frames
away and goes on from the one on the screen, so the reserve adds nothing to the wait.
"""

from __future__ import annotations

import math
import time
from typing import Any

import bpy
import numpy as np

from gaitwright.core.client import Client, Job
from gaitwright.core.errors import GaitwrightError
from gaitwright.core.motion import FPS
from gaitwright.core.played import Played, joined
from gaitwright.core.repertoire import Repertoire
from gaitwright.core.requests import directing as requests
from gaitwright.core.requests.directing import Abilities, Command

from . import link, repertoires, tasks
from .character import character_of
from .directing import Keyer
from .handles import Handle
from .keying import motion_at
from .puppets import Puppet
from .tasks import Steps, Task, Waiting

SECTION = "drive"
NOT_DRIVING = "Nobody is being driven. Press Drive first."
MAX_MINUTES = 10
_VIEW_RATE = 60
_RESERVE = 8  # frames in hand, or more if the viewport is slow
_LYING = 1.5  # seconds for which a fall is shown
_LONGEST_TICK = 0.25  # seconds; a longer halt of Blender's is not made up for


class Drive:
    def __init__(self, rig: Handle, backend: Client) -> None:
        self.rig, self.keep = rig, False
        self.ended = False
        self.abilities: Abilities | None = None
        self.puppet = Puppet(rig, character_of(rig.get()).bones, "Driven")
        self._backend, self._run = backend, rig.get().gaitwright.run
        self._stick, self._hurry = (0.0, 0.0, 0.0), False
        self.style: str | None = None
        self._move: str | None = None
        self._move_at: int | None = None  # the frame on which it was sent
        self._hidden: list[Handle] = []
        self._job: Job | None = None
        self._shove = np.zeros(2)  # not yet sent
        self.restart()

    @property
    def command(self) -> Command:
        """A full stick is the clip's own speed ahead, and elsewhere the most that it can do."""
        if self.abilities is None:
            return 0.0, 0.0, 0.0
        least, most = self.abilities.command_range.T.copy()
        repertoire = self.abilities.repertoire
        own = repertoire.gaits[repertoire.style(self.style) if self.style else 0].velocity[0]
        if not self._hurry and own > 0:
            most[0] = own
        stick = np.array(self._stick)
        forward, sideways, turn = (stick * np.where(stick < 0, -least, most)).tolist()
        return forward, sideways, turn

    @property
    def seconds(self) -> float:
        return self._cursor / FPS

    @property
    def fallen(self) -> bool:
        return self._fell_at is not None

    def steer(self, stick: Command, *, hurry: bool) -> None:
        if not all(-1 <= value <= 1 for value in stick):
            raise GaitwrightError("Steer with values from -1 to 1.")
        if (stick, hurry) != (self._stick, self._hurry):
            self._stick, self._hurry, self._changed = stick, hurry, True
            self._ask()

    def shove(self, velocity: tuple[float, float]) -> None:
        self._shove, self._changed = self._shove + velocity, True
        self._ask()

    def switch(self, style: str) -> None:
        self._repertoire().style(style)
        self.style, self._changed = style, True
        self._ask()

    def trigger(self, move: str) -> None:
        repertoire = self._repertoire()
        if repertoire.feats[repertoire.trigger(move) - 1].rise:
            raise GaitwrightError(f"{move} needs a step, and a drive has none. Bake it instead.")
        self._move, self._move_at, self._changed = move, None, True
        self._ask()

    def restart(self) -> None:
        """Forget what was driven, and stand at the rig's place again."""
        self._job = None
        self._past: list[Played] = []
        self._recent: Played | None = None
        self._base = self._asked_from = 0  # the first frames of `_recent`, and of the job
        self._cursor, self._reserve, self._shown_at = 0.0, _RESERVE, math.inf
        self._shove, self._changed = np.zeros(2), False
        self._move = self._move_at = None
        self._fell_at: float | None = None
        self.place = np.zeros(3)  # of the root, as it is shown

    def tick(self) -> Waiting:
        self._backend.poll()
        if self._job and self._job.ending:
            self._splice(self._job.result())
            self._job = None
        if self._recent:
            self._show(self._recent)
        self._ask()
        status = "It fell" if self.fallen else f"Driving, {self.seconds:.0f} s"
        if self.seconds >= 60 * MAX_MINUTES:
            status = f"A drive ends after {MAX_MINUTES} minutes"
        return Waiting(status, pause=0.004 if self._job else 1 / _VIEW_RATE)

    def played(self) -> Played:
        """All that has been shown."""
        if self._recent is None:
            raise GaitwrightError("The drive had not begun, so there is nothing to keep.")
        return joined([*self._past, self._recent[: int(self._cursor) - self._base + 1]])

    def reveal_rig(self) -> None:
        for obj in filter(None, (handle.find() for handle in self._hidden)):
            if obj.name in bpy.context.view_layer.objects:
                obj.hide_set(False)
        self._hidden.clear()

    def _repertoire(self) -> Repertoire:
        if self.abilities is None:
            raise GaitwrightError("The drive is still getting ready. Try again in a moment.")
        return self.abilities.repertoire

    def _ask(self) -> None:
        if self._job or self.abilities is None:
            return
        start, moment = 0, np.zeros(0)
        if self._recent:
            last = self._base + len(self._recent) - 1
            if not self._changed and last - self._cursor >= self._reserve:
                return
            start = math.ceil(self._cursor) if self._changed else last
            moment = self._recent.moments[start - self._base]
        # A move is sent again if the frame that triggered it is thrown away.
        move = self._move if self._move_at in (None, start) else None
        self._move_at = start if move else self._move_at
        x, y = self._shove
        request = requests.Drive(
            self._run, moment, self.command, (x, y), 2 * self._reserve, self.style, move
        )
        self._job, self._asked_from = self._backend.submit(request), start
        self._shove, self._changed = np.zeros(2), False

    def _splice(self, new: Played) -> None:
        if self._recent is None:
            self._recent = new
            return
        whole = joined([self._recent[: self._asked_from - self._base], new])
        self._cursor = min(self._cursor, self._base + len(whole) - 1)
        shown = int(self._cursor) - self._base
        self._past.append(whole[:shown])
        self._recent, self._base = whole[shown:], self._base + shown

    def _show(self, recent: Played) -> None:
        now = time.monotonic()
        seconds, self._shown_at = min(max(now - self._shown_at, 0), _LONGEST_TICK), now
        self._reserve = max(_RESERVE, self._reserve - 1, math.ceil(3 * seconds * FPS))
        end = 60 * MAX_MINUTES if self._fell_at is None else self._fell_at + _LYING
        self._cursor = min(self._cursor + seconds * FPS, self._base + len(recent) - 1, end * FPS)
        frame = self._cursor - self._base
        if not self.fallen and recent.fallen[: int(frame) + 1].any():
            self._fell_at = self.seconds
        pose = motion_at(recent.motion(), np.array([frame]))
        self.puppet.pose(pose, 0)
        self.place = pose.root_pos[0]
        self._hide_rig()

    def _hide_rig(self) -> None:
        """Or the character would walk out of a copy of itself."""
        rig = self.rig.get()
        for obj in () if self._hidden else rig.children:
            if obj.type == "MESH" and obj.visible_get():
                obj.hide_set(True)
                self._hidden.append(Handle(obj))


_latest: Drive | None = None


def start(keyer: Keyer) -> Task:
    """Gives what was driven as an action if it is to be kept, and else None."""
    global _latest
    session = Drive(keyer.rig, link.client_for(keyer.run))
    task = tasks.start(SECTION, "Drive", _drive(session, keyer))
    _latest = session
    return task


def current() -> Drive | None:
    return _latest if _latest and not _latest.ended and tasks.running(SECTION) else None


def _drive(session: Drive, keyer: Keyer) -> Steps[Any]:
    try:
        session.abilities = yield from repertoires.describe(keyer.run, "Getting ready")
        while not session.ended:
            yield session.tick()
    finally:
        session.ended = True
        session.puppet.remove()
        session.reveal_rig()
    if not session.keep:
        return None
    keeping = requests.BakePlayed(session.played(), keyer.delivery)
    baked = yield from link.ask(keeping, "Keeping", keyer.run)
    return (yield from keyer.key({"driven": baked}, "driven"))["driven"]
