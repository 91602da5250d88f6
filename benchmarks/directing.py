"""How quickly a learned gait answers a key, how long a bake takes, and how well a curve is held.

Run it with the backend's Python. It trains a swagger unless it is given a run of the mascot,
builds the zip, and runs itself again in Blender's Python, as addon.py does.
"""

import argparse
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from addon import BLENDER, ROOT, _part, _time

RUN = "benchmark"
PRESSES = 20
_VISIBLE = 1e-3  # radians at any joint


def outside(run: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(GAITWRIGHT_HOME=name, BLENDER_USER_RESOURCES=f"{name}/user")
        from gaitwright.core.keys import own_keys
        from gaitwright.service.runs import runs_folder

        Path(name, "user").mkdir()
        folder = runs_folder(own_keys("client").public.decode()) / RUN
        commands = [["-m", "gaitwright", "register"], [f"{ROOT}/build_addon.py", "-o", name]]
        if run:
            shutil.copytree(run, folder)
        else:
            training = ["train", "swagger", "--rig", "mascot", "-o", str(folder)]
            commands.append(["-m", "gaitwright", *training])
        for command in commands:
            subprocess.run([sys.executable, *command], check=True, capture_output=True)
        blender = os.environ.get("GAITWRIGHT_BLENDER_PYTHON", BLENDER)
        subprocess.run([blender, __file__, "--inside", name], check=True)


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
        rig = studio.add_rig().wait()
        rig.gaitwright.run = RUN
        _time("Load the gait, as the panel does ahead", lambda: studio.describe_gait(rig), 1)
        _time("Bake a minute", lambda: studio.bake(rig, 60.0))
        _time("Bake a minute with fewer keys", lambda: studio.bake(rig, 60.0, tolerance=0.01))
        _time("Bake a loop", lambda: studio.bake(rig, loop=True))
        _time("Bake a game set", lambda: studio.bake_game_set(rig))
        path = studio.add_path(rig)
        action = _time("Follow an 8 m curve", lambda: studio.bake(rig, follow=path))
        print(f"It strays {100 * _stray(rig, path, action):.1f} cm from that curve at most.")
        waits = _key_presses(studio, rig)
        print(
            f"Key press to a new pose: {1000 * statistics.median(waits):.0f} ms, "
            f"and {1000 * max(waits):.0f} ms at worst of {PRESSES}."
        )
    finally:
        link.client().process.kill()
    sys.stdout.flush()
    os._exit(0)  # Blender as a module can hang while Python shuts down


def _stray(rig: Any, path: Any, action: Any) -> float:
    import bpy

    line = np.array([vertex.co.xy for vertex in path.to_mesh().vertices])
    line = np.linspace(line[:-1], line[1:], 50).reshape(-1, 2)
    strays = []
    for frame in range(1, int(action.frame_range[1])):
        bpy.context.scene.frame_set(frame)
        strays.append(np.linalg.norm(line - rig.pose.bones[0].head.xy, axis=1).min())
    return float(max(strays))


def _key_presses(studio: Any, rig: Any) -> list[float]:
    """From a press while it stands until Blender has evaluated a pose that shows it."""
    import bpy

    pump, task = _part("tasks").pump, studio.drive(rig)
    session, waits = _part("driving").current(), []

    def turns() -> Any:
        bpy.context.view_layer.update()
        return np.array([bone.rotation_quaternion for bone in session.puppet.find().pose.bones])

    for _ in range(PRESSES):
        session.restart()
        while session.seconds < 2.0:  # until it has settled on its feet
            pause = pump()
            time.sleep(pause)
        early = random.uniform(0, pause := pump())  # a press comes at any time between two ticks
        time.sleep(early)
        before, pressed = turns(), time.perf_counter()
        studio.steer(1.0)
        pause -= early
        while 2 * np.abs(turns() - before).max() < _VISIBLE:
            time.sleep(pause)
            pause = pump()
        waits.append(time.perf_counter() - pressed)
        studio.steer(0.0)
    studio.end_drive()
    task.wait()
    return waits


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, help="a run's folder, which is copied")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        inside(arguments.inside)
    else:
        outside(arguments.run)
