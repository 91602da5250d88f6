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
