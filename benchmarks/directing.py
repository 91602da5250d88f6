"""How quickly a learned gait answers a key, how long a bake takes, and how well a curve is held.

Run it with the backend's Python. It trains a swagger unless it is given a run of the mascot,
builds the zip, and runs itself again in Blender's Python, as addon.py does.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from in_blender import installed, part, prepare, print_heading, run_in_blender, timed

RUN = "benchmark"
PRESSES = 12
_VISIBLE = 1e-3  # radians at any joint


def outside(run: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        prepare(name)
        from gaitwright.core.keys import own_keys
        from gaitwright.service.runs import runs_folder

        folder = runs_folder(own_keys("client").public.decode()) / RUN
        if run:
            shutil.copytree(run, folder)
        else:
            training = ["train", "swagger", "--rig", "mascot", "-o", str(folder)]
            subprocess.run(
                [sys.executable, "-m", "gaitwright", *training], check=True, capture_output=True
            )
        run_in_blender(__file__, "--inside", name)


def inside(folder: Path) -> None:
    with installed(folder) as studio:
        print_heading()
        rig = studio.add_rig().wait()
        rig.gaitwright.run = RUN
        timed("Load the gait, as the panel does ahead", lambda: studio.describe_gait(rig), 1)
        timed("Bake a minute", lambda: studio.bake(rig, 60.0))
        timed("Bake a minute with fewer keys", lambda: studio.bake(rig, 60.0, tolerance=0.01))
        timed("Bake a loop", lambda: studio.bake(rig, loop=True))
        timed("Bake a game set", lambda: studio.bake_game_set(rig))
        path = studio.add_path(rig)
        action = timed("Follow an 8 m curve", lambda: studio.bake(rig, follow=path))
        print(f"It strays {100 * _stray(rig, path, action):.1f} cm from that curve at most.")
        waits = _key_presses(studio, rig)
        print(
            f"Key press to a new pose: {1000 * statistics.median(waits):.0f} ms, "
            f"and {1000 * max(waits):.0f} ms at worst of {PRESSES}."
        )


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

    pump, task = part("tasks").pump, studio.drive(rig)
    session, waits = part("driving").current(), []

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
