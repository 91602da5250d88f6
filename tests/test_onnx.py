"""The exported policy against torch, and the example that walks it."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import onnx
import pytest
import torch

from gaitwright.core.repertoire import COMMAND_WIDTH
from gaitwright.export.policy import Onboard, policy_onnx
from gaitwright.learn.heritage import new_learner
from gaitwright.learn.recipe import Recipe
from gaitwright.motion.styles import style_motion
from gaitwright.task import senses
from gaitwright.task.material import Material
from gaitwright.task.run import POLICY, Run

EXAMPLE = Path(__file__).parents[1] / "examples" / "walk_onnx.py"
example = runpy.run_path(str(EXAMPLE))


@pytest.fixture(scope="module")
def run(tmp_path_factory, mascot):
    """The base policy with two styles and a move."""
    motions = [style_motion(style, mascot) for style in ("walk", "swagger", "wave")]
    material = Material.of(motions, mascot, ["walk", "proud, slow", "wave"])
    run = Run.create(tmp_path_factory.mktemp("onnx") / "run", mascot, motions, {})
    run.write(POLICY, new_learner(material, mascot, Recipe(), 0, None)[0].controller.to_bytes())
    run.write("policy.onnx", policy_onnx(run))
    return run


def files(run):
    return str(run.folder / "policy.onnx"), str(run.folder / "rig" / "model.xml")


@torch.inference_mode()
def test_it_matches_torch_through_styles_moves_and_pushes(run):
    path, scene = files(run)
    policy, controller = example["Policy"](path), run.controller()
    data = example["standing_robot"](scene, policy)
    state, random = controller.initial_state(1), np.random.default_rng(0)
    commands = [
        (0.5, 0, 0.3, 0, 0, 0, 0, 0),
        (0.4, 0, 0, 1, 0, 0, 0, 0.9),
        (0.3, 0, 0, 1, 0, 0, 0.5, 0),
        (0, 0, 0, 0, 1, 0, 0, 0),
        (-0.2, 0.2, -0.2, 0, 0, 0, 0, 0),
        (5, 0, 0, 9, 0, -1, 0, 0),
    ]
    worst = alarm = cursor = 0.0
    for command in np.array(commands, dtype=np.float32):
        for frame in range(250):
            if frame == 150:
                data.qvel[:2] += random.choice([-0.25, 0.25], 2)
            sensors, _ = senses.sense(torch.tensor(data.qpos[None]), torch.tensor(data.qvel[None]))
            wanted, state = controller(sensors, torch.tensor(command[None]), state)
            data.ctrl = policy(example["readings"](data), command)
            worst = max(worst, np.abs(data.ctrl - wanted.numpy()).max())
            alarm, cursor = max(alarm, float(state.alarm)), max(cursor, float(state.cursor))
            mujoco.mj_step(data.model, data, nstep=10)
    assert worst < 1e-4
    assert alarm > 0.1 and cursor > 50 and data.qpos[2] > 0.45


def test_the_example_walks_without_gaitwright_or_torch(run):
    alone = "import runpy, sys; sys.modules.update(gaitwright=None, torch=None); del sys.argv[0]; "
    script = alone + "runpy.run_path(sys.argv[0], run_name='__main__')"
    arguments = [EXAMPLE, *files(run), "--command=0.4,0,0", "--seconds=6"]
    said = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    x, y = map(float, re.findall(r"= (\S+) m", said))
    assert x == pytest.approx(2.3, abs=0.4) and abs(y) < 0.4


def test_the_metadata_describes_the_robot(run, figure):
    policy = example["Policy"](files(run)[0])
    knee = policy.names("joint_names").index("left_knee")
    keys = ("stiffness", "damping", "effort_limit", "velocity_limit", "pos_min", "pos_max")
    assert [policy.numbers(f"joint_{key}")[knee] for key in keys] == [120, 4, 33, 16, 0, 2.3]
    assert policy.numbers("default_joint_pos") == pytest.approx(figure.stance, abs=0.02)
    assert policy.period == 0.02
    assert policy.names("style_names") == ["walk", "proud, slow"]
    assert policy.names("move_names") == ["wave"]
    assert len(policy.names("command_names")) == COMMAND_WIDTH
    assert "base_height" not in policy.names("observation_names")


def test_the_file_is_plain_onnx_without_this_machine_in_it(run):
    content = run.read("policy.onnx")
    model = onnx.load_from_string(content)
    onnx.checker.check_model(model, full_check=True)
    assert not {node.op_type for node in model.graph.node} & {"Loop", "If"}
    for trace in (run.folder, EXAMPLE.parents[1], sys.prefix, "controller.py", "stack_trace"):
        assert str(trace).encode() not in content


def test_a_policy_that_reads_the_height_asks_for_it(run, controller_for):
    controller = controller_for(run.motions[0], view="costume", guided=False)
    assert {"base_lin_vel", "base_height"} <= Onboard(controller).needed_inputs().keys()
