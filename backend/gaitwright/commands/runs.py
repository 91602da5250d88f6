"""The sub-commands that judge and play runs."""

from __future__ import annotations

from argparse import Namespace

from gaitwright import api
from gaitwright.commands import Result, check_output


def evaluate(arguments: Namespace) -> Result:
    from gaitwright.evaluate.findings import report_lines

    report = api.evaluate(arguments.run)
    return report, report_lines(report)


def rollout(arguments: Namespace) -> Result:
    check_output(arguments)
    motion = api.rollout(arguments.run, arguments.command, arguments.seconds)
    motion.save(arguments.output, overwrite=arguments.overwrite)
    result = {"output": str(arguments.output), "frames": len(motion), "seconds": motion.seconds}
    return result, [f"Wrote {motion.seconds:g} s to {arguments.output}."]
