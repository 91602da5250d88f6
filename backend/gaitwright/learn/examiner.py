"""Find out whether a gait is finished, at little cost while it is not.

A rehearsal takes under a second, a trial a few, and only a gait that passes both is validated.
"""

import time
from collections.abc import Callable
from typing import Any

from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Findings, passed
from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.evaluate.randomised import randomised_findings
from gaitwright.evaluate.validation import EPISODES, validate
from gaitwright.task.controller import Controller

_TRIAL_SURVIVAL = 97  # per cent: a margin, as a failed validation is dear
_VALIDATION_IN_TRIALS = 4.0  # of time
_TRAINING_SHARE = 0.8  # of the time, at least, while exams fail


class Examiner:
    def __init__(self, rig: Rig, controller: Controller, motions: list[Motion]) -> None:
        self._rig, self._controller, self._motions = rig, controller, motions
        self._trials = 0
        self._not_before = 0.0

    def rehearse(self) -> Findings:
        return nominal_findings(self._rig, self._controller, self._motions, brief=True)

    def examine(self, deadline: float, meanwhile: Callable[[], None]) -> dict[str, Any] | None:
        """The report of a finished gait, or None. `deadline` is a reading of `time.monotonic`."""
        began = time.monotonic()
        if began < self._not_before:
            return None
        self._trials += 1
        trial = randomised_findings(self._rig, self._controller, EPISODES, self._trials, meanwhile)
        spent = time.monotonic() - began
        in_time = time.monotonic() + _VALIDATION_IN_TRIALS * spent < deadline
        if in_time and passed(trial) and (trial["survival"].value or 0) >= _TRIAL_SURVIVAL:
            report = validate(self._rig, self._controller, self._motions, meanwhile=meanwhile)
            if report["finished"]:
                return report
        self._not_before = time.monotonic() + spent * _TRAINING_SHARE / (1 - _TRAINING_SHARE)
        return None
