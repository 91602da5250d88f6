"""Training several clips as one repertoire, and keying and driving its styles and moves."""

import json
import subprocess
from pathlib import Path

import bpy
import numpy as np
from session import (
    BACKENDS,
    FOLDER,
    action,
    blender_stays_light,
    finish,
    heads,
    live,
    ops,
    part,
    refused,
    rig,
    settings,
    until,
)


def leans(frames):
    """Degrees forward, on average."""
    root, angles = rig().pose.bones[0], []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        angles.append((root.matrix @ root.bone.matrix_local.inverted()).to_euler().y)
    return np.degrees(angles).mean()


def waving(frames):
    parts = part("character").character_of(rig()).rig.parts
    names = [parts["right_upper_arm"], parts["right_forearm"]]
    shoulder, elbow = heads(rig(), frames, names)[..., 2].T
    return elbow > shoulder


def key(field, values):
    for frame, value in values.items():
        setattr(settings(), field, value)
        bpy.context.scene.keyframe_insert(f"gaitwright.{field}", frame=frame)


def a_repertoire_is_trained():
    studio = part("studio")
    studio.add_rig().wait()
    rig().gaitwright.use_repertoire = True
    with refused("The repertoire is empty"):
        ops.train()
    jump = studio.retarget(rig(), "jump").wait()
    ops.add_to_repertoire(style="walk")
    ops.add_to_repertoire(action=jump.name)
    assert settings().minutes == 10
    ops.add_to_repertoire(style="sneak")
    ops.remove_from_repertoire(index=2)
    assert len(rig().gaitwright.repertoire) == 2
    rig().gaitwright.repertoire[1].name = "walk"
    with refused("a name of its own"):
        ops.train()
    rig().gaitwright.repertoire[1].name = "hop"
    ops.train()
    until(lambda: rig().gaitwright.run)
    studio.stop_training()
    header = json.loads(Path(finish("train").folder, "run.json").read_text())
    learned = part("repertoires").of(rig())
    assert header["names"] == ["walk", "hop"] == learned.styles + learned.moves
    assert learned.feats[0].clearance > 0.12


def it_is_known_after_reopening():
    path = str(FOLDER / "repertoire.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    part("repertoires")._known.clear()
    bpy.ops.wm.open_mainfile(filepath=path)
    assert part("repertoires").of(rig()).moves == ["hop"]


def styles_and_moves_on_the_timeline():
    script = Path(__file__).parent.parent / "base_run.py"
    subprocess.run([BACKENDS[0].args[0], script, "base", "walk", "swagger", "wave"], check=True)
    rig().gaitwright.run = "base"
    part("studio").describe_gait(rig()).wait()
    key("gait", {1: "walk", 60: "swagger"})
    bpy.context.scene.frame_set(160)
    ops.add_move(move="wave")
    ops.add_move(move="hop")
    settings().seconds = 9
    ops.bake()
    assert "has not learned hop" in finish("bake").gaitwright.bake_notes
    assert leans(range(80, 110)) < leans(range(25, 55)) - 6
    assert waving([150, 165, 185, 205]).tolist() == [False, False, True, True]


def a_keyed_blend_on_the_beat():
    scene = bpy.context.scene
    scene.timeline_markers.clear()
    scene.animation_data_clear()
    settings().gait, settings().other_gait, settings().seconds = "walk", "swagger", 8
    key("blend", {100: 0.0, 125: 0.5})
    settings().use_tempo, settings().beats_per_minute, settings().first_beat = True, 125, 4
    ops.bake()
    assert "off the beat" in finish("bake").gaitwright.bake_notes
    assert 3 < leans(range(50, 98)) - leans(range(140, 188)) < 8
    steps = np.array([marker.frame for marker in action().pose_markers if marker.frame > 60])
    assert len(steps) > 9 and np.abs((steps - 4 + 6) % 12 - 6).max() <= 1

    key("gait", {1: "walk"})
    part("courses").keys_of(scene, "gait").keyframe_points.insert(30, 12345)
    with refused("a style is keyed that this take has not learned"):
        part("studio").bake(rig(), 2.0, timeline=True).wait()
    scene.animation_data_clear()


def driving():
    studio = part("studio")
    ops.drive()
    session = part("driving").current()
    until(lambda: session.seconds > 0.1)
    with refused("Choose one of walk, swagger"):
        studio.switch_style("tango")
    studio.play_move("wave")
    studio.switch_style("swagger")
    studio.steer(1)
    until(lambda: session.seconds > 6.5)
    studio.end_drive(keep=True)
    finish("drive")
    assert 35 < waving(range(1, 160)).sum() < 60 and leans(range(130, 160)) < -5


STAGES = [
    a_repertoire_is_trained,
    it_is_known_after_reopening,
    styles_and_moves_on_the_timeline,
    a_keyed_blend_on_the_beat,
    driving,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
