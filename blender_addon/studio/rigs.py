"""Adding, importing and saving rigs."""

from pathlib import Path
from typing import Any

from gaitwright.core import requests
from gaitwright.core.files import refuse_filled
from gaitwright.core.rig import Rig
from gaitwright.core.robot_files import gathering

from .. import link, tasks
from ..building import build_rig
from ..character import character_of
from ..tasks import Busy, Steps, Task, own_tick

__all__ = ["add_rig", "import_robot", "save_rig"]


def add_rig(name_or_folder: str | Path = "mascot") -> Task:
    """Gives the armature object."""

    def steps() -> Steps[Any]:
        rig = Rig.load(name_or_folder)
        yield own_tick("Building the rig")
        looks = yield from link.ask(requests.DescribeRig(rig.files), "Building the rig")
        return (yield from build_rig(rig, looks))

    return tasks.start("rig", "Add Rig", steps())


def import_robot(path: str | Path) -> Task:
    """Gives the armature object of a URDF or MJCF robot. Its `gaitwright.repairs` lists them."""

    def steps() -> Steps[Any]:
        for files in gathering(Path(path)):
            yield Busy(f"Reading {files.name}")
        yield own_tick(f"Importing {files.name}")
        made = yield from link.ask(requests.ImportRobot(files), f"Importing {files.name}")
        yield own_tick("Building the rig")
        obj = yield from build_rig(Rig.from_files(made.rig), made.looks)
        obj.gaitwright.repairs = "\n".join(made.repairs)
        obj.gaitwright.import_problems = "\n".join(made.problems)
        return obj

    return tasks.start("rig", "Import Robot", steps())


def save_rig(rig: Any, folder: str | Path) -> None:
    """Write the rig as it is now into a new or empty folder, for the command line."""
    refuse_filled(Path(folder))
    character_of(rig).rig.save(Path(folder))
