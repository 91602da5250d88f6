"""What each sub-command does. Each returns its result for `--json`, and the same in words."""

from __future__ import annotations

import contextlib
import itertools
import logging
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from gaitwright import api
from gaitwright.core import matching
from gaitwright.core.errors import MatchError, MotionError, RunError
from gaitwright.core.files import refuse_existing, refuse_filled, write_file
from gaitwright.core.rig import Rig
from gaitwright.report import PAGE_FILE

if TYPE_CHECKING:
    from gaitwright.learn.learner import Lesson
    from gaitwright.learn.trainer import Progress

Result = tuple[dict[str, Any], list[str]]


def demo(arguments: Namespace) -> Result:
    from gaitwright.demo import make_demo

    names = (Path("gaitwright-demo" + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    folder = arguments.output or next(name for name in names if not name.exists())
    with _watched(arguments) as settings:
        outcome, files = make_demo(folder, **settings)
    paths = {name: str(path) for name, path in files.items()}
    lines = [outcome.verdict, *(f"{name}: {path}" for name, path in paths.items())]
    return asdict(outcome) | paths, lines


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
    _check_output(arguments)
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


def train(arguments: Namespace) -> Result:
    if arguments.device != "cpu":
        raise RunError("This version trains on the processor only. Leave out --device.")
    refuse_filled(arguments.output)
    rig = Rig.load(arguments.rig)
    motions = [api.reference(clip, rig) for clip in arguments.clips]
    from gaitwright.learn.intent import intended
    from gaitwright.learn.presets import find_recipe

    recipe = intended(find_recipe(arguments.recipe), arguments.purpose, arguments.stylishness)
    with _watched(arguments) as settings:
        outcome = api.train(
            motions,
            rig,
            arguments.output,
            seed=arguments.seed,
            recipe=recipe,
            start_from=arguments.start_from,
            **settings,
        )
    page = arguments.output / PAGE_FILE
    result = {"run": str(arguments.output), "report": str(page), **asdict(outcome)}
    return result, [outcome.verdict, f"The run is in {arguments.output}. Its report is {page}."]


def base(arguments: Namespace) -> Result:
    _check_output(arguments)
    rig = Rig.load(arguments.rig)
    with tqdm(total=1.0, bar_format="{percentage:3.0f}% |{bar:20}| {desc}", delay=1) as bar:

        def show(lesson: Lesson, spent: float) -> None:
            bar.desc = f"reward {lesson.task_reward:.2f}, {lesson.falls_per_second:.3f} falls/s"
            bar.update(min(spent, 1.0) - bar.n)

        content = api.train_base(rig, arguments.minutes, arguments.seed, show)
    write_file(arguments.output, content, overwrite=arguments.overwrite)
    return {"output": str(arguments.output)}, [f"Wrote {arguments.output}."]


def evaluate(arguments: Namespace) -> Result:
    from gaitwright.evaluate.findings import report_lines

    report = api.evaluate(arguments.run)
    return report, report_lines(report)


def rollout(arguments: Namespace) -> Result:
    _check_output(arguments)
    motion = api.rollout(arguments.run, arguments.command, arguments.seconds)
    motion.save(arguments.output, overwrite=arguments.overwrite)
    result = {"output": str(arguments.output), "frames": len(motion), "seconds": motion.seconds}
    return result, [f"Wrote {motion.seconds:g} s to {arguments.output}."]


def export(arguments: Namespace) -> Result:
    _check_output(arguments)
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


def serve(arguments: Namespace) -> Result:
    from gaitwright.service import server

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    given = {name: getattr(arguments, name) for name in ("host", "port", "idle_minutes")}
    server.serve(**{name: value for name, value in given.items() if value is not None})
    return {"stopped": True}, ["The backend has stopped."]


def register(_: Namespace) -> Result:
    from gaitwright.core.launch import register_backend

    return {"record": str(register_backend())}, ["The add-on will start this backend."]


def _check_output(arguments: Namespace) -> None:
    """Refuse before the work, not after it."""
    if not arguments.overwrite:
        refuse_existing(arguments.output)


def _read_preset(path: Path) -> dict[str, str]:
    try:
        return matching.parse_preset(path.read_bytes())
    except OSError as error:
        raise MatchError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextlib.contextmanager
def _watched(arguments: Namespace) -> Iterator[dict[str, Any]]:
    """Arguments for `api.train` that draw a progress bar, and let one Ctrl-C stop it gently."""
    stop = threading.Event()
    bars: list[Any] = []

    def interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def show(progress: Progress) -> None:
        if not bars:  # only now, so that a refusal is the one thing printed
            bars.append(tqdm(total=1.0, bar_format="{percentage:3.0f}% |{bar:20}| {desc}"))
        left = tqdm.format_interval(progress.seconds_left)
        bars[0].n = progress.seconds / (progress.seconds + progress.seconds_left)
        bars[0].set_description_str(f"Up to {left} left: {progress.status}")

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield {
            "minutes": arguments.minutes,
            "started": arguments.started,
            "on_progress": show,
            "should_stop": stop.is_set,
        }
    finally:
        signal.signal(signal.SIGINT, previous)
        for bar in bars:
            bar.close()
