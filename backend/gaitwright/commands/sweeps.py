"""The sub-command that sweeps."""

import contextlib
import sys
from argparse import Namespace

from tqdm import tqdm

from gaitwright import api
from gaitwright.commands import Result
from gaitwright.report import PAGE_FILE

_COLUMNS = ("motion", "task", "safety", "average", "style", "upright")


def sweep(arguments: Namespace) -> Result:
    given = vars(arguments) | {"vary": arguments.vary and dict(arguments.vary)}
    keys = ("styles", "rig", "seeds", "samples", "recipe", "from", "device", "vary")
    bars: list[tqdm] = []

    def show(ended: int, trials: int) -> None:
        if not bars:  # only now, so that a refusal is the one thing printed
            bars.append(tqdm(total=trials, initial=ended, unit="trial"))
        bars[0].update(ended - bars[0].n)

    try:
        with contextlib.redirect_stdout(sys.stderr):  # where Ray tells of a dead worker
            summary = api.sweep(
                arguments.plan,
                arguments.output,
                overrides={key: given[key] for key in keys if given[key] is not None},
                cluster=arguments.cluster,
                jobs=arguments.jobs,
                on_progress=show,
            )
    finally:
        for bar in bars:
            bar.close()
    page, ranking = arguments.output / PAGE_FILE, summary["rankings"][0]
    lines = ["".join(f"{name:9}" for name in _COLUMNS) + "setting"]
    for row in ranking["rows"]:
        means = (f"{row['scores'][name]['mean']:<9.3f}" for name in _COLUMNS)
        lines.append("".join(means) + row["setting"])
    lines += [
        f"Failed: {each['style']}, {each['setting']}, seed {each['seed']}. {each['error']}"
        for each in summary["trials"]
        if each["state"] == "failed"
    ]
    result = summary | {"ok": not summary["failed"], "report": str(page)}
    return result, [*lines, ranking["verdict"], f"The report is {page}."]
