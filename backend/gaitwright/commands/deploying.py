"""The sub-commands that check a run for a robot."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from gaitwright import api
from gaitwright.commands import Result, check_output
from gaitwright.core.files import write_file
from gaitwright.core.rig import Rig
from gaitwright.report import robot_pages


def stress(arguments: Namespace) -> Result:
    return _report(arguments, api.stress, robot_pages.ranges_page, robot_pages.ranges_lines)


def gains(arguments: Namespace) -> Result:
    return _report(arguments, api.tune_gains, robot_pages.tuning_page, robot_pages.tuning_lines)


def _report(
    arguments: Namespace,
    check: Callable[..., Any],
    page: Callable[[str, Any], str],
    lines: Callable[[Any], list[str]],
) -> Result:
    if arguments.output:
        check_output(arguments)
    found = check(arguments.run, arguments.episodes)
    if arguments.output:
        content = page(Rig.load(arguments.run / "rig").name, found).encode()
        write_file(arguments.output, content, overwrite=arguments.overwrite)
    return asdict(found), lines(found)
