"""Runs in Blender's Python, started by test_blender.py: `day_NAME.py ZIP FOLDER PORT [DATA]`.

The stages of a day share one Blender and build on each other. How each went is written to
FOLDER/stages.json.
"""

import importlib
import json
import os
import sys
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np

ZIP, FOLDER, PORT = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
DATA = Path(sys.argv[4]) if len(sys.argv) > 4 else None
ADDON = "bl_ext.user_default.gaitwright"
BACKENDS = []  # that the add-on has started; they would wait for the next Blender
ops = bpy.ops.gaitwright


def part(name):
    return importlib.import_module(f"{ADDON}.{name}")


def settings():
    return bpy.context.scene.gaitwright


def rig():
    return part("character").active_rig(bpy.context)


def action():
    return rig().animation_data.action


def finish(section):
    return part("tasks").latest[section].wait()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(part("tasks").pump() or 0.0)


@contextmanager
def refused(words):
    try:
        yield
    except Exception as error:
        assert words in str(error) and "Traceback" not in str(error), error
    else:
        raise AssertionError(f"no refusal with {words!r}")


def heads(obj, frames, names=None):
    """(T, B, 3) world positions of the bones, as Blender evaluates them."""
    names, rows = names or [bone.name for bone in rig().pose.bones], []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        rows.append([obj.matrix_world @ obj.pose.bones[name].head for name in names])
    return np.array(rows)


def sampled():
    """What Train would send."""
    handle = part("handles").Handle
    steps = part("sampling").sample_motion(*map(handle, (rig(), bpy.context.scene, action())))
    return part("tasks").start("test", "Sample", steps).wait()


def inventory():
    kinds = ("objects", "meshes", "armatures", "materials", "images", "scenes", "collections")
    scene = bpy.context.scene
    state = (scene.render.fps, scene.frame_current, scene.frame_end, bpy.context.selected_objects)
    return {kind: getattr(bpy.data, kind).keys() for kind in kinds}, state


def retarget_file(path):
    settings().source, settings().path = "FILE", str(path)
    before, actions = inventory(), len(bpy.data.actions)
    ops.retarget()
    made = finish("motion")
    assert inventory() == before and len(bpy.data.actions) == actions + 1
    return made


def degrees_apart(a, b):
    frames = min(len(a), len(b))
    return np.degrees(np.abs(a.joint_pos[:frames] - b.joint_pos[:frames])[:, :10].mean())


def install():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.extensions.package_install_files(
        filepath=ZIP, repo="user_default", enable_on_install=True
    )
    part("link").preferences().port = PORT
    start = part("link").start_backend
    part("link").start_backend = lambda *args: BACKENDS.append(start(*args)) or BACKENDS[-1]
    bpy.context.scene.render.fps = 25
    assert Path(sys.modules["gaitwright"].__file__).is_relative_to(FOLDER)


def blender_stays_light():
    assert not {"torch", "mujoco", "pinocchio", "scipy"} & set(sys.modules)


def live(stages):
    install()
    (FOLDER / "operators.json").write_text(json.dumps(dir(ops)))
    outcomes = {}
    for stage in stages:
        try:
            outcomes[stage.__name__] = {"skipped": stage(), "failed": None}
        except Exception:
            outcomes[stage.__name__] = {"skipped": None, "failed": traceback.format_exc()}
        (FOLDER / "stages.json").write_text(json.dumps(outcomes))
    for process in BACKENDS:
        process.kill()
    os._exit(0)  # Blender as a module can hang or crash while Python shuts down
