"""Each motor's torque against its limit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaitwright.report.trial import Trial

PEAK_FIGURES = "peak_torque"  # the family of validation's figures that is shown here
_AT_LIMIT = 0.99


@dataclass(frozen=True)
class Load:
    """In N m."""

    joint: str
    mean: float
    peak: float
    limit: float | None
    time_at_limit: float  # percent of the frames


def motor_loads(trial: Trial, figures: dict[str, Any]) -> list[Load]:
    figure, loads = trial.figure, []
    for joint, torques, limit in zip(
        figure.joint_names, trial.calm.torques.T, figure.torque_limits.tolist(), strict=True
    ):
        peak, limited = float(torques.max()), bool(np.isfinite(limit))
        # Validation walks for longer than the trial, and may have met a higher peak.
        if limited and (percent := figures.get(f"{PEAK_FIGURES}.{joint}", {}).get("value")):
            peak = max(peak, percent / 100 * limit)
        at_limit = 100 * float((torques >= _AT_LIMIT * limit).mean())
        loads.append(Load(joint, float(torques.mean()), peak, limit if limited else None, at_limit))
    return loads
