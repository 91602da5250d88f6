"""Describing and importing rigs."""

from gaitwright.core import requests
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure
from gaitwright.service.handlers.base import handle, rig_of
from gaitwright.service.worker import Work


@handle.register
def _describe(request: requests.DescribeRig, _: Work) -> requests.Looks:
    rig = rig_of(request.rig)
    return requests.Looks(rig_figure(rig), rig_meshes(rig))


@handle.register
def _import(request: requests.ImportRobot, _: Work) -> requests.ImportedRobot:
    # Only now: its mesh libraries would slow the start of every other job.
    from gaitwright.rigging.check import check_rig
    from gaitwright.rigging.importing import import_robot

    imported = import_robot(request.robot)
    rig = imported.rig
    looks = requests.Looks(rig_figure(rig), rig_meshes(rig))
    return requests.ImportedRobot(rig.files, looks, imported.repairs, check_rig(rig)["problems"])
