"""Judge a controller: is this a finished gait?"""

from collections.abc import Callable
from typing import Any

from gaitwright.core.ground import Kinds
from gaitwright.core.motion import Motion
from gaitwright.core.requests import Purpose
from gaitwright.core.rig import Rig
from gaitwright.evaluate.feats import move_findings
from gaitwright.evaluate.findings import passed, to_report
from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.evaluate.randomised import ground_findings, randomised_findings
from gaitwright.evaluate.switching import switching_findings
from gaitwright.task.controller import Controller

EPISODES = 100


def validate(
    rig: Rig,
    controller: Controller,
    references: list[Motion],
    episodes: int = EPISODES,
    meanwhile: Callable[[bool], None] | None = None,
    purpose: Purpose = "robot",
    ground: Kinds = (),
) -> dict[str, Any]:
    findings = move_findings(rig, controller, episodes, purpose)
    if meanwhile:
        meanwhile(not passed(findings))
    findings |= switching_findings(rig, controller, episodes, meanwhile, purpose)
    findings |= ground_findings(rig, controller, episodes, ground, meanwhile, purpose)
    findings |= randomised_findings(rig, controller, episodes, meanwhile=meanwhile, purpose=purpose)
    findings |= nominal_findings(rig, controller, references)
    return {**to_report(findings, purpose), "episodes": episodes}
