"""Writing files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from gaitwright.core.errors import OutputError

from .. import tasks
from ..exporting import sending
from ..exporting.game_set import with_game_set
from ..exporting.order import PRESETS, SUFFIXES, VIDEO, Choices
from ..handles import Handle
from ..tasks import Steps, Task
from .base import require_run, this_scene

__all__ = ["export", "export_actions", "export_game_set", "export_video"]


def export(
    armature: Any,
    path: Path,
    *,
    preset: str = "plain",
    overwrite: bool = False,
    keep_side_files: bool = False,
) -> Task:
    """A rig or any armature, with its meshes and what it plays. Gives the path.

    The suffix names the format, and `preset` is "plain", "unity" or "unreal". `overwrite` covers
    the side files too, unless `keep_side_files`.
    """
    path, choices = Path(path), Choices(preset, overwrite, overwrite and not keep_side_files)
    return _start("Export", _one(Handle(armature), this_scene(), path, SUFFIXES, choices))


def export_video(armature: Any, path: Path, *, overwrite: bool = False) -> Task:
    """An .mp4 of what it plays, from a camera that travels along. Gives the path."""
    choices = Choices("plain", overwrite, False)
    return _start("Video", _one(Handle(armature), this_scene(), Path(path), (VIDEO,), choices))


def export_actions(
    armature: Any,
    actions: Mapping[str, Any],
    path: Path,
    *,
    preset: str = "plain",
    overwrite: bool = False,
) -> Task:
    """A file for each action, named after `path` and the action's key. Gives their paths."""
    clips = {name: Handle(action) for name, action in actions.items()}
    choices = Choices(preset, overwrite, overwrite)
    return _start("Export", _many(Handle(armature), this_scene(), clips, Path(path), choices))


def export_game_set(
    rig: Any,
    path: Path,
    *,
    preset: str = "plain",
    on_character: bool = False,
    in_place: bool = False,
    overwrite: bool = False,
) -> Task:
    """Bakes idle, start, walk, turns, back and stop, each to a file. Gives their paths."""
    require_run(rig)
    _check_suffix(path := Path(path), SUFFIXES)
    scene, choices = this_scene(), Choices(preset, overwrite, overwrite)
    sending.check_free(_clip_path(path, "walk", preset), choices)

    def write(armature: Handle, clips: dict[str, Handle]) -> Steps[list[Path]]:
        return _many(armature, scene, clips, path, choices)

    steps = with_game_set(Handle(rig), scene, write, on_character=on_character, in_place=in_place)
    return _start("Game Set", steps)


def _start(title: str, steps: Steps[Any]) -> Task:
    return tasks.start("export", title, steps, undoable=False)


def _one(
    armature: Handle, scene: Handle, path: Path, suffixes: tuple[str, ...], choices: Choices
) -> Steps[Path]:
    _check_suffix(path, suffixes)
    yield from sending.send(armature, scene, {path: None}, choices)
    return path


def _many(
    armature: Handle, scene: Handle, clips: dict[str, Handle], path: Path, choices: Choices
) -> Steps[list[Path]]:
    _check_suffix(path, SUFFIXES)
    files = {
        _clip_path(path, name, choices.preset): sending.Clip(name, action)
        for name, action in clips.items()
    }
    if not files or len({str(each).casefold() for each in files}) < len(clips):
        raise OutputError("Give at least one action, and each a name of its own.")
    yield from sending.send(armature, scene, files, choices)
    return list(files)


def _clip_path(path: Path, clip: str, preset: str) -> Path:
    return path.with_stem(f"{path.stem}{PRESETS[preset].separator}{bpy.path.clean_name(clip)}")


def _check_suffix(path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"Cannot export {path.name}. Use {', '.join(suffixes)}.")
