"""Watch a rehearsal, and adjust the guide until the walk is as lively as the clip.

Physics and the need to stay up change a walk in steady ways: a foot lifts less, the chest swings
more. Aiming that much the other way lands on the clip.
"""

from dataclasses import replace

from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Findings
from gaitwright.rigging.model import rig_figure
from gaitwright.task.emphasis import Emphasis
from gaitwright.task.guide import Guide
from gaitwright.task.guide_builder import restage
from gaitwright.task.material import Walk

_PACE = 0.4  # the share of a difference that one correction makes up


class Coach:
    def __init__(self, walk: Walk, rig: Rig, guide: Guide, coaching: Emphasis) -> None:
        self._walk, self._rig, self._guide = walk, rig, guide
        self.coaching = Emphasis()  # on top of the walk's own emphasis
        self._apply(coaching)

    def correct(self, rehearsal: Findings) -> None:
        got, wanted = {}, {}
        for name, finding in rehearsal.items():
            group, _, part = name.partition(".")
            if group == "liveliness" and finding.value is not None:
                got[part], wanted[part] = finding.value, finding.reference or 0.0
        if rehearsal["first_walk"].ok:
            self._apply(self.coaching.corrected(got, wanted, rig_figure(self._rig), _PACE))

    def _apply(self, coaching: Emphasis) -> None:
        if coaching != self.coaching:
            self.coaching = coaching
            walk = replace(self._walk, emphasis=self._walk.emphasis.then(coaching))
            restage(self._guide, 0, walk, self._rig)
