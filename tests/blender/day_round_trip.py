"""Any motion, keyed on a rig with odd names, is read back as it was."""

import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from session import FOLDER, finish, heads, live, ops, part, rig, sampled

sys.path.append(str(Path(__file__).parent.parent))
import robots

ODD = "<\"Ü'\\]. 歩>"
MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def a_robot_keeps_its_odd_names():
    parts = [
        replace(each, name=ODD + each.name, parent=each.parent and ODD + each.parent)
        for each in robots.humanoid(arms=["left"])
    ]
    ops.import_robot(filepath=str(robots.save(robots.urdf(parts), FOLDER / "歩 'a'" / "tin.urdf")))
    assert {each.name for each in parts} <= set(finish("rig").pose.bones.keys())


def any_motion_comes_back():
    """In any rotation modes, at any frame rate, wherever the rig stands."""
    figure, scene = part("character").character_of(rig()).figure, bpy.context.scene
    handles = [part("handles").Handle(each) for each in (rig(), scene)]
    for seed in range(12):
        random = np.random.default_rng(seed)
        frames = random.integers(2, 12)
        turns = random.normal(size=(frames, 4))
        motion = replace(
            figure.standing().tiled(frames)[:],
            root_pos=random.normal(size=(frames, 3)),
            root_quat=turns / np.linalg.norm(turns, axis=1, keepdims=True),
            joint_pos=random.uniform(*figure.joint_range.T, (frames, len(figure.joint_names))),
        )
        for bone in rig().pose.bones:
            bone.rotation_mode = str(random.choice(MODES))
        scene.render.fps = int(random.choice([12, 24, 30, 50, 60, 120]))
        scene.render.fps_base = float(random.choice([1, 1.001]))
        scene.frame_start = int(random.integers(100))
        rig().location, rig().rotation_euler = random.normal(size=(2, 3))
        steps = part("keying").key_motion(*handles, motion, ODD, whole_frames=False)
        part("tasks").start("test", "Key", steps).wait()

        read = sampled()
        np.testing.assert_allclose(read.joint_pos, motion.joint_pos, atol=2e-3, err_msg=str(seed))
        np.testing.assert_allclose(read.root_pos, motion.root_pos, atol=2e-3, err_msg=str(seed))
        assert np.abs((read.root_quat * motion.root_quat).sum(axis=1)).min() > 1 - 1e-5, seed
        (shown,) = heads(rig(), [scene.frame_start], figure.body_names)
        placed = np.array(rig().matrix_world)
        expected = figure.pivots(*figure.play(motion))[0] @ placed[:3, :3].T + placed[:3, 3]
        np.testing.assert_allclose(shown, expected, atol=1e-3, err_msg=str(seed))


STAGES = [a_robot_keeps_its_odd_names, any_motion_comes_back]


if __name__ == "__main__":
    live(STAGES)
