"""What a training goes on from: its networks, and how the guide was adjusted by then."""

import json
from dataclasses import asdict

import numpy as np

from gaitwright.core.files import pack_arrays, unpack_arrays
from gaitwright.task.emphasis import Emphasis
from gaitwright.task.run import COACHING, LEARNER, Run

FORMAT_VERSION = 1
# Only in a run that has not reached its end. One file, so that a kill cannot part the two.
LATEST = "checkpoints/latest.npz"


def save_latest(run: Run, learner: bytes, coaching: Emphasis) -> None:
    parts = {"learner": learner, "coaching": json.dumps(asdict(coaching)).encode()}
    arrays = {name: np.frombuffer(content, np.uint8) for name, content in parts.items()}
    run.write(LATEST, pack_arrays({"format_version": FORMAT_VERSION, **arrays}))


def drop_latest(run: Run) -> None:
    (run.folder / LATEST).unlink(missing_ok=True)


def resume_from(run: Run) -> tuple[bytes, Emphasis]:
    """The latest of a run that was cut short, else the best. Raises ValueError if it is broken."""
    if (run.folder / LATEST).exists():
        arrays = unpack_arrays(run.read(LATEST))
        if arrays.keys() != {"format_version", "learner", "coaching"} or (
            arrays["format_version"] != FORMAT_VERSION
        ):
            raise ValueError("it is from a newer Gaitwright")
        return arrays["learner"].tobytes(), Emphasis.parse(json.loads(arrays["coaching"].tobytes()))
    coached = (run.folder / COACHING).exists()
    coaching = Emphasis.parse(json.loads(run.read(COACHING))) if coached else Emphasis()
    return run.read(LEARNER), coaching
