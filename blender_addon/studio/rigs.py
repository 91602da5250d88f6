"""Adding rigs."""

from pathlib import Path
from typing import Any

from gaitwright.core import requests
from gaitwright.core.rig import Rig

from .. import link, tasks
from ..character import build_rig
from ..tasks import Steps, Task

__all__ = ["add_rig"]


def add_rig(name_or_folder: str | Path = "mascot") -> Task:
    """Gives the armature object."""

    def steps() -> Steps[Any]:
        rig = Rig.load(name_or_folder)
        looks = yield from link.ask(requests.DescribeRig(rig.files), "Building the rig")
        return build_rig(rig, looks)

    return tasks.start("rig", "Add Rig", steps())
