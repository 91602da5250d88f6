"""The sub-commands that export."""

from __future__ import annotations

from argparse import Namespace

from gaitwright import api
from gaitwright.commands import Result, check_output
from gaitwright.commands.runs import acting_of
from gaitwright.core.handover import TARGETS, writing
from gaitwright.core.rig import Rig


def export(arguments: Namespace) -> Result:
    source, format, path = arguments.source, arguments.format, arguments.output
    rig, target = Rig.load(arguments.rig) if arguments.rig else None, TARGETS.get(format)
    notes: list[str] = []
    if target and target.holds == "rig":
        if path.is_dir() or not path.suffix:
            path /= f"robot{target.suffix}"
        files = api.export_rig(source, format, path.name, rig=rig)
    else:
        check_output(arguments)
        played = {"command": arguments.command, "seconds": arguments.seconds}
        played |= {"acting": acting_of(arguments), "on_note": notes.append}
        files = {path.name: api.export(source, format, rig=rig, **played)}
    replace = arguments.overwrite
    written = list(writing(path, files, overwrite=replace, overwrite_others=replace))
    result = {"output": str(path), "format": format, "files": list(map(str, written))}
    return result | {"notes": notes}, [
        f"Wrote {path}.",
        *notes,
        *([target.advice] if target else []),
    ]
