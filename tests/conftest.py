import functools
import os
import subprocess
import sys
from pathlib import Path

import blender_days
import pytest
from filelock import FileLock
from hypothesis import settings

from gaitwright.core.rig import Rig
from gaitwright.rigging.model import rig_figure

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # trainings would take a GPU, and not repeat

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes a whole file or Blender day, so that no fixture is made twice."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the real mocap in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def mascot():
    return Rig.load("mascot")


@pytest.fixture(scope="session")
def figure(mascot):
    return rig_figure(mascot)


@pytest.fixture(scope="session")
def controller_for(mascot):
    """Makes an untrained controller of the mascot."""
    from gaitwright.learn.learner import new_controller
    from gaitwright.task.controller import Design
    from gaitwright.task.material import Material

    def make(*motions, **design):
        return new_controller(Material.of(list(motions), mascot), mascot, Design(**design))

    return make


@pytest.fixture(scope="session")
def addon(tmp_path_factory, worker_id):
    """Built once for all workers, which would otherwise download into one cache together."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "addon"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            blender_days.run(sys.executable, blender_days.ROOT / "build_addon.py", "-o", folder)
    (archive,) = folder.glob("*.zip")
    return archive


@pytest.fixture(scope="session")
def blender_day(addon, tmp_path_factory):
    """Gives the folder that a script in blender/ has left. Each is run once, even if it crashes."""

    @functools.cache
    def outcome(name):
        try:
            return blender_days.live_day(name, addon, tmp_path_factory.mktemp(name), DATA)
        except (AssertionError, subprocess.TimeoutExpired) as crash:
            return crash

    def folder(name):
        if isinstance(left := outcome(name), Exception):
            raise left
        return left

    return folder
