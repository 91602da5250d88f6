"""Real Rigify rigs: hundreds of controls, and a hierarchy that an export breaks apart."""

import numpy as np
import pytest
from puppets import rotation
from test_blender import PYTHON, ROOT, run

from gaitwright.core.clip import Clip, Skeleton
from gaitwright.core.errors import MatchError
from gaitwright.core.matching import ROLES, match
from gaitwright.motion.performance import read_performance

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason=f"needs Blender as a module: {PYTHON}")


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rigify")
    run(PYTHON, ROOT / "tests" / "blender" / "rigify_clips.py", folder, timeout=120)
    clips = {}
    for path in folder.glob("*.npz"):
        with np.load(path) as saved:
            pos, quat = saved["pos"], saved["quat"]
            skeleton = Skeleton(tuple(saved["names"].tolist()), saved["parents"], pos[0], quat[0])
        clips[path.stem] = Clip(path.stem, skeleton, 24, pos[1:], quat[1:])
    return clips


@pytest.mark.parametrize(("name", "layer"), [("controls", "ORG"), ("deform_only", "DEF")])
def test_the_keyed_lean_and_nod_come_through(clips, name, layer):
    performance = read_performance(clips[name])
    assert set(performance.bones) == set(ROLES)
    assert performance.bones["left_shin"] == f"{layer}-shin.L"
    for role, keyed in (("pelvis", 0), ("chest", 0.2), ("head", -0.3), ("left_foot", 0)):
        pitch = rotation(performance.quat[role]).as_euler("xyz")[:, 1]
        assert np.allclose(pitch, keyed, atol=0.02), role


def test_the_wolf_is_refused(clips):
    with pytest.raises(MatchError, match="front and hind legs"):
        match(clips["wolf"])
