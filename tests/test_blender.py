"""The built add-on in a real, clean Blender, with a real backend. See blender/session.py.

GAITWRIGHT_BLENDER_PYTHON names another Python that has the `bpy` module.
"""

import ast
import json
from pathlib import Path

import mujoco
import numpy as np
import pytest
from blender_days import PYTHON, ROOT, needs_blender, run

from gaitwright import api
from gaitwright.core.motion import Motion
from gaitwright.motion.styles import style_motion
from gaitwright.rigging.model import rig_model

# The scripts cannot be imported here, where there is no Blender.
DAYS = {
    script.stem: ast.parse(script.read_bytes())
    for script in sorted((ROOT / "tests" / "blender").glob("day_*.py"))
}
STAGES = [
    pytest.param(day, stage.id, marks=pytest.mark.xdist_group(day))
    for day, script in DAYS.items()
    for node in script.body
    if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "STAGES"
    for stage in node.value.elts
]

pytestmark = needs_blender


def test_blenders_validator_accepts_the_zip(addon):
    validator = next(PYTHON.parent.parent.glob("**/bl_pkg/cli/blender_ext.py"))
    assert "Success" in run(PYTHON, validator, "validate", addon)


@pytest.mark.parametrize(("day", "stage"), STAGES)
def test_stage(blender_day, day, stage):
    outcomes = json.loads((blender_day(day) / "stages.json").read_bytes())
    if outcomes[stage]["failed"]:
        pytest.fail(outcomes[stage]["failed"], pytrace=False)
    if outcomes[stage]["skipped"]:
        pytest.skip(outcomes[stage]["skipped"])


def pressed(node):
    """The operators that are called in this code, other than to see them refuse."""
    if isinstance(node, ast.With) and "refused(" in ast.unparse(node.items[0]):
        return
    if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("ops."):
        yield ast.unparse(node.func).removeprefix("ops.")
    for child in ast.iter_child_nodes(node):
        yield from pressed(child)


@pytest.mark.xdist_group("day_robots")
def test_every_operator_is_pressed_on_some_day(blender_day):
    registered = set(json.loads((blender_day("day_robots") / "operators.json").read_bytes()))
    assert "train" in registered
    idle = registered - {name for script in DAYS.values() for name in pressed(script)}
    assert not idle, f"no day presses {sorted(idle)}"


@pytest.mark.xdist_group("day_basics")
def test_what_is_trained_is_what_was_retargeted(blender_day, mascot):
    folder = blender_day("day_basics")
    keyed, made = Motion.load(folder / "reference.npz"), style_motion("swagger", mascot)
    assert keyed.loop
    np.testing.assert_array_equal(keyed.contacts, made.contacts)
    for name in ("root_pos", "root_quat", "joint_pos"):
        np.testing.assert_allclose(getattr(keyed, name), getattr(made, name), atol=1e-4)


@pytest.mark.xdist_group("day_basics")
def test_baked_bones_agree_with_mujoco_within_a_millimetre(blender_day, mascot):
    folder = blender_day("day_basics")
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
