"""The sub-commands that judge and play runs."""

from __future__ import annotations

from argparse import Namespace

from gaitwright import api
from gaitwright.commands import Result, check_output
from gaitwright.core.acting import Acting, Tempo, Timed
from gaitwright.core.files import write_file


def evaluate(arguments: Namespace) -> Result:
    from gaitwright.evaluate.findings import report_lines

    report = api.evaluate(arguments.run, arguments.ground)
    return report, report_lines(report)


def rollout(arguments: Namespace) -> Result:
    check_output(arguments)
    if picture := arguments.filmstrip:
        check_output(Namespace(output=picture, overwrite=arguments.overwrite))
    notes: list[str] = []
    motion = api.rollout(
        arguments.run,
        arguments.command,
        arguments.seconds,
        arguments.ground,
        acting=acting_of(arguments),
        on_note=notes.append,
    )
    motion.save(arguments.output, overwrite=arguments.overwrite)
    result = {"output": str(arguments.output), "frames": len(motion), "seconds": motion.seconds}
    if picture:
        content = api.rollout_filmstrip(arguments.run, motion, arguments.ground)
        write_file(picture, content, overwrite=arguments.overwrite)
        result["filmstrip"] = str(picture)
    return result | {"notes": notes}, [f"Wrote {motion.seconds:g} s to {arguments.output}.", *notes]


def acting_of(arguments: Namespace) -> Acting:
    other, share = arguments.blend or ("", 0.0)
    return Acting(
        styles=tuple(Timed(*each) for each in arguments.style),
        other_styles=(Timed(other),) if arguments.blend else (),
        blends=(share,),
        moves=tuple(Timed(*each) for each in arguments.move),
        tempo=None if arguments.tempo is None else Tempo(arguments.tempo, arguments.first_beat),
    )
