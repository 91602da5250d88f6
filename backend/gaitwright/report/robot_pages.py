"""What a robotics team checks before a policy goes on hardware, as pages and as plain tables."""

from collections.abc import Sequence

from gaitwright.evaluate.ranges import STANDS, Ranges, Span
from gaitwright.evaluate.tuning import VIBRATION_HERTZ, Tuning
from gaitwright.report.rendering import amount, render


def ranges_page(rig_name: str, ranges: Ranges) -> str:
    """Write it as UTF-8."""
    return render("ranges.html", rig_name=rig_name, found=ranges, stands=STANDS, reach=_reach)


def tuning_page(rig_name: str, tuning: Tuning) -> str:
    """Write it as UTF-8."""
    return render("tuning.html", rig_name=rig_name, found=tuning, hertz=VIBRATION_HERTZ)


def ranges_lines(ranges: Ranges) -> list[str]:
    rows: list[Sequence[str | float | None]] = []
    for span in ranges.ranges.values():
        title = ", ".join(filter(None, [span.label, span.unit]))
        rows += [
            [title, *(each.value for each in span.levels), ""],
            ["  stays up, %", *(each.survival for each in span.levels), _reach(span)],
        ]
    return [*_table(rows), "", ranges.verdict]


def tuning_lines(tuning: Tuning) -> list[str]:
    head = ["", "kp", "kd", "tracking", "servo", "vibration", "torque", "peak", "limit", "at limit"]
    units = ["", "", "", "deg", "deg", "deg/s", "N m", "N m", "N m", "%"]
    columns = ("joint", "stiffness", "damping", "tracking", "servo_error", "vibration")
    torques = ("rms_torque", "peak_torque", "torque_limit", "time_at_limit")
    rows = [[getattr(joint, name) for name in columns + torques] for joint in tuning.joints]
    advice = [f"{name.capitalize()}: {group.advice}" for name, group in tuning.groups.items()]
    return [*([*_table([head, units, *rows]), "", *advice] if rows else []), tuning.verdict]


def _reach(span: Span) -> str:
    return "stands from {:g} to {:g}".format(*span.stands) if span.stands else "falls"


def _table(rows: Sequence[Sequence[str | float | None]]) -> list[str]:
    cells = [
        [each if isinstance(each, str) else "-" if each is None else amount(each) for each in row]
        for row in rows
    ]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "  ".join([label.ljust(first), *map(str.rjust, values, others)]).rstrip()
        for label, *values in cells
    ]
