"""One trial, from the bytes of its order to the bytes of its result, on any machine."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from gaitwright import __version__
from gaitwright.core import wire
from gaitwright.core.errors import GaitwrightError, RunError
from gaitwright.core.files import read_folder, write_folder
from gaitwright.core.motion import Motion
from gaitwright.core.rig import Rig
from gaitwright.learn.recipe import Recipe
from gaitwright.learn.trainer import Progress, Training
from gaitwright.sweep.scoring import Marks, mark
from gaitwright.task.material import Material
from gaitwright.task.run import Run

BASE_FILE = "base.npz"
_ENDLESS_MINUTES = 7 * 24 * 60


class Order(msgspec.Struct):
    version: str
    rig: dict[str, bytes]
    motion: bytes
    recipe: Recipe
    seed: int
    samples: int
    device: str
    start: dict[str, bytes]  # the files of a run to begin from, or `BASE_FILE`, or none


class Result(msgspec.Struct):
    marks: Marks | None = None
    samples: int = 0
    notes: list[str] = []  # troubles on the way
    error: str = ""  # why there are no marks
    files: dict[str, bytes] = {}  # of its run


def run_trial(content: bytes) -> bytes:
    try:
        with tempfile.TemporaryDirectory(prefix="gaitwright-trial-") as folder:
            return wire.encode(_run(wire.decode(content, Order), Path(folder)))
    except GaitwrightError as error:
        return wire.encode(Result(error=str(error)))
    except Exception as error:  # whatever a setting sets off, the other trials go on
        return wire.encode(Result(error=f"It failed with {type(error).__name__}: {error}"))


def _run(order: Order, scratch: Path) -> Result:
    if order.version != __version__:
        raise RunError(f"A machine has Gaitwright {__version__}. Install {order.version} on it.")
    rig, motions = Rig.from_files(order.rig), [Motion.from_bytes(order.motion)]
    if (material := Material.of(motions, rig)).moves:
        raise RunError("The clip is a move, and a sweep scores gaits. Give a walk or a run.")
    start, folder = scratch / "start", scratch / "run"
    write_folder(start, order.start)
    start = start / BASE_FILE if BASE_FILE in order.start else start
    outcome = _Budgeted(
        order.samples,
        motions,
        rig,
        folder,
        replace(order.recipe, minutes=_ENDLESS_MINUTES),
        seed=order.seed,
        start_from=start if order.start else None,
        started=time.monotonic(),
        device=order.device,
    ).run()
    marks = mark(rig, Run.open(folder).controller(), material)
    return Result(marks, outcome.samples, outcome.notes, files=read_folder(folder))


class _Budgeted(Training):
    """A training in which nothing depends on the clock."""

    def __init__(self, samples: int, *arguments: Any, **options: Any) -> None:
        self._share_left = 1.0

        def count(progress: Progress) -> None:
            self._share_left = 1 - progress.samples / samples

        options |= {"on_progress": count, "should_stop": lambda: self._share_left <= 0}
        super().__init__(*arguments, **options)

    def _iterate(self, patience: float) -> None:
        super()._iterate(min(max(2 * self._share_left, 0.1), 1.0))

    def _checkpoint(self, keep: bool = False) -> None:
        super()._checkpoint(keep=True)
