"""The sub-commands that judge and play runs."""

from __future__ import annotations

from argparse import Namespace

from gaitwright import api
from gaitwright.commands import Result, check_output
from gaitwright.core.files import write_file


def evaluate(arguments: Namespace) -> Result:
    from gaitwright.evaluate.findings import report_lines

    report = api.evaluate(arguments.run, arguments.ground)
    return report, report_lines(report)


def rollout(arguments: Namespace) -> Result:
    check_output(arguments)
    if picture := arguments.filmstrip:
        check_output(Namespace(output=picture, overwrite=arguments.overwrite))
    motion = api.rollout(arguments.run, arguments.command, arguments.seconds, arguments.ground)
    motion.save(arguments.output, overwrite=arguments.overwrite)
    result = {"output": str(arguments.output), "frames": len(motion), "seconds": motion.seconds}
    if picture:
        content = api.rollout_filmstrip(arguments.run, motion, arguments.ground)
        write_file(picture, content, overwrite=arguments.overwrite)
        result["filmstrip"] = str(picture)
    return result, [f"Wrote {motion.seconds:g} s to {arguments.output}."]
