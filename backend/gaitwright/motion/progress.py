"""Progress of a long job, as a share from 0 to 1. A callback cancels the job by raising."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

OnProgress = Callable[[float], None]


def counted(frames: int, on_progress: OnProgress | None) -> Iterator[int]:
    for frame in range(frames):
        if on_progress and frame % 200 == 0:
            on_progress(frame / frames)
        yield frame


def stages(on_progress: OnProgress | None, **weights: float) -> dict[str, OnProgress]:
    """For each stage in order, a callback that turns its own progress into the whole's."""
    ends = np.cumsum([0.0, *weights.values()])
    ends /= ends[-1]

    def report(index: int, share: float) -> None:
        if on_progress:
            on_progress(float(np.interp(share, [0, 1], ends[index : index + 2])))

    return {name: functools.partial(report, index) for index, name in enumerate(weights)}
