"""Find out whether a gait is finished, at little cost while it is not.

A rehearsal takes under a second, a trial a few, and only a gait that passes both is validated.
"""

import contextlib
import time
from collections.abc import Callable
from typing import Any

from gaitwright.core.ground import Kinds
from gaitwright.core.motion import Motion
from gaitwright.core.requests import Purpose
from gaitwright.core.rig import Rig
from gaitwright.evaluate.findings import Findings, passed
from gaitwright.evaluate.nominal import nominal_findings
from gaitwright.evaluate.randomised import randomised_findings
from gaitwright.evaluate.validation import EPISODES, validate
from gaitwright.task.controller import Controller

_VALIDATION_IN_TRIALS = 4.0  # of time
_PAUSE = 2.5  # times as long as a failed exam took, before the next


class _Failed(Exception):
    pass


class Examiner:
    def __init__(
        self,
        rig: Rig,
        controller: Controller,
        motions: list[Motion],
        record: Callable[[str, Findings], None],
        purpose: Purpose,
        ground: Kinds = (),
    ) -> None:
        self._record, self._purpose, self._ground = record, purpose, ground
        self._rig, self._controller, self._motions = rig, controller, motions
        self._trials = 0
        self._not_before = 0.0

    def rehearse(self) -> Findings:
        findings = nominal_findings(self._rig, self._controller, self._motions, brief=True)
        self._record("rehearsal", findings)
        return findings

    def examine(self, deadline: float, meanwhile: Callable[[], None]) -> dict[str, Any] | None:
        """The report of a gait that is ready, or None. `deadline` is from `time.monotonic`."""
        began = time.monotonic()
        if began < self._not_before:
            return None
        self._trials += 1
        rig, controller, purpose = self._rig, self._controller, self._purpose

        def watch(hopeless: bool) -> None:
            meanwhile()
            if hopeless:
                raise _Failed

        with contextlib.suppress(_Failed):
            trial = randomised_findings(rig, controller, EPISODES, self._trials, watch, purpose)
            self._record("trial", trial)
            spent = time.monotonic() - began
            in_time = time.monotonic() + _VALIDATION_IN_TRIALS * spent < deadline
            if in_time and passed(trial):
                report = validate(
                    rig, controller, self._motions, EPISODES, watch, purpose, self._ground
                )
                if report["ready"]:
                    return report
        self._not_before = time.monotonic() + _PAUSE * (time.monotonic() - began)
        return None
