"""How long the add-on keeps an animator waiting, its timer's longest tick, and its stream's cost.

Run it with the backend's Python. It builds the zip and runs itself again in Blender's, which is
.venv-blender or GAITWRIGHT_BLENDER_PYTHON.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from in_blender import (
    ADDON,
    from_tests,
    installed,
    part,
    prepare,
    print_heading,
    run_in_blender,
    timed,
)

ITERATIONS = 30  # of a training, that are timed with the stream and without
DENSE_TRIANGLES = 80_000  # the most that an imported robot keeps


def outside(long_minutes: float) -> None:
    from gaitwright.core.rig import Rig
    from gaitwright.export.formats import export_motion
    from gaitwright.motion.styles import style_motion

    rig = Rig.load("mascot")
    walk = style_motion("swagger", rig)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stem, seconds in (("short", 5.0), ("long", 60 * long_minutes)):
            take = walk.lasting(seconds)[: round(seconds * 50) - 3]
            (folder / f"{stem}.bvh").write_bytes(export_motion(take, rig, "bvh"))
        _dense(rig).save(folder / "dense")
        prepare(name)
        for step in ("--inside", "--enable"):
            run_in_blender(__file__, step, name)


def _dense(rig: Any) -> Any:
    """The rig with a finely meshed ball on its back."""
    from dataclasses import replace

    import trimesh

    side = round((DENSE_TRIANGLES / 4) ** 0.5)
    ball = trimesh.creation.uv_sphere(0.1, (side, side)).apply_translation((-0.2, 0, 0.2))
    model = ElementTree.fromstring(rig.files["model.xml"])
    ElementTree.SubElement(ElementTree.SubElement(model, "asset"), "mesh", file="ball.stl")
    seen = {"type": "mesh", "mesh": "ball", "contype": "0", "conaffinity": "0", "group": "2"}
    ElementTree.SubElement(next(model.iter("body")), "geom", seen)
    files = {"model.xml": ElementTree.tostring(model), "ball.stl": ball.export(file_type="stl")}
    return replace(rig, files=rig.files | files)


def enable() -> None:
    """In a Blender that has loaded none of the add-on yet."""
    import bpy

    began = time.perf_counter()
    bpy.ops.preferences.addon_enable(module=ADDON)
    print(f"{'Enable the add-on':<44}{time.perf_counter() - began:>12.2f} s", flush=True)
    os._exit(0 if hasattr(bpy.types.Scene, "gaitwright") else 1)


def inside(folder: Path) -> None:
    with installed(folder) as studio:
        print_heading()
        rig = timed("Add Rig, starting the backend", studio.add_rig, 1)
        timed("Retarget a style", lambda: studio.retarget(rig, "swagger"))
        timed("Retarget a 5 s BVH", lambda: studio.retarget(rig, folder / "short.bvh"))
        twin = rig.copy()
        timed("Retarget a 5 s action", lambda: studio.retarget(rig, twin))
        timed("Export it as FBX", lambda: studio.export(rig, folder / "short.fbx"), 1)
        timed("Retarget a 5 s FBX", lambda: studio.retarget(rig, folder / "short.fbx"), 1)
        timed("Retarget the long take", lambda: studio.retarget(rig, folder / "long.bvh"), 1)
        studio.retarget(rig, "swagger").wait()
        timed("Train for 20 s, watching", lambda: studio.train(rig, 1 / 3), 1)
        timed("Bake a minute, the first time", lambda: studio.bake(rig, 60.0), 1)
        timed("Bake a minute", lambda: studio.bake(rig, 60.0), 1)
        _stream("the mascot", rig)
        studio.compare_takes(rig, [take.run for take in rig.gaitwright.takes][:6])
        _compare(rig)
        dense = timed("Add a dense rig", lambda: studio.add_rig(folder / "dense"), 1)
        studio.retarget(dense, "swagger").wait()
        _stream("the dense rig", dense)
        timed("Change its costume", lambda: studio.change_bone(dense, "head", mass=3.0), 1)
        timed("Export it as FBX", lambda: studio.export(dense, folder / "dense.fbx"), 1)
        doll = from_tests("dolls").doll()
        timed("Make a character physical", lambda: studio.make_physical(doll), 1)


def _stream(title: str, rig: Any) -> None:
    """The same seed trains the same way, so the two trainings differ only by the stream."""
    alone, _, _ = _train(rig, watching=False)
    watched, rate, longest = _train(rig, watching=True)
    print(f"{f'Watch {title} learn':<58}{1000 * longest:>11.0f} ms")
    slower = 100 * (watched / alone - 1)
    print(f"    {rate:.0f} new poses a second; training takes {slower:.1f}% longer", flush=True)


def _train(rig: Any, *, watching: bool) -> tuple[float, float, float]:
    """Seconds for `ITERATIONS`, new poses a second, and the longest tick from click to verdict."""
    import bpy

    studio, pump = part("studio"), part("tasks").pump
    bpy.context.scene.gaitwright.show_learner = watching
    task, session = studio.train(rig, minutes=10), part("training").session_of(rig)
    scores: dict[float, float] = {}  # when each came; there is one for each iteration
    poses: dict[tuple[float, ...], float] = {}
    longest = 0.0
    while task.running:
        began = time.perf_counter()
        pause = pump() or 0.0
        longest = max(longest, time.perf_counter() - began)
        bpy.context.view_layer.update()  # as a window does before it draws
        if twin := session.learner.find():
            poses.setdefault(tuple(twin.pose.bones[0].location), began)
        if session.job and (progress := session.job.progress) and progress.score is not None:
            scores.setdefault(progress.score, began)
        if len(scores) > ITERATIONS and not session.stopping:
            studio.stop_training(rig)
        time.sleep(max(began + pause - time.perf_counter(), 0))  # Blender counts from the start
    task.wait()
    studio.appraise_take(rig).wait()
    times = list(scores.values())[: ITERATIONS + 1]
    shown = [at for at in poses.values() if at <= times[-1]]
    return times[-1] - times[0], len(shown) / (times[-1] - shown[0]) if shown else 0.0, longest


def _compare(rig: Any) -> None:
    pump, longest, end = part("tasks").pump, 0.0, time.perf_counter() + 3
    while (began := time.perf_counter()) < end:
        pause = pump()
        longest = max(longest, time.perf_counter() - began)
        time.sleep(pause)
    part("studio").compare_takes(rig, [])
    print(f"{f'Compare {len(rig.gaitwright.takes)} takes':<58}{1000 * longest:>11.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=float, default=15.0, help="minutes of the long take")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--enable", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        inside(arguments.inside)
    elif arguments.enable:
        enable()
    else:
        outside(arguments.long)
