"""The figures of a validation, as JSON and in plain words."""

from dataclasses import asdict, dataclass
from typing import Any

from gaitwright.core.requests import Purpose

CAVEATS: dict[Purpose, str] = {
    "robot": "",
    "screen": " It was trained and checked with mild randomisation only, so it is not for a robot.",
}
_PASSED: dict[Purpose, str] = {
    "robot": "Finished: it {} and takes a shove.",
    "screen": "Ready for the screen: it {} and takes a nudge.",
}
_DRAGGING = 0.5  # of the clip's lift


@dataclass(frozen=True)
class Finding:
    """One figure. `value` is None where a fall left nothing to measure."""

    value: float | None
    unit: str
    limit: str | None = None  # None for a figure that is only reported
    ok: bool = True
    complaint: str = ""  # what a miss looks like, to follow "it"
    reference: float | None = None  # the same figure of the reference motion


Findings = dict[str, Finding]


def at_most(value: float | None, limit: float, unit: str, complaint: str) -> Finding:
    ok = value is not None and bool(value <= limit)
    return Finding(value, unit, f"at most {limit:.3g}", ok, complaint)


def at_least(value: float, limit: float, unit: str, complaint: str) -> Finding:
    return Finding(value, unit, f"at least {limit:.3g}", bool(value >= limit), complaint)


def passed(findings: Findings) -> bool:
    return all(finding.ok for finding in findings.values())


def complaints(findings: Findings) -> list[str]:
    """What the misses look like, each once. A dragged foot shows most, and comes first."""
    dragged = {
        name: f"drags its {side} foot"
        for side in ("left", "right")
        if (lift := findings.get(name := f"liveliness.{side}_foot_lift"))
        and not lift.ok
        and lift.value is not None
        and lift.value < _DRAGGING * (lift.reference or 0.0)
    }
    others = (each.complaint for name, each in findings.items() if not (each.ok or name in dragged))
    return list(dict.fromkeys([*dragged.values(), *others]))


def so_far(findings: Findings) -> str:
    """A rehearsal in a few words, while the training goes on."""
    does = "Walks" if findings["own_speed"].value else "Stays up"
    if not findings["first_walk"].ok:
        return f"Still {findings['first_walk'].complaint}"
    if misses := complaints(findings):
        return f"{does}, still {misses[0]}"
    return f"{does} in style, still learning to take a shove"


def to_report(findings: Findings, purpose: Purpose = "robot") -> dict[str, Any]:
    """`ready` is for the purpose. Only the check for a robot can say `finished`."""
    misses, walks = complaints(findings), findings["first_walk"].ok
    if not misses:
        does = "walks in style, follows commands" if "obedience.turn" in findings else "stands"
        if any(name.startswith("moves.") for name in findings):
            does = "does its moves, " + (does if "style_error" in findings else "follows commands")
        verdict = _PASSED[purpose].format(does)
    elif not walks:
        verdict = f"Not there yet: it {findings['first_walk'].complaint}. Train it for longer."
    else:
        more = f" (and {len(misses) - 3} more)" if len(misses) > 3 else ""
        does = (
            "stays up" if "own_speed" in findings and not findings["own_speed"].value else "walks"
        )
        verdict = f"It {does}, but it {'; '.join(misses[:3])}{more}."
    figures = {
        name: {key: value for key, value in asdict(finding).items() if key != "complaint"}
        for name, finding in findings.items()
    }
    return {
        "finished": not misses and purpose == "robot",
        "ready": not misses,
        "purpose": purpose,
        "first_walk": walks,
        "verdict": verdict + CAVEATS[purpose],
        "figures": figures,
    }


def report_lines(report: dict[str, Any]) -> list[str]:
    """A table of the result of `to_report`, and its verdict."""
    lines = []
    for name, figure in report["figures"].items():
        value = "not measured" if figure["value"] is None else f"{figure['value']:.3g}"
        if figure["value"] is not None and figure["value"] >= 1000:
            value = f"{figure['value']:.0f}"
        notes = [f"clip {figure['reference']:.3g}"] if figure["reference"] is not None else []
        notes += [figure["limit"]] if figure["limit"] else []
        mark = "" if not figure["limit"] else "ok" if figure["ok"] else "MISS"
        label = name.replace(".", ": ").replace("_", " ")
        lines.append(f"{mark:5}{label:40}{value:>8} {figure['unit']:6}{', '.join(notes)}".rstrip())
    return [*lines, "", report["verdict"]]
