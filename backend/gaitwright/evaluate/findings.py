"""The figures of a validation, as JSON and in plain words."""

from dataclasses import asdict, dataclass
from typing import Any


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


def to_report(findings: Findings) -> dict[str, Any]:
    misses = [finding for finding in findings.values() if not finding.ok]
    walks = findings["first_walk"].ok
    complaints = list(dict.fromkeys(finding.complaint for finding in misses))
    if not misses:
        does = "walks in style, follows commands" if "obedience.turn" in findings else "stands"
        verdict = f"Finished: it {does} and takes a shove."
    elif not walks:
        verdict = f"Not there yet: it {findings['first_walk'].complaint}. Train it for longer."
    else:
        more = f" (and {len(complaints) - 3} more)" if len(complaints) > 3 else ""
        verdict = f"It walks, but it {'; '.join(complaints[:3])}{more}."
    figures = {
        name: {key: value for key, value in asdict(finding).items() if key != "complaint"}
        for name, finding in findings.items()
    }
    return {"finished": not misses, "first_walk": walks, "verdict": verdict, "figures": figures}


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
