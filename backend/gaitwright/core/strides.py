"""Showing a walk beside one stride of its clip: in step, and on the spot."""

from dataclasses import replace

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.motion import Motion

_TEMPOS = 1.06 ** np.array([0, *range(-8, 0), *range(1, 9)])  # a tie goes to the first
_MOST_COMPARED = 64  # frames of each, so that a slow stride costs no more


def matching_frames(walk: Motion, stride: Motion) -> Array:
    """(T,) the fractional frames of the repeating stride that keep time with a second of walk."""
    frames, starts = (
        np.arange(0, len(each), -(-len(each) // _MOST_COMPARED)) for each in (walk, stride)
    )
    poses, wanted = walk.joint_pos[frames], stride.joint_pos
    # Squared distances, less the part that is the same for every choice.
    distances = (wanted**2).sum(axis=1) - 2 * poses @ wanted.T
    tried = np.rint(starts[:, None] + _TEMPOS[:, None, None] * frames).astype(int) % len(stride)
    costs = distances[np.arange(len(frames)), tried].sum(axis=-1)
    tempo, start = np.unravel_index(costs.argmin(), costs.shape)
    return starts[start] + _TEMPOS[tempo] * np.arange(len(walk))


def on_the_spot(loop: Motion) -> Motion:
    """Facing +X at the origin, with its sway but not its travel, and its first frame again last."""
    closed = loop.tiled(2)[: len(loop) + 1]
    closed = closed.moved(-float(closed.heading.mean()), np.zeros(3))
    level = closed.root_pos * [1.0, 1.0, 0.0]
    travel = np.linspace(level[0], level[-1], len(closed))
    return replace(closed, root_pos=closed.root_pos - travel - (level - travel).mean(axis=0))
