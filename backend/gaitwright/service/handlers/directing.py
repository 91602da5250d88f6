"""Playing a learned gait. torch is loaded only when one of these is asked for."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from gaitwright import api
from gaitwright.core.errors import RunError
from gaitwright.core.motion import FPS, Motion
from gaitwright.core.played import Played
from gaitwright.core.repertoire import COMMAND_WIDTH, STYLE, TRIGGER
from gaitwright.core.requests import directing as requests
from gaitwright.core.scenery import relief_of
from gaitwright.service import runs
from gaitwright.service.handlers.base import handle
from gaitwright.service.worker import Work

if TYPE_CHECKING:
    from gaitwright.evaluate.player import Player


@handle.register
def _rollout(request: requests.Rollout, work: Work) -> Motion:
    folder = runs.find_run(work.runs, request.run)
    return api.rollout(folder, request.command, request.seconds, acting=request.acting)


@handle.register
def _describe_gait(request: requests.DescribeGait, work: Work) -> requests.Abilities:
    import gaitwright.evaluate.baking  # noqa: F401  # ahead of the first bake

    player = _player(work, request.run)
    controller = player.controller
    return requests.Abilities(player.command_range, controller.own_command, controller.repertoire)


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
        _check(course.command, player)
    played, notes = baking.perform(
        player, course, request.seconds, request.shoves, work.step, request.acting
    )
    if request.ground:
        notes += grounds.scenery_notes(relief, played, grounds.trained_ground(run))
    baked = baking.take(played, request.delivery)
    baked.notes = notes
    return baked


@handle.register
def _bake_loop(request: requests.BakeLoop, work: Work) -> requests.Baked:
    player = _player(work, request.run)
    from gaitwright.evaluate import baking
    from gaitwright.evaluate.script import Script

    _check(request.command, player)
    script = Script(replace(request.acting, moves=()), player, 1 / FPS)
    command = script.commands(np.zeros(1, dtype=int))[0]
    command[:3] = request.command or script.own_velocities()[0]
    return baking.loop(player, command.tolist(), request.delivery)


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
    _check(request.command, player)
    repertoire, commands = player.controller.repertoire, np.zeros((request.frames, COMMAND_WIDTH))
    commands[:, :3] = request.command
    commands[:, STYLE] = repertoire.style(request.style) if request.style else 0
    commands[0, TRIGGER] = repertoire.trigger(request.move) if request.move else 0
    return player.play(commands)


def _check(command: requests.Command | None, player: "Player") -> None:
    if command is not None:
        api.check_command(command, player.command_range.tolist())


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
