"""The sub-commands that export."""

from __future__ import annotations

from argparse import Namespace

from gaitwright import api
from gaitwright.commands import Result, check_output
from gaitwright.core.files import write_file
from gaitwright.core.rig import Rig


def export(arguments: Namespace) -> Result:
    check_output(arguments)
    content = api.export(
        arguments.source,
        arguments.format,
        rig=Rig.load(arguments.rig) if arguments.rig else None,
        command=arguments.command,
        seconds=arguments.seconds,
    )
    write_file(arguments.output, content, overwrite=arguments.overwrite)
    result = {"output": str(arguments.output), "format": arguments.format}
    return result, [f"Wrote {arguments.output}."]
