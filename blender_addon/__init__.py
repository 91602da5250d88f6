"""Gaitwright in Blender. Scripts call the functions of `studio`, as the operators do."""

from typing import Any

import bpy

from . import link, scratch, tasks, training, ui


@bpy.app.handlers.persistent
def _leave_file(*_: Any) -> None:
    tasks.abandon_all()
    training.forget()


@bpy.app.handlers.persistent
def _enter_file(*_: Any) -> None:
    scratch.sweep()
    training.resume()


@bpy.app.handlers.persistent
def _sweep(*_: Any) -> None:
    scratch.sweep()


_HANDLERS = (
    ("load_pre", _leave_file),
    ("load_post", _enter_file),
    ("save_pre", _sweep),
    ("undo_post", _enter_file),
    ("redo_post", _enter_file),
)


def register() -> None:
    ui.register()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    # The open file cannot be read while an add-on registers.
    bpy.app.timers.register(_enter_file)


def unregister() -> None:
    if bpy.app.timers.is_registered(_enter_file):
        bpy.app.timers.unregister(_enter_file)
    _leave_file()
    link.close()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    ui.unregister()
