"""Watch a rehearsal, and adjust the guide until the walk is as lively as the clip.

Physics and the need to stay up change a walk in steady ways: a foot lifts less, the chest swings
more. Aiming that much the other way lands on the clip.
"""

from dataclasses import replace

from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Findings
from gaitwright.rigging.model import rig_figure
from gaitwright.task.controller import Controller
from gaitwright.task.emphasis import Emphasis
from gaitwright.task.guide_builder import restage
from gaitwright.task.material import Material

_PACE = 0.4  # the share of a difference that one correction makes up


class Coach:
    """Of each gait that has a clip. It begins from the `coaching` of the first."""

    def __init__(
        self, material: Material, rig: Rig, controller: Controller, coaching: Emphasis
    ) -> None:
        self._rig, self._guide = rig, controller.guide
        self._walks = [gait[0] for gait in material.gaits[: len(controller.own_velocities)]]
        self._coachings = [Emphasis() for _ in self._walks]  # on top of each walk's own emphasis
        self._apply(0, coaching)

    @property
    def coaching(self) -> Emphasis:
        return self._coachings[0]

    def correct(self, rehearsal: Findings) -> None:
        for gait, walk in enumerate(self._walks):
            prefix = f"styles.{walk.name}." * bool(gait)
            got, wanted = {}, {}
            for name, finding in rehearsal.items():
                part = name.removeprefix(f"{prefix}liveliness.")
                if part != name and finding.value is not None:
                    got[part], wanted[part] = finding.value, finding.reference or 0.0
            if got and rehearsal[f"{prefix}first_walk"].ok:
                figure = rig_figure(self._rig)
                self._apply(gait, self._coachings[gait].corrected(got, wanted, figure, _PACE))

    def _apply(self, gait: int, coaching: Emphasis) -> None:
        if coaching != self._coachings[gait]:
            self._coachings[gait], walk = coaching, self._walks[gait]
            restage(
                self._guide, gait, replace(walk, emphasis=walk.emphasis.then(coaching)), self._rig
            )
