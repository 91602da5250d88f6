"""How long the add-on keeps an animator waiting, and the longest tick of its timer.

Run it with the backend's Python. It builds the zip and runs itself again in Blender's, which is
.venv-blender or GAITWRIGHT_BLENDER_PYTHON.
"""

import argparse
import importlib
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BLENDER = ROOT / ".venv-blender" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
ADDON = "bl_ext.user_default.gaitwright"
REPEATS = 5


def outside(long_minutes: float) -> None:
    from gaitwright.core.rig import Rig
    from gaitwright.export.formats import export_motion
    from gaitwright.motion.styles import style_motion

    rig = Rig.load("mascot")
    walk = style_motion("swagger", rig)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "user").mkdir()
        for stem, seconds in (("short", 5.0), ("long", 60 * long_minutes)):
            take = walk.lasting(seconds)[: round(seconds * 50) - 3]
            (folder / f"{stem}.bvh").write_bytes(export_motion(take, rig, "bvh"))
        env = os.environ | {"GAITWRIGHT_HOME": name, "BLENDER_USER_RESOURCES": f"{name}/user"}
        for command in (["-m", "gaitwright", "register"], [f"{ROOT}/build_addon.py", "-o", name]):
            subprocess.run([sys.executable, *command], env=env, check=True, capture_output=True)
        blender = os.environ.get("GAITWRIGHT_BLENDER_PYTHON", BLENDER)
        subprocess.run([blender, __file__, "--inside", name], env=env, check=True)


def inside(folder: Path) -> None:
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.extensions.package_install_files(
        filepath=str(next(folder.glob("*.zip"))), repo="user_default", enable_on_install=True
    )
    studio, link = _part("studio"), _part("link")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link.preferences().port = listener.getsockname()[1]
    print(f"{'Blender ' + bpy.app.version_string:<44}{'click to done':>14}{'longest tick':>14}")
    try:
        rig = _time("Add Rig, starting the backend", studio.add_rig, 1)
        _time("Retarget a style", lambda: studio.retarget(rig, "swagger"))
        _time("Retarget a 5 s BVH", lambda: studio.retarget(rig, folder / "short.bvh"))
        twin = rig.copy()
        _time("Retarget a 5 s action", lambda: studio.retarget(rig, twin))
        _time("Export it as FBX", lambda: studio.export(rig, folder / "short.fbx"), 1)
        _time("Retarget a 5 s FBX", lambda: studio.retarget(rig, folder / "short.fbx"), 1)
        _time("Retarget the long take", lambda: studio.retarget(rig, folder / "long.bvh"), 1)
        studio.retarget(rig, "swagger").wait()
        _time("Train for 20 s, watching", lambda: studio.train(rig, 1 / 3), 1)
        _time("Bake a minute, the first time", lambda: studio.bake(rig, 60.0), 1)
        _time("Bake a minute", lambda: studio.bake(rig, 60.0), 1)
    finally:
        link.client().process.kill()
    sys.stdout.flush()
    os._exit(0)  # Blender as a module can hang while Python shuts down


def _part(name: str) -> Any:
    return importlib.import_module(f"{ADDON}.{name}")


def _time(title: str, click: Callable[[], Any], repeats: int = REPEATS) -> Any:
    """Steps the timer as Blender's window would. Prints the median wait, and the worst tick."""
    waits, longest, pump = [], 0.0, _part("tasks").pump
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=float, default=15.0, help="minutes of the long take")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        inside(arguments.inside)
    else:
        outside(arguments.long)
