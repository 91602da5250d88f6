"""What the benchmarks of the add-on share: a clean Blender that has it, and timing a click."""

import importlib
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BLENDER = ROOT / ".venv-blender" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
ADDON = "bl_ext.user_default.gaitwright"
REPEATS = 5


def prepare(folder: str) -> None:
    """Makes it the home of this process and its children, with the zip and a known backend."""
    Path(folder, "user").mkdir()
    os.environ.update(GAITWRIGHT_HOME=folder, BLENDER_USER_RESOURCES=f"{folder}/user")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Blender keeps what it has compiled
    for command in (["-m", "gaitwright", "register"], [f"{ROOT}/build_addon.py", "-o", folder]):
        subprocess.run([sys.executable, *command], check=True, capture_output=True)


def run_in_blender(*command: str) -> None:
    subprocess.run([os.environ.get("GAITWRIGHT_BLENDER_PYTHON", BLENDER), *command], check=True)


@contextmanager
def installed(folder: Path) -> Iterator[Any]:
    """Gives the add-on's `studio`, and afterwards ends the backend and this Blender."""
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.extensions.package_install_files(
        filepath=str(next(folder.glob("*.zip"))), repo="user_default", enable_on_install=True
    )
    link = part("link")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link.preferences().port = listener.getsockname()[1]
    try:
        yield part("studio")
    finally:
        if backend := link.client().process:
            backend.kill()
    sys.stdout.flush()
    os._exit(0)  # Blender as a module can hang while Python shuts down


def print_heading() -> None:
    import bpy

    print(f"{'Blender ' + bpy.app.version_string:<44}{'click to done':>14}{'longest tick':>14}")


def part(name: str) -> Any:
    return importlib.import_module(f"{ADDON}.{name}")


def from_tests(name: str) -> Any:
    """One of the modules with which the tests build things in Blender."""
    sys.path.append(str(ROOT / "tests" / "blender"))
    return importlib.import_module(name)


def timed(title: str, click: Callable[[], Any], repeats: int = REPEATS) -> Any:
    """Steps the timer as Blender's window would. Prints the median wait, and the worst tick."""
    waits, longest, pump = [], 0.0, part("tasks").pump
    for _ in range(repeats):
        clicked = time.perf_counter()
        task = click()
        while task.running:
            began = time.perf_counter()
            pause = pump()
            longest = max(longest, time.perf_counter() - began)
            time.sleep(pause or 0.0)
        waits.append(time.perf_counter() - clicked)
        result = task.wait()
    print(f"{title:<44}{statistics.median(waits):>12.2f} s{1000 * longest:>11.0f} ms", flush=True)
    return result
