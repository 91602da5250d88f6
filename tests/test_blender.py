"""The built add-on in a real, clean Blender, with a real backend. See blender/stages.py.

GAITWRIGHT_BLENDER_PYTHON names another Python that has the `bpy` module.
"""

import ast
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import DATA

from gaitwright import api
from gaitwright.core.motion import Motion
from gaitwright.motion.styles import style_motion
from gaitwright.rigging.model import rig_model

ROOT = Path(__file__).resolve().parent.parent
SCRIPT = ROOT / "tests" / "blender" / "stages.py"
DEFAULT = ROOT / ".venv-blender" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PYTHON = Path(os.environ.get("GAITWRIGHT_BLENDER_PYTHON", DEFAULT))
# The script cannot be imported here, where there is no Blender.
STAGES = next(
    [stage.id for stage in node.value.elts]
    for node in ast.parse(SCRIPT.read_bytes()).body
    if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "STAGES"
)

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason=f"needs Blender as a module: {PYTHON}")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("blender")


@pytest.fixture(scope="module")
def addon(folder):
    return run(sys.executable, ROOT / "build_addon.py", "-o", folder)


@pytest.fixture(scope="module")
def outcomes(addon, folder):
    (folder / "user").mkdir()
    env = os.environ | {
        "BLENDER_USER_RESOURCES": str(folder / "user"),
        "GAITWRIGHT_HOME": str(folder / "home"),
        "PATH": os.defpath,
    }
    run(sys.executable, "-m", "gaitwright", "register", env=env)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    data = [DATA] if DATA.is_dir() else []
    run(PYTHON, SCRIPT, addon, folder, port, *data, env=env, cwd=folder, timeout=900)
    return json.loads((folder / "stages.json").read_bytes())


def test_blenders_validator_accepts_the_zip(addon):
    validator = next(PYTHON.parent.parent.glob("**/bl_pkg/cli/blender_ext.py"))
    assert "Success" in run(PYTHON, validator, "validate", addon)


@pytest.mark.parametrize("stage", STAGES)
def test_stage(outcomes, stage):
    if outcomes[stage]["failed"]:
        pytest.fail(outcomes[stage]["failed"], pytrace=False)
    if outcomes[stage]["skipped"]:
        pytest.skip(outcomes[stage]["skipped"])


def test_what_is_trained_is_what_was_retargeted(outcomes, folder, mascot):
    keyed, made = Motion.load(folder / "reference.npz"), style_motion("swagger", mascot)
    assert keyed.loop
    np.testing.assert_array_equal(keyed.contacts, made.contacts)
    for name in ("root_pos", "root_quat", "joint_pos"):
        np.testing.assert_allclose(getattr(keyed, name), getattr(made, name), atol=1e-4)


def test_baked_bones_agree_with_mujoco_within_a_millimetre(outcomes, folder, mascot):
    baked, model = np.load(folder / "baked.npz"), rig_model(mascot)
    motion = api.rollout(Path(str(baked["run"])), (0.3, 0.0, 0.0), 2.0)[::2]
    data, bodies = mujoco.MjData(model), [model.body(name).id for name in baked["names"]]
    mujoco.mj_kinematics(model, data)
    rest = data.xmat[bodies].reshape(-1, 3, 3)
    assert len(motion) == len(baked["heads"])
    for frame, (heads, turns) in enumerate(zip(baked["heads"], baked["turns"], strict=True)):
        data.qpos = [*motion.root_pos[frame], *motion.root_quat[frame], *motion.joint_pos[frame]]
        mujoco.mj_kinematics(model, data)
        np.testing.assert_allclose(heads, data.xpos[bodies], rtol=0, atol=1e-3)
        # A millimetre at a metre's reach.
        np.testing.assert_allclose(turns @ rest, data.xmat[bodies].reshape(-1, 3, 3), atol=1e-3)
