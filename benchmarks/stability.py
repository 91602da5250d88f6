"""What the stability preview costs in Blender: a frame's reading, a survey, and Fix Balance.

Run it with the backend's Python, and name bundled rigs or rig folders. It builds the zip and runs
itself again in Blender's. Times are the main thread's, without drawing, which needs a window.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from in_blender import installed, part, prepare, run_in_blender

FRAMES = 250


def outside(rigs: list[str]) -> None:
    from gaitwright.core import requests, wire
    from gaitwright.core.rig import Rig
    from gaitwright.motion.styles import style_motion
    from gaitwright.rigging.meshes import rig_meshes
    from gaitwright.rigging.model import rig_figure

    with tempfile.TemporaryDirectory() as name:
        for index, rig in enumerate(map(Rig.load, rigs)):
            rig.save(folder := Path(name, f"rig{index:02}"))
            looks = requests.Looks(rig_figure(rig), rig_meshes(rig))
            (folder / "looks.msgpack").write_bytes(wire.encode(looks))
            style_motion("walk", rig).save(folder / "walk.npz")
        prepare(name)
        run_in_blender(__file__, "--inside", name)


def inside(folder: Path) -> None:
    import bpy

    titles = ("joints", "held", "moving", f"{FRAMES} frames", "longest tick", "Fix Balance")
    print(f"{'ms':<20}" + "".join(f"{title:>14}" for title in titles))
    with installed(folder):
        for each in sorted(folder.glob("rig*")):
            _measure(bpy.context.scene, each)


def _measure(scene: Any, folder: Path) -> None:
    from gaitwright.core import requests, wire
    from gaitwright.core.motion import Motion
    from gaitwright.core.rig import Rig

    studio, tasks, handle = part("studio"), part("tasks"), part("handles").Handle
    looks = wire.decode((folder / "looks.msgpack").read_bytes(), requests.Looks)
    rig = tasks.start("rig", "Add", part("building").build_rig(Rig.load(folder), looks)).wait()
    walk = Motion.load(folder / "walk.npz")
    keys = part("keying").key_motion(handle(rig), handle(scene), walk, "walk", whole_frames=False)
    tasks.start("motion", "Key", keys).wait()

    scene.frame_end, ticks = FRAMES, []
    task = studio.check_stability(rig)
    while task.running:
        ticks.append(_cost(tasks.pump))
    task.wait()
    readings: dict[bool, list[float]] = {True: [], False: []}
    for scene.gaitwright.judge_held, costs in readings.items():
        for frame in range(1, 101):
            scene.frame_set(frame)
            costs.append(_cost(lambda: part("readings").reading(rig, scene)))
    fixes = []
    for frame in range(1, 25, 4):
        scene.frame_set(frame)
        fixes.append(_cost(lambda: studio.fix_balance(rig)))
    figures = (*map(statistics.median, readings.values()), sum(ticks), max(ticks), max(fixes))
    row = "".join(f"{each:>14.1f}" for each in figures)
    print(f"{rig.name[:19]:<20}{len(walk.joint_names):>14}{row}", flush=True)


def _cost(work: Callable[[], Any]) -> float:
    began = time.thread_time()
    work()
    return 1000 * (time.thread_time() - began)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", default=["mascot", "athlete"])
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        inside(arguments.inside)
    else:
        outside(arguments.rigs)
