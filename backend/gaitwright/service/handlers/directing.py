"""Playing a learned gait. torch is loaded only when one of these is asked for."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from gaitwright import api
from gaitwright.core.errors import RunError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.played import Played
from gaitwright.core.requests import directing as requests
from gaitwright.core.scenery import relief_of
from gaitwright.service import runs
from gaitwright.service.handlers.base import handle
from gaitwright.service.worker import Work

if TYPE_CHECKING:
    from gaitwright.evaluate.player import Player


@handle.register
def _rollout(request: requests.Rollout, work: Work) -> Motion:
    return api.rollout(runs.find_run(work.runs, request.run), request.command, request.seconds)


@handle.register
def _describe_gait(request: requests.DescribeGait, work: Work) -> requests.Abilities:
    import gaitwright.evaluate.baking  # noqa: F401  # ahead of the first bake

    player = _player(work, request.run)
    return requests.Abilities(player.command_range, player.controller.own_command)


@handle.register
def _bake(request: requests.Bake, work: Work) -> requests.Baked:
    if request.seconds is not None and not 1 / FPS <= request.seconds <= requests.MAX_SECONDS:
        raise RunError(
            f"Cannot bake {request.seconds:g} s. Give {1 / FPS} to {requests.MAX_SECONDS} s."
        )
    player, course = _player(work, request.run), request.course
    from gaitwright.evaluate import baking, grounds
    from gaitwright.evaluate.player import Player
    from gaitwright.task.run import Run

    if request.ground:
        work.step("Laying the ground", 0.0)
        run = Run.open(runs.find_run(work.runs, request.run))
        relief = relief_of(request.ground, player.figure.scale)
        player = Player(run.rig, player.controller, relief)
    if isinstance(course, requests.Steady):
        course = requests.Steady(_learned(course.command, player))
    played, notes = baking.perform(player, course, request.seconds, request.shoves, work.step)
    if request.ground:
        notes += grounds.scenery_notes(relief, played, grounds.trained_ground(run))
    baked = baking.take(played, request.delivery)
    baked.notes = notes
    return baked


@handle.register
def _bake_loop(request: requests.BakeLoop, work: Work) -> requests.Baked:
    player = _player(work, request.run)
    from gaitwright.evaluate import baking

    return baking.loop(player, _learned(request.command, player), request.delivery)


@handle.register
def _bake_game_set(request: requests.BakeGameSet, work: Work) -> dict[str, requests.Baked]:
    player = _player(work, request.run)
    from gaitwright.evaluate import baking

    return baking.game_set(player, request.delivery, work.step)


@handle.register
def _bake_played(request: requests.BakePlayed, work: Work) -> requests.Baked:
    from gaitwright.evaluate import baking

    if not request.played.is_sound():
        raise RunError("The record of what was driven is broken. Drive it again.")
    return baking.take(request.played, request.delivery)


@handle.register
def _drive(request: requests.Drive, work: Work) -> Played:
    player = _player(work, request.run)
    player.go_to(request.moment if request.moment.size else None)
    player.shove(request.shove)
    return player.hold(_learned(request.command, player), request.frames / FPS)


def _learned(command: requests.Command | None, player: "Player") -> requests.Command:
    if command is None:
        return player.controller.own_command
    api.check_command(command, player.command_range.tolist())
    return command


def _player(work: Work, run: str) -> "Player":
    folder = runs.find_run(work.runs, run)
    # A run that is still training, or trains on, changes its files.
    return _loaded(
        folder, max((path.stat().st_mtime_ns for path in folder.glob("*.npz")), default=0)
    )


@functools.lru_cache(maxsize=2)
def _loaded(folder: Path, changed: int) -> "Player":
    from gaitwright.evaluate.player import Player
    from gaitwright.task.run import Run

    run = Run.open(folder)
    return Player(run.rig, run.controller())
