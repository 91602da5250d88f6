"""Importing and exporting, done by a second Blender with no window.

Blender's importers and exporters block, add data, and change the selection and the frame rate.
In a process of their own they cannot do any of that to the user's session.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy

import gaitwright
from gaitwright.core import wire
from gaitwright.core.clip import Clip
from gaitwright.core.errors import ClipError, GaitwrightError, OutputError
from gaitwright.core.files import refuse_existing, write_file
from gaitwright.core.launch import last_words

from .handles import Handle
from .sampling import frame_span, own_action
from .tasks import Steps, Waiting

IMPORT_SUFFIXES = (".fbx", ".glb", ".gltf", ".vrma")
EXPORT_SUFFIXES = {"FBX": ".fbx", "glTF": ".glb", "BVH": ".bvh"}

# The add-on's folder has the name of the package that it imports, so it is loaded under another.
_BOOT = """
import importlib, json, os, pathlib, sys, types
import bpy
order = json.loads(pathlib.Path("order.json").read_bytes())
sys.path.append(order["libraries"])
sys.modules["addon"] = types.ModuleType("addon")
sys.modules["addon"].__path__ = [order["addon"]]
importlib.import_module("addon.converting").main(order)
os._exit(0)
"""


def import_clip(path: Path) -> Steps[Clip]:
    """The animation in an FBX or glTF file."""
    if not path.is_file():
        raise ClipError(f"There is no file {path}. Check the path.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        content = yield from _run(Path(folder), f"Reading {path.name}", read=str(path.absolute()))
    return wire.decode(content, Clip)


def export_action(rig: Handle, scene: Handle, path: Path, *, overwrite: bool) -> Steps[Path]:
    """The rig, what is attached to it, and its action, in the format that the suffix names."""
    if path.suffix.lower() not in EXPORT_SUFFIXES.values():
        raise OutputError(f"Cannot export {path.name}. Use {', '.join(EXPORT_SUFFIXES.values())}.")
    if not overwrite:
        refuse_existing(path)
    obj, render = rig.get(), scene.get().render
    objects = [obj, *obj.children_recursive]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        bpy.data.libraries.write(str(Path(folder, "rig.blend")), {*objects}, path_remap="ABSOLUTE")
        content = yield from _run(
            Path(folder),
            f"Writing {path.name}",
            write=path.suffix.lower(),
            objects=[each.name for each in objects],
            take=(own_action(obj) or obj).name,
            frames=frame_span(obj, scene.get()),
            rate=(render.fps, render.fps_base),
        )
    write_file(path, content, overwrite=overwrite)
    return path


def _run(folder: Path, doing: str, **order: Any) -> Steps[bytes]:
    order["libraries"] = str(Path(gaitwright.__file__).parent.parent)
    order["addon"] = str(Path(__file__).parent)
    (folder / "order.json").write_text(json.dumps(order))
    command = [sys.executable, "-c"]  # Blender as a Python module
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--background", "--factory-startup", "--python-expr"]
    # With the user's folders, a factory start-up would remove the wheels of their extensions.
    env = {key: value for key, value in os.environ.items() if not key.startswith("BLENDER_USER_")}
    (folder / "user").mkdir()
    env["BLENDER_USER_RESOURCES"] = str(folder / "user")
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [*command, _BOOT], cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        while process.poll() is None:
            yield Waiting(doing, pause=0.02)
    finally:
        process.kill()
        process.wait()
    if (folder / "refusal").exists():
        raise GaitwrightError((folder / "refusal").read_text("utf-8"))
    if not (folder / "result").exists():
        raise GaitwrightError(
            f"{doing} failed in Blender ({last_words(folder / 'log')}). "
            "Try Blender's own File > Import or Export."
        )
    return (folder / "result").read_bytes()
