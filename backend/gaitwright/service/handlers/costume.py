"""Dressing a rig, and analysing its stance."""

from gaitwright.core.costume import undressed
from gaitwright.core.requests.costume import AnalyseStance, Dress, Dressed, Stances
from gaitwright.report.stance_page import stance_page
from gaitwright.rigging.dressing import dress
from gaitwright.rigging.faults import stance_faults
from gaitwright.rigging.model import rig_figure
from gaitwright.rigging.stance import analyse_stance
from gaitwright.service.handlers.base import handle, rig_of
from gaitwright.service.worker import Work


@handle.register
def _dress(request: Dress, _: Work) -> Dressed:
    bare = undressed(rig_of(request.rig))
    rig = dress(bare, request.costume)
    changed = {name: each for name, each in rig.files.items() if bare.files.get(name) != each}
    figure = rig_figure(rig)
    return Dressed(changed, figure, [fault.cause for fault in stance_faults(rig, figure)])


@handle.register
def _analyse_stance(request: AnalyseStance, work: Work) -> Stances:
    rig = rig_of(request.rig)
    analysis = analyse_stance(rig, lambda share: work.step("Sweeping the joints", 0.8 * share))
    work.step("Drawing", 0.8)
    return Stances(analysis, stance_page(rig, analysis).encode())
