"""Making a skinned character physical."""

from gaitwright.core.costume import worn
from gaitwright.core.requests import Looks
from gaitwright.core.requests.bodies import Embodied, MakePhysical
from gaitwright.rigging.character.build import make_physical
from gaitwright.rigging.check import check_rig
from gaitwright.rigging.dressing import dress
from gaitwright.rigging.meshes import rig_meshes
from gaitwright.rigging.model import rig_figure
from gaitwright.service.handlers.base import handle, rig_of
from gaitwright.service.worker import Work


@handle.register
def _make_physical(request: MakePhysical, _: Work) -> Embodied:
    old = rig_of(request.replaces) if request.replaces else None
    name = old.name if old else request.name
    made = make_physical(name, request.skeleton, request.skin, request.physique, request.bones)
    rig = dress(made.rig, worn(old)) if old else made.rig
    looks = Looks(rig_figure(rig), rig_meshes(rig))
    notes = made.notes + check_rig(rig)["problems"]
    return Embodied(
        rig.files, looks, made.binding, made.vertex_bodies, made.roles, made.height, notes
    )
