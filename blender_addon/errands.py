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
from gaitwright.core.errors import ClipError, GaitwrightError
from gaitwright.core.launch import last_words

from .tasks import Steps, Waiting, own_tick

IMPORT_SUFFIXES = (".fbx", ".glb", ".gltf", ".vrma")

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
        content = yield from run(Path(folder), f"Reading {path.name}", read=str(path.absolute()))
    return wire.decode(content, Clip)


def run(folder: Path, doing: str, **order: Any) -> Steps[bytes]:
    """Have `converting` carry out the order in `folder`. Gives its result."""
    yield own_tick(doing)
    order["libraries"] = str(Path(gaitwright.__file__).parent.parent)
    order["addon"] = str(Path(__file__).parent)
    (folder / "order.json").write_text(json.dumps(order))
    command = [sys.executable, "-c"]  # Blender as a Python module
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--background", "--factory-startup", "--python-expr"]
    # With the user's folders, a factory start-up would remove the wheels of their extensions.
    env = {key: value for key, value in os.environ.items() if not key.startswith("BLENDER_USER_")}
    (folder / "user").mkdir()
    (folder / "progress").touch()
    env["BLENDER_USER_RESOURCES"] = str(folder / "user")
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [*command, _BOOT], cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        while process.poll() is None:
            # The length of this file is the percentage that is done.
            yield Waiting(doing, (folder / "progress").stat().st_size / 100, pause=0.02)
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
