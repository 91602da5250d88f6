"""Making a skinned character physical."""

from gaitwright.core.requests import Looks
from gaitwright.core.requests.bodies import Embodied, MakePhysical
from gaitwright.rigging.character.build import make_physical
from gaitwright.rigging.check import check_rig
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure
from gaitwright.service.handlers.base import handle
from gaitwright.service.worker import Work


@handle.register
def _make_physical(request: MakePhysical, _: Work) -> Embodied:
    made = make_physical(
        request.name, request.skeleton, request.skin, request.physique, request.bones
    )
    looks = Looks(rig_figure(made.rig), rig_meshes(made.rig))
    notes = made.notes + check_rig(made.rig)["problems"]
    return Embodied(
        made.rig.files, looks, made.binding, made.vertex_bodies, made.roles, made.height, notes
    )
