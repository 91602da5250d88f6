"""A file from an earlier release opens, a joint log comes in, and robots' files go out."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import bpy
import numpy as np
from session import (
    BACKENDS,
    FOLDER,
    action,
    blender_stays_light,
    finish,
    heads,
    inventory,
    live,
    ops,
    part,
    refused,
    retarget_file,
    rig,
    sampled,
    settings,
)

TESTS = Path(__file__).parent.parent


def write(format, name, **options):
    settings().handover_format = format
    ops.export_for(filepath=str(FOLDER / name), **options)
    return finish("handover")


def a_blend_of_format_1_keeps_its_takes_sliders_and_costume():
    bpy.ops.wm.open_mainfile(filepath=shutil.copy(TESTS / "samples/takes-format-1.blend", FOLDER))
    studio, takes = part("studio"), rig().gaitwright.takes
    assert [take.stylishness for take in takes] == [0, 0.5] and rig().gaitwright.run == takes[1].run
    costume = studio.costume_of(rig())
    assert costume.shells["hat"].mass == 0.5 and costume.ranges["right_knee"] == (0, 2)
    assert not part("shell_objects").has_changed(bpy.data.objects["hat"])

    then = sampled()
    assert then.loop and round(action().gaitwright.sliders.arm_swing, 3) == 1.5
    studio.restyle(rig(), arm_swing=0.75).wait()
    swings = [np.ptp(motion.joint_pos[:, 10]) for motion in (then, sampled())]
    assert 0.4 < swings[1] / swings[0] < 0.6 and round(action().gaitwright.sliders.stride, 3) == 0.9
    ops.restore_take()
    for task in list(part("tasks").latest.values()):
        task.wait()
    np.testing.assert_allclose(sampled().joint_pos, then.joint_pos, atol=1e-4)


def the_dressed_rig_goes_out_with_its_meshes():
    before = inventory()
    path = write("urdf", "robot")
    robot = ElementTree.parse(path).getroot()
    assert path.name == "robot.urdf" and inventory() == before
    assert round(sum(float(mass.get("value")) for mass in robot.iter("mass")), 3) == 25.5
    assert all((FOLDER / mesh.get("filename")).is_file() for mesh in robot.iter("mesh"))
    with refused("robot.urdf already exists"):
        write("urdf", "robot.urdf")
    with refused(".obj already exists"):
        write("urdf", "robot.urdf", overwrite=True)
    write("urdf", "robot.urdf", overwrite=True, replace_others=True)


def the_motion_goes_out_as_it_plays():
    file = np.load(write("isaaclab", "walk"))
    frames = np.linspace(*action().frame_range, len(file["body_positions"]) + 1)[:-1]
    seen = heads(rig(), frames, file["body_names"].tolist())
    np.testing.assert_allclose(file["body_positions"], seen, atol=1e-3)


def a_joint_log_comes_in():
    played = sampled().tiled(3)
    header = ",".join(played.joint_names[::-1])
    np.savetxt(
        FOLDER / "log.csv", np.degrees(played.joint_pos[:, ::-1]), "%.4f", ",", header=header
    )
    made = retarget_file(FOLDER / "log.csv")
    assert made.name == "log" and any("planted feet" in line.name for line in made.gaitwright.lines)
    np.testing.assert_allclose(sampled().joint_pos, played.joint_pos, atol=2e-3)


def the_learned_gait_and_its_policy_go_out():
    bpy.ops.wm.read_homefile(use_empty=True)
    part("studio").add_rig().wait()
    with refused("no action"):
        write("mjlab", "gait")
    with refused("Train it first"):
        write("onnx", "policy")
    subprocess.run([BACKENDS[0].args[0], TESTS / "base_run.py", "base"], check=True)
    rig().gaitwright.run = "base"
    settings().handover_motion, settings().handover_seconds = "LEARNED", 2
    rows = np.loadtxt(write("mjlab", "gait"), delimiter=",")
    assert rows.shape == (100, 27) and rows[-1, 0] > 0.3
    assert b"joint_names" in write("onnx", "policy").read_bytes()


STAGES = [
    a_blend_of_format_1_keeps_its_takes_sliders_and_costume,
    the_dressed_rig_goes_out_with_its_meshes,
    the_motion_goes_out_as_it_plays,
    a_joint_log_comes_in,
    the_learned_gait_and_its_policy_go_out,
    blender_stays_light,
]


if __name__ == "__main__":
    live(STAGES)
