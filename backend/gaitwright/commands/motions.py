"""The sub-commands that match and retarget clips."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from gaitwright import api
from gaitwright.commands import Result, check_output
from gaitwright.core import matching
from gaitwright.core.errors import MatchError, MotionError
from gaitwright.core.files import write_file
from gaitwright.core.rig import Rig


def match(arguments: Namespace) -> Result:
    from gaitwright.motion.readers import read_clip

    found = matching.propose(read_clip(arguments.clip))
    if arguments.output:
        preset = matching.preset_text(found.bones).encode()
        write_file(arguments.output, preset, overwrite=arguments.overwrite)
    if found.problem:
        raise MatchError(found.problem)
    lines = [
        f"{role:16}{found.confidence[role]:5.0%}  {bone}" for role, bone in found.bones.items()
    ]
    return {"bones": found.bones, "confidence": found.confidence}, lines


def retarget(arguments: Namespace) -> Result:
    check_output(arguments)
    rig = Rig.load(arguments.rig)
    if arguments.trim is not None and len(arguments.trim) != 2:
        raise MotionError("--trim takes two numbers. Give seconds as START,END.")
    bones = _read_preset(arguments.bones) if arguments.bones else None
    layout = "Retargeting {percentage:3.0f}% |{bar}| {remaining} left"
    with tqdm(total=1.0, bar_format=layout, delay=2, leave=False, disable=None) as bar:
        motion, report = api.retarget(
            arguments.clip,
            rig,
            bones=bones,
            ease=arguments.ease,
            rate=arguments.rate,
            on_progress=lambda share: bar.update(min(share, 1.0) - bar.n),
        )
    tools = ("trim", "cycle", "mirror", "speed", "exaggerate")
    edits = {name: getattr(arguments, name) for name in tools}
    if any(edit is not None and edit is not False for edit in edits.values()):
        motion, report = api.edit(motion, rig, **edits)
    motion.save(arguments.output, overwrite=arguments.overwrite)
    result = {"output": str(arguments.output), "seconds": motion.seconds, "loop": motion.loop}
    wrote = f"Wrote {motion.seconds:g} s to {arguments.output}."
    return result | asdict(report), [*report.lines(), wrote]


def _read_preset(path: Path) -> dict[str, str]:
    try:
        return matching.parse_preset(path.read_bytes())
    except OSError as error:
        raise MatchError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
