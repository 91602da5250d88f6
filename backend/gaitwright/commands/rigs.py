"""The sub-commands that import and check rigs."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from gaitwright import api
from gaitwright.commands import Result
from gaitwright.core.files import write_file
from gaitwright.core.rig import Rig


def import_rig(arguments: Namespace) -> Result:
    from gaitwright.rigging import check

    imported = api.import_rig(arguments.file, arguments.output)
    found = check.check_rig(imported.rig)
    # The rig is written, so what the check finds is advice and not a failure.
    result = found | {"ok": True, "output": str(arguments.output), "repairs": imported.repairs}
    lines = _check_lines(found | {"notes": []})
    return result, [*imported.repairs, *lines, f"The rig is in {arguments.output}."]


def check_rig(arguments: Namespace) -> Result:
    from gaitwright.report.stance_page import stance_page
    from gaitwright.rigging import check, stance

    rig = Rig.load(arguments.rig)
    analysis = stance.analyse_stance(rig)
    if arguments.output:
        page = stance_page(rig, analysis).encode()
        write_file(arguments.output, page, overwrite=arguments.overwrite)
    found = check.check_rig(rig, analysis)
    return found, _check_lines(found)


def _check_lines(found: dict[str, Any]) -> list[str]:
    summary = "{name}: {mass:.1f} kg, {height:.2f} m tall, {joints} joints.".format(**found)
    return [summary, *found["notes"], *(found["problems"] or ["It is ready to train."])]
