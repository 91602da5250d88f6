"""The sub-commands that train."""

from __future__ import annotations

import contextlib
import itertools
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from gaitwright import api
from gaitwright.commands import Result, check_output
from gaitwright.core.files import refuse_filled, write_file
from gaitwright.core.ground import ground_kinds
from gaitwright.core.rig import Rig
from gaitwright.report import PAGE_FILE

if TYPE_CHECKING:
    from gaitwright.learn.learner import Lesson
    from gaitwright.learn.trainer import Progress


def demo(arguments: Namespace) -> Result:
    from gaitwright.demo import make_demo

    names = (Path("gaitwright-demo" + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    folder = arguments.output or next(name for name in names if not name.exists())
    with watched(arguments) as settings:
        outcome, files = make_demo(folder, **settings)
    paths = {name: str(path) for name, path in files.items()}
    lines = [outcome.verdict, *(f"{name}: {path}" for name, path in paths.items())]
    return asdict(outcome) | paths, lines


def train(arguments: Namespace) -> Result:
    refuse_filled(arguments.output)
    rig = Rig.load(arguments.rig)
    clips = named_clips([*arguments.clips, *arguments.moves])
    motions = {name: api.reference(clip, rig) for name, clip in clips.items()}
    from gaitwright.learn.intent import intended, on_ground
    from gaitwright.learn.presets import find_recipe

    recipe = intended(find_recipe(arguments.recipe), arguments.purpose, arguments.stylishness)
    moves = (*recipe.moves, *list(clips)[len(arguments.clips) :])
    recipe = replace(recipe, moves=moves, step=arguments.step or recipe.step)
    if arguments.imu_only:
        recipe = replace(recipe, controller=replace(recipe.controller, imu_only=True))
    if arguments.ground is not None:
        recipe = on_ground(recipe, ground_kinds(arguments.ground))
    with watched(arguments) as settings:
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


def named_clips(clips: list[str]) -> dict[str, str]:
    """Each is NAME=CLIP, or else is named after its file."""
    named: dict[str, str] = {}
    for given in clips:
        name, equals, clip = given.partition("=")
        if not (name and equals) or Path(given).exists():
            name, clip = Path(given).stem, given
        unused = (name + f" {n}" * (n > 1) for n in itertools.count(1))
        named[next(each for each in unused if each not in named)] = clip
    return named


def base(arguments: Namespace) -> Result:
    check_output(arguments)
    rig = Rig.load(arguments.rig)
    with tqdm(total=1.0, bar_format="{percentage:3.0f}% |{bar:20}| {desc}", delay=1) as bar:

        def show(lesson: Lesson, spent: float) -> None:
            bar.desc = f"reward {lesson.task_reward:.2f}, {lesson.falls_per_second:.3f} falls/s"
            bar.update(min(spent, 1.0) - bar.n)

        content = api.train_base(
            rig, arguments.minutes, arguments.seed, show, arguments.device, _say
        )
    write_file(arguments.output, content, overwrite=arguments.overwrite)
    return {"output": str(arguments.output)}, [f"Wrote {arguments.output}."]


def _say(note: str) -> None:
    tqdm.write(note, file=sys.stderr)


@contextlib.contextmanager
def watched(arguments: Namespace) -> Iterator[dict[str, Any]]:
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
            "device": arguments.device,
            "on_note": _say,
        }
    finally:
        signal.signal(signal.SIGINT, previous)
        for bar in bars:
            bar.close()
